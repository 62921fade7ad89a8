# shellcheck shell=bash
# Reads a host for `rigsmith observe`, which sends this to bash with calls after it.
# It changes nothing and writes no file. Commands, environments and logs may hold
# secrets, so only values of a known form are reported.
export LC_ALL=C
set -f

# By flag name: the form that a value must have to be reported.
declare -A FORMS=()
# By each way to spell one of those flags: its name.
declare -A NAMES=()
declare -A FIELDS=() REPORTED=()
COMMAND=() PIDS=()

# report KIND VALUE...: the prefix tells a record from a login banner.
report() {
  local IFS=$'\t' values=("${@//[$'\t\r\n']/ }")
  printf '@rigsmith\t%s\n' "${values[*]}"
}

# fail PROGRAM ITS_WORDS
fail() {
  report fault "$1" "${2:0:500}"
  report end
  exit 0
}

# report_lines KIND TEXT [PREFIX]
report_lines() {
  local line
  while IFS= read -r line; do
    [[ -z $line ]] || report "$1" "${3-}$line"
  done <<<"$2"
}

check_programs() {
  local program
  for program in nvidia-smi docker; do
    command -v "$program" >/dev/null || fail "$program" 'command not found'
  done
}

query() { nvidia-smi "$@" --format=csv,noheader,nounits 2>&1; }

report_gpus() {
  local gpus uuids processes index
  # Drivers before 510 have no memory.reserved.
  if gpus=$(query --query-gpu=index,name,memory.total,memory.reserved,memory.used,memory.free); then
    report_lines gpu "$gpus"
  else
    gpus=$(query --query-gpu=index,name,memory.total,memory.used,memory.free) || fail nvidia-smi "$gpus"
    report_lines old-gpu "$gpus"
  fi
  if uuids=$(query --query-gpu=index,uuid) && [[ $uuids == *GPU-* ]] &&
    processes=$(query --query-compute-apps=gpu_uuid,pid,used_memory); then
    report_lines uuid "$uuids"
    report_lines process "$processes"
  else
    while IFS=', ' read -r index _; do
      [[ $index =~ ^[0-9]+$ ]] || continue
      processes=$(query -i "$index" --query-compute-apps=pid,used_memory </dev/null) || fail nvidia-smi "$processes"
      report_lines process "$processes" "$index, "
    done <<<"$gpus"
  fi
}

# A program's name, without its arguments.
report_programs() {
  local pid name
  while IFS=', ' read -r pid _; do
    [[ $pid =~ ^[0-9]+$ ]] && read -r name 2>/dev/null <"/proc/$pid/comm" && report program "$pid" "$name"
  done < <(query --query-compute-apps=pid,used_memory)
}

