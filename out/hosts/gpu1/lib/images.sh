# shellcheck shell=bash
# A seat's image: fetched before anything stops, and known by its id.

image_id() { docker image inspect --format '{{.Id}}' "$1" 2>/dev/null; }

# Of the service last parsed.
wanted_image() { echo "${DEFINED[image]:-${DEFINED[project]}-$SERVICE}"; }

fetch_image() {
  local action=pull image
  image=$(wanted_image)
  [[ ${DEFINED[pull-policy]} == always ]] || ! image_id "$image" >/dev/null || return 0
  [[ ${DEFINED[builds]} == false ]] || action=build
  if [[ $DRY_RUN == true ]]; then
    say "$SEAT: would $action $image"
  else
    say "$SEAT: ${action}ing $image"
    run_compose "$action" "$SERVICE" >/dev/null || compose_failed "$SEAT: Compose could not $action $image"
  fi
}

# A tag such as `latest` may have been pulled again since the container was made.
image_has_moved() {
  local id
  id=$(image_id "$(wanted_image)") && [[ $id != "$(inspect "$CONTAINER" '{{.Image}}')" ]]
}

# require_image ID NAME
require_image() {
  [[ -z $1 || $FORCE == true ]] || image_id "$1" >/dev/null ||
    die "$SEAT: the image that it ran, $2 as ${1:7:12}, is no longer on this host" \
      "Pull or load that image, or add --force to go back with whatever $2 is now."
}

# restore_image ID NAME: the name is moved back, so that a plain `docker compose up` keeps the image too.
restore_image() {
  [[ -n $1 && $2 != *@* && $(image_id "$2") != "$1" ]] && image_id "$1" >/dev/null || return 0
  docker tag "$1" "$2"
  say "$2 names image ${1:7:12} again"
}
