# One job for each entry of the matrix in ascend.yaml. 'scons-ascend matrix' shows them.
name: Ascend kernels

on:
  push:
    branches: [main, master]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  # What pip installs: a git+https URL, or the URL or path of a wheel.
  SCONS_ASCEND: {requirement}

jobs:
  matrix:
    runs-on: ubuntu-latest
    outputs:
      matrix: ${{ steps.jobs.outputs.matrix }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python3 -m pip install "$SCONS_ASCEND"
      - name: List the jobs that this change can reach
        id: jobs
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          # A change to the workflows concerns every job.
          if [ -n "$BASE" ] && git diff --quiet "$BASE" -- .github; then
            jobs=$(scons-ascend matrix --json --since "$BASE")
          else
            jobs=$(scons-ascend matrix --json)
          fi
          echo "matrix=${jobs//$'\n'/}" >> "$GITHUB_OUTPUT"

  build:
    needs: matrix
    # GitHub refuses an empty matrix.
    if: fromJSON(needs.matrix.outputs.matrix).include[0] != null
    name: ${{ matrix.soc }} on ${{ matrix.os }} ${{ matrix.arch }} ${{ matrix.profile }}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.matrix.outputs.matrix) }}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.image }}
    env:
      SCONS_ASCEND_CACHE_DIR: /tmp/scons-ascend-cache
      # GitHub keeps 10 GB for all the jobs of a repository.
      SCONS_ASCEND_CACHE_SIZE: 500M
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: ${{ env.SCONS_ASCEND_CACHE_DIR }}
          key: ${{ matrix.cache_key }}
          restore-keys: ${{ matrix.restore_key }}
      - run: python3 -m pip install "$SCONS_ASCEND"
      - name: Build
        env:
          SOC: ${{ matrix.soc }}
          PROFILE: ${{ matrix.profile }}
          RUN_MODE: ${{ matrix.run_mode }}
          OPTIONS: ${{ matrix.options }}
        run: |
          # shellcheck disable=SC2086  # Each option is a word of its own.
          python3 -m SCons -k "soc=$SOC" "profile=$PROFILE" "run_mode=$RUN_MODE" $OPTIONS install
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.cache_key }}
          path: build/install
