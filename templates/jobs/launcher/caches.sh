# --- The folder that keeps compile caches ---

# Exports RIGSMITH_CACHE_DIR, and mounts it, if every node can use it. A job never fails for it.
prepare_cache() {
  local folder
  unset RIGSMITH_CACHE_DIR
  [[ -v cache_dir || $runtime != none ]] || return 0
  folder=${cache_dir-${XDG_CACHE_HOME:-${HOME-}/.cache}/rigsmith}
  folder=${folder%/}/user-$UID
  if [[ -v cache_dir ]] && find_unset "${cache_variables[@]}"; then
    show "warning: compile caches are not kept: cache-dir expands $unset_names"
  elif [[ $folder != /*/* || $folder == *[:,]* ]]; then
    show "warning: compile caches are not kept: $folder is no absolute path, or holds ':' or ','"
  elif on_each_node bash -c "$(declare -f make_cache_dir); make_cache_dir \"\$@\"" cache "$folder" "$runtime" "${image-}" &>/dev/null; then
    export RIGSMITH_CACHE_DIR=$folder
    mounts+=("$folder:$folder")
  else
    show "warning: compile caches are not kept: a node cannot write to $folder, or it is another user's; set cache-dir"
  fi
}

# Runs on each node, since the folder may be on its own disk. Caches hold code, so they are one user's alone.
make_cache_dir() { # FOLDER RUNTIME IMAGE
  umask o-w
  mkdir -p -- "${1%/*}" && mkdir -m 700 -- "$1"
  [[ -d $1 && ! -L $1 && -O $1 && -w $1 ]] || return
  [[ $2 == docker ]] || return 0
  # A file server may shut root out, and Docker would then fail to mount the folder.
  [[ $(stat -fc %T -- "$1") =~ ^(nfs|lustre|gpfs|cifs|smb|fuse|ceph|wekafs|UNKNOWN) ]] || return 0
  [[ $(stat -c %d -- "$1") == "$(stat -c %d -- "$RUN_DIR")" ]] ||
    docker run --rm --pull=never --network=none "--volume=$1:$1" --entrypoint=bash "$3" -c :
}
