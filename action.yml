name: moot
description: Reviews a pull request with moot, or lints a repository's moot workflows.
branding:
  icon: users
  color: green

inputs:
  command:
    description: "`review`, `lint`, or `install`, which only puts moot on the path."
    default: review
  workflow:
    description: What `review` runs. A built-in workflow, or the name of one in `.moot/`.
    default: review
  fail-on:
    description: The verdict, such as `block`, at which `review` fails the job. By default none does.
    default: ""
  args:
    description: More words for `moot run` or `moot lint`, one a line. No shell reads them.
    default: ""
  token:
    description: The token with which `review` reads the request, and posts if it is told to.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    # In moot's own folder, where the reviewed repository cannot choose the Python.
    - id: download
      name: Download moot, if a release was built from this source
      shell: bash
      env:
        REPOSITORY: ${{ github.action_repository }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        rm -rf "$RUNNER_TEMP/moot"
        if python=$(command -v python3 || command -v python); then
          "$python" -I .ci/prebuilt.py install "${REPOSITORY:+$GITHUB_SERVER_URL/$REPOSITORY}" "$RUNNER_TEMP/moot/bin"
        else
          echo "::warning::This runner has no Python to download a release with, so moot is built."
        fi
        if [[ ! -d $RUNNER_TEMP/moot ]]; then
          # `hashFiles` sees only the workspace, and a tag can move.
          hash=$(find "$GITHUB_ACTION_PATH" -name .git -prune -o -type f -print | LC_ALL=C sort |
            git hash-object --stdin-paths | git hash-object --stdin)
          echo "cache-key=moot-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-}-$hash" >> "$GITHUB_OUTPUT"
        fi

    - id: cache
      if: steps.download.outputs.cache-key
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/moot
        key: ${{ steps.download.outputs.cache-key }}

    # In moot's own folder, where the reviewed repository's cargo configuration does not apply.
    - name: Build moot
      if: steps.download.outputs.cache-key && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
        rustup toolchain install "$rust" --profile minimal --no-self-update
        cargo "+$rust" install --locked --path . \
          --root "$RUNNER_TEMP/moot" --target-dir "$RUNNER_TEMP/moot-build"

    # Saved now, so that a review that fails the job does not lose the build.
    - if: steps.download.outputs.cache-key && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/moot
        key: ${{ steps.download.outputs.cache-key }}

    - name: Run moot
      shell: bash
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_WORKFLOW: ${{ inputs.workflow }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_ARGS: ${{ inputs.args }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        echo "$RUNNER_TEMP/moot/bin" >> "$GITHUB_PATH"
        case $INPUT_COMMAND in
          review) words=(run "$INPUT_WORKFLOW" --format github ${INPUT_FAIL_ON:+"--fail-on=$INPUT_FAIL_ON"}) ;;
          lint) words=(lint --format github) ;;
          install) exit ;;
          *) echo "::error::The input 'command' must be review, lint or install."; exit 2 ;;
        esac
        while IFS= read -r word; do
          if [[ -n $word ]]; then words+=("$word"); fi
        done <<< "${INPUT_ARGS//$'\r'/}"
        "$RUNNER_TEMP/moot/bin/moot" "${words[@]}"
