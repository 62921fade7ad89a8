import { afterAll, beforeAll, expect, test } from "vitest";
import { objectsOf, servingFiles } from "../support/kubernetes.js";
import { outputOf, until } from "../support/processes.js";
import { INSTALLED } from "./engine-job.js";
import {
  ControlPlane,
  namespaceWith,
  nodes,
  withoutCustomKinds,
} from "./kubernetes/control-plane.js";
import { boundPods, serve } from "./kubernetes/site.js";

const DENSE = { "enable-expert-parallel": false };
const PROMPT = "one two three four five six seven eight ".repeat(8);

let plane: ControlPlane;
beforeAll(async () => {
  plane = await ControlPlane.start();
  await plane.apply([
    ...nodes("cpu", 1, 0),
    ...nodes("large", 24, 4),
    ...nodes("full", 1, 4),
    ...nodes("small", 8, 1),
  ]);
});
afterAll(() => plane?.machine.stop());

test("every kind of job is accepted, and its pods are bound", async () => {
  const split = { prefill: DENSE, decode: { tp: 8, ...DENSE } };
  const jobs = {
    "LLM_d.1+split": split,
    "0-wide": { aggregated: { nodes: 2 } },
    ["long".repeat(40)]: { ...split, router: { kind: "vllm-router" } },
    vllm: {
      aggregated: DENSE,
      router: { kind: "none" },
      serve: { replicas: 3 },
    },
    sglang: { ...split, engine: "sglang", router: { replicas: 2 } },
    "attention-aggregated": {
      engine: "sglang",
      aggregated: { nodes: 2 },
      router: { kind: "none" },
      kubernetes: { expose: "node-port" },
    },
  };
  const { "recipes/jobs/job.yaml": base, ...files } = servingFiles(
    {
      model: { name: "org/Model $(X)" },
      env: { HF_TOKEN: { expand: "${HF_TOKEN}" }, EMPTY: "", SWITCH: "on" },
    },
    {
      namespace: "all",
      "node-selector": { pool: "large" },
      tolerations: ["team=llm:NoExecute", "spot"],
      "image-pull-secrets": "registry",
    },
  );
  for (const [name, job] of Object.entries(jobs))
    files[`recipes/jobs/${name}.yaml`] = { ...(base as object), ...job };
  await plane.apply([
    ...namespaceWith("all", INSTALLED),
    ...withoutCustomKinds(objectsOf(files)),
  ]);

  const pools: string[] = (await boundPods(plane, "all")).map(({ spec }) =>
    spec.nodeName.replace(/-\d+$/, ""),
  );
  expect(pools.sort()).toEqual([
    ...Array(5).fill("cpu"),
    ...Array(16).fill("large"),
  ]);
  const rights = await plane.kubectl(
    "auth can-i --list -n all --as system:serviceaccount:all:sglang-router",
  );
  expect(rights.match(/^(?!self|Resources)\S.*/gm)).toEqual([
    expect.stringMatching(/^pods .* \[list watch\]$/),
  ]);
});

test("an update needs no spare GPU, and one of a ConfigMap restarts the router", async () => {
  const version = (seed: number, featureGates: string[]) =>
    objectsOf(
      servingFiles(
        { aggregated: { ...DENSE, tp: 4, args: { seed } }, featureGates },
        { namespace: "update", "node-selector": { pool: "full" } },
      ),
    );
  await plane.apply([...namespaceWith("update", INSTALLED), ...version(1, [])]);
  const old = (await boundPods(plane, "update")).map((p) => p.metadata.name);
  const ready = '{"status":{"conditions":[{"type":"Ready","status":"True"}]}}';
  for (const name of old)
    await plane.kubectl(
      `patch pod ${name} -n update --subresource status -p ${ready}`,
    );

  await plane.apply(version(2, ["flowControl"]));
  const successors = await until("a successor of each pod", async () => {
    const pods = await plane.list("pods", "update");
    // A kubelet would remove a pod once it has ended.
    for (const { metadata } of pods.filter((p) => p.metadata.deletionTimestamp))
      await plane.kubectl(`delete pod ${metadata.name} -n update --force`);
    const fresh = pods.filter((p) => !old.includes(p.metadata.name));
    return fresh.filter(({ spec }) => spec.nodeName).length === 2 && fresh;
  });
  expect(successors).toMatchObject([
    { spec: { nodeName: "full-0" } },
    { spec: { serviceAccountName: "job-router" } },
  ]);
});

test("vllm-router finds prefill and decode, KV moves, and a stopped engine drains", async () => {
  const name = "$(VLLM_HOST_IP) $$ '$HOME'";
  const site = await serve(
    plane,
    "vllm",
    "vllm",
    {
      router: { kind: "vllm-router" },
      model: { name },
      env: { HF_TOKEN: { expand: "${HF_TOKEN}" } },
    },
    { HF_TOKEN: "unused" },
  );
  const answer = await site.answer({ prompt: PROMPT, max_tokens: 4 });
  expect(answer).toMatchObject({
    model: name,
    usage: { completion_tokens: 4 },
  });
  expect(site.hasLeftOver("decode")).toBe(false);
  const moved = "vllm:nixl_bytes_transferred_sum";
  await until("KV to be counted", () => site.metric("decode", moved), 30);

  const { machine } = site.pod("decode");
  const first = await machine.must(["pgrep", "-of", "vllm serve"]);
  const stream = site.complete({
    prompt: "one",
    max_tokens: 600,
    stream: true,
  });
  await until(stream.output, () => stream.output().includes("data:"));
  await machine.must(["kill", "-TERM", first.trim()]);
  expect(stream.output()).not.toContain("[DONE]");
  expect(await outputOf(stream)).toMatch(
    /"finish_reason":"length"[^]*\[DONE\]/,
  );
});

test("sglang-router finds prefill and decode, and KV moves", async () => {
  const site = await serve(plane, "sglang", "sglang", {});
  const answer = await site.answer({ prompt: PROMPT, max_tokens: 4 });
  expect(answer.usage.completion_tokens).toBe(4);
  expect(
    await site.metric("prefill", "sglang:kv_transfer_total_mb_sum"),
  ).toBeGreaterThan(0);
});
