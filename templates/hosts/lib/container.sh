# shellcheck shell=bash
# A seat's container: its health, its requests and its log.

inspect() { docker inspect --type container --format "$2" "$1" 2>/dev/null; }
label() { inspect "$CONTAINER" "{{index .Config.Labels \"com.docker.compose.$1\"}}"; }

# service_containers [FILTER...]
service_containers() {
  local by=--filter=label=com.docker.compose
  docker ps --all --quiet --no-trunc "$by.project.working_dir=$PROJECT_DIR" "$by.service=$SERVICE" "$by.oneoff=False" "$@"
}

# Compose makes the new container under a temporary name first. If it is killed
# then, that one stands in the way of every later attempt.
remove_half_made() {
  local id
  for id in $(service_containers --filter status=created --filter 'name=^/?[0-9a-f]{12}_'); do
    docker rm "$id" >/dev/null
  done
}

# Sets CONTAINER to an id, or to nothing. Its labels find a container that Compose
# named, and one whose name is about to change. A seat that is off may have passed its name on.
find_container() {
  if is_off "$SEAT" || ! CONTAINER=$(inspect "$CONTAINER_NAME" '{{.Id}}'); then CONTAINER=$(service_containers); fi
  # The stack may have been started by another path to its folder.
  [[ -n $CONTAINER || ! -f $COMPOSE_PATH ]] || CONTAINER=$(compose ps --all --quiet "$SERVICE") || true
  CONTAINER=${CONTAINER%%$'\n'*}
}

remove_container() {
  docker stop "$CONTAINER" >/dev/null
  docker rm "$CONTAINER" >/dev/null
}

# container_state CONTAINER: absent, Docker's status, or for a running one its health if it has a check.
container_state() {
  local state
  state=$(inspect "$1" '{{.State.Status}} {{if .State.Health}}{{.State.Health.Status}}{{end}}') || state=absent
  if [[ $state == 'running '?* ]]; then echo "${state#* }"; else echo "${state%% *}"; fi
}

# Without a health check, "running" says nothing of a model that is still loading.
seat_state() {
  local state
  state=$(container_state "$CONTAINER")
  if [[ $state != running ]]; then
    echo "$state"
  elif [[ $(ask_seat /health) =~ ^HTTP/[0-9.]+\ ([0-9]+) ]]; then
    [[ ${BASH_REMATCH[1]} == 200 ]] && echo healthy || echo starting
  else
    [[ $(boot_log | grep -cE "$LOG_READY") != 0 ]] && echo healthy || echo starting
  fi
}

# ask_seat PATH: asks where the running container listens, which the rollout may be about to change.
ask_seat() {
  local address addresses
  addresses=$(docker port "$CONTAINER" 2>/dev/null | grep -oE '[0-9.]{7,}:[0-9]+$') || addresses=$ENDPOINT
  [[ -z $ENDPOINT || $addresses$'\n' != *":${ENDPOINT##*:}"$'\n'* ]] || addresses=$(grep ":${ENDPOINT##*:}\$" <<<"$addresses")
  for address in $addresses; do
    ! http_get "${address/#0.0.0.0/127.0.0.1}" "$1" || return 0
  done
}

# A seat behind a proxy publishes no port, and is asked from inside.
seat_metrics() {
  local answer url port=8000 pattern='--port[= ]+([0-9]+)'
  answer=$(ask_seat /metrics)
  [[ -z $answer ]] || { echo "$answer" && return; }
  [[ ! $(inspect "$CONTAINER" '{{join .Args " "}}') =~ $pattern ]] || port=${BASH_REMATCH[1]}
  url=http://127.0.0.1:$port/metrics
  timeout 10 docker exec "$CONTAINER" sh -c "curl -s $url || wget -qO- $url" 2>/dev/null || true
}

