name: Hardgate comment for forks
description: In a workflow_run workflow, post the report of a fork's pull request. It runs none of the fork's code.

inputs:
  language:
    description: The language of the comment and the log, `en` or `zh`. By default, HARDGATE_LANGUAGE in `env`, else `en`.
    default: ""
  token:
    description: "Needs `actions: read` and `pull-requests: write`."
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Install Hardgate
      id: install
      shell: bash
      env:
        HARDGATE_INPUT_LANGUAGE: ${{ inputs.language || env.HARDGATE_LANGUAGE }}
      run: |
        bash "$GITHUB_ACTION_PATH/../scripts/action-install"
        echo "folder=$(mktemp -d "$RUNNER_TEMP/hardgate-fork-XXXXXX")" >>"$GITHUB_OUTPUT"

    - name: Download the runs
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: hardgate-run-*
        path: ${{ steps.install.outputs.folder }}
        run-id: ${{ github.event.workflow_run.id }}
        github-token: ${{ inputs.token }}

    - name: Comment
      shell: bash
      env:
        HARDGATE_PYTHON: ${{ steps.install.outputs.python }}
        HARDGATE_LANGUAGE: ${{ steps.install.outputs.language }}
        HARDGATE_INPUT_LANGUAGE: ${{ inputs.language || env.HARDGATE_LANGUAGE }}
        HARDGATE_FOLDER: ${{ steps.install.outputs.folder }}
        HARDGATE_TOKEN: ${{ inputs.token }}
      run: exec "$HARDGATE_PYTHON" -I -m hardgate github fork-comment "$HARDGATE_FOLDER"
