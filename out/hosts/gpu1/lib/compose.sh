# shellcheck shell=bash
# Asking Compose what a seat's files mean. Its output holds secrets, so it goes
# to the private scratch folder and is shown only through redact.

# use_files DIR ENV_FILE FILE...: what run_compose reads from now on.
use_files() {
  local file
  COMPOSE_OPTIONS=(--project-directory "$1")
  [[ -z $STACK_PROJECT ]] || COMPOSE_OPTIONS+=(--project-name "$STACK_PROJECT")
  [[ ! -f $2 ]] || COMPOSE_OPTIONS+=(--env-file "$2")
  for file in "${@:3}"; do [[ ! -f $file ]] || COMPOSE_OPTIONS+=(--file "$file"); done
}

# The shell's variables would beat those of .env, so Compose gets only what leads
# it to Docker and to a registry. Of those, the proxies that .env sets are its own.
run_compose() (
  for name in $(compgen -e); do
    case ${name^^} in
      PATH | HOME | USER | PWD | TMPDIR | DOCKER_HOST | DOCKER_CONTEXT | DOCKER_CONFIG | DOCKER_CERT_PATH | DOCKER_TLS*) ;;
      DOCKER_API_VERSION | BUILDX_* | XDG_* | DBUS_* | SSH_AUTH_SOCK | SSL_CERT_*) ;;
      *_PROXY) ! dotenv_get "$ENV_PATH" "$name" >/dev/null || export -n "${name?}" ;;
      *) export -n "${name?}" ;;
    esac
  done
  docker compose "${COMPOSE_OPTIONS[@]}" "$@" </dev/null 2>"$SCRATCH/compose.log"
)

use_installed_files() {
  local name paths=()
  list_merged
  for name in "${MERGED[@]}" "$OVERRIDE_FILE"; do paths+=("$(in_stack "$name")"); done
  use_files "$PROJECT_DIR" "$ENV_PATH" "${paths[@]}"
}

# use_wanted_files DIR
use_wanted_files() {
  local name paths=()
  list_merged
  list_files
  for name in "${MERGED[@]}" "$OVERRIDE_FILE"; do
    if among "$name" "${FILES[@]}"; then paths+=("$(wanted_file "$name")"); else paths+=("$(in_stack "$name")"); fi
  done
  use_files "$1${PROJECT_DIR#"$STACK_DIR"}" "$SCRATCH/.env" "${paths[@]}"
}

# Compose looks in the stack's folder for included files and for `env_file: .env`.
# Where those are not there yet, it gets a likeness of the folder.
use_staged_files() {
  local name stage=$SCRATCH/stage/${STACK_DIR##*/}
  rm -rf -- "$SCRATCH/stage"
  mkdir -p -- "$stage${PROJECT_DIR#"$STACK_DIR"}"
  for name in "${STACK_PARTS[@]}"; do
    mkdir -p -- "$(dirname -- "$stage/$name")"
    cp -- "$(wanted_file "$name")" "$stage/$name"
  done
  cp -- "$SCRATCH/.env" "$stage/.env"
  for name in "${STACK_PARTS[@]}" "$STACK_FILE"; do
    while name=$(dirname -- "$name") && link_others "$STACK_DIR/$name" "$stage/$name" && [[ $name != . ]]; do :; done
  done
  link_others "${STACK_DIR%/*}" "$SCRATCH/stage"
  use_wanted_files "$stage"
  STAGED=true
}

# link_others FROM TO
link_others() {
  local path
  for path in "$1"/* "$1"/.[!.]*; do
    [[ ! -e $path || -e $2/${path##*/} ]] || ln -s -- "$path" "$2/"
  done
}

compose() { use_installed_files && run_compose "$@"; }

# compose_failed MESSAGE. Warnings and errors about an env file quote parts of its values.
compose_failed() {
  if grep -qE 'failed to (read|load)|unterminated quoted|unexpected character' "$SCRATCH/compose.log"; then
    die "$1" "Compose cannot read an env file. Its message may quote a secret, so see it with 'docker compose config -q' in $STACK_DIR."
  fi
  { grep -vE 'level=warning|^WARN' "$SCRATCH/compose.log" || true; } | tail -n 15 | redact >&2
  die "$1"
}

