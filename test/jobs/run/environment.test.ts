import fc from "fast-check";
import { expect, test } from "vitest";
import type { Scenario } from "../../support/job-site.js";
import { shellcheck } from "../../support/shellcheck.js";
import { LoopbackJob, valueOf } from "./loopback.js";

/** How rank 0 starts its engine, which then ends at once. */
async function prefillStart(scenario: Scenario, env: NodeJS.ProcessEnv = {}) {
  const job = await LoopbackJob.create({
    ...scenario,
    faults: { vllm: "die-at-boot" },
  });
  const { output } = await job.startRank(0, env).done;
  const [engine] = job.standIns.starts("vllm");
  if (!engine) throw new Error(output);
  return { ...engine, job, output };
}

test("role beats job, which beats cluster, which beats the shell, which beats the defaults", async () => {
  const names = [
    "UCX_TLS",
    "NVSHMEM_BOOTSTRAP_UID_SOCK_IFNAME",
    "GLOO_SOCKET_IFNAME",
    "NCCL_SOCKET_IFNAME",
    "VLLM_SKIP_P2P_CHECK",
  ];
  const layer = (count: number, value: string) =>
    Object.fromEntries(names.slice(0, count).map((name) => [name, value]));
  const { env } = await prefillStart(
    {
      cluster: { env: layer(3, "cluster") },
      job: {
        env: layer(2, "job"),
        prefill: { nodes: 1, env: layer(1, "role") },
      },
    },
    { ...layer(4, "shell"), LIBRARY_PATH: "/own", HOSTTYPE: "as-tcsh-sets-it" },
  );
  expect(names.map((name) => env[name])).toEqual([
    "role",
    "job",
    "cluster",
    "shell",
    "1",
  ]);
  expect(env.LIBRARY_PATH).toMatch(
    /^\/usr\/local\/cuda\/compat:\/usr\/lib\/\w+-linux-gnu:\/own$/,
  );
  expect(env.VLLM_ENGINE_READY_TIMEOUT_S).toBe("90");
});

test("an engine is told its node's address, and none of the login shell's", async () => {
  const shell = { VLLM_HOST_IP: "127.0.9.9", VLLM_PORT: "8200" };
  const { env } = await prefillStart({}, shell);
  expect([env.VLLM_HOST_IP, env.VLLM_PORT]).toEqual(["127.0.1.1", undefined]);
  const own = await prefillStart({ job: { env: shell } });
  expect(own.env).toMatchObject(shell);
});

test("a role's environment reaches its engines only", async () => {
  const job = await LoopbackJob.create({
    job: { env: { ALL: "1" }, decode: { nodes: 1, env: { OWN: "1" } } },
  });
  await job.run();
  const starts = (
    ["vllm", "pd-sidecar", "epp", "envoy", "client"] as const
  ).flatMap((name) => job.standIns.starts(name));
  expect(starts.map(({ env }) => env.ALL)).toEqual(Array(7).fill("1"));
  expect(starts.filter(({ env }) => env.OWN)).toMatchObject([
    { program: "vllm", rank: 1 },
  ]);
});

test("`expand` fills in ${NAME}, and nothing else", async () => {
  const rest = " $TOKEN $(echo no) `echo no` ~ *";
  const { env, output } = await prefillStart(
    {
      job: {
        env: {
          A: { expand: `\${TOKEN}/\${NODE_RANK}/\${ABSENT:-a 'b' "c}${rest}` },
          B: "${TOKEN}",
        },
      },
    },
    { TOKEN: "s3 'cret'" },
  );
  expect(env).toMatchObject({
    A: `s3 'cret'/0/a 'b' "c${rest}`,
    B: "${TOKEN}",
  });
  expect(output).not.toContain("cret");
});

