import { format } from "prettier";
import { describe, expect, test } from "vitest";
import { renderFiles } from "../support/project.js";
import {
  CLUSTER,
  bulletsOf,
  edited,
  job,
  project,
  summaryOf,
  summaryOfOut,
} from "./support.js";

const ONE = project({ a: job(64) });

function host(seats: Record<string, object | null>, observed?: object) {
  const all = Object.entries({ big: {}, small: {}, idle: {}, ...seats });
  const seat = (name: string, index: number) => ({
    stack: "s",
    gpus: [name === "idle" ? 1 : 0],
    image: "vllm/vllm-openai:v0.26.0",
    model: `org/${name}`,
    port: 8000 + index,
    bind: "0.0.0.0",
    "kv-cache": "20 GiB",
    overhead: "10 GiB",
  });
  return {
    "recipes/hosts/h.yaml": {
      address: "ops@h.example.net",
      gpus: [0, 1].map((index) => ({
        index,
        memory: "80 GiB",
        "keep-free": "1 GiB",
      })),
      stacks: { s: { dir: "/opt/s" } },
      seats: Object.fromEntries(
        all.flatMap(([name, own], i) =>
          own ? [[name, { ...seat(name, i), ...own }]] : [],
        ),
      ),
    },
    ...(observed && { "recipes/observed/h.yaml": { seats: observed } }),
  };
}

describe("jobs", () => {
  test("one flag takes a few lines", () => {
    expect(summaryOf(ONE, project({ a: job(96) }))).toMatchInlineSnapshot(`
      "## Changes to what runs

      1 job changed.

      In total, nodes, GPUs and GPU-hours stay the same.

      ### \`a\`

      - \`decode: --max-num-seqs 64 → 96\`

      Files that changed with their plans: \`README.md\`, \`plan.json\`, \`server.sh\`.
      "
    `);
  });

  test("the same flag in 100 jobs takes no more lines", () => {
    const axes = {
      "benchmark.osl": Array.from({ length: 100 }, (_, i) => i + 8),
    };
    const [before, after] = [64, 96].map((n) =>
      project({ a: job(n, { matrix: { axes } }) }),
    );
    const many = summaryOf(before!, after!);
    expect(many).toContain(
      "### All 100 jobs\n\n- `decode: --max-num-seqs 64 → 96`\n",
    );
    const one = summaryOf(ONE, project({ a: job(96) }));
    expect(many.split("\n")).toHaveLength(one.split("\n").length);
  });

  test("changes that end alike are one line, under the jobs' recipe", () => {
    const axes = {
      "prefill.args.max-model-len": [1000, 2000, 3000, 4000, 5000],
    };
    const out = renderFiles(
      project({ a: job(64, { matrix: { axes } }), b: job(64) }),
    );
    let after = out;
    for (const length of Object.values(axes)[0]!) {
      after = edited(
        after,
        `jobs/a-max-model-len-${length}`,
        ({ processes: [{ argv }] }) => {
          argv[argv.indexOf(`${length}`)] = "9000";
        },
      );
    }
    expect(summaryOfOut(out, after)).toContain(
      "### All 5 jobs of `recipes/jobs/a.yaml`\n\n- `prefill: --max-model-len 1000, 2000, 3000, 4000, 5000 → 9000`",
    );
  });

  test("jobs that come and go are counted, in a form that Prettier keeps", async () => {
    const small = job(64, {
      prefill: { tp: 2, dp: 1 },
      decode: { tp: 2, dp: 1 },
    });
    const summary = summaryOf(
      project({ a: job(64), old: job(64) }),
      project({
        a: job(64, { slurm: { time_limit: "03:00:00" } }),
        fresh: small,
      }),
    );
    expect(summary).toMatchInlineSnapshot(`
      "## Changes to what runs

      1 job added, 1 job removed and 1 job changed.

      | All jobs                    | Before | After | Change |
      | --------------------------- | ------ | ----- | ------ |
      | nodes                       | 6      | 5     | -1     |
      | GPUs                        | 48     | 28    | -20    |
      | idle GPUs                   | 0      | 12    | +12    |
      | GPU-hours at the time limit | 96     | 104   | +8     |

      ### Added: 1 job

      - \`fresh\`: 2 nodes, 4 GPUs (and 12 idle), 32 GPU-hours at the time limit

      \`fresh\` runs:

      - \`model: org/model at /models/m\`
      - \`image: (none)\`
      - \`prefill: vllm serve /models/m --served-model-name org/model --tensor-parallel-size 2 --data-parallel-size 1 --enable-expert-parallel --disable-access-log-for-endpoints /health,/metrics --api-server-count 4 --kv-transfer-config {"kv_connector":"NixlConnector","kv_role":"kv_producer","kv_load_failure_policy":"fail"}\`
      - \`decode: vllm serve /models/m --served-model-name org/model --tensor-parallel-size 2 --data-parallel-size 1 --enable-expert-parallel --disable-access-log-for-endpoints /health,/metrics --api-server-count 4 --kv-transfer-config {"kv_connector":"NixlConnector","kv_role":"kv_consumer","kv_load_failure_policy":"fail"}\`
      - \`benchmark: client vllm isl 128 osl 32 randomRangeRatio 0.8 concurrency [4,8]\`

      ### Removed: 1 job

      - \`old\`: 3 nodes, 24 GPUs, 48 GPU-hours at the time limit

      ### \`a\`

      - \`size: GPU-hours at the time limit 48 → 72\`
      - \`slurm: sbatch.time 02:00:00 → 03:00:00\`

      Files that changed with their plans: \`README.md\`, \`job.slurm\`, \`plan.json\`.
      "
    `);
    expect(await format(summary, { parser: "markdown" })).toBe(summary);
  });

  test("a cluster's variable is said once, and a secret only by name", () => {
    const env = { HF_TOKEN: { expand: "${HF_TOKEN}" } };
    const summary = summaryOf(
      ONE,
      project({ a: job(64) }, { ...CLUSTER, env }),
    );
    expect(bulletsOf(summary)).toEqual([
      "`engines: env HF_TOKEN ${HF_TOKEN}` added",
      "`router and clients: env HF_TOKEN ${HF_TOKEN}` added",
    ]);
  });

  test("switches and JSON values are compared by their parts", () => {
    const [before, after] = [0, 3].map((mode) => {
      const args = {
        "enable-prefix-caching": mode > 0,
        "compilation-config": { mode },
      };
      return project({ a: job(64, { prefill: { nodes: 1, args } }) });
    });
    expect(bulletsOf(summaryOf(before!, after!))).toEqual([
      "`prefill: --no-enable-prefix-caching → --enable-prefix-caching`",
      "`prefill: --compilation-config.mode 0 → 3`",
    ]);
  });

  test.each<[string, (plan: any) => unknown]>([
    [
      "`routing: schedulingProfiles[decode].plugins[active-request-scorer].weight 2 → 5`",
      (p) => (p.router.eppConfig.schedulingProfiles[1].plugins[1].weight = 5),
    ],
    [
      "`routing: plugins[queue-scorer]` added",
      (p) => p.router.eppConfig.plugins.push({ type: "queue-scorer" }),
    ],
    [
      "`decode (worker 0 process 1): env A 1` added",
      (p) => (p.processes[2].env.A = "1"),
    ],
    ['`job: novel {"a":1}` added', (p) => (p.novel = { a: 1 })],
    ['`job: coordinator 1 → "1"`', (p) => (p.coordinator = "1")],
    [
      "``job: model.name org/model → `<b>\\n# x``",
      (p) => (p.model.name = "`<b>\n# x"),
    ],
    [
      "`job: the order or spelling of entries in plan.json` changed",
      (p) => p.processes.push(p.processes.shift()),
    ],
  ])("says %s", (line, edit) => {
    const out = renderFiles(ONE);
    expect(bulletsOf(summaryOfOut(out, edited(out, "jobs/a", edit)))).toEqual([
      line,
    ]);
  });
});

