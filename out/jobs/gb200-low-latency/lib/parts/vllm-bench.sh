# shellcheck shell=bash disable=SC2034
# --- vLLM's client ---

# `vllm` may have a Python of its own, which its first line names.
vllm_reads_jsonl() {
  local line
  read -r line 2>/dev/null <"$(type -P vllm)" && [[ $line =~ ^#!(/[^\ ]*/python[0-9.]*)$ ]] || return 0
  (exec_in_env "${BASH_REMATCH[1]}" -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec("pandas"))') ||
    fail preflight "vLLM's client needs pandas to read a .jsonl file; use an image that has it, or install it in setup-script"
}
