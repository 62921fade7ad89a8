// `npm run bench:runs [ROUNDS]`: whole processes reading 10,000 points, in 500 runs of 250 generated jobs.
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { cpus, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { chromium } from "playwright-core";
import { markdownTable } from "../../src/formats/markdown.js";
import { findTool, tool } from "../system/rig/tools.js";

const ROOT = resolve(import.meta.dirname, "../..");
const ROUNDS = Number(process.argv[2] ?? 5);
const scratch = fs.mkdtempSync(join(tmpdir(), "rigsmith-bench-"));
process.on("exit", () => fs.rmSync(scratch, { recursive: true }));

function write(path: string, value: unknown) {
  fs.mkdirSync(dirname(join(scratch, path)), { recursive: true });
  fs.writeFileSync(join(scratch, path), JSON.stringify(value, null, 2));
}

const CPU_PROBE = join(scratch, "cpu.cjs");
fs.writeFileSync(
  CPU_PROBE,
  'process.on("exit", () => { const { user, system } = process.cpuUsage(); require("node:fs").writeSync(3, `${user + system}`); });',
);

function secondsOf(command: string) {
  const start = performance.now();
  const { status, stderr, output } = spawnSync(
    process.execPath,
    ["--require", CPU_PROBE, join(ROOT, "dist/cli.cjs"), ...command.split(" ")],
    {
      cwd: scratch,
      stdio: ["ignore", "ignore", "pipe", "pipe"],
    },
  );
  if (status !== 0) throw new Error(`${command}: ${stderr.toString()}`);
  return {
    wall: (performance.now() - start) / 1000,
    cpu: Number(output[3]) / 1e6,
  };
}

const upTo = (length: number) =>
  Array.from({ length }, (_, index) => index + 1);
const sweep = (isl: number) => ({ isl, osl: 1024, concurrency: upTo(10) });
write("recipes/clusters/c.yaml", { "gpus-per-node": 4 });
write("recipes/jobs/job.yaml", {
  cluster: "c",
  model: { name: "org/model" },
  prefill: { nodes: 2 },
  decode: { nodes: 2 },
  benchmarks: { short: sweep(1024), long: sweep(8192) },
  matrix: { axes: { "decode.args.max-num-seqs": upTo(250) } },
});
secondsOf("generate");

const read = (path: string) => JSON.parse(fs.readFileSync(path, "utf8"));
const real = read(
  join(ROOT, "test/fixtures/results/gpt2_c4_gpus_4_ctx_1_gen_3.json"),
);
const runs: string[] = [];
const START = Date.parse("2026-01-01T00:00:00Z") / 1000;
const POINT_SECONDS = 30;
for (const [index, job] of fs
  .readdirSync(join(scratch, "out/jobs"))
  .entries()) {
  const plan = read(join(scratch, "out/jobs", job, "plan.json"));
  const points = plan.benchmarks.flatMap((own: any) => own.points);
  for (const [day, side] of ["old", "new"].entries()) {
    const run = `logs/${side}/${job}/2026010${day + 1}-000000-1`;
    runs.push(run);
    write(`${run}/plan.json`, { ...plan, env: { SIDE: side } });
    write(`${run}/status.json`, {
      state: "COMPLETED",
      points: points.map(({ result }: any, turn: number) => ({
        result,
        state: "passed",
        endedAt: START + (turn + 1) * POINT_SECONDS,
      })),
    });
    for (const { concurrency, result } of points) {
      write(`${run}/logs/${result}.log`, "");
      write(`${run}/${result}`, {
        ...real,
        duration: POINT_SECONDS,
        max_concurrency: concurrency,
        total_token_throughput: (2e4 + index - 2e3 * day) * concurrency,
        median_tpot_ms: 5 + concurrency + index / 50,
      });
    }
  }
}

const commands = [
  "status logs",
  "report logs",
  "report logs --json",
  "report logs --html page.html",
  "compare logs/old logs/new",
];
function rowOf(command: string, remark = "") {
  const times = upTo(ROUNDS).map(() => secondsOf(command));
  const median = (key: "wall" | "cpu") =>
    `${times
      .map((time) => time[key])
      .sort((a, b) => a - b)
      [ROUNDS >> 1]!.toFixed(1)} s`;
  return [`\`${command}\`${remark}`, median("wall"), median("cpu")];
}
const rows = commands.map((command) => rowOf(command));

/** Once, until it has been drawn, with the CPU time of all the browser's processes. */
async function openingRow() {
  const executablePath = findTool("google-chrome") ?? tool("chromium");
  const browser = await chromium.launch({ executablePath });
  const page = await browser.newPage({ offline: true });
  const session = await browser.newBrowserCDPSession();
  const now = async () => {
    const { processInfo } = await session.send("SystemInfo.getProcessInfo");
    const cpu = processInfo.reduce((sum, { cpuTime }) => sum + cpuTime, 0);
    return [performance.now() / 1000, cpu];
  };
  const start = await now();
  await page.goto(`file://${scratch}/page.html`);
  await page.evaluate(
    "new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))",
  );
  const end = await now();
  await browser.close();
  return [
    "Opening that page in Chromium",
    ...end.map((time, index) => `${(time - start[index]!).toFixed(1)} s`),
  ];
}
rows.push(await openingRow());

// Each of a run's 16 GPUs, once a second for its 20 points.
const samples = upTo(20 * POINT_SECONDS)
  .flatMap((second) => {
    const time = new Date((START + second) * 1000)
      .toISOString()
      .replaceAll("-", "/")
      .replace("T", " ")
      .slice(0, -1);
    return upTo(4).map((gpu) => `${time}, ${gpu}, ${600 + (second % 90)}.25\n`);
  })
  .join("");
for (const run of runs) {
  for (const node of upTo(4))
    fs.writeFileSync(join(scratch, run, `logs/power-${node}.csv`), samples);
}
rows.push(rowOf("report logs", ", with 4.8 million samples of power"));
console.log(
  `Node.js ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, median of ${ROUNDS}\n`,
);
console.log(markdownTable(["Command", "Time", "CPU time"], rows));
