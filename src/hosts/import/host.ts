// Turns a host's compose files into its host file. Pure, but for the disk that it is handed.
import { posix } from "node:path";
import type { Disk } from "../../recipe/disk.js";
import { childOf } from "../../recipe/tree.js";
import { yamlString } from "../../formats/yaml.js";
import { ASSUMED, Verbatim, recipeText } from "../recipe-text.js";
import { noteAt, type Note } from "./advice.js";
import {
  overridePaths,
  projectOfFolder,
  readComposeStack,
  type ComposeStack,
} from "../compose/stack.js";
import { importSeat } from "./seat.js";
import { secretNotes } from "./secrets.js";
import { tenantOf, type FoundTenant } from "../compose/tenant.js";

export interface ImportRequest {
  /** The absolute path that `disk` reads from, which is the project's. */
  readonly root: string;
  /** The compose files, relative to `root`. */
  readonly paths: readonly string[];
  readonly address: string;
}

export interface ImportedHost {
  readonly text: string;
  readonly counts: { stacks: number; seats: number; neighbours: number };
  readonly edits: readonly Note[];
  readonly unknowns: readonly Note[];
  /** Services that were left out, and secrets that the compose files hold. */
  readonly remarks: readonly Note[];
}

interface NamedStack {
  readonly name: string;
  /** Its folder on the host, as far as can be guessed. */
  readonly dir: string;
  readonly compose: ComposeStack;
  readonly tenants: readonly FoundTenant[];
}

export const USUAL_FILE = /^(?:docker-)?compose\.ya?ml$/;

export function importHost(disk: Disk, request: ImportRequest): ImportedHost {
  const stacks = readStacks(disk, request);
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
  const cards = new Set(seats.flatMap(({ tenant }) => tenant.gpus.indices));
  const neighbours = seats.filter(({ tenant }) => !tenant.vllm).length;
  const text = recipeText("The wanted state of this host.", {
    address: request.address,
    gpus: [...(cards.size > 0 ? cards : [0])]
      .sort((a, b) => a - b)
      .map((index) => ({ index })),
    stacks: new Map(served.map((stack) => [stack.name, stackSettings(stack)])),
    seats: new Map(seats.map(({ name, settings }) => [name, settings])),
  });
  return {
    text,
    counts: {
      stacks: served.length,
      seats: seats.length - neighbours,
      neighbours,
    },
    edits: seats.flatMap(({ edits }) => edits),
    unknowns: [
      ...seats.flatMap(({ unknowns }) => unknowns),
      ...stacks.flatMap(includeNotes),
      ...served.flatMap(dotenvNotes),
    ],
    remarks: [...stacks.flatMap(leftOut), ...served.flatMap(uploadNotes)],
  };
}

function readStacks(disk: Disk, { root, paths }: ImportRequest): NamedStack[] {
  const overrides = paths.flatMap(overridePaths);
  const [names, dirs] = [new Set<string>(), new Set<string>()];
  return [...new Set(paths)]
    .filter((path) => !overrides.includes(path))
    .map((path) => {
      const compose = readComposeStack(disk, path);
      const { dir, base, name: stem } = posix.parse(posix.resolve(root, path));
      const folder = posix.basename(dir);
      const own = USUAL_FILE.test(base)
        ? folder
        : stem.replaceAll(/^(?:docker-)?compose[-_.]|[-_.]compose$/g, "");
      const name = claim(names, own, compose.project ?? `${folder}-${own}`);
      // A rollout keeps each stack's backups and lock in a folder of its own.
      const isShared = dirs.has(dir);
      dirs.add(dir);
      return {
        name,
        dir: isShared ? posix.join(dir, name) : dir,
        compose,
        tenants: compose.services.flatMap(
          (service) => tenantOf(service, compose.environmentOf(service)) ?? [],
        ),
      };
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
  const project = stack.compose.project ?? projectOfFolder(stack.dir);
  return service.text("container_name") ?? `${project}-${service.name}-1`;
}

function stackSettings({ dir, compose }: NamedStack): object {
  const file = posix.basename(compose.path);
  return {
    dir: new Verbatim(`${yamlString(dir)} ${ASSUMED}`),
    compose: posix.join("../..", compose.path),
    file: file === "compose.yaml" || file.startsWith(".") ? undefined : file,
  };
}

function includeNotes({ compose }: NamedStack): Note[] {
  return compose.documents.flatMap((document) => {
    const text = "the services of its `include` files; import those as well";
    const tree = childOf(document, "include");
    return tree ? noteAt(tree.place, text) : [];
  });
}

function dotenvNotes({ compose }: NamedStack): Note[] {
  const { place } = compose.documents[0] ?? {};
  const offset = place?.file.text.search(/(?<!\$)\$[{A-Za-z_]/) ?? -1;
  if (!place || offset < 0 || compose.hasDotenv) return [];
  const text =
    "its variables; with no .env beside it, their defaults were taken";
  return [noteAt({ ...place, offset }, text)];
}

function leftOut({ compose, tenants }: NamedStack): Note[] {
  return compose.services
    .filter((service) => !tenants.some((tenant) => tenant.service === service))
    .map(({ name, place }) =>
      noteAt(place, `${name}: left out, as it asks for no GPU`),
    );
}

function uploadNotes({ compose }: NamedStack): Note[] {
  const text =
    "a rollout reads this override on the host, but never uploads it";
  return [
    ...compose.documents.slice(1).map(({ place }) => noteAt(place, text)),
    ...compose.services.flatMap(secretNotes),
  ];
}
