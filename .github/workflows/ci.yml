name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    # .ci/run installs Debian's packages, and some tests need root.
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: ~/.cache/lenswork
          key: lenswork-${{ hashFiles('Cargo.lock', '**/requirements*.txt', 'tests/tools.sh') }}
      - run: apt-get update -q && apt-get install -y -q python3-venv python-is-python3
      - run: .ci/run
