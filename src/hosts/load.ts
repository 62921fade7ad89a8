import { DiagnosticError, diagnose } from "../diagnostics/diagnostic.js";
import { didYouMean } from "../diagnostics/suggest.js";
import { recipeCodes } from "../recipe/codes.js";
import { LIMITS } from "../recipe/limits.js";
import type { RecipeReader } from "../recipe/reader.js";
import type { Recipe } from "../recipe/recipe.js";
import { childOf, treeAt } from "../recipe/tree.js";
import { readRecipe } from "../recipe/validate.js";
import { imageVersion } from "../engines/image.js";
import type { Catalogues } from "../engines/vllm/catalogues.js";
import { loadModelConfig } from "../models/config.js";
import { ownService } from "./compose/own-service.js";
import { isOn } from "./compose/service.js";
import { readComposeStack, type ComposeStack } from "./compose/stack.js";
import { loadFlags } from "./load-flags.js";
import type {
  HostGpu,
  Host,
  HostWithFlags,
  Observed,
  Seat,
  Stack,
  Tenant,
} from "./model.js";
import {
  defaultKvCacheKey,
  defaultService,
  defaultUtilizationKey,
} from "./names.js";
import { observedSchema } from "./observed-schema.js";
import { hostSchema, type HostSettings } from "./schema.js";
import { withJobs, type SeatJobs } from "./seat-job.js";

/** Every host of a project, each with its observed file. */
export function loadHosts(
  reader: RecipeReader,
  catalogues: Catalogues,
  jobs: SeatJobs,
): HostWithFlags[] {
  const paths = reader.list("hosts");
  const observedPaths = reader.list("observed");
  for (const [name, path] of observedPaths) {
    if (paths.has(name)) continue;
    const message = `${path} is not read, as there is no host \`${name}\``;
    const hint = didYouMean(name, paths.keys());
    reader.log.add(diagnose(recipeCodes["ignored-file"], path, message, hint));
  }
  return [...paths]
    .flatMap(
      ([name, path]) =>
        loadHost(reader, path, jobs, observedPaths.get(name)) ?? [],
    )
    .map((host) => loadFlags(host, catalogues));
}

/** Figures may still be missing: the checks ask for those. Undefined after a reported fault. */
export function loadHost(
  reader: RecipeReader,
  path: string,
  jobs: SeatJobs,
  observedPath?: string,
): Host | undefined {
  const observed = observedPath
    ? loadObserved(reader, observedPath)
    : undefined;
  const opened = reader.open(path, hostSchema);
  const recipe = opened && withJobs(opened, jobs);
  const settings =
    recipe && readRecipe(recipe, hostSchema, { gpus: [{ index: 0 }] });
  if (!recipe || !settings || isOverLimit(recipe, settings)) return undefined;

  const stacks = inFileOrder(recipe, "stacks", settings.stacks).map(
    ([name, stack]): Stack => {
      const own = ownStack(reader, recipe, name);
      return { name, settings: stack, own, ownCompose: own?.files[0] };
    },
  );
  const gpus = gpusOf(recipe, settings);
  const tenants = tenantsOf(recipe, settings);
  return {
    name: recipe.name,
    recipe,
    address: settings.address,
    sudo: settings.sudo,
    gpus,
    stacks,
    seats: tenants
      .filter((tenant) => tenant.settings.kind === "vllm")
      .flatMap((tenant) => seatOf(reader, recipe, tenant, stacks, gpus) ?? []),
    neighbours: tenants.filter(({ settings }) => settings.kind !== "vllm"),
    observed,
  };
}

function gpusOf(recipe: Recipe, { gpus }: HostSettings): HostGpu[] {
  return gpus.map(({ index, type, memory, reserved, ...gpu }, position) => {
    const path = ["gpus", position];
    const isStated = !type || recipe.has([...path, "reserved"]);
    return {
      index,
      path,
      type,
      memory: memory ?? type?.memory,
      reserved: isStated ? reserved : type.memory - type.capacity,
      keepFree: gpu["keep-free"],
      keepClear: gpu["keep-clear"],
    };
  });
}

