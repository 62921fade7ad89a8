# shellcheck shell=bash disable=SC2034,SC2154
# --- Requests of the job's own ---

# Prefill and decode first meet on a real request, so healthy engines alone prove little.
pass_first_request() {
  local attempt code limit
  for attempt in 1 2 3 4 5; do
    limit=$((ready_deadline - SECONDS))
    ((limit > 5)) || limit=5
    code=$(send_completion "$limit") || code=000
    [[ $code != 200 ]] || break
    ((SECONDS < ready_deadline)) || break
    sleep "0.$((attempt * 2 - 1))"
  done
  [[ $code != 000 ]] || fail "$entry_program" "the first completion got no answer in time" "$entry_service"
  [[ $code == 200 ]] || fail "$entry_program" "the first completion failed with HTTP $code" test-request
  proofs || fail "${disproof[@]}"
}

# Prints the HTTP status.
send_completion() { # SECONDS
  fetch "$1" --output logs/test-request.log --write-out '%{http_code}' \
    --header 'Content-Type: application/json' --data-binary "$test_request" \
    "http://127.0.0.1:$entry_port/v1/completions"
}

# For a proof that finds the figures false. Returns false.
disprove() { # PROGRAM REASON [LOG [NODE]]
  disproof=("$@")
  return 1
}

# A deadlocked engine can look healthy, and each further point would wait out its time limit.
check_requests_pass() { # SECONDS
  local limit=$(($1 < 120 ? $1 : 120))
  await_worse_news
  send_completion "$limit" >/dev/null
  (($? != 28)) || fail "$entry_program" "${failed_points[-1]}, and then a single request got no answer in $limit s" "$entry_service"
}
