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
          fetch-depth: 2
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - name: Annotate the recipes' mistakes
        run: npx --no rigsmith validate --format github
      - name: Summarise what changes
        # HEAD is the pull request merged into its base, so its first parent is that base as it is now.
        run: npx --no rigsmith diff --base HEAD^1 >> "$GITHUB_STEP_SUMMARY"
      - name: Check that out/ is what the recipes give
        run: npx --no rigsmith generate --check
