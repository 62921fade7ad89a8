#!/usr/bin/env bash
# python-checks.sh lint|format|types: ruff on all Python, or mypy on what runs on nodes. Installs both on first use.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

tools=${XDG_CACHE_HOME:-$HOME/.cache}/rigsmith-tests/python-checks
wanted=(ruff==0.17.8 mypy==2.5.0)
if [[ $(cat "$tools/installed" 2>/dev/null) != "${wanted[*]}" ]]; then
  python3 -m venv --clear "$tools" && "$tools/bin/pip" install --quiet "${wanted[@]}"
  echo "${wanted[*]}" >"$tools/installed"
fi

case $1 in
lint) "$tools/bin/ruff" check --quiet --no-cache . && "$tools/bin/ruff" format --quiet --no-cache --check . ;;
format) "$tools/bin/ruff" check --quiet --no-cache --fix-only . && "$tools/bin/ruff" format --quiet --no-cache . ;;
types)
  # The files of src/ join the runner or the hook only in a job's lib/, so this lays them out as there.
  lib=$(mktemp -d)
  trap 'rm -rf "$lib"' EXIT
  cp -R templates/runner templates/hook/*.py "$lib"
  mkdir "$lib/rigsmith_probe" && touch "$lib/rigsmith_probe/__init__.py"
  find src -path '*/probe/*.py' -exec cp {} "$lib/rigsmith_probe" \; -o \
    -name 'rigsmith_*.py' -exec cp {} "$lib" \; -o -name '*.py' -exec cp {} "$lib/runner" \;
  "$tools/bin/mypy" --config-file pyproject.toml --cache-dir "$tools/cache" --no-error-summary "$lib"
  ;;
esac
