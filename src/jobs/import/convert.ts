// One srt-slurm recipe as a job.
import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { refuse, type SourceFile } from "../../diagnostics/diagnostic.js";
import { parseYaml } from "../../recipe/parse.js";
import { visible } from "../../formats/plain.js";
import type { RecipeReader } from "../../recipe/reader.js";
import type { Cluster } from "./cluster.js";
import { importCodes } from "./codes.js";
import { noteDefaults } from "./defaults.js";
import { environmentOf } from "./environment.js";
import { argsOf, gatherFlags } from "./flags.js";
import { recipeText, unlessEmpty, type Data, type DataMap } from "./layout.js";
import { mooncakeOf, pointAtStore } from "./mooncake.js";
import { DROPPED, noteUnmounted, type Notes } from "./notes.js";
import { routerOf } from "./router.js";
import { refuseSecrets } from "./secrets.js";
import { Section } from "./section.js";
import { containerOf, modelOf, slurmOf } from "./site.js";
import { openBackend, readRoles } from "./source.js";
import { choosePrograms, engineVersionOf } from "./programs.js";
import { planTopology, shapeOf, sizeKeys } from "./topology.js";
import { timeoutsOf, workloadOf } from "./workload.js";

const DEFAULT_GPUS_PER_NODE = 4;
const FEWEST_SHARED_FLAGS = 4;

/** Adds to `notes` all that the job lacks of its source. Throws a `DiagnosticError` for a source that cannot be read. */
export function convertRecipe(
  file: SourceFile,
  cluster: Cluster,
  { reader, router: wanted }: { reader: RecipeReader; router?: string },
  notes: Notes,
): { text: string; gpusPerNode: number } {
  const document = openDocument(file, notes);
  // A file of variants holds the recipe under `base`.
  const root = document.isMap("base") ? document.section("base") : document;
  const { backend, engine } = openBackend(root);
  const resources = root.section("resources");
  const sources = readRoles(root, backend, engine, file.path, notes);
  const origin = { root, path: file.path, engine, roles: sources };
  const programs = choosePrograms(origin, wanted, reader, notes);
  const gpusPerNode = nodeSize(resources, cluster, file.path);
  const flagNames = new Set<string>();
  const engines = sources.map((source) => {
    const flags = gatherFlags(source.args, programs.catalogue, notes);
    for (const name of flags.keys()) flagNames.add(name);
    const shape = shapeOf(source, flags, engine, gpusPerNode, notes);
    const holdsAnswer =
      source.role !== "prefill" || programs.kind === "sglang-router";
    return { ...source, flags, shape, holdsAnswer };
  });
  const topology = planTopology(
    engines,
    gpusPerNode,
    { resources, backend },
    notes,
  );
  const { shareNodes, demands, crowded } = topology;
  const model = modelOf(root, engines, file.path, notes);
  const container = containerOf(root, cluster, notes);
  const hasPyxis = (container?.runtime ?? cluster.runtime) === "pyxis";
  const slurm = slurmOf(root, hasPyxis, notes);
  const workload = workloadOf(
    root.section("benchmark"),
    engines,
    programs,
    notes,
  );

  const overall = root.section("environment").takeAll();
  const mooncake = mooncakeOf(backend, engine, notes);
  const ownVariables = engines.map(({ env }) => env.takeAll());
  const envs = engines.map(({ role }, index) => {
    const own = [
      ...(mooncake?.variables ?? []),
      ...(ownVariables[index] ?? []),
    ];
    return environmentOf(own, overall, crowded.has(role), programs, notes);
  });
  pointAtStore(envs, engines, mooncake, notes);
  for (const [name, value] of envs.flatMap((env) => [...env]))
    noteUnmounted(name, value, notes);
  noteDefaults(engines, envs, engine, notes);
  const variables = [...overall, ...ownVariables.flat()];
  const router = routerOf(
    { root, backend, engines, topology, variables },
    programs,
    notes,
  );
  const image = container?.image as string | undefined;
  const engineVersion = engineVersionOf(
    root,
    programs,
    image,
    flagNames,
    notes,
  );
  const waits = envs.map(
    (env) => Number(env.get("VLLM_ENGINE_READY_TIMEOUT_S")) || 0,
  );
  const timeouts = timeoutsOf(root.section("health_check"), waits);
  const env = hoist(envs, 1);
  const args = engines.map(({ role, flags }) =>
    argsOf(flags, crowded.has(role), programs, notes),
  );
  const shared = args.length > 1 ? hoist(args, FEWEST_SHARED_FLAGS) : undefined;
  const ownArgs = args.map((own) => Object.fromEntries(own));
  const roles = demands.map((demand, index) => ({
    [demand.shape.role]: {
      ...sizeKeys(demand),
      args: shared ? ownArgs[index] : unlessEmpty(ownArgs[index] ?? {}),
      "extra-args": engines[index]?.extraArgs?.items().map((a) => a.text()),
      env: unlessEmpty(Object.fromEntries(envs[index] ?? [])),
    },
  }));

  dropTheRest(root, backend, notes);
  if (root !== document) noteVariants(document, notes);
  document.dropUnread(notes);
  const source = visible(posix.basename(file.path));
  const sections = [
    {
      cluster: cluster.name,
      model,
      container,
      "share-nodes": shareNodes || undefined,
    },
    {
      engine: engine === "vllm" ? undefined : engine,
      "engine-version": engineVersion,
      ...router,
    },
    { services: mooncake && { mooncake: mooncake.service } },
    { "x-both-roles": shared },
    ...roles,
    { env },
    { ...workload, timeouts, slurm },
  ];
  for (const section of sections) refuseSecrets(section, file);
  const text = recipeText(
    [`Imported from ${source} (srt-slurm). What differs:`, ...notes.lines()],
    sections,
    shared && { name: "both-roles", map: shared, mergedInto: ownArgs },
  );
  return { text, gpusPerNode };
}

