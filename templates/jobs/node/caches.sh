# --- Compile caches ---

# The runner restores them, names their variables, and stays to save them.
keep_caches() {
  local told=logs/caches-$NODE_RANK.env variable
  [[ -n ${RIGSMITH_CACHE_DIR-} ]] || return 0
  start_child .caches exec "$python" -BS -X utf8 "$RUN_DIR/lib/runner" keep-caches "$told"
  until [[ -e $told ]]; do
    kill -0 "${children[.caches]}" 2>/dev/null || { unset 'children[.caches]' && return; }
    pause 0.05
    show_life
  done
  while IFS= read -r variable; do export "${variable?}"; done <"$told"
}
