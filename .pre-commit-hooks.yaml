- id: canary-doctor
  name: canary doctor
  description: Find why an agent hook will not fire or deliver, without running it.
  entry: canary doctor --assume-trusted
  language: python
  # With no stages, it would run at every stage that is installed. This name came with 3.2.0.
  stages: [pre-commit, manual]
  minimum_pre_commit_version: 3.2.0
  # A hook breaks when its script is moved or deleted too, so it runs on every commit.
  always_run: true
  pass_filenames: false
