#!/usr/bin/env bash
# run.sh [gpu|cpu]: generates that job, and measures it against a shell loop. Needs `vllm` on PATH, and MODEL_DIR.
set -euo pipefail
here=$(dirname -- "$(realpath -- "$0")") project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cp -R "$here/recipes" "$project"
node "$here/../../../dist/cli.cjs" -C "$project" generate >&2
python3 -B "$here/measure.py" "$project/out/jobs/${1:-gpu}" "$project/runs"
