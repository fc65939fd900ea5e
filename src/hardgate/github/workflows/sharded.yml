name: Hardgate

# No path filter: a required check that never starts blocks the merge for ever.
on:
  pull_request:
    # `edited` covers a change of the base branch. Do not skip other edits with `if:`, because
    # GitHub counts a skipped job as a success.
    types: [opened, synchronize, reopened, edited]
  merge_group:
  push:
    branches: [__BRANCH__]
__SCHEDULE__
permissions: {}

# A new push cancels its pull request's older run. Other runs all finish, so the history has no gaps.
concurrency:
  group: hardgate-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: __MINUTES__
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        shard: [__SHARDS__]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
__INSTALL__      - uses: __ACTION__
__ENV__        with:
          shard: ${{ matrix.shard }}

  hardgate: # Make this job, and no shard, the required check.
    needs: shard
    # GitHub counts a skipped job as a success, so this one runs whatever became of the shards.
    if: always()
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write # the history branch and the Pages branch
      pull-requests: write # the comment
      pages: write # to find the site's address and ask for a build
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: __ACTION__
        with:
          join: true
          pages: branch # into the folder hardgate/ of the branch gh-pages
          # A private repository's Pages site is public, so nothing goes there without:
          # pages-if-private: true
