# --- record.json: what ran ---

versions=() node_facts=() service_facts=()

add_to_record() { # NODE KEY JSON
  if [[ $1 == - ]]; then versions+=("$(json_string "$2"): $3"); else node_facts[$1]+=", \"$2\": $3"; fi
}

write_record() {
  local rank nodes=()
  ((${#node_facts[@]} > 0)) || return 0
  for rank in "${!node_facts[@]}"; do nodes+=("{\"node\": $rank${node_facts[rank]}}"); done
  if cat >.record.tmp <<JSON; then mv -f .record.tmp record.json; else rm -f .record.tmp; fi
{
  "format": 1,
  "versions": {$(json_list "${versions[@]}")},
  "image": $(image_json),
  "nodes": [$(json_list "${nodes[@]}")],
  "services": {$(json_list "${service_facts[@]}")}
}
JSON
} 2>/dev/null

# Hashing an image's file would take minutes, so its size and time stand for it.
image_json() {
  local name=${image-}
  [[ ${launch[1]-} != "$RUN_DIR/server.sh" ]] || { echo null && return; }
  [[ ! $name =~ ^(.*://)?[^/@]*@(.*[/#].*)$ ]] || name=${BASH_REMATCH[1]}${BASH_REMATCH[2]} # a login
  printf '{"name": %s' "$(json_string "$name")"
  [[ ! -f $image ]] || printf ', "bytes": %d, "modified": "%s"' "$(wc -c <"$image")" "$(date -u -r "$image" +%FT%TZ)"
  echo '}'
}
