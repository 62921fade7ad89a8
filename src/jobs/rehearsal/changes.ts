// What turns a job into its rehearsal: keys to lay over its recipe, and what each of them hides.
import type {
  EngineShape,
  Rehearsing,
  RoleInput,
  Sizes,
} from "../../engines/engine.js";
import { flagOf } from "../../engines/flags/flag.js";
import { jsonFlag } from "../../engines/flags/json-flag.js";
import {
  KV_EVENTS,
  publisherPorts,
  withHigherPorts,
} from "../../engines/kv-events.js";
import { isJsonMap, type JsonMap } from "../../formats/json.js";
import { grouped, listed, plural } from "../../formats/plain.js";
import { expandText } from "../../recipe/environment.js";
import { workloadsOf } from "../../services/workload.js";
import type { Job } from "../load.js";
import type { JobPlan } from "../plan/types.js";
import { tellingLayers, withLayers } from "./layers.js";
import { shrink } from "./sizes.js";

export interface Change {
  readonly what: string;
  /** What the rehearsal cannot show because of it. */
  readonly hides: string;
}

export interface Rehearsal {
  readonly keys: JsonMap;
  readonly changes: readonly Change[];
}

export interface Scale {
  readonly gpusPerNode: number;
  /** Default: the fewest that hold each kind of layer. */
  readonly layers: number | undefined;
}

const KINDS = { tp: "tensor", pp: "pipeline", dp: "data" };
const CONCURRENCY = 4;
const LONGEST_ANSWER = 32;
const USUAL_PROMPT = 1024;
const SPARE_SECONDS = 30 * 60;
/** Slurm's options that are written for the job's own size. */
const SIZED_OPTIONS = [
  "gpus",
  "gres",
  "gpus-per-node",
  "gpus-per-task",
  "segment",
  "switches",
  "nodelist",
  "nodefile",
  "time-min",
];

export function rehearsalOf(
  job: Job,
  plan: JobPlan,
  engine: Rehearsing,
  scale: Scale,
): Rehearsal {
  const parts = [
    engines(job, plan, engine, scale),
    work(job, plan),
    allocation(job, plan, scale),
  ];
  return {
    keys: Object.assign({}, ...parts.map(({ keys }) => keys)) as JsonMap,
    changes: parts.flatMap(({ changes }) => changes),
  };
}

function sizeText(workers: number, { tp, pp, dp }: Sizes): string {
  return `${plural(workers, "engine")} of tp ${tp} × pp ${pp} × dp ${dp}`;
}

function engines(
  job: Job,
  plan: JobPlan,
  engine: Rehearsing,
  scale: Scale,
): Rehearsal {
  const { modelConfig: config, recipe } = job;
  const share = Math.max(1, Math.floor(scale.gpusPerNode / plan.shapes.length));
  const roles = job.roles.flatMap((input) => {
    const shape = plan.shapes.find(({ role }) => role === input.role);
    return shape ? { input, shape, sizes: shrink(shape, share) } : [];
  });
  // Prefill and decode need the same layers.
  const layers =
    scale.layers ??
    Math.max(
      tellingLayers(config),
      ...roles.flatMap(({ input, sizes }) => [
        sizes.pp,
        engine.fewestLayers?.(input) ?? 1,
      ]),
    );
  const isCut = layers < (config?.layers ?? Infinity);
  const changes: Change[] = [];
  const keys: JsonMap = roles.length > 1 ? { "share-nodes": true } : {};

  for (const { input, shape, sizes } of roles) {
    const { role } = shape;
    const following = {
      ...engine.flagsFor?.(input, sizes, config),
      ...(role === "decode" && eventsApart(input, roles[0]?.input, share)),
    };
    const partitions = (engine.layerVariables ?? []).filter(
      (name) => recipe.has(["env", name]) || recipe.has([role, "env", name]),
    );
    const args: JsonMap = { ...following, "load-format": "dummy" };
    if (isCut) {
      args[engine.configFlag] = withLayers(
        jsonFlag(input.flags, engine.configFlag) ?? {},
        config,
        layers,
      );
    }
    keys[role] = {
      nodes: 1,
      workers: 1,
      ...sizes,
      ...(input.settings.spread && { spread: false }),
      args: { ...stillExpanded(args, input), ...loaderSettings(input) },
      ...(partitions.length > 0 && {
        env: Object.fromEntries(partitions.map((name) => [name, null])),
      }),
    };
    changes.push(
      ...roleChanges(shape, sizes, [...Object.keys(following), ...partitions]),
    );
  }

  changes.push({
    what: "dummy weights in place of the checkpoint's",
    hides:
      "a checkpoint that is missing or does not load, how long loading takes, and the quality of answers",
  });
  if (isCut) {
    changes.push({
      what: config?.layers
        ? `${plural(layers, "layer")} in place of ${config.layers}`
        : `${plural(layers, "layer")}, unless the model keeps its count in a section such as \`text_config\` (set \`model.config\` to be sure)`,
      hides: "whether the whole model and its cache fit in memory",
    });
  }
  return { keys, changes };
}

