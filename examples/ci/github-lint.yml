# Checks the workflows in .moot/. It needs no secret, so it runs for forks too.
# Save it in .github/workflows/, with moot's repository and a commit of it in place of OWNER/moot@COMMIT.
name: moot lint

on:
  pull_request:
  # Where moot has to be built, a build that is cached on the default branch serves every pull request.
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: OWNER/moot@COMMIT
        with:
          command: lint
          args: |
            --deny=warnings
            .moot
      - run: moot fmt --check .moot
      - run: moot test .moot
