# shellcheck shell=bash disable=SC2034,SC2154
# --- Serving ---

serve() { # LISTEN_ADDRESS
  local url=http://${1/0.0.0.0/$NODE_IP}:$envoy_port
  phase serve "serving at $url on $HOSTNAME until cancelled"
  [[ $1 != 127.0.0.1 ]] || say "to reach it: ssh -L $envoy_port:127.0.0.1:$envoy_port $HOSTNAME"
  tell url "$url"
  exec sleep infinity
}
