name: Hardgate
description: Run eval suites against the baseline, and block the merge on a hard-gate regression or a missed threshold.
branding:
  icon: shield
  color: red

inputs:
  suites:
    description: Suite files, folders or globs, one a line. By default, every *.eval.yml below the working directory.
    default: ""
  base:
    description: The branch, tag or commit to compare with. By default, the event decides.
    default: ""
  working-directory:
    description: The folder to run in.
    default: "."
  vars:
    description: Values for the suites' vars, one NAME=VALUE a line.
    default: ""
  plugins:
    description: Plug-ins to install, one pip requirement a line. A folder of the repository works too.
    default: ""
  label:
    description: A name for this run, such as the model under test. Shards and their join need the same one.
    default: ""
  jobs:
    description: How many cases run at once.
    default: ""
  shard:
    description: Run only part I of N, written I/N. A job with `join` then decides.
    default: ""
  join:
    description: Run nothing, but join this workflow run's shards and decide.
    default: "false"
  reuse:
    description: Take the baseline's results from the history where it has them. Otherwise the baseline always runs.
    default: "true"
  all:
    description: Run every case, and carry no result over. A scheduled run always does.
    default: "false"
  comment:
    description: "Keep one comment on the pull request. Needs `pull-requests: write`."
    default: "true"
  history:
    description: "Add the run to the branch hardgate-history. Needs `contents: write`."
    default: "true"
  site:
    description: Build the report site and upload it as an artifact. `results-only` leaves inputs and outputs off it.
    default: "true"
  language:
    description: The language of the log, annotations, job summary, comment and site, `en` or `zh`. By default, HARDGATE_LANGUAGE in `env`, else `en`.
    default: ""
  site-language:
    description: "`zh` makes the site Chinese whatever `language` is. With `en`, the site follows `language`."
    default: en
  pages:
    description: "`branch` pushes the site into one folder of a Pages branch. `artifact` uploads it for actions/deploy-pages."
    default: "false"
  pages-branch:
    description: The branch for `pages`.
    default: gh-pages
  pages-folder:
    description: The folder of that branch that the site replaces.
    default: hardgate
  pages-if-private:
    description: Use Pages even from a private repository, whose site is public, with every case's input and output.
    default: "false"
  site-url:
    description: The site's address, for links. By default, GitHub is asked.
    default: ""
  retention-days:
    description: How many days the run's and the site's artifacts are kept. By default, the repository's setting.
    default: ""
  token:
    description: For fetching, the comment, the history and Pages. The step that runs your code never has it.
    default: ${{ github.token }}

outputs:
  verdict:
    description: "`pass`, `block`, or `error` if Hardgate could not run."
    value: ${{ steps.check.outputs.verdict || 'error' }}
  reasons:
    description: The distinct reason codes, as a JSON list.
    value: ${{ steps.check.outputs.reasons || '[]' }}
  report-path:
    description: The run's folder, with report.json, cases.jsonl, report.md and junit.xml.
    value: ${{ steps.check.outputs.report-path }}
  site-path:
    description: The built site's folder, if it was built.
    value: ${{ steps.publish.outputs.site-path }}
  pages-artifact:
    description: The name of the artifact for actions/deploy-pages, if one was uploaded.
    value: ${{ steps.pages.outcome == 'success' && 'github-pages' || '' }}

