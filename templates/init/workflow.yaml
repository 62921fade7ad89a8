name: rigsmith

on: pull_request

permissions:
  contents: read

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - name: Annotate the recipes' mistakes
        run: npx --no rigsmith validate --format github
      - name: Summarise what changes
        run: npx --no rigsmith diff --base "$BASE" >> "$GITHUB_STEP_SUMMARY"
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
      - name: Check that out/ is what the recipes give
        run: npx --no rigsmith generate --check
