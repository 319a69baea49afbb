# Reviews each push to a pull request, posts the review, and answers replies and `/moot` commands.
# Save it in .github/workflows/, with moot's repository and a commit of it in place of OWNER/moot@COMMIT.
name: moot

on:
  pull_request:
  pull_request_review_comment:
    types: [created]
  issue_comment:
    types: [created]

permissions: {}

jobs:
  review:
    # A fork's pushes and threads get no secrets, so they start nothing. A member's command on the request does.
    # This only saves cost: moot itself asks the forge who may push.
    if: >-
      (github.event.pull_request.head.repo.full_name == github.repository ||
        github.event.issue.pull_request && github.event.issue.state == 'open') &&
      (github.event_name == 'pull_request' && github.actor != 'dependabot[bot]' ||
        contains(fromJSON('["OWNER", "MEMBER", "COLLABORATOR"]'), github.event.comment.author_association) &&
        (github.event.comment.in_reply_to_id ||
          contains(github.event.comment.body, '/moot') || contains(github.event.comment.body, '/dismiss')))
    permissions:
      contents: read # with `write`, GitHub also lets moot resolve its threads
      issues: read # for those that the request closes
      pull-requests: write
      statuses: write # the verdict, for branch protection
    # One run at a time. Each does all that is waiting, so nothing is lost when a queued run gives way to a later one.
    concurrency:
      group: moot-${{ github.event.pull_request.number || github.event.issue.number }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      # After a comment this is your default branch. Never check out the request here: moot reads it as data.
      - uses: actions/checkout@v6
      # `/moot fix` runs the project's checks in moot's sandbox. A fork's code does not run even there.
      - id: origin
        run: |
          own=$(gh api "repos/$GITHUB_REPOSITORY/pulls/$NUMBER" --jq '.head.repo.id == .base.repo.id')
          echo "own=$own" >> "$GITHUB_OUTPUT"
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number || github.event.issue.number }}
      - uses: OWNER/moot@COMMIT
        with:
          args: |
            --post
            --budget=5
            ${{ steps.origin.outputs.own == 'true' && '--yes' || '--deny' }}=run_commands
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
