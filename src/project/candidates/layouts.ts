// The layouts of a model on a cluster, and which of them the estimate favours.
import type { Role } from "../../engines/role.js";
import { poolOf } from "../../engines/speed.js";
import { excessOf, type Excess } from "../../jobs/check/speed.js";
import type { Job } from "../../jobs/load.js";
import { inGib } from "../../models/budget.js";
import { unsplitHeads, type ModelConfig } from "../../models/config.js";
import type { Gpu } from "../../models/gpus.js";
import {
  likelyCapacity,
  type Lengths,
  type Pool,
} from "../../models/speed/load.js";
import type { BenchmarkSettings } from "../../workloads/schema.js";

/** A job with all three roles, whatever their sizes. */
export interface Question {
  readonly job: Job;
  readonly config: ModelConfig;
  readonly gpu: Gpu;
  readonly gpusPerNode: number;
  readonly workloads: readonly BenchmarkSettings[];
  /** The workload that orders the layouts, and its mean lengths. */
  readonly main: BenchmarkSettings;
  readonly lengths: Lengths;
}

export interface EngineLayout {
  readonly label: string;
  readonly tp: number;
  readonly pp: number;
  readonly dp: number;
  readonly expertParallel: boolean;
  readonly gpus: number;
}

export interface Part {
  readonly role: Role;
  readonly engine: EngineLayout;
  readonly workers: number;
}

export interface Layout {
  readonly label: string;
  /** Prefill first. */
  readonly parts: readonly Part[];
  readonly gpus: number;
  /** Likely requests a second on each GPU. It orders, and is never shown. */
  readonly merit: number;
}

export interface LeftOut {
  readonly label: string;
  readonly reason: string;
  readonly excess?: Excess;
}

interface Sized {
  readonly engine: EngineLayout;
  readonly pool: Pool;
}

const MOST_TP = 16;
const MOST_ENGINE_GPUS = 64;
/** A larger job must gain this much for each GPU, as it costs more to measure and is coarser to copy. */
const WORTH_GROWING = 1.05;

/** Smallest first. A dense model's data-parallel ranks would only be copies. */
function enginesOf({ config, gpusPerNode }: Question): EngineLayout[] {
  const engines: EngineLayout[] = [];
  for (let gpus = 1; gpus <= MOST_ENGINE_GPUS; gpus *= 2) {
    const plain = { tp: 1, pp: 1, dp: 1, expertParallel: false, gpus };
    const splits = (tp: number): boolean =>
      tp <= MOST_TP && !unsplitHeads(config, tp);
    if (splits(gpus)) engines.push({ ...plain, label: `tp${gpus}`, tp: gpus });
    if (config.isMixtureOfExperts && gpus > 1) {
      const spread = { ...plain, expertParallel: true };
      engines.push({ ...spread, label: `dep${gpus}`, dp: gpus });
      if (splits(gpus))
        engines.push({ ...spread, label: `tep${gpus}`, tp: gpus });
    }
    const pp = gpus / gpusPerNode;
    if (Number.isInteger(pp) && pp > 1 && pp <= 4 && splits(gpusPerNode))
      engines.push({
        ...plain,
        label: `tp${gpusPerNode}pp${pp}`,
        tp: gpusPerNode,
        pp,
      });
  }
  return engines;
}

function sized(
  { job }: Question,
  role: Role,
  engine: EngineLayout,
): Sized | undefined {
  const pool = poolOf(job, { ...engine, role, workers: 1 });
  return pool && { engine, pool };
}

/** Two nodes, or room for both roles where the model needs more. Undefined where its speed cannot be told. */
export function usualMostGpus(question: Question): number | undefined {
  const { lengths, gpusPerNode } = question;
  const all = enginesOf(question).flatMap(
    (engine) => sized(question, "aggregated", engine) ?? [],
  );
  if (all.length === 0) return undefined;
  const smallest = all.find(
    ({ pool }) => pool.holds(lengths.isl + lengths.osl) >= 1,
  );
  return 2 * Math.max(gpusPerNode, smallest?.engine.gpus ?? 0);
}