/** On prefill's node, decode cannot publish its KV events on prefill's ports. Each of `ranks` counts up from a port. */
function eventsApart(
  decode: RoleInput,
  prefill: RoleInput | undefined,
  ranks: number,
): JsonMap {
  const [own, other] = [decode, prefill].map(
    (role) => role && jsonFlag(role.flags, KV_EVENTS),
  );
  if (!own || !other) return {};
  const [ports, taken] = [publisherPorts(own), publisherPorts(other)];
  if (!ports.some((port) => taken.some((one) => Math.abs(one - port) < ranks)))
    return {};
  const step = Math.max(...taken) + ranks - Math.min(...ports);
  return { [KV_EVENTS]: withHigherPorts(own, step) };
}

/** JSON that was changed keeps the `expand` that it came from. */
function stillExpanded(args: JsonMap, { flags }: RoleInput): JsonMap {
  return Object.fromEntries(
    Object.entries(args).map(([name, value]) => [
      name,
      isJsonMap(value) && expandText(String(flagOf(flags, name)?.value))
        ? { expand: JSON.stringify(value) }
        : value,
    ]),
  );
}

/** The dummy loader refuses the settings of another. */
function loaderSettings({ flags }: RoleInput): JsonMap {
  const name = "model-loader-extra-config";
  return jsonFlag(flags, name) ? { [name]: "{}" } : {};
}

function roleChanges(
  shape: EngineShape,
  sizes: Sizes,
  settings: string[],
): Change[] {
  const [before, after] = [sizeText(shape.workers, shape), sizeText(1, sizes)];
  const lost = (["tp", "pp", "dp"] as const).filter(
    (kind) => shape[kind] > 1 && sizes[kind] === 1,
  );
  const hidden = [
    shape.workers > 1 && "routing between its engines",
    lost.length > 0 && `${listed(lost.map((kind) => KINDS[kind]))} parallelism`,
    sizes.tp * sizes.pp * sizes.dp < shape.gpus && "kernels at their full size",
  ].filter((text) => text !== false);
  return [
    ...(before === after
      ? []
      : [
          {
            what: `${shape.role} has ${after}, in place of ${before}`,
            hides: listed(hidden),
          },
        ]),
    ...settings.map((name) => ({
      what: `${shape.role}'s \`${name}\` follows the smaller engine`,
      hides: "a mistake in the job's own value",
    })),
  ];
}

