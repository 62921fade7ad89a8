/** What the stand-in servers share. */
import { spawn } from "node:child_process";
import {
  createServer,
  request,
  type IncomingMessage,
  type ServerResponse,
} from "node:http";
import {
  die,
  faultOf,
  recordStart,
  stayAlive,
  whenMidSweep,
  type Start,
} from "./world.js";

type Handler = (
  incoming: IncomingMessage,
  body: string,
  response: ServerResponse,
) => unknown;

let fault: string | undefined;

/** Records the start and acts out the faults that any server can have. Returns the fault. */
export function boot(program: Start["program"]): string | undefined {
  recordStart(program);
  stayAlive();
  fault = faultOf(program);
  console.log(`${program} is starting`);
  if (fault === "die-at-boot") die(`${program} cannot boot: out of memory`, 3);
  if (fault === "print-all")
    die(`ValueError: ${JSON.stringify([process.argv, process.env.LOGIN])}`);
  if (fault === "die-in-sweep")
    whenMidSweep(() => die(`${program} broke under load`, 4));
  if (fault === "quit-in-sweep") whenMidSweep(() => die(`${program} quit`, 0));
  if (fault === "stubborn") {
    process.on("SIGTERM", () => {});
    const child = "process.on('SIGTERM', () => {}); setTimeout(() => {}, 6e5)";
    for (const detached of [false, true])
      spawn(process.execPath, ["-e", child, process.argv[1]!], { detached });
  }
  return fault;
}

export function listen(host: string, port: unknown, handler: Handler): void {
  if (fault === "never-ready") return;
  const server = createServer(async (incoming, response) => {
    if (fault === "never-answer") return;
    try {
      const body = Buffer.concat(await incoming.toArray()).toString();
      await handler(incoming, body, response);
    } catch (error) {
      response.writeHead(503).end(String(error));
    }
  });
  server.keepAliveTimeout = 120_000;
  server.listen(Number(port), host);
}

export function sendJson(response: ServerResponse, value: unknown): void {
  response.writeHead(200, { "content-type": "application/json" });
  response.end(JSON.stringify(value));
}

/** Passes a request on to `host:port`, and the answer back. */
export function forward(
  target: string,
  { method, url, headers }: IncomingMessage,
  body: string,
  response: ServerResponse,
): void {
  delete headers["transfer-encoding"];
  headers["content-length"] = String(Buffer.byteLength(body));
  request(`http://${target}${url}`, { method, headers }, (answer) => {
    answer.pipe(response.writeHead(answer.statusCode!, answer.headers));
  })
    .on("error", (error) => {
      if (response.headersSent) response.destroy();
      else response.writeHead(503).end(String(error));
    })
    .end(body);
}

export function post(url: string, body: unknown): Promise<Response> {
  const headers = { "content-type": "application/json" };
  return fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
}
