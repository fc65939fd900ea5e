name: Stand-in for actions/download-artifact
description: Takes artifacts from the folder $ARTIFACTS. As with the real one, a lone match gets no folder of its own.
inputs:
  pattern: {description: A glob of names., required: true}
  path: {description: Where they go., required: true}
  run-id: {description: Ignored., default: ""}
  github-token: {description: Ignored., default: ""}
runs:
  using: composite
  steps:
    - shell: bash
      env: {PATTERN: "${{ inputs.pattern }}", FOLDER: "${{ inputs.path }}"}
      run: |
        shopt -s nullglob
        found=("$ARTIFACTS"/$PATTERN)
        mkdir -p "$FOLDER"
        case ${#found[@]} in
          0) ;;
          1) cp -R "${found[0]}/." "$FOLDER" ;;
          *) cp -R "${found[@]}" "$FOLDER" ;;
        esac
