# Reviews each push to a pull request, posts the review, and answers replies and `/moot` commands.
# Save it in .gitea/workflows/, with moot's repository and a commit of it in place of OWNER/moot and COMMIT.
# The secret MOOT_TOKEN belongs to an account for moot, with the scopes write:repository, write:issue and read:user.
name: moot

on:
  pull_request:
  issue_comment:
    types: [created]

permissions:
  contents: read
  pull-requests: read

jobs:
  origin:
    # moot's own comments, which end in a marker, start nothing. It asks the forge itself whether a command's author may push.
    if: >-
      github.event_name == 'pull_request' ||
      github.event.issue.pull_request && !endsWith(github.event.comment.body, ' -->') &&
      (contains(github.event.comment.body, '/moot') || contains(github.event.comment.body, '/dismiss'))
    runs-on: ubuntu-latest
    outputs:
      own: ${{ steps.origin.outputs.own }}
    steps:
      # A comment's event does not say whether the request is from a fork.
      - id: origin
        run: |
          request=$(curl -sSf -H "Authorization: token $TOKEN" "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/pulls/$NUMBER")
          echo "own=$(jq '.state == "open" and .head.repo_id == .base.repo_id' <<< "$request")" >> "$GITHUB_OUTPUT"
        env:
          TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number || github.event.issue.number }}

  review:
    needs: origin
    if: needs.origin.outputs.own == 'true'
    concurrency:
      group: moot-${{ github.event.pull_request.number || github.event.issue.number }}
    runs-on: ubuntu-latest
    steps:
      # A commit that was released gets its binary. Any other is built, in every run.
      - name: Install moot
        run: |
          cd "$(mktemp -d)"
          git init --quiet
          git fetch --quiet --depth 1 "$MOOT_REPOSITORY" "$MOOT_COMMIT"
          git checkout --quiet FETCH_HEAD
          python3 -I .ci/prebuilt.py install "$MOOT_REPOSITORY" "$PWD/installed/bin"
          if [ ! -x installed/bin/moot ]; then
            curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --profile minimal
            "$HOME/.cargo/bin/cargo" install --locked --path . --root installed
          fi
          echo "$PWD/installed/bin" >> "$GITHUB_PATH"
        env:
          MOOT_REPOSITORY: https://github.com/OWNER/moot
          MOOT_COMMIT: COMMIT
      - uses: actions/checkout@v4
      # `/moot fix` runs the project's checks in moot's sandbox.
      - run: moot run --post --yes run_commands --budget 5
        env:
          GITEA_TOKEN: ${{ secrets.MOOT_TOKEN }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
