// Variables that PyTorch, Python or a worker reads, after vLLM's own table has let them pass.
import { COMPILATION } from "./compilation.js";
import { clash, feature, needs, type Found, type Rules } from "./rule.js";
import type { ResolvedSettings } from "../settings.js";
import { gpuIfBelow } from "./words.js";

const ALLOCATOR_TYPO =
  /=|expandable_segments\s*:(?!\s*(?:True|False)\s*(?:,|$))/;
const ALLOCATOR_FORM =
  "pairs such as `expandable_segments:True`, with commas between them";

/** Each variable, what a wrong value looks like, and what it must be. */
const FORMS = [
  ["PYTORCH_CUDA_ALLOC_CONF", ALLOCATOR_TYPO, ALLOCATOR_FORM],
  ["PYTORCH_ALLOC_CONF", ALLOCATOR_TYPO, ALLOCATOR_FORM],
  [
    "VLLM_LOGGING_LEVEL",
    /^(?!(?:notset|debug|info|warn(?:ing)?|error|fatal|critical)$)/i,
    "DEBUG, INFO, WARNING, ERROR or CRITICAL",
  ],
] as const;

const NICS = ["VLLM_GPU_NIC_PCIE_MAPPING", "VLLM_NIC_SELECTION_VARS"] as const;
const ARTIFACT = "VLLM_USE_MEGA_AOT_ARTIFACT";
const STANDALONE = "VLLM_USE_STANDALONE_COMPILE";
const HOOK = "VLLM_USE_BYTECODE_HOOK";
const SAMPLER = "VLLM_USE_FLASHINFER_SAMPLER";
const REDUCER = "VLLM_FLASHINFER_ALLREDUCE_BACKEND";

function compilerFaults(e: ResolvedSettings): Found {
  const faults = [
    e.isWithin(17) &&
      e.variable(ARTIFACT) === "1" &&
      e.variable(STANDALONE) === "0" &&
      clash(ARTIFACT, `\`${ARTIFACT}=1\``, `\`${STANDALONE}=0\``),
    e.key(COMPILATION, "dynamic_shapes_config", "evaluate_guards") === true &&
      e.lacksVariable(HOOK) &&
      needs(COMPILATION, "`evaluate_guards`", `\`${HOOK}=0\``),
  ];
  // Not every model is compiled.
  return faults.map((fault) => fault && { ...fault, isDoubtful: true });
}

export const environmentRules: Rules = {
  "malformed-variable": {
    summary:
      "PyTorch's allocator, or Python's logging, cannot read a variable's value.",
    find: (e) =>
      FORMS.map(([name, wrong, form]) => {
        const value = e.variable(name);
        return (
          value &&
          wrong.test(value) && {
            at: name,
            message: `\`${name}\` is \`${value}\`, but must be ${form}`,
            hint: "fix it, or remove it",
          }
        );
      }),
  },
  "variable-conflict": {
    summary:
      "A variable needs another, or does not work with the GPU or the nodes.",
    since: 14,
    find: (e) => [
      e.isOff("enforce-eager") && compilerFaults(e),
      e.isWithin(23) &&
        NICS.map((name, at) => {
          const other = NICS[1 - at] ?? name;
          return (
            e.variable(name) &&
            e.lacksVariable(other) &&
            needs(name, `\`${name}\``, `\`${other}\``)
          );
        }),
      e.isWithin(26) &&
        e.variable(SAMPLER) === "1" &&
        feature(SAMPLER, `\`${SAMPLER}=1\``, {
          excludes: [gpuIfBelow(80, e)],
        }),
      e.isWithin(20) &&
        e.variable(REDUCER) === "trtllm" &&
        e.tp > 1 &&
        (e.count("nnodes") ?? 1) > 1 && {
          ...clash(
            REDUCER,
            `\`${REDUCER}=trtllm\``,
            "an engine on several nodes",
          ),
          hint: "use `mnnvl`, or remove the variable",
          // Only where FlashInfer's all-reduce is in use.
          isDoubtful: true,
        },
    ],
  },
};
