// What the import tells the user of a stack, beside its seats' own doubts.
import { pathText, toData } from "../../recipe/tree.js";
import { asksForAmd } from "../compose/devices.js";
import { secretsIn } from "../../recipe/secrets.js";
import { isOn, type ComposeService } from "../compose/service.js";
import type { ComposeStack } from "../compose/stack.js";
import { isCpuVllm, tenantOf, type FoundTenant } from "../compose/tenant.js";
import { noteAt, type Note } from "./note.js";

interface ReadStack {
  readonly compose: ComposeStack;
  /** Those that are on. */
  readonly profiles: readonly string[];
  readonly tenants: readonly FoundTenant[];
}

const VARIABLE = /(?<!\$)\$\{?([A-Za-z_]\w*)/g;

export function stackUnknowns(stack: ReadStack): Note[] {
  return [...profileNotes(stack), ...dotenvNotes(stack)];
}

export function stackRemarks({ compose, tenants }: ReadStack): Note[] {
  const chosen =
    ".env chooses what this brings in, but `generate` reads no .env and takes the default; write the choice out";
  return [
    ...compose.choices.map((place) => noteAt(place, chosen)),
    ...tenants.flatMap(({ service, vllm }) =>
      vllm ? innerVariableNotes(compose, service) : [],
    ),
    ...compose.services.flatMap(secretNotes),
  ];
}

export function leftOut(stack: ReadStack): Note[] {
  const { compose, tenants } = stack;
  return compose.services
    .filter((service) => !tenants.some((tenant) => tenant.service === service))
    .map((service) =>
      noteAt(
        service.place,
        `${service.name}: left out, as ${whyLeftOut(stack, service)}`,
      ),
    );
}

function whyLeftOut(
  { compose, profiles }: ReadStack,
  service: ComposeService,
): string {
  if (asksForAmd(service)) return "its GPUs are AMD's";
  if (isCpuVllm(service, compose.environmentOf(service)))
    return "its vLLM runs on the CPU";
  if (!tenantOf(service, compose.environmentOf(service)))
    return "it asks for no GPU";
  return isOn(service.profiles(), profiles)
    ? "it holds no GPU memory"
    : "none of its profiles is in COMPOSE_PROFILES";
}

function profileNotes({ compose, tenants, profiles }: ReadStack): Note[] {
  const place = tenants
    .map(({ service, vllm }) => vllm && service.tree("profiles")?.place)
    .find(Boolean);
  const known = [
    "*",
    ...compose.services.flatMap((service) => service.profiles()),
  ];
  if (!place || profiles.some((name) => known.includes(name))) return [];
  const text =
    "which profiles are on; `observe --adopt` asks the host, and a rollout stops the seats of all others";
  return [noteAt(place, text)];
}

function dotenvNotes({ compose }: ReadStack): Note[] {
  const [file] = compose.files;
  const offset = file?.text.search(VARIABLE) ?? -1;
  if (!file || offset < 0 || compose.hasDotenv) return [];
  const text =
    "its variables; with no .env beside it, their defaults were taken";
  return [noteAt({ file, offset, length: 1 }, text)];
}

/** An included file has variables of its own, which the command's copy in the override file cannot read. */
function innerVariableNotes(
  stack: ComposeStack,
  service: ComposeService,
): Note[] {
  const read = [...service.typedLine().matchAll(VARIABLE)];
  return [...new Set(read.map(([, name = ""]) => name))]
    .filter((name) => service.variables.get(name) !== stack.variables.get(name))
    .map((name) =>
      noteAt(
        service.place,
        `${service.name}: its command has ${name} from an included file's own env file; set it in the stack's .env, which is all that a rollout's override reads`,
      ),
    );
}

function secretNotes(service: ComposeService): Note[] {
  const names = service.layers
    .flatMap((layer) => secretsIn(toData(layer)))
    .map(({ name, path }) => name ?? pathText(path));
  return [...new Set(names)].map((name) =>
    noteAt(
      service.place,
      `${service.name}: ${name} looks like a secret, which \`generate\` refuses to copy to out/; move its value to .env`,
    ),
  );
}
