# shellcheck shell=bash
# Has the calling convention of InferenceX's benchmark_lib.sh, and its habit of reading unset variables.

run_benchmark_serving() {
  [[ $EVAL_ONLY != true ]] || return 0
  bench-client "$@"
}
