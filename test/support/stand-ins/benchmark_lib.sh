# shellcheck shell=bash
# Has the calling convention of InferenceX's benchmark_lib.sh, and its habit of reading unset variables.

run_benchmark_serving() {
  [[ $EVAL_ONLY != true ]] || return 0
  bench-client "$@"
}

run_eval() { eval_flags=$*; }

append_lm_eval_summary() {
  printf '{"conc": %s, "requests": %s, "flags": "%s"}\n' "${CONC:-1}" "${EVAL_CONCURRENT_REQUESTS:-64}" "$eval_flags" >meta_env.json
}
