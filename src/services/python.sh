# shellcheck shell=bash disable=SC2034
# --- Programs that are Python modules ---

# Looks without importing, which would take as long as a start.
python_has() { # MODULE
  (exec_in_env python3 -c '
import importlib.util, pathlib, sys
package, *rest = sys.argv[1].split(".")
spec = importlib.util.find_spec(package)
paths = [pathlib.Path(folder, *rest) for folder in spec and spec.submodule_search_locations or []]
sys.exit(not any(path.is_dir() or path.with_suffix(".py").exists() for path in paths))' "$1") ||
    fail preflight "python3 has no module $1; use an image that has it, or install it in setup-script"
}
