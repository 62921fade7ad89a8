import { posix } from "node:path";
import * as z from "zod";
import { environment, expandable } from "../recipe/environment.js";
import {
  VARIABLE_RULE,
  boolean,
  commonKeys,
  duration,
  json,
  mapOf,
  matching,
  number,
  oneOf,
  oneOrMany,
  port,
  text,
  type KeyRule,
} from "../recipe/fields.js";
import { flagKeys, vllmVersion } from "../engines/flags/index.js";
import { gpuMemory, gpuType, positiveGpuMemory } from "../models/gpu-field.js";
import { gpuIndex, gpuList, kvRequest, utilization } from "./fields.js";

/** Seats and stacks lend their names to folders, services and containers. */
const SEAT_NAME_RULE = {
  pattern: /^[A-Za-z0-9][\w.-]{0,99}$/,
  form: "up to 100 letters, digits, `.`, `_` and `-`, starting with a letter or digit",
} satisfies KeyRule;

const dockerName = matching(
  /^\w[\w.-]*$/,
  "a Docker name of letters, digits, `.`, `_` and `-`",
);
const variable = matching(VARIABLE_RULE.pattern, VARIABLE_RULE.form);
// Scripts read paths back from programs, which end each with a line break.
const absolutePath = matching(/^\/[^\n]*$/, "an absolute path on one line");

const profile = matching(
  /^(?:\*|[A-Za-z0-9][\w.-]*)$/,
  "a Compose profile's name",
);

const volume = matching(
  /^(?:[^:\0]+:)?\/[^:]*(?::[a-zA-Z,]+)?$/,
  "`source:/target` or `source:/target:mode`",
);

const gpu = z.strictObject({
  index: gpuIndex.describe("The GPU's index in `nvidia-smi`."),
  type: gpuType
    .optional()
    .describe(
      "The kind of GPU, such as `h100-80gb`, or its figures. It gives the defaults of `memory` and `reserved`.",
    ),
  memory: positiveGpuMemory
    .optional()
    .describe(
      "The GPU's `memory.total` in `nvidia-smi`. `observe --adopt` fills it in.",
    ),
  reserved: gpuMemory
    .default(0)
    .describe("The driver's share: `memory.reserved` in `nvidia-smi`."),
  "keep-free": gpuMemory
    .default(0)
    .describe("Memory that no seat may be given, for bursts and creep."),
  "keep-clear": boolean
    .default(false)
    .describe("Whether the GPU must hold no seat at all."),
});

const stack = z.strictObject({
  dir: absolutePath
    .transform((path) => posix.resolve(path))
    .describe("The stack's folder on the host."),
  compose: oneOrMany(text)
    .optional()
    .describe(
      "Your own compose file, relative to this one, or several in the order that Compose merges them. They are never edited. Without it, one is generated.",
    ),
  profiles: oneOrMany(profile)
    .optional()
    .describe(
      "The Compose profiles that are on. Seats under other profiles are stopped. Without it, every seat runs.",
    ),
  file: matching(
    /^(?:(?!\.\.?\/)[^/\n]+\/)*(?!\.)[^/\n]+$/,
    "a file in the stack's folder, or below it",
  )
    .default("compose.yaml")
    .describe("The path of the first compose file from `dir`."),
  project: matching(
    /^[a-z0-9][a-z0-9_-]*$/,
    "lower-case letters, digits, `_` and `-`",
  )
    .optional()
    .describe(
      "The Compose project, where the stack was started with `--project-name`.",
    ),
  owner: matching(/^\w[\w.$@-]*(?::\w[\w.$@-]*)?$/, "`user` or `user:group`")
    .optional()
    .describe(
      "Who owns the compose file, and a folder or `.env` that the rollout creates. An existing `.env` keeps its owner.",
    ),
  "gpu-access": oneOf(["reservation", "cdi", "none"])
    .default("reservation")
    .describe(
      "How a generated service gets its GPUs: a device reservation, CDI devices, or only `NVIDIA_VISIBLE_DEVICES`.",
    ),
});

const model = z.strictObject({
  name: matching(/^[^-\s]/, "a name that does not start with `-` or a space")
    .optional()
    .describe("The model's Hugging Face name, under which it is served."),
  path: absolutePath
    .optional()
    .describe(
      "A folder on the host that holds the weights. It is mounted read-only.",
    ),
  config: text
    .optional()
    .describe(
      "The model's `config.json`, relative to this file, for sizing the KV cache in tokens and estimating the overhead.",
    ),
});

