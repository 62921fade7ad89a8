// `VLLM_*` variables: those that are not read, those with a bad value, and those against a flag.
import { nearest } from "../../../diagnostics/suggest.js";
import { listed } from "../../../formats/plain.js";
import { backEndOf } from "./attention.js";
import { usesOwnCompiler } from "./compilation.js";
import { kernelOf } from "./experts.js";
import { Table } from "./releases.js";
import { clash, type Rules } from "./rule.js";
import { RUNNER, askedV2Runner, runnerObstacle } from "../runner.js";
import type { ResolvedSettings } from "../settings.js";
import variablesText from "./tables/variables.json?raw";

/** What each variable takes: any text, a whole number, or one of a list. */
const VARIABLES = new Table<"text" | "integer" | string[]>(variablesText);
const INVARIANT = "VLLM_BATCH_INVARIANT";

/** What took the place of variables that are gone, by the rest of their names. */
const SUCCESSORS: readonly (readonly [RegExp, string])[] = [
  [
    /^(?:ATTENTION_BACKEND|USE_TRITON_FLASH_ATTN|USE_AITER_UNIFIED_ATTENTION)$/,
    "the flag `attention-backend`",
  ],
  [/^ALL2ALL_BACKEND$/, "the flag `all2all-backend`"],
  [
    /^FLASH_ATTN_|_PREFILL$|^USE_TRTLLM_ATTENTION$|_Q_QUANTIZATION$|_DECODE_ATTENTION$/,
    "the flag `attention-config`",
  ],
  [
    /^USE_FLASHINFER_MOE_|^FLASHINFER_MOE_BACKEND$|^MXFP4_USE_MARLIN$/,
    "the flag `moe-backend`",
  ],
  [
    /FP4_GEMM|^USE_FBGEMM$|_CT_EMULATIONS$|_FP8_MARLIN$/,
    "the flag `linear-backend`",
  ],
  [/PROFILE/, "the flag `profiler-config`"],
  [/MOE_.*CHUNK/, "the flag `max-num-batched-tokens`"],
  [
    /^NIXL_ABORT_REQUEST_TIMEOUT$/,
    "`kv_lease_duration` in the connector's `kv_connector_extra_config`",
  ],
  [/^MM_INPUT_CACHE_GIB$/, "the flag `mm-processor-cache-gb`"],
  [/^MM_HASHER_ALGORITHM$/, "the flag `mm-hasher-algorithm`"],
  [
    /^PREFIX_CACHE_RETENTION_INTERVAL$/,
    "the flag `prefix-cache-retention-interval`",
  ],
  [
    /^DISABLE_NCCL_FOR_DP_SYNCHRONIZATION$/,
    "the flag `disable-nccl-for-dp-synchronization`",
  ],
  [
    /^FLASHINFER_ALLREDUCE_FUSION_THRESHOLDS_MB$/,
    "`pass_config` in the flag `compilation-config`",
  ],
  [/^SKIP_DEEP_GEMM_WARMUP$/, "`VLLM_DEEP_GEMM_WARMUP: skip`"],
  [
    /^(?:RPC_TIMEOUT|ENGINE_ITERATION_TIMEOUT_S)$/,
    "`VLLM_EXECUTE_MODEL_TIMEOUT_SECONDS`",
  ],
];

function ownVariables({ instance }: ResolvedSettings): string[] {
  return [...(instance.environment?.keys() ?? [])].filter((name) =>
    name.startsWith("VLLM_"),
  );
}

function fixForUnread(name: string, release: number): string {
  const arrival = VARIABLES.arrivalOf(name);
  if (arrival && arrival > release)
    return `remove it, or use vLLM 0.${arrival}, which reads it`;
  const successor = SUCCESSORS.find(([gone]) =>
    gone.test(name.slice("VLLM_".length)),
  );
  if (arrival)
    return successor
      ? `use ${successor[1]}`
      : "remove it: nothing took its place";
  const meant = nearest(name, VARIABLES.names(release));
  return meant
    ? `did you mean \`${meant}\`?`
    : "remove it, or allow this warning if your build or a plug-in reads it";
}

