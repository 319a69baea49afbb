# Two jobs for merge requests: one checks the workflows in .moot/, and one reviews. Both fill the Code Quality report.
# Copy this file into your repository, `include:` it, and set the first two variables and a masked model key.

variables:
  MOOT_REPOSITORY: https://github.com/OWNER/moot
  MOOT_COMMIT: COMMIT
  MOOT_WORKFLOW: review
  MOOT_FAIL_ON: block

.moot:
  image: rust:1.95
  needs: []
  interruptible: true
  cache:
    key: moot-$MOOT_COMMIT
    paths: [.moot-bin]
    when: always
  before_script:
    # GitLab caches only inside the checkout, where a request could put a program of its own.
    - if [ -n "$(git ls-files .moot-bin)" ]; then echo ".moot-bin must not be committed."; exit 2; fi
    # A commit that was released gets its binary. Any other is built.
    - |
      if [ ! -x .moot-bin/bin/moot ]; then
        (
          set -e
          cd "$(mktemp -d)"
          git init --quiet
          git fetch --quiet --depth 1 "$MOOT_REPOSITORY" "$MOOT_COMMIT"
          git checkout --quiet FETCH_HEAD
          python3 -I .ci/prebuilt.py install "$MOOT_REPOSITORY" "$CI_PROJECT_DIR/.moot-bin/bin"
          if [ ! -x "$CI_PROJECT_DIR/.moot-bin/bin/moot" ]; then
            cargo install --locked --path . --root "$CI_PROJECT_DIR/.moot-bin"
          fi
        )
      fi
    - export PATH="$CI_PROJECT_DIR/.moot-bin/bin:$PATH"
  artifacts:
    when: always
    reports:
      codequality: moot-code-quality.json

moot-lint:
  extends: .moot
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      changes: [".moot/**/*"]
  script:
    - moot lint .moot --deny warnings --format gitlab > moot-code-quality.json

moot-review:
  extends: .moot
  rules:
    # A fork's pipeline has no key. One that a maintainer starts here would give yours to the fork's CI file.
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
  script:
    - moot run "$MOOT_WORKFLOW" --format gitlab ${MOOT_FAIL_ON:+"--fail-on=$MOOT_FAIL_ON"} > moot-code-quality.json