/** The likeliest first. */
export function layoutsOf(
  question: Question,
  mostGpus: number,
): { layouts: Layout[]; leftOut: LeftOut[] } {
  const leftOut: LeftOut[] = [];
  const engines = enginesOf(question).filter(({ gpus }) => gpus <= mostGpus);
  const able = (role: Role): Sized[] =>
    engines.flatMap((engine) => {
      const own = sized(question, role, engine);
      // The other role needs a GPU too.
      if (!own || (role !== "aggregated" && engine.gpus === mostGpus))
        return [];
      const fault = faultOf(question, role, own.pool);
      if (!fault) return own;
      const label =
        role === "aggregated" ? engine.label : `${engine.label} as ${role}`;
      leftOut.push({ label, ...fault });
      return [];
    });
  const plain = able("aggregated").map((own) => aggregated(question, own));
  const [prefills, decodes] = [able("prefill"), able("decode")];
  const split = prefills.flatMap((prefill) =>
    decodes.flatMap(
      (decode) => balanced(question, prefill, decode, mostGpus) ?? [],
    ),
  );
  const layouts = [...plain, ...split].sort(
    (a, b) => b.merit - a.merit || a.gpus - b.gpus,
  );
  return { layouts, leftOut };
}

function faultOf(
  { gpu, workloads }: Question,
  role: Role,
  pool: Pool,
): Omit<LeftOut, "label"> | undefined {
  const { weightsBytes } = pool.speed;
  if (weightsBytes > gpu.capacity)
    return {
      reason: `does not fit: its weights take ${inGib(weightsBytes)} of a GPU's ${inGib(gpu.capacity)}`,
    };
  for (const { slo, ...settings } of workloads) {
    if (!slo) continue;
    const { ttft, tpot, attainment } = slo;
    // One role of two answers only for its own limit.
    const own = {
      aggregated: slo,
      prefill: { ttft, attainment },
      decode: { tpot, attainment },
    }[role];
    const excess = excessOf(
      { prefill: pool, decode: pool },
      { ...settings, slo: own },
    );
    if (excess)
      return { reason: `cannot meet the target: ${excess.text}`, excess };
  }
  return undefined;
}

function capacityOf(
  { main, lengths }: Question,
  prefill: Pool,
  decode: Pool,
): ReturnType<typeof likelyCapacity> {
  return likelyCapacity(
    { prefill, decode },
    lengths,
    main.slo ?? { attainment: 0.5 },
  );
}

/** One engine: `choose` counts the copies, and so can answer with less than a node. */
function aggregated(question: Question, { engine, pool }: Sized): Layout {
  const { prefill, decode } = capacityOf(question, pool, pool);
  return {
    label: engine.label,
    parts: [{ role: "aggregated", engine, workers: 1 }],
    gpus: engine.gpus,
    merit: Math.min(prefill, decode) / engine.gpus,
  };
}

/** The counts of the two engines at which neither waits much for the other. */
function balanced(
  question: Question,
  reader: Sized,
  writer: Sized,
  mostGpus: number,
): Layout | undefined {
  const each = capacityOf(question, reader.pool, writer.pool);
  const options: Layout[] = [];
  const [wide, deep] = [reader.engine.gpus, writer.engine.gpus];
  for (let p = 1; p * wide + deep <= mostGpus; p++) {
    const ideal = (p * each.prefill) / each.decode;
    const most = Math.floor((mostGpus - p * wide) / deep);
    for (const near of [Math.floor(ideal), Math.ceil(ideal)]) {
      const d = Math.min(most, Math.max(1, near));
      const gpus = p * wide + d * deep;
      options.push({
        label: `${p}p-${reader.engine.label}-${d}d-${writer.engine.label}`,
        parts: [
          { role: "prefill", engine: reader.engine, workers: p },
          { role: "decode", engine: writer.engine, workers: d },
        ],
        gpus,
        merit: Math.min(p * each.prefill, d * each.decode) / gpus,
      });
    }
  }
  const best = Math.max(...options.map(({ merit }) => merit));
  return options
    .sort((a, b) => a.gpus - b.gpus || b.merit - a.merit)
    .find(({ merit }) => merit * WORTH_GROWING >= best);
}
