/** `vllm serve`: enough of the OpenAI API, the metrics and the NIXL hand-over for the real router and client. */
import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { refusalOf, refuseServeFlags } from "./refusals.js";
import { boot, listen, sendJson } from "./server.js";
import { argv, bindAddress, flag, isMidSweep, rank, record } from "./world.js";

const METRICS = [
  "num_requests_waiting",
  "num_requests_running",
  "kv_cache_usage_perc",
]
  .map((name) => `# TYPE vllm:${name} gauge\nvllm:${name}{engine="0"} 0\n`)
  .concat(
    `# TYPE vllm:cache_config_info gauge\nvllm:cache_config_info{block_size="16",num_gpu_blocks="4096"} 1\n`,
  )
  .join("");

export async function engine(): Promise<void> {
  const fault = boot("vllm");
  refuseServeFlags();
  if (argv.includes("--headless")) return;
  if (fault === "slow-boot") await sleep(3000);
  const model = flag("--served-model-name") ?? argv[1];
  const port = Number(flag("--port") ?? 8000);

  listen(bindAddress, port, (incoming, text, response) => {
    const { url } = incoming;
    if (url === "/health") return response.end();
    if (url === "/metrics") return response.end(METRICS);
    if (url === "/v1/models")
      return sendJson(response, { data: [{ id: model, root: argv[1] }] });
    if (!url?.endsWith("/completions")) return response.writeHead(404).end();
    if (fault === "hang-completions") return undefined;
    if (fault === "deadlock-in-sweep" && isMidSweep()) return undefined;
    if (fault === "fail-completions")
      return response.writeHead(500).end("NIXL handshake failed");
    const [status, message] = refusalOf(incoming, text, model!) ?? [];
    if (status)
      return response
        .writeHead(status)
        .end(JSON.stringify({ error: { message, code: status } }));
    return complete(JSON.parse(text), port, response);
  });
  record("up", Date.now());
}

async function complete(body: any, port: number, response: ServerResponse) {
  const transfer = body.kv_transfer_params ?? {};
  const decodes = transfer.do_remote_prefill ? "decode" : "whole";
  const stage = transfer.do_remote_decode ? "prefill" : decodes;
  const prompt = body.prompt ?? body.messages;
  const maxTokens = body.max_tokens ?? body.max_completion_tokens ?? 16;
  record("requests", {
    rank,
    port,
    stage,
    prompt,
    maxTokens,
    time: Date.now(),
  });

  const usage = { completion_tokens: maxTokens };
  const message = { role: "assistant", content: " 4" };
  const choices = [{ index: 0, text: " 4", message, delta: message }];
  if (!body.stream) {
    const handOver = { do_remote_prefill: true, remote_host: bindAddress };
    const kv_transfer_params = stage === "prefill" ? handOver : null;
    return sendJson(response, { choices, usage, kv_transfer_params });
  }
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (let sent = 0; sent < Math.min(maxTokens, 4); sent++) {
    response.write(`data: ${JSON.stringify({ choices })}\n\n`);
    await sleep(2);
  }
  response.write(`data: ${JSON.stringify({ choices: [], usage })}\n\n`);
  response.end("data: [DONE]\n\n");
}
