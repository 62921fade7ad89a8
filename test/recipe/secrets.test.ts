import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  formatGithub,
  formatJson,
  formatText,
} from "../../src/diagnostics/format.js";
import { isSecretName, secretsIn } from "../../src/recipe/secrets.js";
import { aggregated, imported, tryImport } from "../jobs/import-support.js";
import {
  ROOT,
  planFiles,
  readTree,
  rigsmith,
  tempProject,
} from "../support/project.js";

const SECRET = "Zq8hunter2Zq8hunter2";
const BASE = `cluster: c
model: { name: org/model, path: /models/m }
aggregated: { tp: 8 }
benchmark: { isl: 1024, osl: 128, concurrency: [8] }`;

function diagnosticsOf(job: string, cluster = "") {
  return planFiles({
    "recipes/clusters/c.yaml": `gpus-per-node: 8\n${cluster}`,
    "recipes/base.yaml": BASE,
    "recipes/jobs/j.yaml": `extends: ../base.yaml\n${job}`,
  }).diagnostics;
}

function shown(diagnostics: ReturnType<typeof diagnosticsOf>) {
  return [formatText, formatJson, formatGithub]
    .map((format) => format(diagnostics))
    .join("");
}

test("a name tells a secret from a model's tokens", () => {
  const secret = [
    "HF_TOKEN",
    "HF_TOKEN_2",
    "--api-key",
    "apiKey",
    "DB_PASS",
    "MYSQL_PWD",
    "REDIS_AUTH",
    "GITHUB_PAT",
    "REGISTRY_CREDENTIALS",
    "HF_TOKEN_READ",
    "VLLM_API_KEYS",
    "AWS_SECRET_ACCESS_KEY",
  ];
  const others = [
    "MAX_TOKENS",
    "EOS_TOKEN",
    "HF_TOKEN_PATH",
    "kv-cache-key",
    "--bucket-time-to-first-token",
    "BYPASS",
    "NCCL_IB_PKEY",
    "OLDPWD",
    "NCCL_PAT_ENABLE",
  ];
  expect([...secret, ...others].filter(isSecretName)).toEqual(secret);
});

test.each([
  [`env: { HF_TOKEN: ${SECRET} }`],
  [`env: { HF_TOKEN: { expand: ${SECRET} } }`],
  [`env: { HF_TOKEN: { expand: "\${HF_TOKEN:-${SECRET}}" } }`],
  [`env:\n  HF_TOKEN: >-\n    ${SECRET}`],
  [`env: { HF_TOKEN: [${SECRET}] }`],
  [`env: { HF_TOKEN: ${SECRET}, 9bad: x }`],
  [`env:\n  HF_TOKEN:\u00a0${SECRET}`],
  [`env: { ANY: hf_${SECRET}${SECRET} }`],
  [`env: { HTTPS_PROXY: "http://ops:${SECRET}@localhost:3128" }`],
  [`aggregated: { args: { api-key: ${SECRET} } }`],
  [`aggregated: { args: { api_key: [a1b2c3, ${SECRET}] } }`],
  [`aggregated: { extra-args: --hf-token=${SECRET} --max-model-lenn 1 }`],
  [`aggregated: { extra-args: [--api-key, ${SECRET}] }`],
  [
    `aggregated: { args: { model-loader-extra-config: '{"access_key": "${SECRET}"}' } }`,
  ],
  [`benchmark: { env: { OPENAI_API_KEY: ${SECRET} } }`],
  [`benchmark: { args: { header: "Authorization=Bearer ${SECRET}" } }`],
  [`benchmark: { args: { header: "X-API-Key: ${SECRET}" } }`],
  [`benchmark: { args: { header: "x-api-key:${SECRET}" } }`],
  [`benchmark: { args: { header: "Authorization: Basic ${SECRET}" } }`],
  [`env: { OTLP_HEADERS: "Authorization=Bearer%20${SECRET}" }`],
  [`env: { PIP_INDEX_URL: "https://${SECRET}@localhost/simple" }`],
  [`env: { ANY: github_pat_${SECRET}${SECRET} }`],
  [`services: { db: { command: "db --password ${SECRET}" } }`],
  [`matrix: { env.HF_TOKEN: [${SECRET}, other-one] }`],
  ["", `env: { HF_TOKEN: ${SECRET} }`],
  ["", `slurm: { options: { export: "ALL,HF_TOKEN=${SECRET}" } }`],
])("%s %s is refused, and not shown", (job, cluster?: string) => {
  const diagnostics = diagnosticsOf(job, cluster);
  expect(diagnostics).toContainEqual(
    expect.objectContaining({
      severity: "error",
      code: "secret-in-recipe",
      hint: expect.stringContaining('{expand: "${'),
    }),
  );
  expect(shown(diagnostics)).not.toContain("hunter2");
});

