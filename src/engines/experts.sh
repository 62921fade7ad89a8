# shellcheck shell=bash disable=SC2034,SC2154
# --- Expert parallel ---

# An engine would find this out only after it has begun to load.
needs_experts() { # ROLE
  local config
  [[ -r $MODEL_DIR/config.json ]] && config=$(<"$MODEL_DIR/config.json") || return 0
  # Some families leave their experts to a default, and a file without layers says nothing.
  [[ $config =~ experts?[a-z_]*\"[[:space:]]*:[[:space:][]*[1-9] || ${config,,} =~ \"model_type\"[^,]*(moe|mixtral|llama4|dbrx|jamba) ]] ||
    [[ $config != *'"num_hidden_layers"'* ]] ||
    fail preflight "expert parallel is on, but the model in $MODEL_DIR has no experts; set $1.enable-expert-parallel: false"
}
