# Hooks for https://pre-commit.com. See docs/ci.md.
# The language is Python because moot is installed as a wheel: see pyproject.toml.

- id: moot-lint
  name: moot lint
  description: Checks the workflows in .moot/, with their prompts and templates.
  language: python
  entry: moot lint
  args: [--deny, warnings, .moot]
  files: ^\.moot/
  pass_filenames: false

- id: moot-fmt
  name: moot fmt
  description: Lays out the KDL files in .moot/.
  language: python
  entry: moot fmt
  files: ^\.moot/.*\.kdl$

- id: moot-test
  name: moot test
  description: Runs the tests in .moot/, on scripted answers.
  language: python
  entry: moot test
  args: [.moot]
  files: ^\.moot/
  pass_filenames: false

- id: moot-review
  name: moot review
  description: Has a model review what is staged.
  language: python
  entry: moot run
  args: [review, staged, --fail-on, block, --quiet]
  stages: [pre-commit]
  pass_filenames: false
  verbose: true
