// Turns a host's compose files into its host file. Pure, but for the disk that it is handed.
import { posix } from "node:path";
import type { Disk } from "../../recipe/disk.js";
import { yamlString } from "../../formats/yaml.js";
import { ASSUMED, Verbatim, recipeText } from "../recipe-text.js";
import type { Note } from "./note.js";
import { asksForAmd } from "../compose/devices.js";
import { USUAL_FILES, projectOfFolder } from "../compose/files.js";
import { isOn } from "../compose/service.js";
import { refuseCompose, type ComposeStack } from "../compose/stack.js";
import { findStacks } from "./stacks.js";
import { importSeat } from "./seat.js";
import { leftOut, stackRemarks, stackUnknowns } from "./stack-notes.js";
import { isCpuVllm, tenantOf, type FoundTenant } from "../compose/tenant.js";

interface ImportRequest {
  /** The absolute path that `disk` reads from, which is the project's. */
  readonly root: string;
  /** Compose files and folders, relative to `root`. */
  readonly paths: readonly string[];
  readonly address: string;
}

/** A stack, and what is known of it beside its files. */
export interface FoundStack {
  readonly compose: ComposeStack;
  /** On the host. */
  readonly dir: string;
  /** Where its first file lies in the project. */
  readonly path: string;
  /** For a stack that was seen running: its project, and by service its container and its GPUs. */
  readonly live?: {
    readonly project: string;
    readonly services: ReadonlyMap<
      string,
      { container: string; gpus: number[] }
    >;
  };
}

export interface ImportedHost {
  readonly text: string;
  readonly counts: { stacks: number; seats: number; neighbours: number };
  readonly unknowns: readonly Note[];
  /** Services that were left out, and what the compose files hold that a rollout would trip on. */
  readonly remarks: readonly Note[];
  /** The stacks that have a seat. */
  readonly served: readonly FoundStack[];
}

interface NamedStack extends FoundStack {
  readonly name: string;
  /** The profiles that are on. */
  readonly profiles: readonly string[];
  readonly tenants: readonly FoundTenant[];
}

export function importHost(
  disk: Disk,
  { root, paths, address }: ImportRequest,
): ImportedHost {
  const found = findStacks(disk, paths).map((compose) => {
    const [path] = compose.paths;
    return { compose, path, dir: posix.resolve(root, compose.home) };
  });
  return hostOfStacks(found, address);
}

/** `loose` has the GPUs of each GPU container that belongs to none of the stacks. */
export function hostOfStacks(
  found: readonly FoundStack[],
  address: string,
  loose: ReadonlyMap<string, number[]> = new Map(),
): ImportedHost {
  const stacks = nameStacks(found);
  const taken = new Set<string>();
  const seats = stacks.flatMap((stack) =>
    stack.tenants.map((tenant) => {
      const own = tenant.service.name.replace(/^vllm[-_]/, "");
      const wanted = own === "vllm" ? stack.name : own;
      const name = claim(taken, wanted, `${stack.name}-${own}`);
      const context = {
        name,
        stack: stack.name,
        container: containerOf(stack, tenant),
        others: stack.tenants.filter((other) => other !== tenant),
      };
      return { name, tenant, ...importSeat(tenant, context) };
    }),
  );
  const served = stacks.filter(({ tenants }) => tenants.some((t) => t.vllm));
  const gpus = new Set([
    ...seats.flatMap(({ tenant }) => tenant.gpus.indices),
    ...[...loose.values()].flat(),
  ]);
  const others = [...loose].map(([container, gpus]) => ({
    name: claim(taken, container, container),
    settings: { kind: "container", container, gpus },
  }));
  const neighbours = seats.filter(({ tenant }) => !tenant.vllm).length;
  const text = recipeText("The wanted state of this host.", {
    address,
    gpus: [...(gpus.size > 0 ? gpus : [0])]
      .sort((a, b) => a - b)
      .map((index) => ({ index })),
    stacks: new Map(served.map((stack) => [stack.name, stackSettings(stack)])),
    seats: new Map(
      [...seats, ...others].map(({ name, settings }) => [name, settings]),
    ),
  });
  return {
    text,
    counts: {
      stacks: served.length,
      seats: seats.length - neighbours,
      neighbours: neighbours + others.length,
    },
    unknowns: [
      ...seats.flatMap(({ unknowns }) => unknowns),
      ...served.flatMap(stackUnknowns),
    ],
    remarks: [...stacks.flatMap(leftOut), ...served.flatMap(stackRemarks)],
    served,
  };
}

