# shellcheck shell=bash disable=SC2034,SC2154
# --- Data sets ---

dataset_is_readable() { # FILE FEWEST_LINES
  local lines=()
  [[ -f $1 && -r $1 && -s $1 ]] || fail preflight "cannot read the data set $1, or it is empty; in a container, mount its folder"
  (($2 > 0)) || return 0
  mapfile -n "$2" lines <"$1"
  ((${#lines[@]} == $2)) ||
    fail preflight "the trace $1 has ${#lines[@]} requests, but a point replays $2; lower min-prompts or prompts-per-concurrency"
}
