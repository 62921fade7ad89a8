// The rollout's own functions against real vLLM. Only Docker is played: it reports a running container and its log.
import { expect, test } from "vitest";
import { VLLM_CONSTANTS } from "../../src/hosts/render/library.js";
import { ROOT, tempProject } from "../support/project.js";
import { CPU_ENV, MODELS, TINY_ARGS, offline } from "./engine-job.js";

const FLAGS = Object.entries(TINY_ARGS).map(([name, value]) =>
  value === true ? `--${name}` : `--${name}=${value}`,
);

const SCRIPT = String.raw`set -euo pipefail
for part in base facts dotenv container; do source "$0/templates/hosts/lib/$part.sh"; done
${VLLM_CONSTANTS}
BUNDLE=$0/templates/hosts SCRATCH=$PWD ENV_PATH=.env SEAT=chat CONTAINER=chat ENDPOINT=127.0.0.1:8000 READY_SECONDS=700 DRAIN_SECONDS=300
docker() {
  case $* in
    logs*) cat vllm.log ;;
    *State.Status*) if kill -0 "$engine"; then echo running; else echo exited; fi ;;
    *FinishedAt*) echo 0001-01-01T00:00:00Z ;;
    inspect*) echo 0 ;;
    *) return 1 ;;
  esac
}

vllm serve "$@" --served-model-name tiny >vllm.log 2>&1 &
engine=$!
trap 'kill "$engine"; wait' EXIT
echo "at first: $(seat_state)"
await_health
echo "health: $(ask_seat /health | head -n 1)"
grep -cE "$LOG_READY" vllm.log

curl -s "$ENDPOINT/v1/completions" -H 'content-type: application/json' -o answer.json \
  -d '{"model": "tiny", "prompt": [1, 2], "max_tokens": 900, "ignore_eos": true}' &
client=$!
until [[ $(running_requests) == 1 ]]; do kill -0 "$client"; done
drain_requests
echo "after draining: $(running_requests)"
wait "$client"
cat answer.json

KV_BYTES='' KV_TOKENS='' CHECK_KV_LOG=true confirm_kv_size
tokens=$(logged "$LOG_KV_TOKENS")
KV_BYTES=${TINY_ARGS["kv-cache-memory-bytes"]} CHECK_KV_LOG=true
KV_TOKENS=$tokens confirm_kv_size
(KV_TOKENS=$((tokens * 2)) confirm_kv_size) || echo 'a larger plan is refused'`;

test("a rollout waits for real vLLM's health, drains it, and reads its log", async () => {
  const { status, output } = await offline(
    ["bash", "-c", SCRIPT, ROOT, MODELS.dense, ...FLAGS],
    tempProject(),
    { ...CPU_ENV, VLLM_HOST_IP: "127.0.0.1" },
  ).done;
  expect(status, output).toBe(0);
  for (const line of [
    /at first: starting/,
    /health: HTTP\/1.1 200/,
    /waiting for 1 running requests/,
    /after draining: 0/,
    /"completion_tokens":900/,
    /KV cache in this boot's log: \S+ GiB, [1-9]\d+ tokens/,
    /a larger plan is refused/,
  ]) {
    expect(output).toMatch(line);
  }
});