describe("hosts", () => {
  test("seats restart in the rollout's order, and each card has its free memory", () => {
    const seen = { used: "30 GiB", "kv-cache": "20 GiB" };
    const observed = { big: seen, small: seen, idle: seen };
    const wanted = {
      big: { "kv-cache": "40 GiB" },
      small: { "kv-cache": "10 GiB" },
    };
    expect(summaryOf(host({}, observed), host(wanted, observed)))
      .toMatchInlineSnapshot(`
      "## Changes to what runs

      1 host changed.

      ### Host \`h\`

      - \`big: kv-cache 20 GiB → 40 GiB\`
      - \`big: gpu-memory-utilization 0.38 → 0.63\`
      - \`big: footprintMiB 30720 → 51200\`
      - \`small: kv-cache 20 GiB → 10 GiB\`
      - \`small: gpu-memory-utilization 0.38 → 0.25\`
      - \`small: footprintMiB 30720 → 20480\`

      Seats restart in this order:

      1. \`small\`
      2. \`big\`

      | GPU | Free before | Free after | Change     | Keep free | Free when observed |
      | --- | ----------- | ---------- | ---------- | --------- | ------------------ |
      | 0   | 20480 MiB   | 10240 MiB  | -10240 MiB | 1024 MiB  | 20480 MiB          |
      | 1   | 51200 MiB   | 51200 MiB  | 0 MiB      | 1024 MiB  | 51200 MiB          |

      Files that changed with their plans: \`README.md\`, \`ansible.yaml\`, \`apply.sh\`, \`plan.json\`, \`playbook.yaml\`, \`rollback.yaml\`, \`stacks/s/compose.yaml\`.
      "
    `);
  });

  test("a seat restarts for what only its Compose file shows", () => {
    const summary = summaryOf(host({}), host({ idle: { volumes: ["/a:/b"] } }));
    expect(summary).toContain("`idle: digest of its Compose service");
    expect(summary).toContain("order:\n\n1. `idle`\n\n");
  });

  test("a new overhead restarts nothing", () => {
    const pinned = { "gpu-memory-utilization": 0.5 };
    const after = host({ idle: { ...pinned, overhead: "11 GiB" } });
    expect(summaryOf(host({ idle: pinned }), after)).toContain(
      "No seat restarts.",
    );
  });

  test("seats and hosts come and go", () => {
    expect(summaryOf(host({}), host({ idle: null }))).toContain(
      "Stop `idle` by hand.",
    );
    expect(summaryOf(ONE, { ...ONE, ...host({}) })).toContain(
      "3. `idle` (new)",
    );
    expect(summaryOf({ ...ONE, ...host({}) }, ONE)).toContain(
      "### Host `h`: removed",
    );
  });
});

