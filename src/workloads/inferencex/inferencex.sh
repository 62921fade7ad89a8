# shellcheck shell=bash disable=SC2034
# --- InferenceX ---

inferencex_is_readable() {
  local library=$INFERENCEX_DIR/benchmarks/benchmark_lib.sh
  [[ -r $library ]] || fail preflight "cannot read the client's $library"
}

# Calls a function of InferenceX's library in a shell of its own, from its checkout.
inferencex() { # FUNCTION FLAG...
  # shellcheck disable=SC2016
  exec_in_env "$BASH" -c '
    source "$INFERENCEX_DIR/benchmarks/benchmark_lib.sh"
    cd -- "$INFERENCEX_DIR" && "$@" || exit
    [[ $1 != run_eval ]] || { cd -- "$RUN_DIR" && append_lm_eval_summary; }
  ' inferencex "$@"
}
