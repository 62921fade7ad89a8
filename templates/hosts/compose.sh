# shellcheck shell=bash
# Asking Compose what a seat's files mean. Its output holds secrets, so it goes
# to the private scratch folder and is shown only through redact.

# compose_with DIR FILE ENV_FILE ARGUMENT...
compose_with() {
  local options=(--project-directory "$1") override
  [[ -z $STACK_PROJECT ]] || options+=(--project-name "$STACK_PROJECT")
  [[ ! -f $3 ]] || options+=(--env-file "$3")
  if [[ -f $2 ]]; then
    options+=(--file "$2")
    # Naming a file turns off the override that a plain `docker compose up` would add.
    for override in "${COMPOSE_PATH%.*}".override.{yml,yaml}; do
      [[ ! -f $override ]] || options+=(--file "$override")
    done
  fi
  # The shell's variables would beat those of .env.
  (unset "${MANAGED_KEYS[@]}" && docker compose "${options[@]}" "${@:4}" </dev/null 2>"$SCRATCH/compose.log")
}

compose() { compose_with "$STACK_DIR" "$COMPOSE_PATH" "$ENV_PATH" "$@"; }

# compose_failed MESSAGE. Warnings and errors about an env file quote parts of its values.
compose_failed() {
  if grep -qE 'failed to (read|load)|unterminated quoted|unexpected character' "$SCRATCH/compose.log"; then
    die "$1" "Compose cannot read an env file. Its message may quote a secret, so see it with 'docker compose config -q' in $STACK_DIR."
  fi
  { grep -vE 'level=warning|^WARN' "$SCRATCH/compose.log" || true; } | tail -n 15 | redact >&2
  die "$1"
}

# dry_parse DIR FILE ENV_FILE: sets PROJECT, DEFINITION (the seat's service as
# Compose reads it) and CONFIG_HASH (the label of a container made from it).
dry_parse() {
  local line section='' inside=false
  compose_with "$@" config "$SERVICE" >"$SCRATCH/config" || return
  CONFIG_HASH=$(compose_with "$@" config --hash "$SERVICE") || return
  CONFIG_HASH=${CONFIG_HASH##* } PROJECT='' DEFINITION=''
  while IFS= read -r line; do
    case $line in
      name:*) PROJECT=${line#name: } PROJECT=${PROJECT//[\"\']/} ;;
      [!\ ]*) section=$line inside=false ;;
      '  '[!\ ]*) [[ $section == services: && ${line//[\"\']/} == "  $SERVICE:" ]] && inside=true || inside=false ;;
      *) [[ $inside == false ]] || DEFINITION+=$line$'\n' ;;
    esac
  done <"$SCRATCH/config"
}

# flag_value FLAG: the value of the last such flag in the service's own
# entrypoint and command, be they lists or a line for a shell. vLLM also takes
# the start of a flag's name.
flag_value() {
  local key line inside word previous='' value='' words
  for key in entrypoint command; do
    inside=false
    while IFS= read -r line; do
      case $line in
        "    $key:"*) inside=true ;;
        '    '[!\ -]*) inside=false ;;
      esac
      [[ $inside == true ]] || continue
      line=${line//\\n/ }
      read -ra words <<<"${line//[=\"\'\\;]/ }"
      for word in "${words[@]}"; do
        [[ $word != - ]] || continue
        [[ $previous != --???* || $1 != "${previous//_/-}"* ]] || value=$word
        previous=$word
      done
    done <<<"$DEFINITION"
  done
  echo "$value"
}

