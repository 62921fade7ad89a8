// How the weights are read.
import { listed } from "../../../formats/plain.js";
import { clash, feature, type Rules } from "./rule.js";
import type { ResolvedSettings } from "../settings.js";
import { gpuIfBy } from "./words.js";

const FORMAT = "load-format";
const OPTIONS = "model-loader-extra-config";
const THREADS = "enable_multithread_load";

/** The formats of each loader, the options that it takes, and the first release that refuses others. */
const LOADERS: readonly (readonly [RegExp, string[], number])[] = [
  [
    /^(?:auto|hf|(?:fast)?safetensors|instanttensor|mistral|npcache|pt)$/,
    [THREADS, "num_threads", "enable_weights_track"],
    11,
  ],
  [/^dummy$/, [], 11],
  [/^(?:runai_streamer_sharded|sharded_state)$/, ["pattern"], 11],
  [/^runai_streamer$/, ["distributed", "concurrency", "memory_limit"], 26],
];

export function isInObjectStorage(e: ResolvedSettings): boolean {
  return /^(?:s3|gs|az):\/\//.test(e.instance.modelName ?? "");
}

/** Empty where vLLM may pick another loader than the flag says. */
function loadFormatOf(e: ResolvedSettings): string {
  const isPicked =
    isInObjectStorage(e) ||
    [e.text("quantization"), e.model?.method].includes("bitsandbytes");
  if (isPicked) return "";
  return e.lacks(FORMAT) ? "auto" : (e.text(FORMAT)?.toLowerCase() ?? "");
}

export const loadingRules: Rules = {
  "loader-setting": {
    summary:
      "The loader of the weights does not take an option, another setting or the GPU.",
    find(e) {
      if (!e.isOn(OPTIONS) && !e.isOn(FORMAT)) return undefined;
      const format = loadFormatOf(e);
      const [, takes, since = 0] =
        LOADERS.find(([formats]) => formats.test(format)) ?? [];
      const what = `the \`--${FORMAT}\` ${format}`;
      const strategy = e.text("safetensors-load-strategy") ?? "lazy";
      return [
        takes &&
          e.isWithin(since) &&
          Object.keys(e.json(OPTIONS) ?? {}).map(
            (key) =>
              !takes.includes(key) && {
                at: OPTIONS,
                message: `${what} takes no \`${key}\` in \`--${OPTIONS}\``,
                hint: `remove it, or set the \`${FORMAT}\` that it is for${takes.length > 0 ? `: this one takes ${listed(takes)}` : ""}`,
              },
          ),
        e.isWithin(26) &&
          takes?.includes(THREADS) &&
          e.key(OPTIONS, THREADS) === true &&
          strategy !== "lazy" &&
          clash(
            OPTIONS,
            `\`${THREADS}\``,
            `the \`--safetensors-load-strategy\` ${strategy}`,
          ),
        e.isWithin(20) &&
          format === "instanttensor" &&
          feature(FORMAT, what, { excludes: [gpuIfBy("amd", e)] }),
        e.isWithin(35) &&
          format === "ipc_cache" &&
          e.isOn("enable-eplb") &&
          clash(FORMAT, what, "`--enable-eplb`"),
      ];
    },
  },
};