const seat = z.strictObject({
  kind: oneOf(["vllm", "container"])
    .default("vllm")
    .describe("A `container` is a neighbour: counted, never touched."),
  state: oneOf(["running", "stopped", "retired"])
    .optional()
    .describe(
      "A `stopped` seat keeps its service, but takes no room and no port. A `retired` one is removed, and can then leave this file. By default `running`.",
    ),
  profiles: oneOrMany(profile)
    .optional()
    .describe(
      "The Compose profiles that it runs under. By default, those of its service in your own compose file.",
    ),
  gpus: gpuList.describe("The indices of the GPUs that it runs on."),
  container: dockerName
    .optional()
    .describe(
      "The container's name. By default `vllm-<seat>`, or a neighbour's own name.",
    ),
  port: port.optional().describe("The host's port that it serves on."),
  bind: matching(/^\d{1,3}(?:\.\d{1,3}){3}$/, "an IPv4 address")
    .optional()
    .describe(
      "The host's address to publish the port on. A generated seat needs this or an API key, with which the default is all.",
    ),
  memory: gpuMemory
    .optional()
    .describe("For a neighbour: the most that it takes of each of its GPUs."),
  stack: text.optional().describe("The stack whose compose file runs it."),
  service: dockerName
    .optional()
    .describe("The Compose service. By default `vllm-<seat>`."),
  job: text
    .optional()
    .describe(
      "A job whose model, image, flags and variables the seat takes. The seat's own keys win.",
    ),
  image: matching(/^\S+$/, "an image name without spaces")
    .optional()
    .describe("An image whose entrypoint is `vllm serve`."),
  model: z
    .union([
      model,
      text.transform((name): z.output<typeof model> => ({ name })),
    ])
    .optional()
    .describe("The model, or just its name."),
  "vllm-version": vllmVersion
    .optional()
    .describe("Picks the flag catalogue. By default, the image's tag."),
  "kv-cache": kvRequest
    .optional()
    .describe(
      "The KV cache on each GPU: a size, `N tokens`, `fill` for what the GPU has left, or `job` for what the seat's `job` had. Without it the seat is unpinned.",
    ),
  "fill-weight": number({ min: 0, aboveMin: true })
    .optional()
    .describe("This seat's share among those that `fill` a GPU. By default 1."),
  "kv-bytes-per-token": number({ min: 1 })
    .optional()
    .describe(
      "A measured size of one token on each GPU, for a model whose `config.json` does not give it. It holds for one `max-model-len`.",
    ),
  overhead: positiveGpuMemory
    .optional()
    .describe(
      "All that it takes of each GPU besides KV cache: weights, activations, graphs, context. `observe --adopt` measures it. Until then it is estimated from `model.config`.",
    ),
  "gpu-memory-utilization": utilization
    .optional()
    .describe(
      "For a pinned seat, only vLLM's boot check. By default, the next hundredth above the footprint.",
    ),
  "kv-cache-key": variable
    .optional()
    .describe(
      "The `.env` key of the pin. By default `<SEAT>_KV_CACHE_MEMORY`.",
    ),
  "utilization-key": variable
    .optional()
    .describe(
      "The `.env` key of the utilization. By default `<SEAT>_GPU_MEM_UTIL`.",
    ),
  ...flagKeys,
  env: environment
    .optional()
    .describe(
      "The container's environment. Values are literal; `{expand: \"${NAME}\"}` takes one from the stack's `.env`.",
    ),
  volumes: oneOrMany(z.union([volume, expandable]))
    .optional()
    .describe(
      "Compose volumes, as `source:target[:mode]`, or as `{expand: ...}` for one that reads `.env`.",
    ),
  "service-options": mapOf(json)
    .optional()
    .describe(
      "More keys for the Compose service, such as `ulimits`. Each replaces the key of its name.",
    ),
  "ready-timeout": duration
    .optional()
    .describe("How long it may take to boot. By default 20m."),
  "drain-timeout": duration
    .optional()
    .describe(
      "How long its running requests may take to finish before a restart. By default 1m.",
    ),
  "check-kv-log": boolean
    .optional()
    .describe(
      "Set to false where the seat logs too little to confirm its pin.",
    ),
});

export const hostSchema = z.strictObject({
  ...commonKeys,
  address: matching(/^[^-\s]\S*$/, "an ssh destination such as `ops@gpu1`")
    .optional()
    .describe("Where `ssh` reaches the host."),
  sudo: boolean
    .default(true)
    .describe(
      "Whether the steps need root to write the stacks and run Docker.",
    ),
  gpus: z.array(gpu).min(1).describe("The host's GPUs."),
  stacks: mapOf(stack, SEAT_NAME_RULE)
    .default({})
    .describe("The Compose stacks that run the seats."),
  seats: mapOf(seat, SEAT_NAME_RULE)
    .default({})
    .describe("Everything that takes GPU memory."),
});

export type HostSettings = z.output<typeof hostSchema>;
export type SeatSettings = z.output<typeof seat>;
export type StackSettings = z.output<typeof stack>;
