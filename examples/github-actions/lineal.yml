# Copy this to .github/workflows/ in a dbt project on DuckDB. In the repository's variables, set
# LINEAL_SOURCE to where pip finds Lineal: git+https://github.com/OWNER/lineal@COMMIT.
name: Lineal

on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # `diff` needs the commit at which the branch began.
          persist-credentials: false

      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      - name: Install
        env:
          LINEAL_SOURCE: ${{ vars.LINEAL_SOURCE }}
          LINEAL_SKIP_CONSOLE: "1"
        run: |
          pip install dbt-duckdb
          pipx install --python "$(command -v python)" "$LINEAL_SOURCE"

      - name: What the change breaks
        id: diff
        env:
          BASE: ${{ github.base_ref }}
        run: lineal diff "origin/$BASE" >> "$GITHUB_STEP_SUMMARY"

      # A campaign needs data. Load your raw tables here first, if they are not seeds.
      - name: Build
        id: build
        if: ${{ !cancelled() }}
        run: dbt build

      - name: What no test would notice
        id: fuzz
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        env:
          MIN_SCORE: "40"
        run: |
          lineal fuzz --yes --sample 100000 --min-score "$MIN_SCORE" \
            --report fuzz.md --report fuzz.html || status=$?
          if [ -f fuzz.md ]; then cat fuzz.md >> "$GITHUB_STEP_SUMMARY"; fi
          exit "${status:-0}"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        with:
          name: fuzz-report
          path: fuzz.html