declare -A DEFINED=()

# Sets DEFINED to what service.py says of the seat's service.
dry_parse() {
  local key value answer
  DEFINED=()
  if is_off "$SEAT"; then
    run_compose config --quiet
    return
  fi
  run_compose config --format json "$SERVICE" >"$SCRATCH/config.json" || return
  answer=$(run_python service describe "$SERVICE" "${FACTS[seat/$SEAT/model]-}" "${MANAGED_KEYS[@]}" <"$SCRATCH/config.json") ||
    die "$SEAT: cannot read what Compose makes of service $SERVICE"
  while read -r key value; do DEFINED[$key]=$value; done <<<"$answer"
}

# The label of a container made from the service last parsed. Here Compose wants its profile turned on.
config_hash() {
  local hash
  hash=$(run_compose config --hash "$SERVICE") ||
    { [[ -n ${DEFINED[profile]} ]] && hash=$(run_compose --profile "${DEFINED[profile]}" config --hash "$SERVICE"); } ||
    compose_failed "$SEAT: Compose refuses the files of stack $STACK"
  echo "${hash##* }"
}

# Sets BOOT_UTILIZATION, which the plan may leave to the user's own compose file.
confirm_flags() {
  local pin=${DEFINED[kv-bytes]}
  BOOT_UTILIZATION=${DEFINED[utilization]:-${FACTS[seat/$SEAT/default-utilization]-$VLLM_DEFAULT_UTILIZATION}}
  [[ $pin == "${KV_BYTES:-0}" ]] ||
    die "$SEAT: the command of service $SERVICE pins $pin bytes of KV cache, but the plan says ${KV_BYTES:-0}" \
      "Look for that flag in .env and in the files that only the host has, or set the seat's kv-cache."
  [[ -z $UTILIZATION || $(scaled "$BOOT_UTILIZATION" 6) == "$(scaled "$UTILIZATION" 6)" ]] ||
    die "$SEAT: the command of service $SERVICE has a utilization of $BOOT_UTILIZATION, but the plan says $UTILIZATION" \
      'Look for that flag in .env and in the files that only the host has.'
}

# What the host file says of the user's own service, where .env or a file of the host's could say otherwise.
confirm_expected() {
  local image=${FACTS[seat/$SEAT/image]-} model=${FACTS[seat/$SEAT/model]-}
  [[ -z $image || ${DEFINED[image]} == "$image" ]] ||
    die "$SEAT: service $SERVICE would not run $image" "A file that only the host has sets its image. Add that file to the stack's compose list."
  [[ -z $model || ${DEFINED[names-model]} == true ]] ||
    die "$SEAT: service $SERVICE would not serve $model" "Its model comes from .env, or from a file that only the host has. Change it there."
}

# An empty API key would leave the server open. Compose is the judge, as one value may refer to another.
confirm_variables() {
  local name probe=$SCRATCH/probe.yaml
  for name in ${FACTS[seat/$SEAT/needs]-}; do
    printf 'services: {probe: {image: "x%s"}}\n' "\${$name:?}" >"$probe"
    (use_files "$SCRATCH" "$SCRATCH/.env" "$probe" && run_compose --project-name probe config --quiet) ||
      die "$SEAT: $name is not set in $ENV_PATH, or is empty" "Set it there. If it may be empty, write \${$name:-} in the host file."
  done
}