/** Undefined for a generated stack, and after a reported fault. */
function ownStack(
  reader: RecipeReader,
  recipe: Recipe,
  name: string,
): ComposeStack | undefined {
  const path = ["stacks", name, "compose"];
  const tree = treeAt(recipe.tree, path);
  const settings =
    tree?.kind === "list" ? tree.items.map((_, at) => [...path, at]) : [path];
  const paths = settings.flatMap(
    (at) => reader.attachment(recipe, at)?.path ?? [],
  );
  if (paths.length === 0 || paths.length < settings.length) return undefined;
  try {
    return readComposeStack(reader.disk, paths, { alone: true });
  } catch (error) {
    if (!(error instanceof DiagnosticError)) throw error;
    for (const diagnostic of error.diagnostics) reader.log.add(diagnostic);
    return undefined;
  }
}

function loadObserved(
  reader: RecipeReader,
  path: string,
): Observed | undefined {
  const recipe = reader.open(path, observedSchema);
  const settings = recipe && readRecipe(recipe, observedSchema);
  return recipe && settings && { ...settings, recipe };
}

function isOverLimit(recipe: Recipe, { seats }: HostSettings): boolean {
  const count = Object.keys(seats).length;
  if (count <= LIMITS.seats) return false;
  recipe.report(
    recipeCodes["over-limit"],
    ["seats"],
    `the host has ${count} seats, past the limit of ${LIMITS.seats}`,
    "give each machine a host file of its own",
  );
  return true;
}

// An object would put names such as `7` first.
function inFileOrder<Value>(
  recipe: Recipe,
  section: string,
  values: Record<string, Value>,
): [string, Value][] {
  const tree = childOf(recipe.tree, section);
  const names = tree?.kind === "map" ? [...tree.entries.keys()] : [];
  return names
    .filter((name) => Object.hasOwn(values, name))
    .map((name) => [name, values[name] as Value]);
}

function tenantsOf(recipe: Recipe, { seats }: HostSettings): Tenant[] {
  return inFileOrder(recipe, "seats", seats)
    .filter(([name]) => recipe.isValid(["seats", name, "kind"]))
    .map(([name, settings]) => ({
      name,
      path: ["seats", name],
      container:
        settings.container ??
        (settings.kind === "vllm" ? defaultService(name) : name),
      gpus: settings.gpus,
      settings,
    }));
}

function seatOf(
  reader: RecipeReader,
  recipe: Recipe,
  tenant: Tenant,
  stacks: readonly Stack[],
  gpus: readonly HostGpu[],
): Seat | undefined {
  const { name, path, settings } = tenant;
  const stack = stacks.find((candidate) => candidate.name === settings.stack);
  if (!stack) {
    reportNoStack(recipe, tenant, stacks);
    recipe.discard([...path, "stack"]);
    return undefined;
  }
  const service = settings.service ?? defaultService(name);
  const { state = "running" } = settings;
  // A retired seat's service may have left the file already.
  const isGone =
    state === "retired" && !stack.own?.services.some((s) => s.name === service);
  const own =
    stack.own && !isGone
      ? ownService(recipe, [...path, "service"], stack.own, service)
      : undefined;
  const profiles = settings.profiles ?? own?.service.profiles() ?? [];
  return {
    ...tenant,
    container: settings.container ?? own?.container ?? tenant.container,
    stack,
    service,
    state,
    profiles,
    // A stack that names no profiles runs all its seats.
    runs:
      state === "running" && isOn(profiles, stack.settings.profiles ?? ["*"]),
    own,
    kvCacheKey: settings["kv-cache-key"] ?? defaultKvCacheKey(name),
    utilizationKey: settings["utilization-key"] ?? defaultUtilizationKey(name),
    config: loadModelConfig(reader, recipe, [...path, "model", "config"]),
    gpu: gpus
      .flatMap(({ index, type }) =>
        type && tenant.gpus.includes(index) ? type : [],
      )
      .sort((a, b) => a.capacity - b.capacity)[0],
    version:
      settings["vllm-version"] ?? imageVersion(settings.image ?? own?.image),
  };
}

function reportNoStack(
  recipe: Recipe,
  { name, path, settings }: Tenant,
  stacks: readonly Stack[],
): void {
  const at = [...path, "stack"];
  const names = stacks.map((stack) => stack.name);
  if (!recipe.isValid(at, ["stacks", settings.stack ?? name])) return;
  if (settings.stack === undefined) {
    recipe.report(
      recipeCodes["missing-key"],
      at,
      `\`seats.${name}.stack\` is missing`,
      "name one of `stacks`, or set `kind: container` for a neighbour that is only counted",
    );
  } else {
    recipe.report(
      recipeCodes["unknown-name"],
      at,
      `there is no stack \`${settings.stack}\``,
      didYouMean(settings.stack, names) ?? "add it under `stacks`",
    );
  }
}
