# shellcheck shell=bash
# Reading JSON without jq, which a host may lack.

# json_lines: each scalar of its input as "PATH<tab>VALUE", such as State/Status.
# A list's items share a path that ends in a slash. Strings keep their escapes.
json_lines() {
  local token value key='' named=false path='' brackets='' above=()
  while IFS= read -r token; do
    case $token in
      '{' | '[') above+=("$path") path+=${key:+$key/} brackets+=$token ;;
      '}' | ']') path=${above[${#above[@]} - 1]} brackets=${brackets%?} && unset 'above[${#above[@]}-1]' ;;
      *)
        value=${token#\"} value=${value%\"}
        if [[ $named == false && $brackets == *'{' ]]; then
          key=$value named=true
          continue
        fi
        [[ $token == null || -z $path$key ]] || printf '%s\t%s\n' "$path$key" "$value"
        ;;
    esac
    key='' named=false
  done < <(LC_ALL=C grep -aoE '"([^"\]|\\.)*"|[][{}]|[^][{}:,"[:space:]]+')
}
