// The bash that SGLang, the routers and a recipe's own services bring.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { outputOf } from "../../support/processes.js";
import { LoopbackJob } from "./loopback.js";

/** Runs bash with a job's library. */
async function withLibrary(
  job: object,
  script: string,
  files: Record<string, string> = {},
) {
  const site = await LoopbackJob.create({ job });
  for (const [name, text] of Object.entries(files)) site.write(name, text);
  const text = `source "$0/supervisor.sh"; ${script}`;
  return outputOf(
    site.start(["bash", "-c", text, site.folder], { cwd: site.dir }),
  );
}

async function serving(pages: Record<string, object>) {
  const server = createServer(({ url = "" }, response) =>
    response.end(JSON.stringify(pages[url] ?? {})),
  );
  onTestFinished(() => void server.close());
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const worker = (component: string, endpoint = "generate") => ({
  component,
  endpoint,
});
const ALL = [worker("prefill"), worker("prefill"), worker("backend")];

test.each([
  [[], true, "0 of 2 prefill workers and 0 of 1 others"],
  [
    [
      worker("prefill"),
      worker("prefill", "clear_kv_blocks"),
      worker("backend"),
    ],
    true,
    "1 of 2 prefill workers",
  ],
  [ALL, false, "does not serve their model"],
  [ALL, true, "ready"],
])(
  "Dynamo with the instances %j, and a model that is ready: %s",
  async (instances, ready, words) => {
    const address = await serving({
      "/health": { status: "healthy", instances },
      "/v1/models": { data: [{ id: "m" }] },
      "/v1/models/m/ready": { ready },
    });
    const script = `dynamo_has_workers 2 1 m ${address} && echo ready || echo "$lacking"`;
    expect(await withLibrary({ router: { kind: "dynamo" } }, script)).toContain(
      words,
    );
  },
);

test("a native router is not ready while an engine is unhealthy", async () => {
  const address = await serving({
    "/workers": { workers: [{ is_healthy: true }, { is_healthy: false }] },
  });
  const script = `router_has_engines 1 ${address} && ! router_has_engines 2 ${address} && echo "$lacking"`;
  expect(
    await withLibrary({ router: { kind: "vllm-router" } }, script),
  ).toContain("1 healthy engines of 2");
});

test.each([
  [
    'sglang:kv_transfer_total_mb_count{dp_rank="0"} 2.0\nsglang:kv_transfer_total_mb_count{dp_rank="1"} 1.0\n',
    "3",
  ],
  ['sglang:swa_available_tokens{tp_rank="0"} 0.0\n', "0"],
  ['sglang:num_running_reqs{tp_rank="0"} 0.0\n', "unknown"],
])("SGLang's metrics %j show %s transfers", async (metrics, count) => {
  const script =
    'declare -A figures; read_figures <metrics; echo "${figures[transfers]-unknown}"';
  expect(await withLibrary({ engine: "sglang" }, script, { metrics })).toBe(
    `${count}\n`,
  );
});

test("a service's end fails the job, and its log and its file are there", async () => {
  const command =
    "cat services/note.txt; until [[ -e logs/test-request.log ]]; do sleep 0.1; done; exit 3";
  const files = { "note.txt": 'it\'s "$HOME" at ${services.store.host}' };
  const job = await LoopbackJob.create({
    faults: { client: "hang" },
    job: { services: { store: { command, files } } },
  });
  await (
    await job.startBatch()
  ).done;
  expect(job.status).toMatchObject({
    state: "FAILED",
    cause: { program: "store", node: 1, reason: "exited with status 3" },
  });
  expect(job.read("logs/store.log")).toContain('\nit\'s "$HOME" at 127.0.1.2');
});

test("no engine starts before a service is ready", async () => {
  const job = await LoopbackJob.create();
  const port = job.ports.rpc + 1;
  const services = { store: { command: ["sleep", "600"], ready: { port } } };
  await job.generate({
    job: { ports: job.ports, services, timeouts: { ready: "2s" } },
  });
  await (
    await job.startBatch()
  ).done;
  expect(job.status.cause).toMatchObject({
    program: "store",
    reason: expect.stringContaining("was not ready"),
  });
  expect(job.standIns.starts("vllm")).toEqual([]);
});
