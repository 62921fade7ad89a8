launch_in_pyxis() {
  add_own_mounts || return
  prepare_image
  local IFS=,
  launch=("--container-image=$image" "--container-mounts=${mounts[*]}"
    "${container_options[@]}" bash "$RUN_DIR/server.sh")
}
