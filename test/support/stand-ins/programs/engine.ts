/** `vllm serve`: enough of the OpenAI API, the metrics and the NIXL hand-over for the real router and client. */
import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { refusalOf, refuseServeFlags } from "./refusals.js";
import { boot, listen, sendJson } from "./server.js";
import {
  argv,
  bindAddress,
  flag,
  isMidSweep,
  rank,
  record,
  whenMidSweep,
} from "./world.js";

const counts = {
  num_requests_waiting: 0,
  num_requests_running: 0,
  kv_cache_usage_perc: 0,
  request_success_total: 0,
  prompt_tokens_total: 0,
  generation_tokens_total: 0,
  num_preemptions_total: 0,
  prefix_cache_queries_total: 0,
  prefix_cache_hits_total: 0,
  nixl_bytes_transferred_count: 0,
  nixl_bytes_transferred_sum: 0,
  nixl_num_failed_transfers_total: 0,
};

function metrics(fault: string | undefined): string {
  return Object.entries(counts)
    .filter(([name]) => fault !== "other-connector" || !name.includes("nixl"))
    .map(
      ([name, value]) =>
        `# TYPE vllm:${name} gauge\nvllm:${name}{engine="0",model_name="a } b"} ${value.toExponential()}\n`,
    )
    .concat(
      `# TYPE vllm:cache_config_info gauge\nvllm:cache_config_info{block_size="16",num_gpu_blocks="4096"} 1\n`,
    )
    .join("");
}

function count(body: any, fault: string | undefined): void {
  const isSweep = body.prompt === "bench";
  const { requests = 1, isl = 5, osl = 16 } = body.stands_for ?? {};
  const share = fault === "cut-answers" && isSweep ? 0.5 : 1;
  counts.request_success_total += requests;
  counts.prompt_tokens_total += requests * isl;
  counts.generation_tokens_total += share * requests * (body.max_tokens ?? osl);
  if (fault === "crowded" && isSweep) {
    counts.num_preemptions_total++;
    counts.prefix_cache_queries_total += 400;
    counts.prefix_cache_hits_total += 200;
  }
  if (!body.kv_transfer_params?.do_remote_prefill) return;
  if (fault === "recompute" || (fault === "recompute-in-sweep" && isSweep)) {
    counts.nixl_num_failed_transfers_total++;
  } else if (fault !== "fetch-nothing") {
    counts.nixl_bytes_transferred_count++;
    counts.nixl_bytes_transferred_sum += 1e6;
  }
}

export async function engine(): Promise<void> {
  const fault = boot("vllm");
  refuseServeFlags();
  if (argv.includes("--headless")) return;
  if (fault === "slow-boot") await sleep(3000);
  if (fault === "long-prefill") {
    counts.num_requests_running = 1;
    setInterval(() => (counts.kv_cache_usage_perc += 1e-5), 200);
  }
  if (fault === "stuck-in-sweep")
    whenMidSweep(() => (counts.num_requests_running = 3));
  const model = flag("--served-model-name") ?? argv[1];
  const port = Number(flag("--port") ?? 8000);

  listen(bindAddress, port, (incoming, text, response) => {
    const { url } = incoming;
    if (url === "/health") return response.end();
    if (url === "/metrics") return response.end(metrics(fault));
    if (url === "/version") return sendJson(response, { version: "0.0.1" });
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
    const body = JSON.parse(text);
    if (fault === "refuse-sweep" && body.stream)
      return response
        .writeHead(400)
        .end('{"error":{"message":"the \\"prompt\\" is too long"}}');
    count(body, fault);
    return complete(body, port, response);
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
