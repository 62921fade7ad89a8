# shellcheck shell=bash disable=SC2034,SC2154
# --- The evaluation ---

evaluate() { # METADATA
  phase eval "running lm-eval"
  echo "$1" >meta_env.json
  if ! run_step eval "$eval_seconds" "${eval_command[@]}"; then
    await_worse_news
    fail lm_eval "$step_outcome" eval
  fi
  is_disaggregated || fail epp "$routing_problem" epp
}
