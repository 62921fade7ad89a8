# shellcheck shell=bash disable=SC2034,SC2154
# --- An engine's own router ---

# Its /health passes before it has taken in every engine.
router_has_engines() { # COUNT ADDRESS:PORT
  local healthy
  healthy=$(occurrences "$(fetch 5 "http://$2/workers")" '"is_healthy":true')
  lacking="the router at $2 has $healthy healthy engines of $1"
  ((healthy >= $1))
}

vllm-router::version() { python_version vllm-router; }
sglang-router::version() { python_version sglang-router; }
