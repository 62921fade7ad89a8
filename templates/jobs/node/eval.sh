# shellcheck shell=bash disable=SC2034,SC2154
# --- The evaluation ---

evaluate() { # METADATA
  phase eval "running lm-eval"
  echo "$1" >meta_env.json
  if ! run_step eval "$eval_seconds" "${eval_command[@]}"; then
    # A death is the better cause, so give its node the time to report it.
    sleep 0.5
    fail lm_eval "$step_outcome" eval
  fi
  check_disaggregation
}
