import fc from "fast-check";
import { format } from "prettier";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { aggregated, imported, tryImport, valueOf } from "./import-support.js";

/** A role as nodes, workers and its flags. */
type Size = [nodes: number, workers: number, flags: object];
const tp = (size: number) => ({ "tensor-parallel-size": size });
const dep = (size: number) => ({
  "data-parallel-size": size,
  "enable-expert-parallel": true,
});

function disaggregated(
  prefill: Size,
  decode: Size,
  resources = {},
  backend = {},
) {
  return {
    model: { path: "example/tiny" },
    resources: {
      prefill_nodes: prefill[0],
      prefill_workers: prefill[1],
      decode_nodes: decode[0],
      decode_workers: decode[1],
      ...resources,
    },
    backend: {
      vllm_config: { prefill: prefill[2], decode: decode[2] },
      ...backend,
    },
  };
}

function layoutOf(source: object) {
  return imported(source)
    .processes.map(
      ({ role, node, gpus }) => `${role[0]}${node}:${gpus.join("")}`,
    )
    .join(" ");
}

describe("topology", () => {
  const colocated = { allow_prefill_decode_colocation: true };
  const spread = { spread_workers: true };
  test.each<[string, object, string]>([
    [
      "decode starts on a fresh node",
      disaggregated([1, 1, dep(2)], [1, 1, tp(2)]),
      "p0:01 d1:01",
    ],
    [
      "no decode nodes",
      disaggregated([1, 1, dep(2)], [0, 1, tp(2)]),
      "p0:01 d0:23",
    ],
    [
      "colocation",
      disaggregated([1, 1, tp(1)], [1, 1, tp(2)], {}, colocated),
      "p0:0 d0:12",
    ],
    [
      "no node left",
      disaggregated([1, 1, tp(2)], [1, 3, tp(2)]),
      "p0:01 d0:23 d1:01 d1:23",
    ],
    [
      "spread",
      disaggregated([2, 2, tp(2)], [1, 2, tp(2)], spread),
      "p0:01 p1:01 d2:01 d2:23",
    ],
    [
      "packed, with nodes to spare",
      disaggregated([2, 2, tp(2)], [1, 1, tp(4)]),
      "p0:01 p0:23 d1:0123",
    ],
    [
      "whole nodes",
      disaggregated([2, 1, dep(8)], [1, 1, tp(1)]),
      "p0:0123 p1:0123 d2:0",
    ],
    ["no decode workers", disaggregated([1, 1, tp(2)], [0, 0, tp(4)]), "a0:01"],
    [
      "expert parallel does not fill the node",
      aggregated({ ...tp(2), "enable-expert-parallel": true }),
      "a0:01",
    ],
    [
      "pipelines",
      aggregated({ tp: 4, pipeline_parallel_size: 2 }),
      "a0:0123 a1:0123",
    ],
  ])("%s", (_, source, layout) => {
    expect(layoutOf(source)).toBe(layout);
  });

  test("the `roles` layout gives the job that the older one does", () => {
    const env = { A: "1" };
    const older = disaggregated(
      [1, 2, tp(1)],
      [0, 1, dep(2)],
      {},
      { decode_environment: env },
    );
    const newer = {
      model: older.model,
      engine: "vllm",
      roles: {
        prefill: { nodes: 1, workers: 2, gpus: 1, args: tp(1) },
        decode: { nodes: "colocate", workers: 1, gpus: 2, args: dep(2), env },
      },
    };
    expect(imported(newer).processes).toEqual(imported(older).processes);
  });

  test("any engines keep their sizes, on no more nodes than the source's", () => {
    const size = fc.constantFrom(1, 2, 4, 8);
    const role = fc.record({
      workers: fc.integer({ min: 1, max: 5 }),
      tp: size,
      dp: size,
      ep: fc.boolean(),
    });
    const property = fc.property(
      role,
      role,
      fc.constantFrom(4, 8),
      fc.boolean(),
      fc.boolean(),
      (p, d, perNode, spreads, shares) => {
        const [prefill, decode] = [p, d].map((r): Size => [
          Math.ceil((r.workers * r.tp * r.dp) / perNode) + Number(spreads),
          r.workers,
          { ...tp(r.tp), ...dep(r.dp), "enable-expert-parallel": r.ep },
        ]) as [Size, Size];
        const { job, nodes } = imported(
          disaggregated(
            prefill,
            decode,
            { gpus_per_node: perNode, spread_workers: spreads },
            { allow_prefill_decode_colocation: shares },
          ),
        );
        expect(job.shapes).toMatchObject(
          [p, d].map(({ ep, ...rest }) => ({ ...rest, expertParallel: ep })),
        );
        expect(nodes).toBeLessThanOrEqual(prefill[0] + decode[0]);
      },
    );
    fc.assert(property, { seed: 6, numRuns: 40 });
  });
});

