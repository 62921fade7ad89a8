// What one service is to the host: a vLLM seat, a neighbour, or nothing.
import type { Variables } from "./interpolate.js";
import { gpusOf, type GpuAccess } from "./devices.js";
import type { Service } from "./service.js";
import {
  namesPin,
  namesUtilization,
  vllmCommandOf,
  type VllmCommand,
} from "./vllm-command.js";

export interface FoundTenant {
  readonly service: Service;
  readonly gpus: GpuAccess;
  /** Undefined for a neighbour. */
  readonly vllm: VllmCommand | undefined;
}

/** Undefined for a service that uses no GPU. */
export function tenantOf(
  service: Service,
  environment: Variables,
): FoundTenant | undefined {
  const command = vllmCommandOf(service, environment);
  const gpus = gpusOf(service, command.environment);
  if (!runsVllm(service, command, gpus !== undefined)) {
    return gpus && { service, gpus, vllm: undefined };
  }
  const unknown = { indices: [], doubt: "the file gives it no GPU" };
  return { service, gpus: usedBy(command, gpus ?? unknown), vllm: command };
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

function runsVllm(
  service: Service,
  { namesVllm, flags }: VllmCommand,
  hasGpus: boolean,
): boolean {
  if (namesVllm || namesPin(flags)) return true;
  const image = service.text("image") ?? "";
  if (!/vllm/i.test(image)) return hasGpus && namesUtilization(flags);
  // vLLM's image is also used for its tools, such as to download a model.
  if (service.tree("entrypoint") && !hasGpus) return false;
  return hasGpus || /vllm-openai/.test(image);
}
