launch_in_none() {
  launch=(bash "$RUN_DIR/server.sh")
}
