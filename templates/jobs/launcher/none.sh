# shellcheck shell=bash disable=SC2034,SC2154
prepare_launch() {
  launch=(bash "$RUN_DIR/server.sh")
}
