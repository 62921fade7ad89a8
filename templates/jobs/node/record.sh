# shellcheck shell=bash disable=SC2034,SC2154
# --- What runs, for record.json ---
# Only named facts go in, never an environment or a command line, so no secret can.

record_node() {
  local card memory driver='' line cards=()
  tell record "$NODE_RANK" host "$(json_string "$HOSTNAME")"
  tell record "$NODE_RANK" kernel "$(json_string "$(</proc/sys/kernel/osrelease)")"
  while IFS=, read -r _ card memory line; do
    [[ -n $line ]] || continue
    driver=${line# } memory=${memory//[!0-9]/}
    cards+=("{\"name\": $(json_string "${card# }"), \"memoryMiB\": ${memory:-null}}")
  done <<<"$gpu_listing"
  tell record "$NODE_RANK" driver "$(json_string "$driver")"
  tell record "$NODE_RANK" gpus "[$(json_join "${cards[@]}")]"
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
