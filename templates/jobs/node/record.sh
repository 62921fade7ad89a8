# shellcheck shell=bash disable=SC2034,SC2154
# --- What runs, for record.json ---

python=''

runner() { "$python" -BS -X utf8 "$RUN_DIR/lib/runner" "$@"; }

without_secrets() { if [[ -n $python ]]; then runner hide; else cat; fi; }

# With its command loaded.
record_service() { # NAME
  (set +x && exec_in_env "$(type -P cat)" /proc/self/environ | runner record-service "$1" "$node_interface" "${argv[@]}")
}

record_versions() {
  for_services record_version
  tell recorded
}

record_version() {
  local address version
  find_address || return 0
  if is_engine; then
    version=$(engine_version "$address" "logs/$name.log")
  else
    version=$(call_hook "$command" version "$address" "logs/$name.log")
  fi
  tell record - "$name" "$(json_string "${version:0:200}")"
}

# After its first line, which is the command's.
start_of_log() { # FILE
  local text
  { read -r _ && IFS= read -r -N 65536 text; } 2>/dev/null <"$1"
  printf '%s' "${text-}"
}
