name: The sandbox on macOS

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  sandbox:
    runs-on: macos-latest
    timeout-minutes: 30
    env:
      CANARY_CACHE: ${{ github.workspace }}/.tools/cache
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
      - run: python -m pip install --editable '.[dev]'
      - run: python -m tools.fetch claude-code@pinned codex@pinned
      - run: python -m pytest tests -k seatbelt
