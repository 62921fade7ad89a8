# shellcheck shell=bash disable=SC2034
# --- aiperf ---

aiperf_is_installed() {
  (exec_in_env "$BASH" -c 'type -P aiperf') >/dev/null ||
    fail preflight "aiperf is not on PATH; use an image that has it, or install it in setup-script"
}

# Told to stay offline, aiperf looks for its tokenizer in the hub's cache alone, even when that is a folder.
aiperf_reads_folders() { # WORD...
  local word previous=''
  for word; do
    [[ $previous != --tokenizer || ! -d $word ]] || env+=(HF_HUB_OFFLINE= TRANSFORMERS_OFFLINE=)
    previous=$word
  done
  exec_in_env "$@"
}
