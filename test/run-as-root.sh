#!/usr/bin/env bash
# run-as-root.sh SUITE [VITEST_ARGUMENT...]: installs what the suite needs, then runs it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

if ((EUID != 0)); then
  echo "These tests make namespaces and install packages, so they need root:" >&2
  echo "  sudo env \"PATH=\$PATH\" npm run test:$1" >&2
  exit 1
fi

bash test/system/install.sh
[[ $1 != engines ]] || bash test/engines/install.sh
for program in epp pd-sidecar; do
  echo "$program: $(type -P "$program" || echo 'a stand-in, since it is not on PATH')"
done
exec node_modules/.bin/vitest run --project "$@"