function nameStacks(found: readonly FoundStack[]): NamedStack[] {
  const [names, dirs] = [new Set<string>(), new Set<string>()];
  return found.map((stack) => {
    const { compose, dir, live } = stack;
    const { base, name: stem } = posix.parse(stack.path);
    const folder = posix.basename(dir);
    const own = USUAL_FILES.includes(base)
      ? folder
      : stem.replaceAll(/^(?:docker-)?compose[-_.]|[-_.]compose$/g, "");
    const name = claim(names, own, compose.project ?? `${folder}-${own}`);
    // A rollout keeps each stack's backups and lock in a folder of its own.
    const isShared = !live && dirs.has(dir);
    dirs.add(dir);
    const running = compose.services.filter((service) =>
      live?.services.has(service.name),
    );
    const unexplained = running
      .map((s) => s.profiles())
      .filter((all) => !all.some((p) => compose.profiles.includes(p)));
    const profiles = [
      ...new Set([
        ...compose.profiles,
        ...unexplained.flatMap((all) => all.slice(0, 1)),
      ]),
    ];
    return {
      ...stack,
      name,
      dir: isShared ? posix.join(dir, name) : dir,
      profiles,
      tenants: tenantsOf(stack, profiles),
    };
  });
}

function tenantsOf(
  { compose, live }: FoundStack,
  profiles: readonly string[],
): FoundTenant[] {
  return compose.services.flatMap((service) => {
    const seen = live?.services.get(service.name);
    const environment = compose.environmentOf(service);
    const usesNoGpu = asksForAmd(service) || isCpuVllm(service, environment);
    if (!seen?.gpus.length && usesNoGpu) return [];
    const tenant = tenantOf(service, environment, seen?.gpus);
    if (tenant?.gpus.isMig) {
      refuseCompose(
        service.place,
        `service \`${service.name}\` runs on a MIG slice, and rigsmith plans whole GPUs only`,
        "leave its stack out of the import",
      );
    }
    // A seat that is off can be turned on by a rollout. A neighbour cannot.
    return tenant &&
      (tenant.vllm || (live ? seen : isOn(service.profiles(), profiles)))
      ? tenant
      : [];
  });
}

/** The first free name of these, else one with a number. Names that would share `.env` keys count as one. */
function claim(taken: Set<string>, ...wishes: [string, string]): string {
  const [first = "", second = ""] = wishes.map(
    (wish) =>
      wish
        .replaceAll(/[^\w.-]+/g, "-")
        .replace(/^[_.-]+/, "")
        .slice(0, 90) || "main",
  );
  for (let count = 0; ; count += 1) {
    const name = [first, second][count] ?? `${first}-${count}`;
    const key = name.toLowerCase().replaceAll(/\W/g, "_");
    if (taken.has(key)) continue;
    taken.add(key);
    return name;
  }
}

function containerOf(stack: NamedStack, { service }: FoundTenant): string {
  const { live } = stack;
  const project = live?.project ?? projectOf(stack);
  return (
    live?.services.get(service.name)?.container ??
    service.text("container_name") ??
    `${project}-${service.name}-1`
  );
}

function fileOf({ compose }: FoundStack): string {
  return posix.relative(compose.home, compose.paths[0]);
}

/** The name that Compose gives it unless it is told another. */
function projectOf(stack: FoundStack): string {
  const folder = posix.dirname(posix.join(stack.dir, fileOf(stack)));
  return stack.compose.project ?? projectOfFolder(folder);
}

function stackSettings(stack: NamedStack): object {
  const { dir, compose, path, live, profiles } = stack;
  const file = fileOf(stack);
  const paths = compose.paths.map((other) =>
    posix
      .join(
        "../..",
        posix.dirname(path),
        posix.relative(posix.dirname(compose.paths[0]), other),
      )
      .replace(/^\.\.\/\.\.\/recipes\//, "../"),
  );
  const isNamed = live && live.project !== projectOf(stack);
  const known = compose.services.flatMap((service) => service.profiles());
  return {
    dir: live ? dir : new Verbatim(`${yamlString(dir)} ${ASSUMED}`),
    compose: paths.length === 1 ? paths[0] : paths,
    file:
      file === "compose.yaml" || posix.basename(file).startsWith(".")
        ? undefined
        : file,
    project: isNamed ? live.project : undefined,
    profiles: stack.tenants.some(
      ({ vllm, service }) => vllm && service.tree("profiles"),
    )
      ? new Verbatim(
          `[${profiles
            .filter((p) => p === "*" || known.includes(p))
            .map(yamlString)
            .join(", ")}]`,
        )
      : undefined,
  };
}
