# shellcheck shell=bash disable=SC2034,SC2154
prepare_launch() {
  add_own_mounts || return
  prepare_image
  launch=(apptainer exec "${container_options[@]}" "${mounts[@]/#/--bind=}" "$image" bash "$RUN_DIR/server.sh")
}
