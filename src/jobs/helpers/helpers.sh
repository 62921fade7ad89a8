# shellcheck shell=bash disable=SC2034
# --- The recipe's own services ---

# Every node writes the same text, so none waits for a shared file system, or reads half a file.
write_file() { # PATH TEXT
  { mkdir -p "${1%/*}" && printf %s "$2" >"$1.$NODE_RANK" && mv -f "$1.$NODE_RANK" "$1"; } ||
    fail server.sh "cannot write $RUN_DIR/$1"
}
