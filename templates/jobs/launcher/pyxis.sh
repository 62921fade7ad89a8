# shellcheck shell=bash disable=SC2034,SC2154
prepare_launch() {
  add_own_mounts || return
  prepare_image
  local IFS=,
  launch=("--container-image=$image" "--container-mounts=${mounts[*]}"
    "${container_options[@]}" bash "$RUN_DIR/server.sh")
}
