# --- JSON ---

# Empty text is null.
json_string() {
  local text=${1//\\/\\\\}
  text=${text//\"/\\\"}
  text=${text//$'\n'/\\n}
  [[ -n $text ]] || { echo null && return; }
  printf '"%s"' "${text//[[:cntrl:]]/ }"
}

json_join() { # ITEM...
  local items
  printf -v items ', %s' "$@"
  printf '%s' "${items:2}"
}
