import { readFileSync } from "node:fs";
import { createServer } from "node:http2";
import { parse } from "yaml";
import { serveExtProc } from "./ext-proc.js";
import { boot, listen } from "./server.js";
import { die, flag } from "./world.js";

/** The `host:port` of each endpoint, by role, from the file that the configuration names. */
function discover(): { prefill: string[]; decode: string[] } {
  const config = parse(readFileSync(flag("--config-file")!, "utf8"));
  const plugin = config.plugins.find((p: any) => p.type === "file-discovery");
  const { endpoints } = parse(readFileSync(plugin.parameters.path, "utf8"));
  const found = { prefill: [] as string[], decode: [] as string[] };
  for (const { address, port, labels } of endpoints) {
    if (typeof port !== "string") die("An endpoint's port must be a string");
    const role = labels?.["llm-d.ai/role"] === "prefill" ? "prefill" : "decode";
    found[role].push(`${address}:${port}`);
  }
  return found;
}

/** `epp`: deals requests over the endpoints in turn, for the real Envoy or the stand-in. */
export function epp(): void {
  const fault = boot("epp");
  const { prefill, decode } = discover();
  const decisions: Record<string, number> = {};
  let turn = 0;

  function route(hasBody: boolean): Record<string, string> {
    const own = turn;
    const pick = (from: string[]) => from[own % from.length]!;
    const headers = { "x-gateway-destination-endpoint": pick(decode) };
    if (hasBody) turn++;
    if (!hasBody || prefill.length === 0) return headers;
    const skips =
      fault === "decode-only" || (fault === "decode-only-in-sweep" && turn > 1);
    const decision = skips ? "decode-only" : "prefill-decode";
    decisions[decision] = (decisions[decision] ?? 0) + 1;
    if (skips) return headers;
    return { ...headers, "x-prefiller-host-port": pick(prefill) };
  }

  const metrics = () =>
    Object.entries(decisions).map(
      ([type, count]) =>
        `llm_d_epp_disagg_decision_total{decision_type="${type}",model_name="a model",plugin_name="disagg"} ${count}\n`,
    );
  if (fault !== "no-metrics")
    listen("127.0.0.1", flag("--metrics-port"), (_, __, response) =>
      response.end(metrics().join("")),
    );
  listen("127.0.0.1", flag("--grpc-health-port"), (_, __, response) =>
    response.end(),
  );
  if (fault === "never-ready") return;
  createServer()
    .on("stream", (stream, headers) => {
      stream.on("error", () => {});
      if (fault === "never-answer") return;
      if (headers[":path"] !== "/route") return serveExtProc(stream, route);
      stream.respond();
      stream.end(JSON.stringify(route(headers["has-body"] === "true")));
    })
    .listen(Number(flag("--grpc-port")), "127.0.0.1");
}
