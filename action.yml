name: bucket-guard check
description: >-
  Fail a pull request that would prune or re-create an object-storage bucket.
  The runner needs kustomize or kubectl for kustomizations, and helm for charts and Go templates
inputs:
  path:
    description: The folder whose findings are wanted. The pipeline is followed from the top all the same
    default: .
  base-ref:
    description: The git ref to compare with. The default is the branch that the pull request targets
    default: ''
  strict:
    description: Whether warnings fail the check, true or false. A prune is a warning
    default: 'true'
  config:
    description: The guard's policy file
    default: ''
  exclude:
    description: Files to leave out, one glob a line
    default: ''
runs:
  using: composite
  steps:
    - uses: actions/setup-node@v4
      with:
        node-version: 24
    - name: Build bucket-guard
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        npm ci --include=dev --ignore-scripts --no-audit --no-fund
        npm run build
    - name: Check
      shell: bash
      # An expression inside the script would be run as shell code.
      env:
        CHECK_PATH: ${{ inputs.path }}
        CHECK_BASE_REF: ${{ inputs.base-ref }}
        CHECK_STRICT: ${{ inputs.strict }}
        CHECK_CONFIG: ${{ inputs.config }}
        CHECK_EXCLUDE: ${{ inputs.exclude }}
      run: |
        if [ -z "$CHECK_BASE_REF$GITHUB_BASE_REF" ]; then
          echo '::error::This event is not a pull request, so there is no branch to compare with. Set base-ref.'
          exit 2
        fi
        flags=(--output=github "--base-ref=${CHECK_BASE_REF:-origin/$GITHUB_BASE_REF}")
        case "$CHECK_STRICT" in
          true) flags+=(--strict) ;;
          false) ;;
          *) echo '::error::strict must be true or false.'; exit 2 ;;
        esac
        if [ -n "$CHECK_CONFIG" ]; then flags+=("--config=$CHECK_CONFIG"); fi
        while read -r glob; do
          if [ -n "$glob" ]; then flags+=("--exclude=$glob"); fi
        done <<< "$CHECK_EXCLUDE"
        node "$GITHUB_ACTION_PATH/dist/cli/main.js" check "${flags[@]}" -- "${CHECK_PATH:-.}"
