# shellcheck shell=bash
# What a running container has, against what Compose would give a new one. Both
# sides become lines of "SETTING<tab>VALUE", which may hold secrets.

# flag_settings WORD...: a script for a shell is taken word by word too.
flag_settings() {
  local line word words name=model value=''
  for line; do
    words=("$line")
    [[ $line != *' --'* ]] || read -ra words <<<"${line//\\[nt]/ }"
    for word in "${words[@]}"; do
      if [[ $word =~ ^(--[A-Za-z][^=]*|-[a-z]{2,4})(=(.*))?$ ]]; then
        [[ $name$value == model ]] || printf '%s\t%s\n' "$name" "${value:-on}"
        name=${BASH_REMATCH[1]//_/-} value=${BASH_REMATCH[3]}
      elif [[ $word != \\\\ ]]; then
        value+=${value:+ }$word
      fi
    done
  done
  [[ $name$value == model ]] || printf '%s\t%s\n' "$name" "${value:-on}"
}

# joined_setting NAME ITEM...
joined_setting() {
  local items
  (($# > 1)) || return 0
  items=$(printf '%s\n' "${@:2}" | sort -u)
  printf '%s\t%s\n' "$1" "${items//$'\n'/,}"
}

# wanted_settings SERVICE, from `docker compose config --format json`, which doubles every dollar.
wanted_settings() {
  local path value entrypoint=() command=() ports=() gpus=()
  while IFS=$'\t' read -r path value; do
    [[ $path == "services/$1/"* ]] || continue
    value=${value//\$\$/\$}
    case ${path#"services/$1/"} in
      image) printf 'image\t%s\n' "$value" ;;
      entrypoint/) entrypoint+=("$value") ;;
      command/) command+=("$value") ;;
      environment/*) printf 'env %s\t%s\n' "${path#*/environment/}" "$value" ;;
      ports/published) ports+=("$value") ;;
      */device_ids/) gpus+=("$value") ;;
    esac
  done < <(json_lines)
  ((${#entrypoint[@]} == 0)) || printf 'has\tentrypoint\n'
  ((${#command[@]} == 0)) || printf 'has\tcommand\n'
  flag_settings "${entrypoint[@]}" "${command[@]}"
  joined_setting ports "${ports[@]}"
  joined_setting gpus "${gpus[@]}"
}

# live_settings CONTAINER PARTS: of its entrypoint and command, only the PARTS that
# the service sets. A variable that the image gives is marked, as it is no addition.
live_settings() {
  local path value given='' entrypoint=() command=() ports=() gpus=()
  while IFS=$'\t' read -r path value; do
    case $path in
      Image) given=$(docker image inspect --format '{{json .Config.Env}}' "$value" 2>/dev/null) || true ;;
      Config/Image) printf 'image\t%s\n' "$value" ;;
      Config/Entrypoint/) [[ $2 != *entrypoint* ]] || entrypoint+=("$value") ;;
      Config/Cmd/) [[ $2 != *command* ]] || command+=("$value") ;;
      Config/Env/)
        [[ $value == *=* ]] || continue
        [[ $given != *"\"$value\""* && $value != PATH=* ]] || printf 'given\tenv %s\n' "${value%%=*}"
        printf 'env %s\t%s\n' "${value%%=*}" "${value#*=}"
        ;;
      HostConfig/PortBindings/*/HostPort) [[ -z $value ]] || ports+=("$value") ;;
      HostConfig/DeviceRequests/DeviceIDs/) [[ $value == *=* ]] || gpus+=("$value") ;;
    esac
  done < <(docker inspect --type container "$1" 2>/dev/null | json_lines)
  flag_settings "${entrypoint[@]}" "${command[@]}"
  joined_setting ports "${ports[@]}"
  joined_setting gpus "${gpus[@]}"
}

# Compose and Docker do not escape the same characters.
plain_json() {
  local text
  text=$(cat)
  text=${text//\\u003c/<} text=${text//\\u003e/>}
  printf '%s\n' "${text//\\u0026/'&'}"
}

# differences CONTAINER SERVICE IGNORED_VARIABLES: reads Compose's JSON, and prints
# "SETTING<tab>LIVE<tab>WANTED" for each setting that differs.
differences() {
  local name value parts=''
  local -A wanted=() live=() given=()
  while IFS=$'\t' read -r name value; do
    if [[ $name == has ]]; then parts+=$value; elif [[ -n $name ]]; then wanted[$name]=${value:-(empty)}; fi
  done < <(wanted_settings "$2" | plain_json)
  ((${#wanted[@]} > 0)) || return 0
  while IFS=$'\t' read -r name value; do
    if [[ $name == given ]]; then given[$value]=1; elif [[ -n $name ]]; then live[$name]=${value:-(empty)}; fi
  done < <(live_settings "$1" "$parts" | plain_json)
  [[ -n ${live[image]-} ]] || return 0
  # Compose names an image that it builds.
  : "${wanted[image]:=${live[image]}}"

  while IFS= read -r name; do
    [[ ${live[$name]-} != "${wanted[$name]-}" && " $3 " != *" ${name#env } "* ]] || continue
    [[ -n ${wanted[$name]-} || -z ${given[$name]-} ]] || continue
    printf '%s\t%s\t%s\n' "$name" "${live[$name]-(none)}" "${wanted[$name]-(none)}"
  done < <(printf '%s\n' "${!live[@]}" "${!wanted[@]}" | LC_ALL=C sort -u)
}
