name: Hardgate

on:
  pull_request:
    # `edited` covers a change of the base branch. Do not skip other edits with `if:`, because
    # GitHub counts a skipped job as a success.
    types: [opened, synchronize, reopened, edited]
  merge_group:
  push:
    branches: [main]

permissions: {}

concurrency:
  group: hardgate-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

jobs:
  hardgate:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: write # the history branch and the Pages branch
      pull-requests: write # the comment
      pages: write # to find the site's address and ask for a build
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # The server in fixtures/mcp-server runs in the job's Python, not in the Action's.
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.13"
      - run: pip install --require-hashes --requirement requirements/action/mcp.txt
      # `$/` is not yet understood by every server and linter.
      - uses: ./ # zizmor: ignore[self-repository]
        with:
          working-directory: fixtures
          pages: branch