# json_lines: each scalar of its input as "PATH<tab>VALUE", such as State/Status.
# A list's items share a path that ends in a slash. Strings keep their escapes.
# It spares a host python3 until a rollout, or a comparison with its files.
json_lines() {
  local token value key='' named=false path='' brackets='' above=()
  while IFS= read -r token; do
    case $token in
      '{' | '[') above+=("$path") path+=${key:+$key/} brackets+=$token ;;
      '}' | ']') path=${above[${#above[@]} - 1]} brackets=${brackets%?} && unset 'above[${#above[@]}-1]' ;;
      *)
        value=${token#\"} value=${value%\"}
        if [[ $named == false && $brackets == *'{' ]]; then
          key=$value named=true
          continue
        fi
        [[ $token == null || -z $path$key ]] || printf '%s\t%s\n' "$path$key" "$value"
        ;;
    esac
    key='' named=false
  done < <(LC_ALL=C grep -aoE '"([^"\]|\\.)*"|[][{}]|[^][{}:,"[:space:]]+')
}

# read_fields: from the JSON of `docker inspect`, sets FIELDS by path, and COMMAND.
read_fields() {
  local path value
  FIELDS=() COMMAND=()
  while IFS=$'\t' read -r path value; do
    if [[ $path =~ ^(Path|Args/|Config/(Entrypoint|Cmd)/)$ ]]; then COMMAND+=("$value"); else FIELDS[$path]=$value; fi
  done < <(json_lines)
}

report_fields() {
  local path
  for path in "${!FIELDS[@]}"; do
    case $path in
      State/Status | State/Running | State/ExitCode | State/Health/Status | State/Pid | Config/Image | \
        HostConfig/PortBindings/*/HostPort | Config/Labels/com.docker.compose.project | Config/Labels/com.docker.compose.service | \
        Config/Labels/com.docker.compose.project.working_dir | Config/Labels/com.docker.compose.project.config_files | \
        Config/Labels/com.docker.compose.project.environment_file)
        report field "$path" "${FIELDS[$path]}"
        ;;
    esac
  done
}

# report_flags TEXT: a command line, which may be a line of a shell script.
report_flags() {
  local text=${1//\\[nt]/ } word name=''
  for word in ${text//[=\"\'\\;]/ }; do
    if [[ -n $name && -n ${FORMS[$name]-} && $word =~ ${FORMS[$name]} ]]; then report flag "$name" "$word"; fi
    case $word in
      serve) name=model ;;
      -*) name=${NAMES[${word//_/-}]-} ;;
      *) name='' ;;
    esac
  done
}

pids_of() {
  local cells column=0 at
  while read -ra cells; do
    for at in "${!cells[@]}"; do [[ ${cells[at]} != PID ]] || column=$at; done
    [[ ! ${cells[column]-} =~ ^[0-9]+$ ]] || echo "${cells[column]}"
  done < <(docker top "$1" -eo pid 2>/dev/null)
}

# What a script or the environment adds shows only in the running process.
report_live_flags() {
  local pid line
  for pid; do
    line=$(tr '\0' ' ' 2>/dev/null <"/proc/$pid/cmdline")
    [[ $line != *'vllm serve '* && $line != *vllm.entrypoints* ]] || report_flags "$line"
  done
}

# A restart keeps the old log, and Docker stamps the start a moment after the first
# lines. So a running container's boot is what follows its previous exit.
report_boot_log() {
  local since=${FIELDS[State/FinishedAt]-${FIELDS[State/StartedAt]-}} options=()
  if [[ ${FIELDS[State/Status]-running} != running ]]; then
    options=(--tail 500)
  elif [[ $since == [1-9]* ]]; then
    options=(--since "$since")
  fi
  report_lines log "$(docker logs "${options[@]}" "$1" 2>&1 | grep -aoE -e "$2" | tail -n 5000)"
}

# report_container NAME: fails where there is no such container.
report_container() {
  local json
  report container "$1"
  REPORTED[$1]=true FIELDS=()
  if ! json=$(docker inspect "$1" 2>&1); then
    [[ ${json,,} =~ no\ such\ (object|container)|not\ found|^(\[\])?$ ]] || fail docker "${json#'[]'}"
    return 1
  fi
  read_fields <<<"$json"
  # An image or a volume of that name has no state.
  [[ -n ${FIELDS[State/Status]-}${FIELDS[State/Running]-} ]] || return 1
  report_fields
  mapfile -t PIDS < <(pids_of "$1")
  report pids "${PIDS[@]}"
}

# report_seat CONTAINER SERVICE LOG_PATTERN
report_seat() {
  if report_container "$1"; then
    report_flags "${COMMAND[*]}"
    report_live_flags "${PIDS[@]}"
    report_boot_log "$1" "$3"
  else
    report_lines namesake "$(docker ps --filter "label=com.docker.compose.service=$2" --format '{{.Names}}' 2>/dev/null)"
  fi
}

# report_file PATH: nothing where this user cannot tell.
report_file() {
  local sum
  if sum=$(sha256sum 2>/dev/null <"$1"); then
    report file "$1" "${sum%% *}"
  elif [[ ! -e $1 && -x ${1%/*} ]]; then
    report file "$1" missing
  fi
}

# report_differences CONTAINER SERVICE DIR IGNORED_VARIABLES PROJECT FILE...: the names
# of the settings in which a plain `docker compose up` would give another container.
report_differences() (
  local file json differences hash name options=(${5:+--project-name "$5"})
  [[ ${FIELDS[State/Status]-} == running ]] && cd -- "$3" 2>/dev/null || return 0
  if ! grep -qsE '^[^#]*COMPOSE_FILE' .env; then
    for file in "${@:6}"; do options+=(--file "$file"); done
  fi
  # shellcheck disable=SC2086 # One word for each variable.
  unset $4
  json=$(docker compose "${options[@]}" config --format json "$2" 2>/dev/null) || return 0
  # shellcheck disable=SC2086
  differences=$(python3 -IS -X utf8 -c "$DIFFERENCES_PY" compare "$1" "$2" $4 <<<"$json" 2>&1) ||
    fail python3 "3.9 or later is needed to compare a container with its files: ${differences##*$'\n'}"
  while IFS=$'\t' read -r name _; do
    [[ ! $name =~ ^(env\ )?[A-Za-z0-9_.-]+$ ]] || report differs "$name"
  done <<<"$differences"
  # With `env_file: .env`, a neighbour's pin changes the hash too.
  set +f
  ! grep -qs env_file ./*.y*ml || return 0
  hash=$(docker compose "${options[@]}" config --hash "$2" 2>/dev/null) || return 0
  [[ ${hash##* } == "${FIELDS[Config/Labels/com.docker.compose.config-hash]-}" ]] || report differs ''
)

# So that a process which belongs to no seat can be named by its container.
report_other_containers() {
  local name pids
  for name in $(docker ps --format '{{.Names}}' 2>/dev/null); do
    [[ $name =~ ^[A-Za-z0-9][A-Za-z0-9_.-]*$ && -z ${REPORTED[$name]-} ]] || continue
    mapfile -t pids < <(pids_of "$name")
    report container "$name"
    report pids "${pids[@]}"
  done
}

# For a host that has no host file yet.
report_all_containers() {
  local name names
  names=$(docker ps --format '{{.Names}}' 2>&1) || fail docker "$names"
  for name in $names; do report_container "$name"; done
}