test.each([
  [
    "the recipe maps PEs",
    2,
    { NVSHMEM_HCA_PE_MAPPING: "mlx5_0:1:2" },
    {},
    undefined,
  ],
  [
    "the node maps PEs",
    2,
    {},
    { NVSHMEM_HCA_PE_MAPPING: "mlx5_0:1:2" },
    undefined,
  ],
  ["nothing maps PEs", 2, {}, {}, "mlx5_9"],
  [
    "the engine is on one node",
    1,
    { NVSHMEM_HCA_PE_MAPPING: "mlx5_0:1:2" },
    {},
    "mlx5_9",
  ],
])("NVSHMEM's HCA list when %s", async (_, nodes, recipe, node, list) => {
  const { env } = await prefillStart(
    { job: { prefill: { nodes, env: recipe } } },
    { NVSHMEM_HCA_LIST: "mlx5_9", ...node },
  );
  expect(env.NVSHMEM_HCA_LIST).toBe(list);
  expect(env.NVSHMEM_REMOTE_TRANSPORT).toBe(nodes > 1 ? "ibgda" : undefined);
});

test("`extra-args` keeps an apostrophe beside a double quote, and JSON with a space", async () => {
  const json = '{"mode": 0, "note": "it\'s"}';
  const { argv } = await prefillStart({
    job: {
      prefill: {
        nodes: 1,
        "extra-args": `--chat-template "it's" --additional-config ${json}`,
      },
    },
  });
  expect(valueOf(argv, "--chat-template")).toBe("it's");
  expect(valueOf(argv, "--additional-config")).toBe(json);
});

const SYNTAX = [
  ...Array.from("'\"`$\\ \t\n\r;&|<>(){}[]*?~#!=%-é“😀\x01\x1f\x7f"),
  "$(exit)",
  "${HOME}",
  "<%= 1 %>",
  "$'",
  "$&",
];
const anyText = fc.oneof(
  fc.string({ unit: fc.constantFrom(...SYNTAX), minLength: 1 }),
  fc
    .string({ unit: "binary", minLength: 1 })
    .filter((text) => !text.includes("\0")),
);

test.each([1, 2, 3])(
  "any text reaches the programs intact (seed %i)",
  async (seed) => {
    // Many texts to a run, since a run is what costs time.
    const texts = fc.sample(anyText, { seed, numRuns: 60 });
    const literal = Object.fromEntries(
      texts.map((text, i) => [`LITERAL_${i}`, text]),
    );
    const filled = texts.filter((text) => !text.includes("${"));
    const expanded = Object.fromEntries(
      filled.map((text, i) => [
        `EXPANDED_${i}`,
        { expand: `${text} \${NODE_RANK}${text}` },
      ]),
    );
    const name = `m${texts.slice(0, 8).join("")}`;
    const words = texts.map((text) => `w${text}`);
    const job = await LoopbackJob.create({
      job: {
        model: { name, path: "org/model" },
        env: { ...literal, ...expanded },
        prefill: { nodes: 1, args: { "allowed-media-domains": words } },
        router: { "epp-args": texts, "sidecar-args": texts },
        benchmark: {
          isl: 8,
          osl: 8,
          concurrency: 1,
          args: { metadata: words },
        },
      },
    });
    await job.expectEnd("COMPLETED");

    const [engine] = job.standIns.starts("vllm");
    expect(valueOf(engine!.argv, "--served-model-name")).toBe(name);
    expect(engine!.argv.slice(-words.length - 2, -2)).toEqual(words);
    expect(engine!.env).toMatchObject(literal);
    expect(filled.map((_, i) => engine!.env[`EXPANDED_${i}`])).toEqual(
      filled.map((text) => `${text} 0${text}`),
    );
    for (const program of ["epp", "pd-sidecar"] as const)
      expect(
        job.standIns.starts(program)[0]!.argv.slice(-texts.length),
      ).toEqual(texts);
    expect(job.standIns.starts("client")[0]!.argv).toEqual(
      expect.arrayContaining(words),
    );
    expect(shellcheck([`${job.folder}/server.sh`])).toEqual([]);
  },
);
