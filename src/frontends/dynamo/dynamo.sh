# shellcheck shell=bash disable=SC2034
# --- Dynamo ---

# Dynamo takes this as an interface's name, and binds that interface's last address. A link-local one
# fails, and then no model is served. Told nothing, it takes the address of the default route.
dynamo_takes_answers_on() { # INTERFACE
  local address interface
  [[ ! -v DYN_TCP_RESPONSE_STREAM_HOST ]] || return 0
  while read -r address _ _ _ _ interface; do
    [[ $interface != "$1" || $address != fe80* ]] || return 0
  done <<<"$(cat /proc/net/if_inet6 2>/dev/null)"
  env=("DYN_TCP_RESPONSE_STREAM_HOST=$1" "${env[@]}")
}

has_program() { # NAME
  type -P "$1" >/dev/null || fail preflight "$1 is not on PATH; use an image that has it, or set container.programs.$1"
}

# For a database that lives as long as the job. On a shared file system, its slow writes would cost workers their leases.
in_scratch_folder() { # WORD...
  scratch=$(mktemp -d) && cd "$scratch" || exit
  trap 'rm -rf "$scratch"' EXIT
  trap exit TERM
  (exec_in_env "$@")
  exit
}
