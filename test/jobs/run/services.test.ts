import { expect, test } from "vitest";
import { LoopbackJob } from "./loopback.js";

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