describe("flags", () => {
  test("`false` is left out, and `no-` stays", () => {
    const { argv, notes } = imported(
      aggregated({
        "enforce-eager": false,
        "no-enable-chunked-prefill": false,
        no_enable_prefix_caching: true,
        "no-site-thing": true,
      }),
    );
    expect(argv.join(" ")).not.toMatch(/eager|chunked/);
    expect(argv).toEqual(
      expect.arrayContaining(["--no-enable-prefix-caching", "--no-site-thing"]),
    );
    expect(notes).toContain(
      "`enforce-eager`, `no-enable-chunked-prefill`: left out",
    );
  });

  test("a model's code is trusted only where the source says so", () => {
    expect(imported(aggregated()).argv).not.toContain("--trust-remote-code");
    expect(imported(aggregated({ trust_remote_code: true })).argv).toContain(
      "--trust-remote-code",
    );
  });

  test("of two spellings, the last wins", () => {
    const { argv, notes } = imported(
      aggregated({ "max-num-seqs": 8, max_num_seqs: 16 }),
    );
    expect(valueOf(argv, "--max-num-seqs")).toBe("16");
    expect(notes).toContain(
      "args.max-num-seqs`: a duplicate of `max_num_seqs`",
    );
  });

  test.each([
    '{"a":"1","b":"no","c":[1,"x, y"],"d":{"<<":0.5}}',
    '{"timeout":30.0}',
    '{"a":null}',
    '{"a":12345678901234567890}',
    '{"b":1,"2":1}',
    '{"__proto__":1}',
    "{}",
  ])("JSON arrives as it was: %s", (json) => {
    const { argv } = imported(aggregated({ "additional-config": json }));
    expect(valueOf(argv, "--additional-config")).toBe(json);
  });

  test("a map becomes JSON, and a list several values", () => {
    const { argv } = imported(
      "model: {path: a/b}\nroles: {agg: {args: {additional-config: {a: 1.0, b: null, c: yes}, cudagraph-capture-sizes: [1, 2]}}}",
    );
    expect(argv.join(" ")).toContain(
      '--additional-config {"a":1.0,"b":null,"c":true} --cudagraph-capture-sizes 1 2',
    );
  });

  test("dotted keys replace their flag's JSON, as in vLLM", () => {
    const { argv, notes } = imported(
      aggregated({ "additional-config": { a: 1 }, "additional_config.b_c": 2 }),
    );
    expect(argv).not.toContain("--additional-config");
    expect(valueOf(argv, "--additional-config.b_c")).toBe("2");
    expect(notes).toContain("`additional-config`: dropped");
  });

  test("KV events stay on an engine that has its node to itself", () => {
    const events = '{"endpoint":"tcp://*:20080"}';
    const { argv } = imported(aggregated({ "kv-events-config": events }));
    expect(valueOf(argv, "--kv-events-config")).toBe(events);
  });

  test("Mooncake is kept, with a word about its service", () => {
    const config = {
      kv_connector: "MooncakeStoreConnector",
      kv_role: "kv_both",
    };
    const { argv, notes } = imported(
      aggregated({ "kv-transfer-config": config }),
    );
    expect(valueOf(argv, "--kv-transfer-config")).toBe(JSON.stringify(config));
    expect(notes).toContain("Mooncake needs a service");
  });
});

describe("workload", () => {
  const workloadOf = (benchmark: object | undefined, args = {}) => {
    const { text, notes } = imported(aggregated(args, { benchmark }));
    return { ...parse(text), notes };
  };

  test.each([{ type: "custom" }, { type: "mmlu" }, undefined])(
    "%j becomes a short benchmark that fits",
    (source) => {
      const { benchmark, notes } = workloadOf(source, { "max-model-len": 512 });
      expect(benchmark).toEqual({ isl: 384, osl: 128, concurrency: [4] });
      expect(notes).toContain("a short default benchmark");
    },
  );

  test("`manual` serves, and `gsm8k` evaluates", () => {
    expect(workloadOf({ type: "manual" }).serve).toEqual({});
    expect(workloadOf({ type: "gsm8k" }).eval).toEqual({ tasks: ["gsm8k"] });
  });

  test("a custom benchmark keeps its command, and calls the job's own port", () => {
    const env = { PORT: "8000", RESULT_DIR: "/logs/a", MODE: "x" };
    expect(
      workloadOf({ type: "custom", command: "run", env }).benchmark,
    ).toEqual({
      client: "command",
      command: "export PORT=${BASE_URL##*:}; run",
      concurrency: [1],
      env: { RESULT_DIR: { expand: "${RUN_DIR}/a" }, MODE: "x" },
    });
  });

  test("the chat template and a data set are kept", () => {
    const source = {
      isl: 64,
      osl: 8,
      concurrencies: 4,
      use_chat_template: true,
    };
    const kept = { osl: 8, concurrency: [4], "chat-template": true };
    expect(workloadOf(source).benchmark).toEqual({ ...kept, isl: 64 });
    const fromFile = {
      ...source,
      dataset_name: "custom",
      dataset_path: "/d/p.jsonl",
    };
    expect(workloadOf(fromFile).benchmark).toEqual({
      ...kept,
      dataset: { path: "/d/p.jsonl" },
    });
  });

  test.each([
    [undefined, true],
    [false, undefined],
  ])("`use_chat_template: %s` gives %s", (use_chat_template, given) => {
    const { benchmark } = workloadOf({ isl: 64, osl: 8, use_chat_template });
    expect(benchmark["chat-template"]).toBe(given);
  });

  test("a sweep is cut to what the engine holds", () => {
    const { benchmark, notes } = workloadOf(
      {
        isl: 8192,
        osl: 1024,
        concurrencies: [4, "8x4"],
        req_rate: 2.5,
        random_range_ratio: 1,
        num_prompts_mult: 3,
      },
      { "max-model-len": "8K" },
    );
    expect(benchmark).toEqual({
      // The chat template needs room too.
      isl: 7136,
      "chat-template": true,
      osl: 1024,
      concurrency: [4, 8],
      "random-range-ratio": 1,
      "prompts-per-concurrency": 3,
      "request-rate": 2.5,
    });
    expect(notes).toContain("`benchmark.isl`: cut from 8192 to 7136");
  });
});

