/** What real vLLM refuses. test/engines/stand-ins.test.ts puts the same cases to both. */
import { existsSync, readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import serve from "../../../../src/engines/vllm/catalogues/0.26.0.json";
import bench from "../../../../src/engines/vllm/catalogues/bench-0.26.0.json";
import { argv, die, flag } from "./world.js";

type Catalogue = { flags: Record<string, any> };

function refuseUnknownFlags({ flags }: Catalogue): void {
  const known = Object.entries(flags).flatMap(([name, spec]) => [
    `--${name}`,
    ...(spec.aliases ?? []),
    ...(spec.negations ?? []),
  ]);
  for (const word of argv) {
    const name = /^--[a-z][\w-]*/.exec(word)?.[0].replaceAll("_", "-");
    if (name && !known.some((spelling) => spelling.startsWith(name)))
      die(`vllm: error: unrecognized arguments: ${word}`, 2);
  }
}

export function refuseServeFlags(): void {
  refuseUnknownFlags(serve);
  if (argv.includes("--headless") && Number(flag("--api-server-count")) > 0)
    die("ValueError: a headless process has no API servers");
  const path = `${argv[1]}/config.json`;
  const config = existsSync(path) ? readFileSync(path, "utf8") : "";
  const isDense = /num_hidden_layers/.test(config) && !/experts/.test(config);
  if (isDense && argv.includes("--enable-expert-parallel"))
    die("ValueError: expert parallel needs a model with experts");
}

export function refuseBenchFlags(): void {
  refuseUnknownFlags(bench);
  const isChat = flag("--backend") === "openai-chat";
  if (isChat && !flag("--endpoint")?.endsWith("chat/completions"))
    die("ValueError: the chat back end needs the chat endpoint");
}

export function refusalOf(
  { method, url, headers }: IncomingMessage,
  text: string,
  model: string,
): [status: number, message: string] | undefined {
  if (method !== "POST") return [405, "Method Not Allowed"];
  if (!headers["content-type"]?.startsWith("application/json"))
    return [400, "The body must be JSON"];
  let body;
  try {
    body = JSON.parse(text);
  } catch {
    return [400, "The body is not valid JSON"];
  }
  const isChat = url!.includes("/chat/");
  const input = isChat ? body.messages : body.prompt;
  const answer = body.max_tokens ?? body.max_completion_tokens ?? 1;
  if (!input?.length) return [400, "There is no prompt"];
  if (body.stream_options && !body.stream)
    return [400, "Stream options need a stream"];
  if (body.model && body.model !== model)
    return [404, `No model ${body.model}`];
  if (answer < 1) return [400, "max_tokens must be at least 1"];
  // A word stands for a token.
  const length = JSON.stringify(input).split(" ").length + answer;
  if (length > Number(flag("--max-model-len")))
    return [400, `${length} tokens are past the maximum context length`];
  return undefined;
}
