// Decides which figures the host file lacks, and what to write for them.
import { posix } from "node:path";
import { diagnose, type Diagnostic } from "../../diagnostics/diagnostic.js";
import { MIB } from "../../recipe/scalars.js";
import { pathText, type Path } from "../../recipe/tree.js";
import { yamlString } from "../../formats/yaml.js";
import { adoptionCodes } from "../adoption-codes.js";
import { projectOfFolder } from "../compose/files.js";
import { mibUp } from "../memory.js";
import { isOff, type Host, type Stack } from "../model.js";
import { ASSUMED, indexListText, mibText } from "../recipe-text.js";
import { editYaml, type Setting } from "./edit-yaml.js";
import { expectedGrowth } from "./growth.js";
import type { GpuRecord } from "./records.js";
import {
  isUp,
  measuredOverhead,
  mostUsed,
  type LiveTenant,
  type Snapshot,
} from "./snapshot.js";

interface Adoption {
  /** The host file, with all that could be written. */
  readonly text: string;
  /** A line for each figure written. */
  readonly written: readonly string[];
  readonly faults: readonly Diagnostic[];
}

/** A setting, or why there is no figure for it. */
type Wish = Setting | { path: Path; why: string };

// The least margin: any program's memory creeps, as its allocator meets new shapes.
const MARGIN_SHARE = 0.03;
const LEAST_MARGIN = 256 * MIB;
const LABEL = "Config/Labels/com.docker.compose.project";

/** `text` is the host file as it is on disk. `margin` replaces the default one. */
export function adopt(
  host: Host,
  text: string,
  snapshot: Snapshot,
  margin?: number,
): Adoption {
  const wishes = [
    ...gpuWishes(host, snapshot),
    ...host.stacks.flatMap((stack) => stackWishes(host, stack, snapshot)),
    ...snapshot.tenants.flatMap((live) =>
      tenantWishes(host, snapshot, live, margin),
    ),
    ...host.stacks.flatMap((stack) => profileWishes(host, stack, snapshot)),
  ];
  const [written, faults]: [string[], Diagnostic[]] = [[], []];
  const refuse = (path: Path, message: string, hint: string): void => {
    const place = host.recipe.placeOf(path);
    faults.push(diagnose(adoptionCodes["cannot-adopt"], place, message, hint));
  };
  for (const wish of wishes) {
    const name = pathText(wish.path);
    if ("why" in wish) {
      const message = `\`${name}\` cannot be measured: ${wish.why}`;
      refuse(wish.path, message, "restart the seat, or write the figure in");
      continue;
    }
    const line = `${name}: ${wish.value}${wish.comment ? ` (${wish.comment})` : ""}`;
    const edited = editYaml(text, wish);
    if (edited === undefined) {
      const message = `\`${name}\` belongs in a part that an alias or \`extends\` brings in`;
      refuse(wish.path, message, `write it in: ${line}`);
    } else written.push(line);
    text = edited ?? text;
  }
  return { text, written, faults };
}

function gpuWishes(host: Host, { gpus, tenants }: Snapshot): Wish[] {
  const figures = (path: Path, { memory, reserved }: GpuRecord): Wish[] =>
    Object.entries({ memory, reserved }).flatMap(([key, bytes]) =>
      bytes && !host.recipe.has([...path, key])
        ? { path: [...path, key], value: mibText(bytes) }
        : [],
    );
  // A file that sizes its GPUs has chosen which of them to list.
  const isNew = host.gpus.every(({ memory }) => memory === undefined);
  const unlisted = gpus.filter(
    ({ index }) =>
      !host.gpus.some((gpu) => gpu.index === index) &&
      (isNew || tenants.some(({ used }) => used.has(index))),
  );
  return [
    ...host.gpus.flatMap(({ index, path, memory }) => {
      const gpu = gpus.find((seen) => seen.index === index);
      // A size of the user's own may already allow for the driver's share.
      const isPlain = memory === undefined || memory === gpu?.memory;
      return gpu && isPlain ? figures(path, gpu) : [];
    }),
    ...unlisted.flatMap((gpu, count) => {
      const path = ["gpus", host.gpus.length + count];
      const index = { path: [...path, "index"], value: String(gpu.index) };
      return [index, ...figures(path, gpu)];
    }),
  ];
}

