import { boot, forward, listen, post } from "./server.js";
import { bindAddress, flag, localAddress } from "./world.js";

/** `pd-sidecar`: sends a request to the prefill engine that a header names, then to its own engine. */
export function sidecar(): void {
  boot("pd-sidecar");
  const engine = `${localAddress}:${flag("--vllm-port") ?? flag("--model-server-port")}`;
  listen(bindAddress, flag("--port"), async (incoming, text, response) => {
    // Like the real one, it is "healthy" whatever the state of its engine.
    if (incoming.url === "/health") return response.end();
    const prefill = incoming.headers["x-prefiller-host-port"] as string;
    if (!prefill || !incoming.url?.endsWith("/completions"))
      return forward(engine, incoming, text, response);

    const body = JSON.parse(text);
    // Under this connector the engines are to share a store, so neither is told of the other.
    if (flag("--kv-connector") === "shared-storage") {
      await post(`http://${prefill}${incoming.url}`, {
        ...body,
        max_tokens: 1,
      });
      return forward(engine, incoming, text, response);
    }
    const answer = await post(`http://${prefill}${incoming.url}`, {
      ...body,
      stream: false,
      stream_options: undefined,
      max_tokens: 1,
      max_completion_tokens: body.max_completion_tokens && 1,
      kv_transfer_params: { do_remote_decode: true, do_remote_prefill: false },
    });
    if (!answer.ok)
      return response.writeHead(answer.status).end(await answer.text());
    const { kv_transfer_params } = (await answer.json()) as any;
    const handedOver = JSON.stringify({ ...body, kv_transfer_params });
    return forward(engine, incoming, handedOver, response);
  });
}
