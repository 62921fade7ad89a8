# shellcheck shell=bash disable=SC2034,SC2154
# --- The network, read from /proc because serving images lack iproute2 ---

fetch() { curl --silent --noproxy '*' --connect-timeout 3 --max-time "$@"; }

# An IPv4 address as /proc writes it: hexadecimal, lowest byte first.
proc_address() {
  local a b c d
  IFS=. read -r a b c d <<<"$1"
  printf '%02X' "$d" "$c" "$b" "$a" 2>/dev/null
}

# Prints the interface and gateway of the most specific route to an address.
route_towards() {
  local wanted interface network gateway mask best=-1 route=''
  [[ $1 != 127.* ]] || { echo lo local && return; }
  wanted=$((16#$(proc_address "$1")))
  while read -r interface network gateway _ _ _ _ mask _; do
    [[ $interface != Iface ]] || continue
    if (((wanted & 16#$mask) == 16#$network && 16#$mask > best)); then
      best=$((16#$mask)) route="$interface $gateway"
    fi
  done </proc/net/route
  echo "${route:-lo none}"
}

interface_towards() {
  local route
  route=$(route_towards "$1")
  echo "${route% *}"
}

# The node's address on the recipe's interface, else on that of the default route, else any.
own_address() {
  local wanted=${node_interface:-$(interface_towards 0.0.0.0)} first second address=''
  while read -r first second _; do
    [[ $first != *-- ]] || address=$second
    [[ $first$second == /32host && $address != 127.* ]] || continue
    if [[ $(interface_towards "$address") == "$wanted" || -z $node_interface && $wanted == lo ]]; then
      echo "$address"
      return
    fi
  done <<<"$(</proc/net/fib_trie)"
}

# Prints each port of an RDMA device as UCX names it, after a comma.
list_rdma_ports() {
  local path
  for path in /sys/class/infiniband/*/ports/*; do
    [[ ! -e $path || ! $path =~ ([^/]+)/ports/(.+) ]] || printf ,%s "${BASH_REMATCH[1]}:${BASH_REMATCH[2]}"
  done
}

# Tells a slow server from a closed port and from a network that does not get there.
diagnose_connection() { # URL
  local address=${1#http://} code connected status route
  address=${address%%/*}
  read -r code connected status <<<"$(
    fetch 1 --output /dev/null --write-out '%{http_code} %{time_connect}' "$1"
    echo " $?"
  )"
  if [[ $code != 000 ]]; then
    printf '%s answers HTTP %s' "$1" "$code"
  elif [[ $connected =~ [1-9] ]]; then
    printf '%s accepts TCP connections and does not answer, so the network is fine' "$address"
  elif ((status == 7)); then
    printf 'the TCP connection to %s is refused: nothing listens yet, or a firewall rejects it' "$address"
  else
    printf 'the TCP connection to %s times out: suspect the network or a firewall' "$address"
  fi
  route=$(route_towards "${address%:*}")
  [[ $address != "$NODE_IP":* ]] || route='lo local'
  case $route in
  *local) echo "; the route stays on this node" ;;
  *none) echo "; $NODE_IP has no route to it" ;;
  *00000000) echo "; the route from $NODE_IP is direct, on the subnet of ${route% *}" ;;
  *) echo "; the route from $NODE_IP leaves the subnet of ${route% *} through a gateway" ;;
  esac
}