# Prints nothing where the metrics do not show them.
running_requests() {
  local line total='' pattern='^vllm[:_]num_requests_running(\{.*\})? +([0-9]+)'
  while IFS= read -r line; do
    [[ ! $line =~ $pattern ]] || total=$((total + 10#${BASH_REMATCH[2]}))
  done < <(seat_metrics)
  echo "$total"
}

drain_requests() {
  local running deadline=$((SECONDS + DRAIN_SECONDS))
  [[ $(container_state "$CONTAINER") =~ ^(running|healthy|unhealthy|starting)$ ]] || return 0
  running=$(running_requests)
  [[ -n $running ]] || say 'its metrics show no request count, so there is nothing to wait for'
  ((running == 0)) || say "waiting for $running running requests"
  while ((running > 0 && SECONDS < deadline)); do
    sleep 1
    running=$(running_requests)
  done
  ((running == 0)) || warn "$running requests still run after $DRAIN_SECONDS s, and will be cut off"
}

# A restart keeps the old log. Docker stamps the start a moment after the first
# lines, so this boot's log is all that follows the previous exit.
boot_log() {
  local exited since=()
  exited=$(inspect "$CONTAINER" '{{.State.FinishedAt}}') || return 0
  [[ $exited == 0001-* ]] || since=(--since "$exited")
  docker logs "${since[@]}" "$CONTAINER" 2>&1 | tr -d '\0' || true
}

# A boot that Docker has begun since would read as if the engine had got over its error.
failed_log() {
  local part
  part=$(inspect "$CONTAINER" '{{if and .RestartCount .State.Running}}--until={{.State.FinishedAt}}{{end}}') || part=''
  docker logs ${part:+"$part"} "$CONTAINER" || true
}

# As dotenv_secrets, for what the container got from any file, under a secret's name.
container_secrets() { run_python differences secrets "$CONTAINER"; }

# boot_cause [ended]
boot_cause() { run_python cause "$SCRATCH/boot.log" "$1" < <(secret_values) || true; }

# boot_failed MESSAGE [ended]
boot_failed() {
  local cause CONTAINER_SECRETS
  # shellcheck disable=SC2034 # secret_values reads it.
  CONTAINER_SECRETS=$(container_secrets)
  failed_log >"$SCRATCH/boot.log" 2>&1
  echo "    the end of its log:" >&2
  tail -n 30 -- "$SCRATCH/boot.log" | redact >&2
  cause=$(boot_cause "${2-}")
  # Docker does not keep the two streams in order, so the last words may stand above an earlier remark.
  if [[ -z $cause && ${2-} == ended ]]; then
    failed_log >/dev/null 2>"$SCRATCH/boot.log"
    cause=$(boot_cause "${2-}")
  fi
  die "$SEAT: $1${cause:+: $cause}"
}

await_health() {
  local state restarts started=$SECONDS
  while state=$(seat_state) && [[ $state != healthy ]]; do
    [[ $state != absent ]] || die "$SEAT: its container is gone"
    restarts=$(inspect "$CONTAINER" '{{.RestartCount}}') || restarts=0
    [[ $state != restarting && $restarts == 0 ]] || boot_failed 'it crashed while booting, and Docker is restarting it' ended
    [[ $state != exited && $state != dead ]] ||
      boot_failed "it exited with status $(inspect "$CONTAINER" '{{.State.ExitCode}}') while booting" ended
    ((SECONDS - started < READY_SECONDS)) || boot_failed "it is still $state after $READY_SECONDS s (ready-timeout)"
    # A bad flag or a missing file shows in the first seconds.
    if ((SECONDS - started < 2)); then sleep 0.25; else sleep 1; fi
  done
  say "healthy after $((SECONDS - started)) s"
}

# logged PATTERN: the number in this boot's last line that matches.
logged() {
  { grep -oiE "$1" "$SCRATCH/boot.log" || true; } | tail -n 1 | tr -d , | { grep -oE '[0-9]+(\.[0-9]+)?' || true; }
}

confirm_kv_size() {
  local gib tokens difference
  boot_log >"$SCRATCH/boot.log"
  tokens=$(logged "$LOG_KV_TOKENS")
  gib=$(logged "$LOG_PINNED_KV")
  [[ -n $gib ]] || gib=$(logged "$LOG_PROFILED_KV")
  say "KV cache in this boot's log: ${gib:-?} GiB, ${tokens:-?} tokens"
  [[ -n $KV_BYTES && $CHECK_KV_LOG == true ]] || return 0

  [[ -n $gib || (-n $tokens && -n $KV_TOKENS) ]] ||
    boot_failed "this boot's log does not confirm the pin (if the seat logs too little, set check-kv-log: false)"
  if [[ -n $gib ]]; then
    # vLLM rounds to hundredths of a GiB.
    difference=$(($(scaled "$gib" 4) - KV_BYTES * 10000 / 2 ** 30))
    ((${difference#-} <= 51)) || die "$SEAT: it booted with $gib GiB of KV cache, but the pin is $KV_BYTES bytes"
  fi
  # The logged count leaves out a block or so, or a smaller rank's share.
  [[ -z $tokens || -z $KV_TOKENS ]] || ((tokens * 100 >= KV_TOKENS * 98)) ||
    die "$SEAT: its KV cache holds $tokens tokens, but the plan says $KV_TOKENS"
}
