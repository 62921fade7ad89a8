// Reads what observe.sh prints. Sizes are bytes; undefined stands for nvidia-smi's `[N/A]`.
import { MIB } from "../../recipe/scalars.js";

export interface GpuRecord {
  readonly index: number;
  readonly name: string;
  readonly memory: number | undefined;
  readonly reserved: number | undefined;
  readonly used: number | undefined;
  readonly free: number | undefined;
}

export interface ProcessRecord {
  readonly gpu: number;
  readonly pid: number;
  readonly used: number | undefined;
}

export interface ContainerRecord {
  /** By their path in `docker inspect`, such as `State/Status`. Empty for an absent container. */
  readonly fields: Map<string, string>;
  readonly flags: Map<string, string>;
  readonly pids: number[];
  readonly log: string[];
  /** For an absent seat: the containers that run a Compose service of its name. */
  readonly namesakes: string[];
  /** The settings in which it differs from its files. An empty name stands for any other. */
  readonly differs: string[];
}

export interface Records {
  readonly gpus: GpuRecord[];
  readonly processes: ProcessRecord[];
  readonly programs: Map<number, string>;
  readonly containers: Map<string, ContainerRecord>;
  /** By path: a digest, or `missing`. */
  readonly files: Map<string, string>;
  fault?: { program: string; said: string };
  isComplete: boolean;
}

export function emptyContainer(): ContainerRecord {
  const [fields, flags] = [new Map(), new Map()];
  return { fields, flags, pids: [], log: [], namesakes: [], differs: [] };
}

export function parseRecords(output: string): Records {
  const records: Records = {
    gpus: [],
    processes: [],
    programs: new Map(),
    containers: new Map(),
    files: new Map(),
    isComplete: false,
  };
  const indexOf = new Map<string, string>();
  let container = emptyContainer();
  for (const [, line = ""] of output.matchAll(/@rigsmith\t([^\r\n]*)/g)) {
    const [kind = "", ...values] = line.split("\t");
    const [first = "", second = ""] = values;
    const cells = first.split(",").map((cell) => cell.trim());
    const [head = "", next = ""] = cells;
    if (kind === "gpu" || kind === "old-gpu") {
      records.gpus.push(...gpuOf(cells, kind === "gpu"));
    } else if (kind === "uuid") indexOf.set(next, head);
    else if (kind === "process") {
      records.processes.push(...processOf(indexOf.get(head) ?? head, cells));
    } else if (kind === "program") records.programs.set(Number(first), second);
    else if (kind === "container") {
      records.containers.set(first, (container = emptyContainer()));
    } else if (kind === "fault") {
      records.fault = { program: first, said: second.trim() };
    } else if (kind === "file") records.files.set(first, second);
    else if (kind === "end") records.isComplete = true;
    else addToContainer(container, kind, values);
  }
  return records;
}

function addToContainer(
  container: ContainerRecord,
  kind: string,
  values: readonly string[],
): void {
  const [first = "", second = ""] = values;
  if (kind === "field") container.fields.set(first, unescaped(second));
  else if (kind === "flag") container.flags.set(first, second);
  else if (kind === "pids") container.pids.push(...values.map(Number));
  else if (kind === "log") container.log.push(first);
  else if (kind === "namesake") container.namesakes.push(first);
  else if (kind === "differs") container.differs.push(first);
}

/** None for a line that is no row, such as a warning. A GPU's name may hold commas. */
function gpuOf(cells: string[], hasReserved: boolean): GpuRecord[] {
  const count = hasReserved ? 4 : 3;
  const [index = "", ...name] = cells.slice(0, -count);
  if (!/^\d+$/.test(index)) return [];
  const figures = cells.slice(-count).map(bytesOf);
  const [memory, stated] = figures;
  const [used, free] = figures.slice(-2);
  const rest = Number(memory) - Number(used) - Number(free);
  const reserved =
    (hasReserved ? stated : undefined) ?? (rest > 0 ? rest : undefined);
  const label = name.join(", ");
  return [{ index: Number(index), name: label, memory, reserved, used, free }];
}

function processOf(gpu: string, [, pid, used]: string[]): ProcessRecord[] {
  if (!/^\d+$/.test(gpu) || used === undefined) return [];
  return [{ gpu: Number(gpu), pid: Number(pid), used: bytesOf(used) }];
}

function bytesOf(cell: string): number | undefined {
  const mib = /^(\d+)(?: MiB)?$/.exec(cell)?.[1];
  return mib === undefined ? undefined : Number(mib) * MIB;
}

function unescaped(json: string): string {
  try {
    return JSON.parse(`"${json}"`) as string;
  } catch {
    return json;
  }
}