describe("nothing hides", () => {
  const out = renderFiles({
    ...project({ a: job(64, { eval: { tasks: ["gsm8k"] } }) }),
    ...host({}),
  });

  /** The path of every map in a plan. */
  function mapsIn(value: any, path: string[] = []): string[][] {
    if (typeof value !== "object" || value === null) return [];
    const inner = Object.keys(value).flatMap((k) =>
      mapsIn(value[k], [...path, k]),
    );
    return Array.isArray(value) ? inner : [path, ...inner];
  }

  test.each(["jobs/a", "hosts/h"])(
    "an unknown key shows wherever it is in %s",
    (folder) => {
      const paths = mapsIn(JSON.parse(out.get(`${folder}/plan.json`)!.text));
      expect(paths.length).toBeGreaterThan(10);
      // An evaluation's metadata only repeats the roles.
      for (const path of paths.filter((own) => !own.includes("metadata"))) {
        const after = edited(out, folder, (plan) => {
          path.reduce((map, key) => map[key], plan).novel = "value";
        });
        expect(summaryOfOut(out, after), path.join(".")).toMatch(
          /novel.*value/,
        );
      }
    },
  );

  test("library files share one line, in which a lone copy is named", () => {
    const withLibrary = (a: string, b: string) =>
      new Map([
        ...out,
        ...["jobs/a", "hosts/h"].map((folder) => [
          `${folder}/lib/a.sh`,
          { text: a, mode: 0o644 },
        ]),
        ["hosts/h/lib/deep/b.py", { text: b, mode: 0o644 }],
      ] as any) as typeof out;
    const summary = summaryOfOut(withLibrary("1", "1"), withLibrary("2", "2"));
    expect(summary).toContain(
      "Library files, which reviews fold: `lib/a.sh` (2), `hosts/h/lib/deep/b.py`.",
    );
    expect(bulletsOf(summary)).toEqual([]);
  });

  test("files are named, never quoted", () => {
    const after = new Map(out)
      .set("jobs/a/server.sh", { text: "TOKEN=secret", mode: 0o755 })
      .set("jobs/a/submit.sh", { ...out.get("jobs/a/submit.sh")!, mode: 0o644 })
      .set("notes.txt", { text: "secret", mode: 0o644 });
    after.delete("hosts/h/apply.sh");
    const summary = summaryOfOut(out, after);
    expect(bulletsOf(summary)).toEqual([
      "`hosts/h/apply.sh`: removed",
      "`jobs/a/server.sh`: changed",
      "`jobs/a/submit.sh`: no longer executable",
      "`notes.txt`: added",
    ]);
    expect(summary).not.toContain("secret");
  });
});

test("the added jobs of one recipe say what they run, once", () => {
  const fresh = job(64, {
    container: { runtime: "pyxis", image: "/images/a.sqsh" },
    "setup-script": "setup.sh",
    matrix: {
      axes: {
        seqs: {
          few: { "decode.args.max-num-seqs": 32 },
          many: { "decode.args.max-num-seqs": 64 },
        },
      },
    },
  });
  const summary = summaryOf(project({ a: job(64) }), {
    ...project({ a: job(64), fresh }),
    "recipes/jobs/setup.sh": "true\n",
  });
  expect(summary).toContain("The 2 jobs of `recipes/jobs/fresh.yaml` run:");
  expect(bulletsOf(summary).slice(1)).toEqual([
    "`model: org/model at /models/m`",
    "`image: /images/a.sqsh`",
    "`set-up script: recipes/jobs/setup.sh`",
    expect.stringMatching(/^`prefill: vllm serve .* --data-parallel-size 8 /),
    expect.stringMatching(/^`decode: .* --max-num-seqs \{32, 64\}/),
    expect.stringMatching(
      /^`benchmark: .*isl 128 osl 32 .*concurrency \[4,8\]/,
    ),
  ]);
});
