#!/usr/bin/env bash
# Installs what the system tests need, then runs them. Arguments go to vitest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

if ((EUID != 0)); then
  echo "The system tests make namespaces and install packages, so they need root:" >&2
  echo "  sudo env \"PATH=\$PATH\" npm run test:system" >&2
  exit 1
fi

bash test/system/install.sh
exec node_modules/.bin/vitest run --project system "$@"
