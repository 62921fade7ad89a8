launch_in_apptainer() {
  add_own_mounts || return
  prepare_image
  launch=(apptainer exec "${container_options[@]}" "${mounts[@]/#/--bind=}" "$image" bash "$RUN_DIR/server.sh")
}
