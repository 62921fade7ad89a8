import { recipeCodes } from "../../recipe/codes.js";
import { readInteger } from "../../recipe/fields.js";
import { Refusal, ambiguous, readNumber } from "../../recipe/scalars.js";
import { formatDuration } from "../../formats/plain.js";
import { readVllmSize } from "../../engines/flags/numbers.js";
import { readTokens } from "../../engines/sglang/tokens.js";
import { environmentOf } from "./environment.js";
import type { SourceFlags } from "./flags.js";
import { unlessEmpty, type DataMap } from "./layout.js";
import type { Notes } from "./notes.js";
import type { Section, Setting } from "./section.js";
import type { ImportedPrograms } from "./programs.js";
import type { Engines } from "./topology.js";

interface Lengths {
  readonly isl: number;
  readonly osl: number;
}

const SHORT = { isl: 1024, osl: 128, concurrency: [4] };
const TEMPLATE_TOKENS = 32;
const DEFAULT_READY_SECONDS = 1800;

/** The job's `benchmark`, `eval` or `serve`. */
export function workloadOf(
  benchmark: Section,
  engines: readonly Engines[],
  programs: ImportedPrograms,
  notes: Notes,
): DataMap {
  const type = benchmark.take("type")?.text();
  if (type === "manual") {
    notes.add("benchmark.type", "`manual` became `serve`, up until cancelled");
    return { serve: {} };
  }
  if (type === "gsm8k" || type === "lm-eval") {
    notes.add("benchmark.type", `\`${type}\` became lm-eval's gsm8k task`);
    return { eval: { tasks: ["gsm8k"] } };
  }
  const command = type === "custom" ? benchmark.take("command") : undefined;
  if (command)
    return { benchmark: customOf(command, benchmark, programs, notes) };
  if (
    benchmark.has("dataset_path") ||
    (benchmark.has("isl") && benchmark.has("osl"))
  ) {
    const client =
      programs.engine === "vllm" ? "`vllm bench serve`" : "SGLang's own client";
    const reason = `${type ?? "the sweep"} became ${client}${benchmark.has("dataset_path") ? "" : " on random prompts"}`;
    notes.add("benchmark.type", reason);
    return { benchmark: sweepOf(benchmark, engines, programs, notes) };
  }
  const cause = type ? `a ${type} one cannot be carried over` : "there is none";
  notes.add("benchmark", `${cause}, so a short default benchmark stands in`);
  return {
    benchmark: { ...SHORT, ...lengthsOf(benchmark, engines, 0, notes) },
  };
}

function customOf(
  command: Setting,
  benchmark: Section,
  programs: ImportedPrograms,
  notes: Notes,
): DataMap {
  notes.add(
    command.name,
    "runs as the `command` client, within `timeouts.benchmark`. Mount the folders that it uses, and have it write `$RESULT_FILE` for `report`",
  );
  const section = benchmark.section("env");
  const port = section.take("PORT");
  if (port) notes.add(port.name, "now set to the port of the job's router");
  const env = environmentOf(section.takeAll(), [], false, programs, notes);
  for (const [name, value] of env) {
    if (typeof value !== "string") continue;
    if (/\/\/(?:localhost|127\.0\.0\.1):\d/.test(value))
      notes.add(
        name,
        "kept, but the job has ports of its own: `$BASE_URL` names its router",
      );
    if (!/^\/logs(?:\/|$)/.test(value)) continue;
    env.set(name, { expand: `\${RUN_DIR}${value.slice("/logs".length)}` });
    notes.add(name, "moved from `/logs` to the run's folder");
  }
  const points = benchmark.take("concurrencies");
  return {
    client: "command",
    command: (port ? "export PORT=${BASE_URL##*:}; " : "") + command.text(),
    isl: benchmark.take("isl")?.integer(1),
    osl: benchmark.take("osl")?.integer(1),
    concurrency: points ? concurrencyOf(points, notes) : [1],
    env: unlessEmpty(Object.fromEntries(env)),
  };
}

function sweepOf(
  benchmark: Section,
  engines: readonly Engines[],
  { engine }: ImportedPrograms,
  notes: Notes,
): DataMap {
  const numberOf = (key: string, usual: number): number | undefined => {
    const value = benchmark.take(key)?.read(readNumber);
    return value === usual ? undefined : value;
  };
  // Left out, it is true in srt-slurm.
  const hasTemplate = benchmark.take("use_chat_template")?.boolean() ?? true;
  const dataset = datasetOf(benchmark);
  const ratio = dataset ? undefined : numberOf("random_range_ratio", 0.8);
  const room = hasTemplate && ratio === 1 ? TEMPLATE_TOKENS : 0;
  const rate = benchmark.take("req_rate");
  const isPaced = rate && !/^\.?inf(?:inity)?$/i.test(rate.text().trim());
  const needsVllm =
    engine !== "vllm" && dataset && dataset.format !== "sharegpt";
  if (needsVllm) {
    const reason =
      "only `vllm bench serve` reads it, so the image must hold `vllm` too";
    notes.add("benchmark.dataset_path", reason);
  }
  return {
    client: needsVllm ? "vllm" : undefined,
    ...(dataset
      ? { dataset, osl: benchmark.take("osl")?.integer(1) }
      : lengthsOf(benchmark, engines, room, notes)),
    concurrency: concurrencyOf(benchmark.take("concurrencies"), notes),
    "chat-template": hasTemplate || undefined,
    "request-rate": isPaced ? rate.read(readNumber) : undefined,
    "random-range-ratio": ratio,
    "prompts-per-concurrency": numberOf("num_prompts_mult", 10),
    "warmups-per-concurrency": numberOf("num_warmup_mult", 2),
    args:
      engine === "vllm"
        ? clientArgs(benchmark, engines.at(-1)?.flags)
        : undefined,
  };
}