function work(
  { recipe, settings, engine, roles }: Job,
  plan: JobPlan,
): Rehearsal {
  const all = workloadsOf(recipe, settings);
  // A command of the user's own may run for hours, whatever the point, and so may what aiperf replays.
  const kept = all.find(
    ({ settings: { client, dataset } }) =>
      client !== "command" && !(client === "aiperf" && dataset),
  );
  const point = {
    "prompts-per-concurrency": 2,
    "min-prompts": 1,
    "warmups-per-concurrency": 0,
  };
  const keys: JsonMap = {};
  for (const key of ["eval", "serve"]) if (recipe.has([key])) keys[key] = null;
  const others = all.filter((workload) => workload !== kept);
  const named: JsonMap = Object.fromEntries(
    others.flatMap(({ name }) => (name ? [[name, null]] : [])),
  );

  let concurrency = CONCURRENCY;
  if (kept) {
    const { osl, profile, repeats, "result-name": result } = kept.settings;
    concurrency = Math.min(CONCURRENCY, ...kept.settings.concurrency);
    const short = {
      concurrency: [concurrency],
      ...point,
      // Each of these would make the point longer, or make more of them.
      ...Object.fromEntries(
        ["slo", "request-rate", "duration", "precision"]
          .filter((key) => recipe.has([...kept.path, key]))
          .map((key) => [key, null]),
      ),
      ...(kept.settings.slo &&
        !kept.settings.dataset && {
          "random-range-ratio": kept.settings["random-range-ratio"],
        }),
      ...(osl !== undefined && { osl: Math.min(osl, LONGEST_ANSWER) }),
      ...(repeats > 1 && { repeats: 1 }),
      ...(profile !== undefined && { profile: concurrency }),
      ...(result !== undefined && { "result-name": null }),
    };
    if (kept.name) named[kept.name] = short;
    else keys.benchmark = short;
  } else {
    const room = Math.min(
      ...roles.map(
        (role) => engine.servedModel(role).contextLength ?? Infinity,
      ),
    );
    const isl = Math.min(USUAL_PROMPT, Math.floor(room / 2));
    if (recipe.has(["benchmark"])) keys.benchmark = null;
    named.rehearsal = {
      isl,
      osl: Math.min(isl, LONGEST_ANSWER),
      concurrency: [concurrency],
      ...point,
    };
  }
  if (Object.keys(named).length > 0) keys.benchmarks = named;

  const dropped = [
    others.length > 0 && (kept ? "the other workloads" : "your own client"),
    plan.work.eval && "the evaluation",
  ].filter((text) => typeof text === "string");
  const what = `one point of ${grouped(2 * concurrency)} requests at concurrency ${concurrency}, with answers of at most ${LONGEST_ANSWER} tokens`;
  return {
    keys,
    changes: [
      { what, hides: listed(["speed", "memory under load", ...dropped]) },
    ],
  };
}

function allocation(
  { recipe, settings }: Job,
  plan: JobPlan,
  { gpusPerNode }: Scale,
): Rehearsal {
  const nodes = gpusPerNode < plan.shapes.length ? plan.shapes.length : 1;
  const isWholeNode = gpusPerNode === plan.gpusPerNode;
  const slurm: JsonMap = {};
  for (const section of ["options", "srun-options"]) {
    const sized = SIZED_OPTIONS.filter(
      (option) =>
        recipe.has(["slurm", section, option]) &&
        !(isWholeNode && /^gres|-per-/.test(option)),
    );
    if (sized.length === 0) continue;
    slurm[section] = Object.fromEntries(
      sized.flatMap((option) => {
        const given = settings.slurm?.[section as "options"]?.[option];
        // A count keeps the GPU's type before it, and `false` stays the site's way.
        if (given === false) return [];
        const count = gpusPerNode * (option === "gpus" ? nodes : 1);
        return [
          [
            option,
            /^gres|^gpus/.test(option)
              ? String(given).replace(/(?<=^|:)\d+$/, `${count}`)
              : null,
          ],
        ];
      }),
    );
  }
  const seconds = settings.timeouts.ready + SPARE_SECONDS;
  if ((plan.slurm.timeLimitSeconds ?? 0) > seconds)
    slurm["time-limit"] = `${Math.ceil(seconds / 60)}m`;
  return {
    keys: Object.keys(slurm).length > 0 ? { slurm } : {},
    changes:
      nodes < plan.nodes
        ? [
            {
              what: `${plural(nodes, "node")} in place of ${grouped(plan.nodes)}`,
              hides:
                "the network between nodes, and the start of an engine that spans them",
            },
          ]
        : [],
  };
}