describe("the image", () => {
  const docker = "container: {runtime: docker, image: site/image}";
  const withImage = (
    container: string | undefined,
    cluster: string,
    rest = {},
  ) =>
    imported(
      aggregated(
        {},
        {
          model: { path: "a/b", container },
          srun_options: { "container-remap-root": "" },
          ...rest,
        },
      ),
      {
        "recipes/clusters/c.yml": "extends: ../site.yaml",
        "recipes/site.yaml": `gpus-per-node: 4\n${cluster}`,
      },
    );

  test("runs under the cluster's own runtime", () => {
    const { job } = withImage("example/vllm:1", docker);
    expect(job.container).toMatchObject({
      runtime: "docker",
      image: "example/vllm:1",
    });
    expect(job.slurm.srun.flat()).not.toContain("container-remap-root");
  });

  test("is kept unused where the cluster has no runtime", () => {
    const { job, text, notes } = withImage("example/vllm:1", "");
    expect(job.container).toBeUndefined();
    expect(parse(text).container.image).toBe("example/vllm:1");
    expect(notes).toContain("the cluster has no runtime");
  });

  test("stands in for an alias where one is known", () => {
    const identity = { container: { image: "real/image" } };
    expect(withImage("alias", docker).job.container?.image).toBe("site/image");
    expect(withImage("alias", docker, { identity }).job.container?.image).toBe(
      "real/image",
    );
  });

  test("gets the source's mounts", () => {
    const mounts = {
      extra_mount: ["/a:/b", "$HOME:/c"],
      container_mounts: { "/d": "/e" },
    };
    const { job, notes } = withImage(undefined, docker, mounts);
    expect(job.container?.mounts).toEqual(["/a:/b", "/d:/e"]);
    expect(notes).toContain("`$HOME:/c`: dropped");
  });
});

test("users' text stays text, in a recipe that Prettier leaves alone", async () => {
  const piece = fc.constantFrom(
    ..."a1 \n\r\t#:,?[]{}'\"\\&*!|>%@`$-é界\u0085\u2028".split(""),
    ": ",
    " #",
    "null",
    "x".repeat(40),
  );
  const words = fc
    .array(piece, { maxLength: 8 })
    .map((parts) => parts.join(""));
  const property = fc.asyncProperty(words, words, async (value, key) => {
    const json = JSON.stringify({ [key]: [value] });
    const { text, argv, job } = imported(
      aggregated(
        { "additional-config": json },
        { environment: { VALUE: value }, [`k${key}`]: 1, setup_script: value },
      ),
    );
    expect(job.env).toMatchObject([{ name: "VALUE", value }]);
    expect(valueOf(argv, "--additional-config")).toBe(json);
    expect(await format(text, { parser: "yaml" })).toBe(text);
  });
  await fc.assert(property, { seed: 6, numRuns: 60 });
});

test.each<[string, string | object, string]>([
  ["an empty file", "", "not an srt-slurm recipe"],
  [
    "another engine",
    aggregated({}, { backend: { type: "trtllm" } }),
    "runs only vLLM",
  ],
  ["no model", aggregated({}, { model: null }), "names no model"],
  [
    "a list for a map",
    aggregated({}, { resources: [1] }),
    "`resources` must be a map",
  ],
  [
    "a word for a size",
    aggregated({ tp: "four" }),
    "`roles.agg.args.tp` must be a number",
  ],
  ["a huge engine", aggregated(tp(1e9)), "past the limit of 4,096 nodes"],
  [
    "a bad sweep",
    aggregated({}, { benchmark: { isl: 1, osl: 1, concurrencies: "4xx" } }),
    "must be a number",
  ],
])("%s is refused, and nothing is written", (_, source, message) => {
  const { refusals, written } = tryImport(source);
  expect(refusals).toMatchObject([
    { message: expect.stringContaining(message) },
  ]);
  expect(written).toEqual([]);
});