export const variableRules: Rules = {
  "unread-variable": {
    summary: "This version of vLLM does not read a `VLLM_*` variable.",
    severity: "warning",
    find: (e) =>
      ownVariables(e).map(
        (name) =>
          !VARIABLES.at(e.release, name) && {
            at: name,
            message: `vLLM does not read \`${name}\`, so it changes nothing`,
            hint: fixForUnread(name, e.release),
          },
      ),
  },
  "bad-variable-value": {
    summary: "A `VLLM_*` variable has a value that vLLM cannot read.",
    since: 14,
    find: (e) =>
      ownVariables(e).map((name) => {
        const [value, takes] = [
          e.variable(name),
          VARIABLES.at(e.release, name),
        ];
        if (value === undefined || !takes || takes === "text") return undefined;
        const isRead =
          takes === "integer"
            ? /^\s*[-+]?\d+(?:_\d+)*\s*$/.test(value)
            : takes.some(
                (choice) => choice.toLowerCase() === value.toLowerCase(),
              );
        return (
          !isRead && {
            at: name,
            message: `\`${name}\` is \`${value}\`, but vLLM reads it as ${takes === "integer" ? "a whole number" : listed(takes, "or")}`,
            hint:
              takes === "integer"
                ? "write a whole number; for a switch, 1 is on and 0 is off"
                : "use one of those",
          }
        );
      }),
  },
  "refused-variable": {
    summary: "vLLM stops at a variable for something that it has dropped.",
    since: 35,
    find: (e) =>
      [
        (e.variable(RUNNER) ?? "1") !== "1" && RUNNER,
        e.variable("VLLM_MARLIN_INPUT_DTYPE") && "VLLM_MARLIN_INPUT_DTYPE",
      ].map(
        (name) =>
          name && {
            at: name,
            message: `vLLM refuses \`${name}=${e.variable(name)}\`, as what it chose is gone`,
            hint: "remove it",
          },
      ),
  },
  "runner-conflict": {
    summary:
      "The second model runner is asked for, with a feature that it lacks.",
    since: 23,
    until: 26,
    find(e) {
      const isDspark =
        e.speculation?.method === "dspark" && e.lacksVariable(RUNNER);
      const other =
        (askedV2Runner(e) === true || isDspark) && runnerObstacle(e);
      return (
        other &&
        (isDspark
          ? clash(
              "speculative-config",
              "dspark, which needs the second model runner,",
              other,
            )
          : {
              ...clash(RUNNER, `\`${RUNNER}=${e.variable(RUNNER)}\``, other),
              isDoubtful: e.release < 26,
            })
      );
    },
  },
  "lora-updates": {
    summary:
      "LoRA adapters cannot be changed at run time behind several API servers.",
    find(e) {
      const at = "VLLM_ALLOW_RUNTIME_LORA_UPDATING";
      const servers = e.count("api-server-count") ?? 1;
      return (
        servers > 1 &&
        /^(?:1|true)$/i.test(e.variable(at) ?? "") &&
        e.lacksVariable("VLLM_USE_RUST_FRONTEND") && {
          at,
          message: `\`${at}\` needs one API server, but \`--api-server-count\` is ${servers}`,
          hint: "set `api-server-count: 1`",
        }
      );
    },
  },
  "invariant-hybrid": {
    summary: "Batch invariance does not work with a model's state layers.",
    since: 20,
    find: (e) =>
      e.variable(INVARIANT) === "1" &&
      e.model?.isHybrid && {
        ...clash(
          INVARIANT,
          `\`${INVARIANT}=1\``,
          "a model with Mamba or linear-attention layers",
        ),
        hint: "remove the variable",
      },
  },
  "variable-overrules-flag": {
    summary: "A variable turns off what a flag asks for.",
    severity: "warning",
    since: 17,
    find(e) {
      const [kernel, backEnd] = [kernelOf(e), backEndOf(e)];
      return [
        e.variable("VLLM_USE_DEEP_GEMM") === "0" &&
          kernel?.name === "deep_gemm" &&
          clash(
            "VLLM_USE_DEEP_GEMM",
            "`VLLM_USE_DEEP_GEMM=0`",
            "the `moe-backend` deep_gemm",
          ),
        e.variable("VLLM_MLA_DISABLE") === "1" &&
          backEnd?.name.includes("MLA") &&
          clash(
            "VLLM_MLA_DISABLE",
            "`VLLM_MLA_DISABLE=1`",
            `the attention back end ${backEnd.name}`,
          ),
        e.variable("TORCH_COMPILE_DISABLE") === "1" &&
          usesOwnCompiler(e) &&
          clash(
            "TORCH_COMPILE_DISABLE",
            "`TORCH_COMPILE_DISABLE=1`",
            "the compilation that `--compilation-config` asks for",
          ),
        e.variable(INVARIANT) === "1" &&
          e.text("kv-cache-dtype") === "nvfp4" &&
          clash(
            INVARIANT,
            "`VLLM_BATCH_INVARIANT=1`",
            "`--kv-cache-dtype` nvfp4",
          ),
      ];
    },
  },
};