runs:
  using: composite
  steps:
    - name: Make Hardgate's environment
      id: install
      shell: bash
      env:
        HARDGATE_INPUT_LANGUAGE: ${{ inputs.language || env.HARDGATE_LANGUAGE }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action-install"

    - name: Fetch the baseline and the history
      id: prepare
      shell: bash
      env:
        HARDGATE_PYTHON: ${{ steps.install.outputs.python }}
        HARDGATE_LANGUAGE: ${{ steps.install.outputs.language }}
        HARDGATE_TOKEN: ${{ inputs.token }}
        HARDGATE_MATRIX: ${{ toJSON(matrix) }}
        HARDGATE_INPUT_SUITES: ${{ inputs.suites }}
        HARDGATE_INPUT_BASE: ${{ inputs.base }}
        HARDGATE_INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        HARDGATE_INPUT_VARS: ${{ inputs.vars }}
        HARDGATE_INPUT_PLUGINS: ${{ inputs.plugins }}
        HARDGATE_INPUT_LABEL: ${{ inputs.label }}
        HARDGATE_INPUT_JOBS: ${{ inputs.jobs }}
        HARDGATE_INPUT_SHARD: ${{ inputs.shard }}
        HARDGATE_INPUT_JOIN: ${{ inputs.join }}
        HARDGATE_INPUT_REUSE: ${{ inputs.reuse }}
        HARDGATE_INPUT_ALL: ${{ inputs.all }}
        HARDGATE_INPUT_COMMENT: ${{ inputs.comment }}
        HARDGATE_INPUT_HISTORY: ${{ inputs.history }}
        HARDGATE_INPUT_SITE: ${{ inputs.site }}
        HARDGATE_INPUT_LANGUAGE: ${{ inputs.language || env.HARDGATE_LANGUAGE }}
        HARDGATE_INPUT_SITE_LANGUAGE: ${{ inputs.site-language }}
        HARDGATE_INPUT_PAGES: ${{ inputs.pages }}
        HARDGATE_INPUT_PAGES_BRANCH: ${{ inputs.pages-branch }}
        HARDGATE_INPUT_PAGES_FOLDER: ${{ inputs.pages-folder }}
        HARDGATE_INPUT_PAGES_IF_PRIVATE: ${{ inputs.pages-if-private }}
        HARDGATE_INPUT_SITE_URL: ${{ inputs.site-url }}
        HARDGATE_INPUT_RETENTION_DAYS: ${{ inputs.retention-days }}
      run: exec "$HARDGATE_PYTHON" -I -m hardgate github prepare

    - name: Take back the last verdict
      if: failure() && inputs.comment != 'false'
      continue-on-error: true
      shell: bash
      env:
        HARDGATE_LANGUAGE: ${{ steps.install.outputs.language }}
        PROBLEM: ${{ steps.install.outputs.problem }}
        HARDGATE_TOKEN: ${{ inputs.token }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action-withdraw"

    - name: Download the shards
      if: steps.prepare.outputs.shards != ''
      continue-on-error: true # The next step says which are missing.
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: ${{ steps.prepare.outputs.shards }}
        path: ${{ steps.prepare.outputs.folder }}/shards

    - name: Install the packages and run the suites
      id: check
      shell: bash
      env:
        HARDGATE_PYTHON: ${{ steps.install.outputs.python }}
        HARDGATE_LANGUAGE: ${{ steps.install.outputs.language }}
        HARDGATE_FOLDER: ${{ steps.prepare.outputs.folder }}
      run: exec "$HARDGATE_PYTHON" -I -m hardgate github check "$HARDGATE_FOLDER"

    # Nothing from here to the last step can change the verdict.
    - name: Upload the run
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.prepare.outputs.artifact }}
        path: ${{ steps.prepare.outputs.folder }}/run
        retention-days: ${{ steps.prepare.outputs.retention-days }}
        overwrite: true

    - name: Publish the history and the site
      id: publish
      continue-on-error: true
      shell: bash
      env:
        HARDGATE_PYTHON: ${{ steps.install.outputs.python }}
        HARDGATE_LANGUAGE: ${{ steps.install.outputs.language }}
        HARDGATE_FOLDER: ${{ steps.prepare.outputs.folder }}
        HARDGATE_TOKEN: ${{ inputs.token }}
      run: exec "$HARDGATE_PYTHON" -I -m hardgate github publish "$HARDGATE_FOLDER"

    - name: Upload the site
      id: site
      if: steps.publish.outputs.site-path != ''
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.publish.outputs.site-artifact }}
        path: ${{ steps.publish.outputs.site-path }}
        retention-days: ${{ steps.prepare.outputs.retention-days }}
        overwrite: true

    - name: Upload the site for Pages
      id: pages
      if: steps.publish.outputs.pages-path != ''
      continue-on-error: true
      uses: actions/upload-pages-artifact@fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0
      with:
        path: ${{ steps.publish.outputs.pages-path }}

    - name: Write the summary, the annotations and the comment
      continue-on-error: true
      shell: bash
      env:
        HARDGATE_PYTHON: ${{ steps.install.outputs.python }}
        HARDGATE_LANGUAGE: ${{ steps.install.outputs.language }}
        HARDGATE_FOLDER: ${{ steps.prepare.outputs.folder }}
        HARDGATE_TOKEN: ${{ inputs.token }}
        HARDGATE_PAGE_URL: ${{ steps.publish.outputs.page-url }}
        HARDGATE_DOWNLOAD_URL: ${{ steps.site.outputs.artifact-url }}
      run: exec "$HARDGATE_PYTHON" -I -m hardgate github report "$HARDGATE_FOLDER"

    - name: Give the verdict
      shell: bash
      env:
        HARDGATE_LANGUAGE: ${{ steps.install.outputs.language }}
        VERDICT: ${{ steps.check.outputs.verdict }}
      run: |
        case "$VERDICT:$HARDGATE_LANGUAGE" in
          pass:zh) echo "Hardgate：通过。" ;;
          pass:*) echo "Hardgate: pass." ;;
          block:zh) echo "Hardgate：已阻止。原因见上文和作业摘要。"; exit 1 ;;
          block:*) echo "Hardgate: block. The reasons are above and in the job summary."; exit 1 ;;
          *:zh) echo "Hardgate 无法运行。原因见上文和作业摘要。"; exit 2 ;;
          *) echo "Hardgate could not run. The cause is above and in the job summary."; exit 2 ;;
        esac