# In the user's own files, Compose only warns of these. An API key that is empty leaves the server open.
warn_of_unset() {
  local name
  for name in $({ grep -oE '[A-Za-z0-9_]+\\?" variable is not set' "$SCRATCH/compose.log" || true; } | tr -c 'A-Za-z0-9_\n' ' ' | cut -d ' ' -f 1 | sort -u); do
    if among "$name" "${MANAGED_KEYS[@]}" || [[ " ${FACTS[seat/$SEAT/needs]-} " == *" $name "* ]]; then continue; fi
    if [[ ${name^^} == *KEY && ${DEFINED[empty-api-key]} == true ]]; then
      die "$SEAT: $name is not set in $ENV_PATH, and the seat's API key would be empty" "Set it there. If it may be empty, write \${$name:-} in the compose file."
    fi
    warn "$STACK: $name is not set in $ENV_PATH, so Compose leaves it empty"
  done
}

parts_are_installed() {
  local name
  for name in "${STACK_PARTS[@]}"; do among "$name" "${STACK_MERGES[@]}" || is_installed "$name" || return 1; done
}

# Parses the files as they will be, while the host's own are still untouched.
parse_wanted_files() {
  local name
  list_files
  for name in "${FILES[@]}"; do
    [[ -f $(wanted_file "$name") ]] || die "$(wanted_file "$name") is missing" 'Copy the whole folder that holds apply.sh.'
  done
  draft_env
  STAGED=false
  if parts_are_installed; then use_wanted_files "$STACK_DIR"; else use_staged_files; fi
  dry_parse || { [[ $STAGED == false && ! -e $ENV_PATH ]] && use_staged_files && dry_parse; } ||
    compose_failed "$SEAT: Compose refuses the new files of stack $STACK"
  is_off "$SEAT" || { confirm_flags && confirm_expected; }
}

parse_installed_files() {
  STAGED=false
  use_installed_files
  dry_parse || compose_failed "$SEAT: Compose refuses the files in $STACK_DIR"
  is_off "$SEAT" || confirm_flags
}

# Sets DIFFERENCES, between the container and the service last parsed.
compare_container() {
  DIFFERENCES=$(run_python differences compare "$CONTAINER" "$SERVICE" "${MANAGED_KEYS[@]}" <"$SCRATCH/config.json")
}

# Ports and devices can be spelt in too many ways to fail a rollout on. The hash covers them.
has_differences() { [[ -n $DIFFERENCES ]] && grep -qvE '^(ports|gpus)'$'\t' <<<"$DIFFERENCES"; }

# The container may have had its secrets from the shell that started it, or from --env-file.
refuse_lost_secrets() {
  local name lost
  while IFS=$'\t' read -r name _ lost; do
    [[ -z $lost ]] || die "$SEAT: its container has a value for ${name#env }, and a new one would have none" \
      "Set the variable that gives it in $ENV_PATH. If it is to be empty, add --force."
  done <<<"$DIFFERENCES"
}

show_differences() {
  local name change
  while IFS=$'\t' read -r name change _; do
    [[ $change != *' -> '* ]] || change=$(hide_values <<<"$change")
    [[ -z $name ]] || say "  ~ $name: $change"
  done <<<"$DIFFERENCES"
}

# With `env_file: .env`, one seat's pin changes the hash of every service in the
# stack. This fingerprint leaves the rollout's keys out of the environment.
fingerprint() { echo "$CONTAINER ${DEFINED[digest]}"; }

# An upgrade must not restart a seat whose fingerprint an earlier release took.
earlier_fingerprint() { echo "$CONTAINER $(run_compose config "$SERVICE" | run_python service yaml-digest "$SERVICE" "${MANAGED_KEYS[@]}")"; }

runs_definition() {
  local stored
  stored=$(cat "$STATE/$SEAT.fingerprint" 2>/dev/null) || true
  [[ $stored == "$(fingerprint)" || $(label config-hash) == "$(config_hash)" || (-n $stored && $stored == "$(earlier_fingerprint)") ]]
}

record_fingerprint() {
  local file=$STATE/$SEAT.fingerprint
  grep -qrs env_file "${WANTED_COMPOSE%/*}" || [[ $(label config-hash) != "$(config_hash)" ]] || return 0
  [[ $(cat "$file" 2>/dev/null) == "$(fingerprint)" ]] || fingerprint >"$file"
}
