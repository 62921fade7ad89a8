# --- The network, read from /proc because serving images lack iproute2 ---

# An IPv4 address as /proc writes it: hexadecimal, lowest byte first.
proc_address() {
  local a b c d
  IFS=. read -r a b c d <<<"$1"
  printf '%02X' "$d" "$c" "$b" "$a" 2>/dev/null
}

# Prints the interface of the most specific route to an address.
interface_towards() {
  local wanted interface network mask best=-1 found=lo
  [[ $1 != 127.* ]] || { echo lo && return; }
  wanted=$((16#$(proc_address "$1")))
  while read -r interface network _ _ _ _ _ mask _; do
    [[ $interface != Iface ]] || continue
    if (((wanted & 16#$mask) == 16#$network && 16#$mask > best)); then best=$((16#$mask)) found=$interface; fi
  done </proc/net/route
  echo "$found"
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