# vllm_bytes SIZE: in vLLM, lower-case suffixes are decimal and upper-case ones binary.
vllm_bytes() {
  local -A unit=([k]='10**3' [m]='10**6' [g]='10**9' [t]='10**12' [K]='2**10' [M]='2**20' [G]='2**30' [T]='2**40')
  if [[ $1 =~ ^([0-9]+)([KMGT])$ ]]; then
    echo $((10#${BASH_REMATCH[1]} * ${unit[${BASH_REMATCH[2]}]}))
  elif [[ $1 =~ ^([0-9.]+)([kmgt])$ ]]; then
    echo $(($(scaled "${BASH_REMATCH[1]}" 3) * ${unit[${BASH_REMATCH[2]}]} / 1000))
  else
    echo "$1"
  fi
}

# The same number elsewhere in the file proves nothing. Sets BOOT_UTILIZATION, which
# the plan may leave to the user's own compose file.
confirm_flags() {
  local pin
  pin=$(vllm_bytes "$(flag_value --kv-cache-memory-bytes)")
  BOOT_UTILIZATION=$(flag_value --gpu-memory-utilization)
  is_decimal "$pin" || pin=0
  is_decimal "$BOOT_UTILIZATION" || BOOT_UTILIZATION=$VLLM_DEFAULT_UTILIZATION
  [[ $pin == "${KV_BYTES:-0}" ]] ||
    die "$SEAT: the command of service $SERVICE pins $pin bytes of KV cache, but the plan says ${KV_BYTES:-0}" \
      "Its --kv-cache-memory-bytes must read the key that the rollout sets in .env (${SETTINGS[*]:-none})."
  [[ -z $UTILIZATION || $(scaled "$BOOT_UTILIZATION" 6) == "$(scaled "$UTILIZATION" 6)" ]] ||
    die "$SEAT: the command of service $SERVICE has a utilization of $BOOT_UTILIZATION, but the plan says $UTILIZATION" \
      "Its --gpu-memory-utilization must read the key that the rollout sets in .env (${SETTINGS[*]:-none})."
}

draft_env() { dotenv_edit "$ENV_PATH" "${SETTINGS[@]}" >"$SCRATCH/.env"; }

# Parses the files as they will be, while the host's own are still untouched.
parse_wanted_files() {
  [[ -f $WANTED_COMPOSE ]] || die "$WANTED_COMPOSE is missing" 'Copy the whole folder that holds apply.sh.'
  draft_env
  # On a first deployment, only the scratch folder has the .env that env_file may name.
  dry_parse "$STACK_DIR" "$WANTED_COMPOSE" "$SCRATCH/.env" ||
    { [[ ! -e $ENV_PATH ]] && dry_parse "$SCRATCH" "$WANTED_COMPOSE" "$SCRATCH/.env"; } ||
    compose_failed "$SEAT: Compose refuses the new files of stack $STACK"
  confirm_flags
}

parse_installed_files() {
  dry_parse "$STACK_DIR" "$COMPOSE_PATH" "$ENV_PATH" || compose_failed "$SEAT: Compose refuses the files in $STACK_DIR"
  confirm_flags
}

files_are_wanted() {
  same_bytes "$WANTED_COMPOSE" "$COMPOSE_PATH" && { ((${#SETTINGS[@]} == 0)) || same_bytes "$SCRATCH/.env" "$ENV_PATH"; }
}

# With `env_file: .env`, one seat's pin changes the hash of every service in the
# stack. This fingerprint leaves the rollout's keys out of the environment.
fingerprint() {
  local IFS='|'
  echo "$CONTAINER $({ grep -vE "^ +(${MANAGED_KEYS[*]}): " <<<"$DEFINITION" || true; } | digest)"
}

runs_definition() {
  [[ -n $CONTAINER ]] || return 1
  [[ $(label config-hash) == "$CONFIG_HASH" || $(cat "$STATE/$SEAT.fingerprint" 2>/dev/null) == "$(fingerprint)" ]]
}

record_fingerprint() {
  local file=$STATE/$SEAT.fingerprint
  [[ $(label config-hash) != "$CONFIG_HASH" ]] || grep -q env_file "$WANTED_COMPOSE" || return 0
  [[ $(cat "$file" 2>/dev/null) == "$(fingerprint)" ]] || fingerprint >"$file"
}