function datasetOf(benchmark: Section): DataMap | undefined {
  const name = benchmark.take("dataset_name")?.text();
  const path =
    name === "random" ? undefined : benchmark.take("dataset_path")?.text();
  if (path === undefined) return undefined;
  return { path, format: name === "sharegpt" ? name : undefined };
}

/** `room` is for the tokens that a chat template adds. */
function lengthsOf(
  benchmark: Section,
  engines: readonly Engines[],
  room: number,
  notes: Notes,
): Lengths {
  const wanted = {
    isl: benchmark.take("isl")?.integer(1) ?? SHORT.isl,
    osl: benchmark.take("osl")?.integer(1) ?? SHORT.osl,
  };
  const { isl, osl } = fitted({ ...wanted, isl: wanted.isl + room }, engines);
  const lengthFlag = engines.some(({ flags }) => flags.has("context-length"))
    ? "context-length"
    : "max-model-len";
  const lengths = { isl: Math.max(1, isl - room), osl };
  for (const key of ["isl", "osl"] as const) {
    if (lengths[key] === wanted[key]) continue;
    const reason = `cut from ${wanted[key]} to ${lengths[key]}, since \`${lengthFlag}\` holds no more`;
    notes.add(`benchmark.${key}`, reason);
  }
  return lengths;
}

function concurrencyOf(setting: Setting | undefined, notes: Notes): number[] {
  if (!setting) {
    const reason = `missing, so the sweep has one point at ${SHORT.concurrency.join()}`;
    notes.add("benchmark.concurrencies", reason);
    return SHORT.concurrency;
  }
  const points = setting.items().flatMap((item) => item.read(readPoints));
  if (points.length === 0) {
    setting.refuse(recipeCodes["bad-value"], "must not be empty");
  }
  const distinct = [...new Set(points)];
  if (distinct.length < points.length) {
    notes.add(setting.name, "a repeated point runs only once");
  }
  return distinct;
}

function readPoints(typed: string): number[] | Refusal {
  if (/,0\d\d(?!\d)|^\d,\d{3}$/.test(typed.trim())) {
    return ambiguous(
      `is \`${typed}\`, which could be one number or two`,
      "part the points with `x`",
    );
  }
  const points = typed
    .trim()
    .split(/\s*[x×,\s]\s*/i)
    .map((part) => readInteger(part, { min: 1 }));
  return points.find((p) => p instanceof Refusal) ?? (points as number[]);
}

function clientArgs(
  benchmark: Section,
  flags: SourceFlags | undefined,
): DataMap | undefined {
  const mode = benchmark.take("tokenizer_mode")?.text();
  return unlessEmpty({
    // The client follows the engines' mode by itself.
    "tokenizer-mode":
      mode === flags?.get("tokenizer-mode")?.value ? undefined : mode,
  });
}

/** The lengths, cut to what every engine holds. */
function fitted(wanted: Lengths, engines: readonly Engines[]): Lengths {
  let { isl, osl } = wanted;
  for (const { holdsAnswer, flags } of engines.toReversed()) {
    const typed = (
      flags.get("max-model-len") ?? flags.get("context-length")
    )?.setting.text();
    const read = flags.has("context-length") ? readTokens : readVllmSize;
    const limit = read(typed ?? "") ?? 0;
    if (limit < 2) continue;
    if (holdsAnswer && osl >= limit) osl = Math.floor(limit / 2);
    isl = Math.min(isl, limit - (holdsAnswer ? osl : 1));
  }
  return { isl, osl };
}

/** The wait for engines: srt-slurm's health check, or else the longest that vLLM is told to wait. */
export function timeoutsOf(
  health: Section,
  vllmTimeouts: readonly number[],
): DataMap | undefined {
  const attempts = health.take("max_attempts")?.integer(1, 1_000_000);
  const interval = health.take("interval_seconds")?.read(readNumber);
  const seconds =
    attempts === undefined && interval === undefined
      ? Math.max(DEFAULT_READY_SECONDS, ...vllmTimeouts)
      : Math.ceil((attempts ?? 180) * (interval || 10));
  return seconds === DEFAULT_READY_SECONDS
    ? undefined
    : { ready: formatDuration(seconds) };
}