/** Where the import could only guess a stack's folder, Compose's labels tell it. */
function stackWishes(host: Host, stack: Stack, { tenants }: Snapshot): Wish[] {
  const path = ["stacks", stack.name];
  const { file, offset, length } = host.recipe.placeOf([...path, "dir"]);
  const isAssumed = file.text.startsWith(` ${ASSUMED}`, offset + length);
  const seats = host.seats.filter((seat) => seat.stack === stack);
  const fields = tenants
    .filter(({ tenant }) => seats.some((seat) => seat === tenant))
    .map(({ record }) => record.fields)
    .find((labels) => labels.get(`${LABEL}.working_dir`)?.startsWith("/"));
  if (!isAssumed || !fields) return [];
  const folder = fields.get(`${LABEL}.working_dir`) ?? "";
  const [first = ""] = fields.get(`${LABEL}.config_files`)?.split(",") ?? [];
  // The first file may lie below the folder of `.env`.
  const tail = `/${stack.settings.file}`;
  const isAsStated = posix.dirname(first) === folder && first.endsWith(tail);
  const dir = isAsStated ? first.slice(0, -tail.length) || "/" : folder;
  const project = fields.get(LABEL);
  const changes = {
    file:
      !isAsStated && posix.dirname(first) === folder && posix.basename(first),
    project:
      !stack.settings.project && project !== projectOfFolder(folder) && project,
  };
  return [
    { path: [...path, "dir"], value: yamlString(dir), drop: ` ${ASSUMED}` },
    ...Object.entries(changes).flatMap(([key, value]) =>
      value ? { path: [...path, key], value: yamlString(value) } : [],
    ),
  ];
}

/** Profiles that were given on the command line show only in what runs. */
function profileWishes(
  host: Host,
  stack: Stack,
  { tenants }: Snapshot,
): Wish[] {
  const on = host.seats
    .filter(
      (seat) =>
        seat.stack === stack &&
        tenants.some((live) => live.tenant === seat && isUp(live)),
    )
    .flatMap(({ profiles }) => profiles.slice(0, 1));
  if (stack.settings.profiles?.length !== 0 || on.length === 0) return [];
  const value = `[${[...new Set(on)].map(yamlString).join(", ")}]`;
  return [{ path: ["stacks", stack.name, "profiles"], value }];
}

function tenantWishes(
  { seats }: Host,
  snapshot: Snapshot,
  live: LiveTenant,
  margin: number | undefined,
): Wish[] {
  const { path, gpus, settings } = live.tenant;
  const wishes: Wish[] = [];
  if (gpus.length === 0 && live.used.size > 0) {
    const value = indexListText([...live.used.keys()]);
    wishes.push({ path: [...path, "gpus"], value });
  }
  // A seat that is off is measured once it runs.
  if (isOff(live.tenant) && !isUp(live)) return wishes;
  const key = settings.kind === "vllm" ? "overhead" : "memory";
  if (settings[key] !== undefined) return wishes;
  const at = [...path, key];
  const bytes = key === "memory" ? mostUsed(live) : measuredOverhead(live);
  if (!isUp(live) || !bytes) return [...wishes, { path: at, why: why(live) }];
  const measured = mibUp(bytes);
  const seat = seats.find((candidate) => candidate === live.tenant);
  const growth = seat ? expectedGrowth(seat, live, snapshot.gpus, bytes) : 0;
  const creep = Math.max(LEAST_MARGIN, bytes * MARGIN_SHARE);
  const extra = mibUp(margin ?? Math.max(creep, growth));
  const isGrowth = margin === undefined && growth > creep;
  const comment = `measured ${measured} MiB + ${extra} MiB margin${isGrowth ? ", for growth under traffic" : ""}`;
  return [...wishes, { path: at, value: `${measured + extra} MiB`, comment }];
}

function why(live: LiveTenant): string {
  if (!isUp(live)) return `the seat is ${live.health}`;
  if (live.used.size === 0) return "it holds no GPU memory at present";
  return live.kvBytes === undefined
    ? "the seat has no pin, and this boot's log no longer gives its KV size"
    : "the seat holds less memory than its KV cache";
}
