# shellcheck shell=bash
# shellcheck disable=SC2034 # The other parts of the library read these variables.
# What describe_host says, and the variables that name the current stack and seat.

declare -A FACTS=()
HOST_GPUS=() STACKS=() SEATS=() NEIGHBOURS=() MANAGED_KEYS=(COMPOSE_FILE COMPOSE_PROFILES)
OVERRIDE_FILE=compose.rigsmith.yaml

# remember KIND NAME KEY=VALUE...
remember() {
  local pair
  for pair in "${@:3}"; do FACTS[$1/$2/${pair%%=*}]=${pair#*=}; done
}

# host id=ROLLOUT_ID sudo=BOOLEAN
host() { ROLLOUT_ID=${1#id=} NEEDS_ROOT=${2#sudo=}; }

gpu() { HOST_GPUS+=("$1") && remember gpu "$@"; }
stack() { STACKS+=("$1") && remember stack "$@"; }
seat() { SEATS+=("$1") && remember seat "$@"; }
neighbour() { NEIGHBOURS+=("$1") && remember neighbour "$@"; }

# dotenv SEAT KEY=VALUE...: what the seat's rollout sets in its stack's .env.
dotenv() {
  local settings=("${@:2}")
  FACTS[seat/$1/settings]=${settings[*]}
  MANAGED_KEYS+=("${settings[@]%%=*}")
}

# parts STACK FILE...: its other files. merges STACK FILE...: those that Compose is given after the first.
parts() { printf -v "FACTS[stack/$1/parts]" '%s\n' "${@:2}"; }
merges() { printf -v "FACTS[stack/$1/merges]" '%s\n' "${@:2}"; }

# needs SEAT VARIABLE...: what .env must set. expects SEAT KEY=VALUE...: what its service must come to.
needs() { FACTS[seat/$1/needs]=${*:2}; }
expects() { remember seat "$@"; }

use_stack() {
  STACK=$1
  STACK_DIR=${FACTS[stack/$1/dir]}
  STACK_OWNER=${FACTS[stack/$1/owner]-}
  STACK_PROJECT=${FACTS[stack/$1/project]-}
  ENV_PATH=$STACK_DIR/.env
  STACK_FILE=${FACTS[stack/$1/file]}
  COMPOSE_PATH=$STACK_DIR/$STACK_FILE
  PROJECT_DIR=${COMPOSE_PATH%/*}
  IFS=$'\n' read -rd '' -a STACK_PARTS <<<"${FACTS[stack/$1/parts]-}" || true
  IFS=$'\n' read -rd '' -a STACK_MERGES <<<"${FACTS[stack/$1/merges]-}" || true
  WANTED_COMPOSE=$BUNDLE/stacks/$1/compose.yaml
  # Each step may be a fresh shell, so all that one tells the next is kept here.
  STATE=$STACK_DIR/.rigsmith
  RUN=$STATE/run
  BACKUP=$STATE/backup
  RECORD=$STATE/record
}

is_off() { [[ -n ${FACTS[seat/$1/off]-} ]]; }

use_seat() {
  [[ -n ${FACTS[seat/$1/stack]-} ]] || die "no seat is named '$1'" "The seats are: ${SEATS[*]}"
  use_stack "${FACTS[seat/$1/stack]}"
  SEAT=$1
  SERVICE=${FACTS[seat/$1/service]}
  CONTAINER_NAME=${FACTS[seat/$1/container]}
  ENDPOINT=${FACTS[seat/$1/endpoint]-}
  KV_BYTES=${FACTS[seat/$1/kv-bytes]-}
  KV_TOKENS=${FACTS[seat/$1/kv-tokens]-}
  CHECK_KV_LOG=${FACTS[seat/$1/check-kv-log]-true}
  UTILIZATION=${FACTS[seat/$1/utilization]-}
  FOOTPRINT_MIB=${FACTS[seat/$1/footprint-mib]-}
  READY_SECONDS=${FACTS[seat/$1/ready-seconds]}
  DRAIN_SECONDS=${FACTS[seat/$1/drain-seconds]}
  IFS=, read -ra SEAT_GPUS <<<"${FACTS[seat/$1/gpus]}"
  read -ra SETTINGS <<<"${FACTS[seat/$1/settings]-}"
}