function openDocument(file: SourceFile, notes: Notes): Section {
  const { tree, duplicates } = parseYaml(file);
  for (const { source = "", line, column, length } of duplicates) {
    const key = source.slice(column - 1, column - 1 + length);
    notes.add(key, `a duplicate key; the last one wins, on line ${line}`);
  }
  if (/^(?:[^"'#\n]* )?#/m.test(file.text))
    notes.add("# comments", DROPPED.label);
  return new Section("", tree.entries);
}

function noteVariants(document: Section, notes: Notes): void {
  for (const { key } of document.takeAll()) {
    const reason = /^(?:zip_)?override/.test(key)
      ? "dropped, since only `base` is imported: write the variants as a `matrix`"
      : DROPPED.unknown;
    notes.add(key, reason);
  }
}

function nodeSize(resources: Section, cluster: Cluster, path: string): number {
  const setting = resources.take("gpus_per_node");
  const size = setting?.integer(1, 256) ?? DEFAULT_GPUS_PER_NODE;
  if (size === (cluster.gpusPerNode ?? size)) return size;
  return refuse(
    importCodes["wrong-node-size"],
    setting?.tree.place ?? path,
    `the recipe is for nodes of ${size} GPUs${setting ? "" : " (the default)"}, but cluster \`${cluster.name}\` has nodes of ${cluster.gpusPerNode}`,
    "import it with another `--cluster`",
  );
}

/** Moves out of the maps the entries that all of them have, if there are at least `fewest`. */
function hoist(
  maps: readonly Map<string, Data>[],
  fewest: number,
): DataMap | undefined {
  const common = [...(maps[0] ?? [])].filter(([key, value]) =>
    maps.every((map) => isDeepStrictEqual(map.get(key), value)),
  );
  if (common.length < fewest) return undefined;
  for (const map of maps) for (const [key] of common) map.delete(key);
  return Object.fromEntries(common);
}

/** Keys that have no counterpart for a reason that is worth giving. */
function dropTheRest(root: Section, backend: Section, notes: Notes): void {
  const script = root.take("setup_script");
  if (script) {
    const reason = `dropped, since \`${script.text()}\` is a file of srt-slurm's: copy it here and set \`setup-script\``;
    notes.add(script.name, reason);
  }
  backend.drop(notes, DROPPED.connector, "connector");
  root.drop(notes, DROPPED.label, "schema", "name", "identity");
  root.section("model").drop(notes, DROPPED.label, "precision");
  root.section("resources").drop(notes, DROPPED.label, "gpu_type");
}
