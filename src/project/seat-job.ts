// A job's engine as a seat. `jobs/` and `hosts/` meet only here and in `drift.ts`.
import { PLACING_VARIABLE } from "../engines/environment.js";
import {
  flagOf,
  hasDummyWeights,
  readTokenCount,
  type Setting,
} from "../engines/flags/index.js";
import { pullName } from "../engines/image.js";
import {
  isSynthetic,
  realSpeculation,
  simulationsOf,
} from "../engines/simulation.js";
import { roleFlags } from "../engines/vllm/plan/command-line.js";
import { hostCodes } from "../hosts/codes.js";
import type { SeatJob, SeatJobs } from "../hosts/seat-job.js";
import { KV_FLAG, UTILIZATION_FLAG } from "../hosts/sizing-flags.js";
import { treeAt } from "../recipe/tree.js";
import { variablesIn, wordText, type Word } from "../services/word.js";
import type { NamedJobs, PlannedJob } from "./named-jobs.js";

/** A seat has keys for these. */
const SEAT_FLAGS = [KV_FLAG, UTILIZATION_FLAG, "num-gpu-blocks-override"];

export function seatJobs(jobs: NamedJobs): SeatJobs {
  return (recipe, path) => {
    const found = jobs.at(recipe, path);
    if (!found) return undefined;
    const obstacle = obstacleOf(found);
    if (!obstacle) return seatJobOf(found);
    const [reason, hint] = obstacle;
    const message = `\`${found.plan.name}\` cannot be one container: ${reason}`;
    recipe.report(hostCodes["job-not-a-seat"], path, message, hint);
    return undefined;
  };
}

function obstacleOf({
  job,
  plan: { shapes, engine },
}: PlannedJob): [reason: string, hint: string] | undefined {
  const elsewhere = "serve it on Kubernetes or Slurm";
  const span = shapes[0]?.span ?? 1;
  if (engine !== "vllm")
    return [`its engine is ${engine}, and a seat runs vLLM`, elsewhere];
  if (shapes.length > 1)
    return ["its prefill and decode are separate engines", elsewhere];
  if (span > 1) return [`its engine spans ${span} nodes`, elsewhere];
  if (job.frontEnd.wrapper?.(engine))
    return [`${job.frontEnd.kind} runs its engine`, "serve it on Slurm"];
  const extending = "and name a job that extends this one without it";
  if (job.setupScript)
    return [
      "its `setup-script` changes the image",
      `build the steps into an image, ${extending}`,
    ];
  if (job.recipe.has(["services"]))
    return [
      "it has `services` beside its engine",
      `run them beside the seat, ${extending}`,
    ];
  return undefined;
}

/** The plan's flags and the recipe's, less those that place the process. */
export function engineFlags({ job, plan }: PlannedJob): Setting[] {
  const [[role], [shape]] = [job.roles, plan.shapes];
  if (!role || !shape) return [];
  const planned = roleFlags(shape, role.settings, plan.model.name, role.flags)
    .filter((words) => !role.flags.some(({ argv }) => argv === words))
    .map((words) => words.map(wordText))
    .map(([flag = "", value]) => ({
      name: flag.slice("--".length),
      value: value ?? true,
    }));
  return [...planned, ...role.flags];
}

function seatJobOf(found: PlannedJob): SeatJob {
  const { job, plan } = found;
  const { name, path } = plan.model;
  const flags = engineFlags(found);
  const isFolder = path.startsWith("/");
  // A seat downloads the model of its name.
  const left = [
    ...SEAT_FLAGS,
    ...(isFolder || path === name ? ["served-model-name"] : []),
    ...(job.roles.some(hasDummyWeights) ? ["load-format"] : []),
  ];
  const simulated = job.roles
    .flatMap((role) => simulationsOf(job.recipe, role))
    .map(({ variable }) => variable);
  const own = job.roles[0]?.flags ?? [];
  const env = plan.router.processes[0]?.service.command.env ?? [];
  return {
    model: {
      ...(isFolder ? { name, path } : { name: path }),
      config: treeAt(job.recipe.tree, ["model", "config"]),
    },
    image: pullName(imageOf(found)),
    version: job.engineVersion,
    args: {
      ...Object.fromEntries(
        flags.flatMap((f) =>
          left.includes(f.name) ? [] : [[f.name, f.value]],
        ),
      ),
      ...(isSynthetic(own) && {
        "speculative-config": JSON.stringify(realSpeculation(own)),
      }),
    },
    env: Object.fromEntries(
      env
        .filter((variable) => !PLACING_VARIABLE.test(variable.name))
        .filter((variable) => !simulated.includes(variable.name))
        .map((variable) => [variable.name, settingOf(variable.value)]),
    ),
    engines:
      (plan.shapes[0]?.workers ?? 1) / (job.settings.serve?.replicas ?? 1),
    pin: readTokenCount(flagOf(flags, KV_FLAG)),
    utilization: flagOf(flags, UTILIZATION_FLAG)?.value.toString(),
    kvBytes: jobCache(found),
  };
}

/** On each GPU: the pin, else the estimate. */
export function jobCache({ job, plan }: PlannedJob): number | undefined {
  const pin = readTokenCount(flagOf(job.roles[0]?.flags ?? [], KV_FLAG));
  const estimate = Math.floor(plan.budgets[0]?.kvBytes ?? 0);
  return pin ?? (estimate > 0 ? estimate : undefined);
}

export function imageOf({ plan }: PlannedJob): string | undefined {
  return (plan.kubernetes ?? plan.container)?.image;
}

/** Undefined for a value that only the job's script can fill in. */
function settingOf(value: Word): unknown {
  const blanks = [value].flat().filter((part) => typeof part !== "string");
  if (blanks.length > variablesIn(value).length) return undefined;
  return blanks.length > 0 ? { expand: wordText(value) } : wordText(value);
}
