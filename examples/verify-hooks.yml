# Copy to .github/workflows/. It needs no secret: the model is scripted, and runs on loopback.
name: Verify hooks

on:
  pull_request:
  schedule:
    - cron: "43 6 * * 1" # a new release of the harness can break a hook that did not change

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    env:
      # Anything that pip installs, such as a git URL with a tag.
      CANARY_SOURCE: ${{ vars.CANARY_SOURCE || 'hook-canary' }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: "22"
      - run: python -m pip install "$CANARY_SOURCE"
      # Install here whatever your hooks need, and name your harnesses below.
      - run: canary verify claude-code@latest --yes --assume-trusted --strict --markdown "$RUNNER_TEMP/canary-verify.md"
      # Remove this step if no hook of yours is a guard.
      - run: canary guards claude-code@latest --yes --assume-trusted --markdown "$RUNNER_TEMP/canary-guards.md"
        if: ${{ !cancelled() }}
        continue-on-error: true
      - run: cat "$RUNNER_TEMP"/canary-*.md >> "$GITHUB_STEP_SUMMARY"
        if: ${{ !cancelled() }}
