# shellcheck shell=bash disable=SC2034,SC2154
# --- The root cause in a log ---
# An engine's real error stands far above the end of its log, under the errors that it set off.
# It is found by the shape of Python's tracebacks. The engine brings `log_says` and `mend_for`.

# What any program prints when a peer went first, and as its last words without a traceback.
peer_is_gone='Connection (reset|closed) by (remote )?peer|Broken ?[Pp]ipe|remote process exit|ncclRemoteError|collective operation timeout'
last_gasp='^([^ :]+( [a-z]+)?: error: |[A-Za-z_.]+(Error|Exception): )|\]\[critical\]'
# The line of a long message that says what is wrong, as a compiler's does.
diagnosis='([Ee]rror|fatal) *[:(]|/(sh|ld): '
# A native library prints its reason itself, and Python then raises little more than a code.
native_error='(NCCL WARN|UCX +ERROR|Assertion `).*|^E[0-9]{4} .*'
# No process lives on after these.
crash='^(Fatal Python error: |panic: |fatal error: | *what\(\): |F[0-9]{4} )|Segfault encountered|\] Caught signal [0-9]+ \('

# Prints a kind and one line, or nothing where the log shows no fault. The kinds are:
#   fatal    the program said that this ends it
#   error    it did not go on after this, or not well
#   echo     it only suffered from another process's fault
#   stopped  it was asked to end; there is no line
root_cause() ( # FILE
  set +eux
  export LC_ALL=C
  local kind words mend
  read -r kind words < <(around_fatal_line "$1" | plain_text | cut -c -1200 | first_fault)
  [[ -n $kind ]] || return 0
  mend=$(mend_for "$words")
  ((${#words} <= 480)) || { words=${words:0:477} && words="${words% *} ..."; }
  [[ -z $mend ]] || words="${words%.}. To mend it, $mend"
  echo "$kind${words:+ $words}"
)

# Without colours, and with a line for each state of a progress bar, and for what another process wrote behind it.
plain_text() {
  local line
  tr '\r\t' '\n ' | tr -cd '\n\033 -~' | tr -s '\n' | cut -c -2000 | while IFS= read -r line || [[ -n $line ]]; do
    while [[ $line == *$'\e'* && $line =~ $'\e'(\[[0-9\;]*[A-Za-z])? ]]; do line=${line//"${BASH_REMATCH[0]}"/}; done
    [[ $line != *%*'|'*'<'*']'?* || ! $line =~ \ \[[0-9:]+\<[^]]*\] ]] || line=${line/"${BASH_REMATCH[0]}"/$'\n'}
    printf '%s\n' "$line"
  done
}

# Prints the text around the first fatal line, else the log's end. Each request in flight may add
# a traceback, and bash is too slow to read megabytes by the line.
around_fatal_line() ( # FILE
  LC_ALL=C
  local before='' block after pattern="(${log_says[fatal]}|${log_says[died]}|${log_says[lost]}).*"
  while IFS= read -r -N 131072 block || [[ -n $block ]]; do
    block=${before: -65536}$block
    if [[ $block =~ $pattern ]]; then
      IFS= read -r -N 65536 after
      before=${block:0:${#block}-${#BASH_REMATCH[0]}} after=${BASH_REMATCH[0]}$after
      ((${#before} <= 65536)) || before=${before: -65536}
      printf '%s\n' "$before${after:0:131072}"
      return
    fi
    before=$block
  done < <(tail -c 33554432 -- "$1" | tr -d '\0') 2>/dev/null
  tail -c 131072 -- "$1" 2>/dev/null
)

# Processes write into one log at once, so each has its own state, under the tag that starts its lines.
first_fault() {
  local line tag level text source ending='' leaver='' crashed='' error_tag='' lasting_tag=''
  local found='' error='' survived='' complaint='' echoed='' vague='' lasting='' native=''
  local -A stage=() code=() said=() heading=() extent=() origin=() doomed=() writer=()
  while [[ -z $found && (-z $ending || -n $leaver) ]] && IFS= read -r line; do
    [[ $line != '$ '* ]] || continue # the command line
    split_log_line
    [[ -z $ending || $tag == "$leaver" ]] || continue
    if [[ ${stage[$tag]} == raised ]]; then
      extend_exception && continue
      weigh_exception
    fi
    if [[ $level == WARNING || $level == INFO || $level == DEBUG ]]; then
      read_remark
    elif [[ $text == *'Traceback (most recent call last):' ]]; then
      [[ ! $text =~ ${log_says[fatal]} ]] || doomed[$tag]=1
      [[ ${stage[$tag]} == ignored || $text == *WARN* ]] && stage[$tag]=quoted || stage[$tag]=frames
      writer[$tag]=$source
    elif [[ ${stage[$tag]} == frames || ${stage[$tag]} == quoted ]]; then
      [[ -z $source || $source == "${writer[$tag]}" ]] || continue
      [[ $text != '    '*[a-z]* ]] || code[$tag]=${text#    }
      [[ $text != AssertionError ]] || text+=": ${code[$tag]}" # It has no words of its own.
      [[ $text != ' '* && $text =~ ^([A-Za-z_][A-Za-z0-9_.\<\>]*)(:\ |:?$) ]] || continue
      if [[ ${stage[$tag]} == frames ]]; then begin_message; else stage[$tag]=''; fi
    else
      read_error_line
    fi
  done
  weigh_all_exceptions

  if [[ -n $found ]]; then
    echo "fatal $found"
  elif [[ -n $error ]]; then
    echo "error $error"
  elif [[ -n $echoed ]]; then
    echo "echo $echoed"
  elif [[ -n $vague && -n $survived ]]; then
    echo "error $survived"
  elif [[ -n $vague ]]; then
    echo "echo $vague"
  elif [[ -n $lasting$complaint ]]; then
    echo "error ${lasting:-$complaint}"
  elif [[ $ending == stopped ]]; then
    echo stopped
  fi
}

# Sets tag, level, source and text. Only a line that a logger began has a level or a source:
#   (Worker pid=7) ERROR 01-05 09:30:00 [file.py:1] text
#   [2026-01-05 09:30:00 TP1] text
#   2026-01-05T09:30:00.000000Z  WARN file.function: text
split_log_line() {
  tag=. level='' source='' text=$line
  while [[ $text == '('*' pid='*')'* || $text == '[rank'*']:'* ]]; do
    if [[ $text == '('* ]]; then tag+=${text%%)*} text=${text#*)}; else tag+=${text%%]*} text=${text#*]:}; fi
    text=${text# }
  done
  tag=${tag//[^[:alnum:].]/}
  case $text in
  '['[0-9]???-??-??' '??:??:*) [[ ${text#*]} != ' '* ]] || source=${text%%]*} text=${text#*] } ;;
  [0-9]???-??-??T*)
    [[ ! $text =~ ^[^\ ]+\ +([A-Z]+)\ ([^\ ]+):\ (.*) ]] ||
      level=${BASH_REMATCH[1]/%WARN/WARNING} source=${BASH_REMATCH[2]} text=${BASH_REMATCH[3]}
    ;;
  esac
  case $text in
  DEBUG[\ :]* | INFO[\ :]* | WARNING[\ :]* | ERROR[\ :]* | CRITICAL[\ :]*)
    level=${text%%[ :]*}
    if [[ $text == "$level "[0-9]*' ['*']'* ]]; then
      source=${text#*[} source=${source%%]*} text=${text#*]} text=${text# }
    else
      read -r text <<<"${text:${#level}+1}"
    fi
    ;;
  esac
  [[ $text != '  | '* && $text != '    | '* ]] || text=${text#*| } # in a group of exceptions
}

# A message's extent is `open` where further lines are surely its own, and `whole` where they are not.
begin_message() {
  stage[$tag]=raised said[$tag]=$text heading[$tag]=$text writer[$tag]=$source extent[$tag]=''
  [[ -z $source && ! $text =~ (:|validation\ errors?\ for\ [^ ]+)$ ]] || extent[$tag]=open
}

# Takes the further lines of an exception's message, and the exception that it led to.
extend_exception() {
  case $text in
  'During handling of the above exception'* | 'The above exception was the direct cause'* | *'+-+---'*)
    : "${origin[$tag]:=${said[$tag]}}"
    stage[$tag]=frames
    ;;
  *'Traceback (most recent call last):') return 1 ;;
  '' | *'For further information visit'* | *'+-----'*) ;;
  *)
    [[ $source == "${writer[$tag]}" && (-n $source || -z $level) && ! $text =~ ${log_says[fatal]} ]] || return 1
    [[ -n $source || ! $text =~ $crash|${log_says[died]}|${log_says[lost]}|${log_says[working]}|${log_says[stopping]}|^Exception\ ignored ]] || return 1
    extend_message
    ;;
  esac
}

extend_message() {
  [[ ${extent[$tag]} != whole ]] || return 0
  if [[ -n ${heading[$tag]} && $text =~ $diagnosis ]]; then
    ((${#said[$tag]} < ${#heading[$tag]} + 120)) || said[$tag]="${heading[$tag]} ..."
    heading[$tag]='' extent[$tag]=open
  elif [[ $text == *'Warning: '* || -z ${extent[$tag]} && $text != ' '* ]]; then
    extent[$tag]=whole
    return
  fi
  ((${#said[$tag]} > 1200)) || said[$tag]+=" ${text#"${text%%[! ]*}"}"
}

weigh_all_exceptions() {
  local tag
  for tag in "${!stage[@]}"; do [[ ${stage[$tag]} != raised ]] || weigh_exception; done
}

weigh_exception() {
  local words=${said[$tag]} first=${origin[$tag]}
  stage[$tag]='' origin[$tag]=''
  if [[ -n $first && $words =~ ${log_says[vague]} ]]; then
    words=$first
  elif [[ -n $first && $words != *"${first#*: }"* ]]; then
    words="${words:0:600} (after $first)"
  fi
  if [[ $words =~ $peer_is_gone|${log_says[waited]} ]]; then
    : "${echoed:=$words}"
  elif [[ $words =~ ${log_says[vague]} ]]; then
    [[ -n $ending ]] || { : "${vague:=$words}" && text=$words read_death; }
  elif [[ ${doomed[$tag]} == 1 ]]; then
    : "${found:=$words${native:+ (after $native)}}"
  elif [[ ${doomed[$tag]} == lasting ]]; then
    [[ $lasting == *' (after '* ]] || lasting+=" (after $words)"
  elif [[ -z $error && $tag != "$lasting_tag" ]]; then
    error="$words${native:+ (after $native)}" error_tag=$tag
  fi
  doomed[$tag]=''
}

# A remark is never a cause by what it quotes, but it shows that the program went on, or began to end.
read_remark() {
  [[ -z $native || $level != INFO || ${stage[*]} =~ frames|raised ]] || native=''
  # Some loggers mark only the first line of a traceback. Where all are marked, the next one undoes this.
  [[ ${stage[$tag]} != quoted ]] || stage[$tag]=''
  [[ $text != *'Traceback (most recent call last):' ]] || stage[$tag]=quoted
  if [[ $level == WARNING ]]; then
    read_death
  elif [[ $text =~ ${log_says[stopping]} ]]; then
    weigh_all_exceptions
    ending=stopped
  elif [[ $text =~ ${log_says[leaving]} ]]; then
    leaver=$tag # The signals that follow are its own, and its traceback comes last.
  elif [[ -z $error$complaint && ${stage[*]} != *raised* ]]; then
    return
  elif [[ $text =~ ${log_says[working]} ]]; then
    forgive_errors
  elif [[ ${text,,} =~ shut|exit|terminat|abort|clean|stop|finish|\"\ 5[0-9][0-9] ]]; then
    return
  elif [[ $tag == . ]]; then
    complaint='' # It may be another process, so a traceback still stands.
  elif [[ $tag == "$error_tag" ]]; then
    forgive_errors
  fi
}

forgive_errors() {
  [[ -z $crashed ]] || return # The server answers for a while after a worker's crash.
  weigh_all_exceptions
  survived=${error:-$survived} error='' error_tag='' complaint='' native=''
}

# Whatever is logged after a process has died follows from that.
read_death() {
  [[ $text =~ ${log_says[died]}|${log_says[lost]} ]] || return
  local notice=${BASH_REMATCH[0]}
  weigh_all_exceptions
  if [[ -n $echoed && $notice =~ ${log_says[lost]} ]]; then
    return
  elif [[ -n $echoed && -n $crashed && -z $error ]]; then
    ending=died leaver='' # It aborted because of a peer.
  elif [[ $tag != . && $tag == "$error_tag" ]]; then
    : "${found:=$notice}" # The error is of the process that lives to tell.
  else
    : "${found:=${error:-$notice}}"
  fi
}

# A line outside a traceback that is not known to be a remark.
read_error_line() {
  [[ $text != 'Exception ignored '* ]] || { stage[$tag]=ignored && return; }
  stage[$tag]=''
  [[ $text != '    '* ]] || return
  read_death
  if [[ $text =~ ${log_says[fatal]} ]]; then
    doomed[$tag]=1
  elif [[ $text =~ ${log_says[lasting]} ]]; then
    doomed[$tag]=lasting lasting_tag=$tag
    : "${lasting:=${BASH_REMATCH[0]}}"
  elif [[ -n $crashed && $text == 'Fatal Python error: Aborted' ]]; then
    return # Its words came first.
  elif [[ $text =~ $crash ]]; then
    said[$tag]=${text#"${text%%[! ]*}"} crashed=1
    weigh_exception
  elif [[ $text =~ $last_gasp ]]; then
    begin_message
  elif [[ $text =~ $native_error ]]; then
    : "${native:=${BASH_REMATCH[0]#E*] }}"
  elif [[ -n $level ]]; then
    [[ $text =~ ${log_says[vague]} ]] || : "${complaint:=$text}"
  elif [[ $text =~ ${log_says[stopping]} ]]; then
    ending=stopped
  elif [[ $text =~ ${log_says[working]} ]]; then
    forgive_errors
  elif [[ -n $source ]]; then
    native=''
  fi
}
