# shellcheck shell=bash disable=SC2034,SC2154
# --- Dynamo ---

# Its /health passes with no worker at all, and some releases then serve from decode alone.
dynamo_has_workers() { # PREFILL_WORKERS OTHER_WORKERS MODEL ADDRESS:PORT
  local listing prefill others
  listing=$(fetch 5 "http://$4/health")
  prefill=$(occurrences "$listing" '"component":"prefill","endpoint":"generate"')
  others=$(occurrences "$listing" '"component":"backend","endpoint":"generate"')
  lacking="$prefill of $1 prefill workers and $others of $2 others have registered at $4"
  ((prefill >= $1 && others >= $2)) || return
  lacking="its workers have registered, but $4 does not serve their model"
  [[ $(fetch 5 "http://$4/v1/models") == *'"id"'* && $(fetch 5 "http://$4/v1/models/$3/ready") != *'"ready":false'* ]]
}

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

etcd::version() { # ADDRESS
  [[ $(fetch 5 "http://$1/version") =~ \"etcdserver\":\"([^\"]+) ]] && echo "${BASH_REMATCH[1]}"
}

dynamo-frontend::version() { python_version ai-dynamo; }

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