test.each([
  `env: { HF_TOKEN: ${SECRET} ]`,
  `env: { HF_TOKEN:${SECRET} }`,
  `env: { HF_TOKEN=${SECRET} }`,
  `env:\n  HF_TOKEN: "${SECRET}`,
  `env: { HF_TOKEN: ${SECRET}, HF_TOKEN: null }`,
])("the fault in %s is shown without its secret", (job) => {
  expect(shown(diagnosticsOf(job))).toMatch(/^(?![^]*hunter2)[^]*error/);
});

test("what is no secret passes", () => {
  const env = {
    MAX_TOKENS: 1000000,
    HF_TOKEN: { expand: "${HF_TOKEN:-}" },
    OPENAI_API_KEY: "EMPTY",
    TLS_KEY: "/certs/server.key",
    SSL_KEY: "certs/server.key",
    PROXY_AUTH: "basic",
    PIP_INDEX_URL: "https://${INDEX_TOKEN}@localhost/simple",
    STOP_TOKEN: "###",
    HF_HUB_DISABLE_IMPLICIT_TOKEN: 1,
  };
  const command = [
    "get",
    "--token",
    "${T}",
    "org/model",
    "HF_TOKEN=$(cat t) go",
    "${HF_TOKEN:?export it first}",
    "org/api-key:v1.2.3",
  ];
  expect(secretsIn({ env, command })).toEqual([]);
  expect(
    diagnosticsOf(
      "env: { LOOKUP_KEY: sessions }\nallow: { secret-in-recipe: a column's name }",
    ),
  ).toEqual([]);
});

test.each([
  aggregated({}, { environment: { HF_TOKEN: SECRET } }),
  aggregated({ "hf-token": SECRET }),
])("an imported job takes a secret from the shell", (source) => {
  const result = imported(source);
  expect(result.text).toContain('{ expand: "${HF_TOKEN}" }');
  expect(JSON.stringify(result)).not.toContain("hunter2");
});

test("a source with a secret inside other text is not imported", () => {
  const benchmark = { type: "custom", command: `go --api-key ${SECRET}` };
  const { written, refusals } = tryImport(aggregated({}, { benchmark }));
  expect(written).toEqual([]);
  expect(shown([...refusals])).toMatch(
    /^(?![^]*hunter2)\S*old.yaml:\d+:\d+: error\[not-importable\]: `benchmark.command`/,
  );
});

/** The first release's project, with a secret in each stored plan of a job. */
function storedWith(secret: string) {
  const dir = tempProject();
  const release = join(ROOT, "test/fixtures/release-1");
  cpSync(join(release, "out"), join(dir, "out"), { recursive: true });
  cpSync(join(release, "runs"), join(dir, "runs"), { recursive: true });
  for (const [path, text] of Object.entries(readTree(dir))) {
    if (!path.endsWith("plan.json") || path.includes("hosts/")) continue;
    const plan = JSON.parse(text);
    for (const { env, argv } of plan.processes) {
      env.HF_TOKEN = secret;
      argv.push("--api-key", secret);
    }
    writeFileSync(join(dir, path), JSON.stringify(plan));
  }
  return dir;
}

test("a secret in an earlier release's plans is in no summary and on no page", () => {
  const [before, after] = [storedWith(SECRET), storedWith(`${SECRET}b`)];
  const sides = [join(before, "runs"), join(after, "runs")];
  const outputs = [
    ["diff", before, after],
    ["compare", ...sides, "--html", "a.html"],
    ["report", ...sides, "--json", "--html", "b.html"],
  ].map((args) => rigsmith(after, args));
  expect(outputs.map(({ status }) => status)).toEqual([0, 0, 0]);
  expect(outputs[0]!.stdout).toContain("<hidden, changed>");
  const pages = ["a.html", "b.html"].map((name) =>
    readFileSync(join(after, name), "utf8"),
  );
  expect(JSON.stringify([outputs, pages])).not.toContain("hunter2");
});
