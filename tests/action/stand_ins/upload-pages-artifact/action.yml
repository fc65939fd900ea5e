name: Stand-in for actions/upload-pages-artifact
description: Keeps the site in the folder $ARTIFACTS.
inputs:
  path: {description: A folder., required: true}
runs:
  using: composite
  steps:
    - shell: bash
      env: {FOLDER: "${{ inputs.path }}"}
      run: cp -R "$FOLDER" "$ARTIFACTS/github-pages"
