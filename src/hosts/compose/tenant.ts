// What one service is to the host: a vLLM seat, a neighbour, or nothing.
import { toData } from "../../recipe/tree.js";
import type { Variables } from "./interpolate.js";
import { gpusOf, type GpuAccess } from "./devices.js";
import type { ComposeService } from "./service.js";
import {
  namesPin,
  namesUtilization,
  vllmCommandOf,
  type VllmCommand,
} from "./vllm-command.js";

export interface FoundTenant {
  readonly service: ComposeService;
  readonly gpus: GpuAccess;
  /** Undefined for a neighbour. */
  readonly vllm: VllmCommand | undefined;
}

/** Undefined for a service that uses no GPU. `seen` are the GPUs on which it holds memory. */
export function tenantOf(
  service: ComposeService,
  environment: Variables,
  seen: number[] = [],
): FoundTenant | undefined {
  const command = vllmCommandOf(service, environment);
  const stated = gpusOf(service, command.environment);
  const gpus = seen.length > 0 && !stated?.isMig ? { indices: seen } : stated;
  if (!runsVllm(service, command, gpus !== undefined)) {
    return gpus && { service, gpus, vllm: undefined };
  }
  const unknown = { indices: [], doubt: "the file gives it no GPU" };
  return { service, gpus: usedBy(command, gpus ?? unknown), vllm: command };
}

/** A build of vLLM for the CPU holds no GPU memory, whatever it is given. */
export function isCpuVllm(
  service: ComposeService,
  environment: Variables,
): boolean {
  const image = service.text("image") ?? "";
  const name = image.slice(image.lastIndexOf("/") + 1);
  if (/vllm/i.test(image) && /(?:^|[-_:.])cpu(?:$|[-_:.@])/i.test(name))
    return true;
  const command = vllmCommandOf(service, environment);
  const set = command.environment;
  return [
    command.flags.get("device")?.text,
    set.get("VLLM_TARGET_DEVICE"),
  ].includes("cpu")
    ? runsVllm(service, command, true)
    : set.has("VLLM_CPU_KVCACHE_SPACE") && !gpusOf(service, set);
}

/** vLLM takes as many of the GPUs that it sees as its parallel sizes ask for. */
function usedBy({ flags }: VllmCommand, gpus: GpuAccess): GpuAccess {
  const sizes = ["tensor", "pipeline", "data"].flatMap(
    (kind) => flags.get(`${kind}-parallel-size`) ?? [],
  );
  const count = sizes.reduce((all, { text }) => all * Number(text), 1);
  if (!count || count >= gpus.indices.length) return gpus;
  if (sizes.length > 0) return { indices: gpus.indices.slice(0, count) };
  const doubt =
    "whether it uses all its GPUs; with no parallel size, vLLM takes only the first";
  return { ...gpus, doubt };
}

/** vLLM's own image and its builds for other hardware, as against the tools that borrow its name. */
const VLLM_IMAGE =
  /(?:^|\/)vllm(?:-(?:openai|cpu|tpu|rocm|dev|cuda)[\w.-]*)?(?:[:@][^/]*)?$/i;
/** What else that image is used for. A script of the user's own may still start vLLM after one of these. */
const TOOL =
  /(?:^|[\s;&|])(?:hf|huggingface-cli|sleep infinity|tail|jupyter|ray start|vllm [a-z-]+)(?:\s|$)|^sleep |snapshot_download/;
const HELPER =
  /proxy|export|router|gateway|metric|monitor|bench|client|\bui\b|webui/i;
/** Servers that share some flags with vLLM. */
const OTHER_ENGINE =
  /sglang|llama[._-]?(?:cpp|server)|ollama|text-(?:generation|embeddings)|infinity|aphrodite|lmdeploy|triton/i;
const VLLM_FLAGS = [
  "max-model-len",
  "max-num-seqs",
  "max-num-batched-tokens",
  "enforce-eager",
];

function runsVllm(
  service: ComposeService,
  command: VllmCommand,
  hasGpus: boolean,
): boolean {
  const { namesVllm, flags, model, words } = command;
  if (namesVllm || namesPin(flags)) return true;
  const image = service.text("image") ?? "";
  if (VLLM_IMAGE.test(image)) {
    if (!service.tree("entrypoint") && command.takesModelFirst)
      return hasGpus || /vllm-openai/.test(image);
    const line = service.typedLine();
    return hasGpus && (!TOOL.test(line) || /\.(?:sh|py)\b/.test(line));
  }
  if (!hasGpus || OTHER_ENGINE.test(`${image} ${words.slice(0, 3).join(" ")}`))
    return false;
  if (
    namesUtilization(flags) ||
    VLLM_FLAGS.some((name) => flags.get(name)?.spelling === `--${name}`)
  )
    return true;
  // All that is left is a name, which counts only where the service is given a model.
  if (!isNamedForVllm(service)) return false;
  // A client of vLLM has a model in its environment too, and often vllm in its image's name.
  const isSetByEnvironment =
    /vllm/i.test(service.name) &&
    !service.typedLine() &&
    [...command.environment.keys()].some((key) => /MODEL/.test(key));
  return !!model || isSetByEnvironment;
}

/** Whether its name, image or build says vllm, and it is no helper or other engine. */
export function isNamedForVllm(service: ComposeService): boolean {
  const build = service.tree("build");
  const image = service.text("image") ?? "";
  const names = `${image} ${service.name}`;
  return (
    /vllm/i.test(`${names} ${build ? JSON.stringify(toData(build)) : ""}`) &&
    !HELPER.test(names) &&
    !OTHER_ENGINE.test(image)
  );
}
