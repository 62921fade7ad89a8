import { readFileSync } from "node:fs";
import { connect } from "node:http2";
import { parse } from "yaml";
import { boot, forward, listen } from "./server.js";
import { die, faultOf, flag } from "./world.js";

/** Asks the stand-in EPP, in a simpler way than ext_proc, which headers to add. */
async function askEpp(port: number, hasBody: boolean) {
  const session = connect(`http://127.0.0.1:${port}`).on("error", () => {});
  const stream = session.request({
    ":path": "/route",
    "has-body": `${hasBody}`,
  });
  const text = Buffer.concat(await stream.toArray()).toString();
  session.close();
  return JSON.parse(text);
}

/** `envoy`: takes its addresses from the real configuration. */
export function envoy(): void {
  const path = flag("-c") ?? flag("--config-path")!;
  const { admin, static_resources } = parse(readFileSync(path, "utf8"));
  if (flag("--mode") === "validate") {
    if (faultOf("envoy") === "reject-config") die("no such field: colour");
    return;
  }
  boot("envoy");
  const socket = (holder: any) => holder.address.socket_address;
  const listener = socket(static_resources.listeners[0]);
  const cluster = static_resources.clusters.find((c: any) => c.load_assignment);
  const epp = socket(
    cluster.load_assignment.endpoints[0].lb_endpoints[0].endpoint,
  );

  listen(
    listener.address,
    listener.port_value,
    async (incoming, body, response) => {
      const added = await askEpp(epp.port_value, body !== "");
      Object.assign(incoming.headers, added);
      forward(
        added["x-gateway-destination-endpoint"],
        incoming,
        body,
        response,
      );
    },
  );
  listen(socket(admin).address, socket(admin).port_value, (_, __, response) =>
    response.end("LIVE\n"),
  );
}
