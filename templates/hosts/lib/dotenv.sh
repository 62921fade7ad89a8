# shellcheck shell=bash
# Reading and editing .env as Compose reads it. Lines are not records there: a
# quoted value may span lines, and another assignment may follow its last quote.

# dotenv_read FILE: splits it so that HEADS[0] VALUES[0] HEADS[1] ... TAIL is
# every byte again. A value is without its quotes and its comment. A missing
# file is an empty one. Fails with DOTENV_ERROR, which never quotes the file.
dotenv_read() {
  local LC_ALL=C rest='' head='' value blank=$' \t\r\v\f' nl=$'\n'
  local skipped="^([$blank$nl]+|#[^$nl]*)"
  local name="[][A-Za-z0-9_."$'\x80-\xff'"-]+"
  local assignment="^(export[$blank]+)?($name)[$blank]*[=:][$blank]*"
  local inherited="^(export[$blank]+)?${name}[$blank]*($nl|\$)"
  local double='^"(([^"\]|\\.)*)"' single="^'(([^'\\]|\\\\.)*)'"
  DOTENV_KEYS=() DOTENV_HEADS=() DOTENV_VALUES=() DOTENV_TAIL='' DOTENV_TEXT=''

  if [[ -e $1 && ! -r $1 ]]; then
    DOTENV_ERROR="$1 cannot be read by this user"
    return 1
  elif [[ -e $1 ]] && IFS= read -r -d '' DOTENV_TEXT <"$1"; then
    DOTENV_ERROR="$1 holds NUL bytes, as UTF-16 does; save it as UTF-8"
    return 1
  elif [[ $DOTENV_TEXT != *"$nl"* && $DOTENV_TEXT == *$'\r'*=* ]]; then
    DOTENV_ERROR="$1 ends its lines with CR alone, so Compose reads it as one line; save it with LF"
    return 1
  fi
  rest=${DOTENV_TEXT#$'\xef\xbb\xbf'}
  head=${DOTENV_TEXT:0:${#DOTENV_TEXT}-${#rest}}

  while [[ -n $rest ]]; do
    if [[ $rest =~ $skipped || $rest =~ $inherited ]]; then
      head+=${BASH_REMATCH[0]} rest=${rest:${#BASH_REMATCH[0]}}
      continue
    fi
    [[ $rest =~ $assignment ]] || dotenv_fault "$1" "${#rest}" 'is not KEY=VALUE' || return
    DOTENV_KEYS+=("${BASH_REMATCH[2]}")
    head+=${BASH_REMATCH[0]} rest=${rest:${#BASH_REMATCH[0]}}

    if [[ $rest == [\"\']* ]]; then
      [[ $rest =~ $double || $rest =~ $single ]] ||
        dotenv_fault "$1" "${#rest}" 'opens a quote that is never closed' || return
      value=${BASH_REMATCH[1]}
      DOTENV_HEADS+=("$head${rest:0:1}")
      head=${rest:0:1} rest=${rest:${#value}+2}
    else
      value=${rest%%"$nl"*} value=${value%% \#*}
      value=${value%"${value##*[!"$blank"]}"}
      # "KEY=" before a CRLF: the carriage return belongs after the value.
      if [[ -z $value && $head == *$'\r' ]]; then head=${head%?} rest=$'\r'$rest; fi
      DOTENV_HEADS+=("$head")
      head='' rest=${rest:${#value}}
    fi
    DOTENV_VALUES+=("$value")
  done
  DOTENV_TAIL=$head
}

# dotenv_fault FILE BYTES_LEFT WHAT
dotenv_fault() {
  local before=${DOTENV_TEXT:0:${#DOTENV_TEXT}-$2}
  before=${before//[!$'\n']/}
  DOTENV_ERROR="line $((${#before} + 1)) of $1 $3"
  return 1
}

# dotenv_get FILE KEY: its value as typed. Fails where it has none.
dotenv_get() {
  local i value
  grep -qsF -- "$2" "$1" && dotenv_read "$1" || return 1
  for i in "${!DOTENV_KEYS[@]}"; do [[ ${DOTENV_KEYS[i]} != "$2" ]] || value=${DOTENV_VALUES[i]}; done
  [[ -n ${value+set} ]] && printf '%s\n' "$value"
}

# dotenv_without FILE KEY...: prints FILE without the lines that dotenv_edit added for those keys.
dotenv_without() {
  local i head text='' dropped=false
  dotenv_read "$1" || die "$DOTENV_ERROR" 'Fix it by hand: rigsmith does not edit a file that it cannot read for certain.'
  DOTENV_HEADS+=("$DOTENV_TAIL")
  for i in "${!DOTENV_HEADS[@]}"; do
    head=${DOTENV_HEADS[i]}
    [[ $dropped == false ]] || head=${head#$'\r'} head=${head#$'\n'}
    if [[ $head == *"${DOTENV_KEYS[i]-}=" ]] && among "${DOTENV_KEYS[i]-}" "${@:2}"; then
      head=${head%"${DOTENV_KEYS[i]}="}
      text+=${head%export } dropped=true
    else
      text+=$head${DOTENV_VALUES[i]-} dropped=false
    fi
  done
  printf '%s' "$text"
}

# dotenv_edit FILE KEY=VALUE...: prints FILE with those keys set and every other
# byte as it was. The values are numbers and names, so they suit any quotes around them.
dotenv_edit() {
  local setting i text='' newline=$'\n'
  local -A wanted=() found=()
  dotenv_read "$1" || die "$DOTENV_ERROR" 'Fix it by hand: rigsmith does not edit a file that it cannot read for certain.'
  shift
  for setting; do wanted[${setting%%=*}]=${setting#*=}; done

  for i in "${!DOTENV_KEYS[@]}"; do
    if [[ ${DOTENV_KEYS[i]} =~ ^[A-Za-z0-9_]+$ && -n ${wanted[${DOTENV_KEYS[i]}]+set} ]]; then
      found[${DOTENV_KEYS[i]}]=1
      DOTENV_VALUES[i]=${wanted[${DOTENV_KEYS[i]}]}
    fi
    text+=${DOTENV_HEADS[i]}${DOTENV_VALUES[i]}
  done
  text+=$DOTENV_TAIL

  [[ $text != *$'\r\n'* ]] || newline=$'\r\n'
  for setting; do
    [[ -z ${found[${setting%%=*}]-} ]] || continue
    [[ -z ${text#$'\xef\xbb\xbf'} || $text == *$'\n' ]] || text+=$newline
    text+=$setting$newline
  done
  printf '%s' "$text"
}

# dotenv_secrets FILE: the pieces of its values that output must not show, each on
# a line after its length. A program prints a value after Compose has expanded it, so values are
# cut wherever expansion could change them.
dotenv_secrets() {
  local i piece shortest
  dotenv_read "$1" || return 0
  for i in "${!DOTENV_KEYS[@]}"; do
    [[ " ${MANAGED_KEYS[*]} " != *" ${DOTENV_KEYS[i]} "* ]] || continue
    shortest=6
    [[ ! ${DOTENV_KEYS[i]^^} =~ KEY|TOKEN|SECRET|PASS|AUTH|CRED ]] || shortest=3
    while IFS= read -r piece; do
      ((${#piece} < shortest)) || printf '%d %s\n' "${#piece}" "$piece"
    done < <(
      printf '%s\n' "${DOTENV_VALUES[i]}" | tr -d '\r'
      printf '%s\n' "${DOTENV_VALUES[i]//\\[nrt]/$}" | tr "\\\\\${}\"'\r" '\n'
    )
  done
}

# secret_values: the values of the stack's .env and the lines of CONTAINER_SECRETS, the longest first.
secret_values() { { dotenv_secrets "$ENV_PATH" && echo "${CONTAINER_SECRETS-}"; } | grep . | sort -rn | cut -d ' ' -f 2-; }

# hide_values: copies its input without them.
hide_values() {
  local text secret
  text=$(tr -d '\0')
  while IFS= read -r secret; do
    text=${text//"$secret"/'[hidden]'}
  done < <(secret_values)
  printf '%s' "$text"
}

# redact: the same, indented. vLLM logs its arguments, the API key among them.
redact() {
  local text
  text=$(hide_values)
  [[ -z $text ]] || printf '    | %s\n' "${text//$'\n'/$'\n    | '}"
}

# hide_named_secrets: copies a compose file's lines, each only up to a name that
# suggests a secret. A value on the lines below such a name goes too.
hide_named_secrets() {
  local line before below=false named='(key|token|secret|password|passwd)["'\'']?([=:, ]|$)|://[^/ ]*:[^/ ]*@'
  while IFS= read -r line || [[ -n $line ]]; do
    line=${line%$'\r'}
    if [[ $below == true && ! $line =~ ^[\ \"\'-]*--|^\ *[A-Za-z_]+:(\ |$) ]]; then
      echo '[hidden]'
    elif [[ ${line,,} =~ $named ]]; then
      before=${line,,} before=${before%%"${BASH_REMATCH[0]}"*}${BASH_REMATCH[1]}
      echo "${line:0:${#before}} [hidden]"
      [[ ${line:${#before}} =~ [A-Za-z0-9] ]] && below=false || below=true
    else
      printf '%s\n' "$line"
      below=false
    fi
  done
}
