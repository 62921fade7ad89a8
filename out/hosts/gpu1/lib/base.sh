# shellcheck shell=bash
# Messages and small helpers.

progress() { printf '%(%F %T)T %s\n' -1 "$*"; }
say() { progress "    $*"; }
warn() { say "warning: $*" >&2; }

# die MESSAGE [ADVICE...]
die() {
  printf 'error: %s\n' "$1" >&2
  shift
  (($# == 0)) || printf '  %s\n' "$@" >&2
  exit 1
}

# scaled DECIMAL PLACES: DECIMAL x 10^PLACES as an integer, as bash has no fractions.
scaled() {
  local whole=${1%%.*} fraction=000000000
  [[ $1 != *.* ]] || fraction=${1#*.}$fraction
  echo $((10#0$whole${fraction:0:$2}))
}

# among WORD WORD...
among() {
  local word
  for word in "${@:2}"; do [[ $word != "$1" ]] || return 0; done
  return 1
}

# run_python MODULE ARGUMENT...: whatever the user's own Python settings are, and leaving no file in lib/.
run_python() { python3 -BEsS -X utf8 "$BUNDLE/lib/$1.py" "${@:2}"; }

digest() {
  local sum
  sum=$(sha256sum)
  echo "${sum%% *}"
}

same_bytes() { [[ -f $1 && -f $2 && $(digest <"$1") == "$(digest <"$2")" ]]; }

# permissions FILE: "uid:gid mode".
permissions() { stat -L -c '%u:%g %a' -- "$1"; }

# replace_file SOURCE TARGET "OWNER MODE": a reader sees the old file or the new
# one, never a part. A symbolic link stays a link.
replace_file() {
  local target draft
  target=$(readlink -f -- "$2")
  draft=$target.rigsmith-draft
  rm -f -- "$draft"
  if cat -- "$1" >"$draft" && chown -- "${3% *}" "$draft" && chmod -- "${3##* }" "$draft"; then
    sync -- "$draft" 2>/dev/null || true
    mv -f -- "$draft" "$target"
  else
    rm -f -- "$draft"
    die "cannot write $2 with owner and mode $3"
  fi
}

# http_get HOST:PORT PATH: the whole response. Bash's own sockets spare the host curl.
http_get() {
  # shellcheck disable=SC2016 # The inner shell expands these.
  timeout 5 bash -c 'exec 3<>"/dev/tcp/$1/$2" && printf "GET %s HTTP/1.0\r\nHost: localhost\r\n\r\n" "$3" >&3 && cat <&3' \
    - "${1%:*}" "${1##*:}" "$2" 2>/dev/null
}
