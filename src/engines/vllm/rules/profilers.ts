// The options of the torch and Proton profilers.
import { feature, needs, type Found, type Rules } from "./rule.js";
import { textIn, type ResolvedSettings } from "../settings.js";
import { gpuIfBy } from "./words.js";

const AT = "profiler-config";

/** Each key that belongs to one profiler, with the value that says nothing. */
const OPTIONS = {
  torch: {
    torch_profiler_dir: "",
    torch_profiler_activities: null,
    capture_torch_profiler: false,
  },
  proton: {
    proton_profiler_dir: "",
    proton_context: "shadow",
    proton_data: "tree",
    proton_backend: null,
    proton_mode: null,
    proton_hook: null,
    proton_output_format: null,
    proton_graph_attribution: false,
  },
};

function protonFaults(e: ResolvedSettings): Found {
  const data = e.key(AT, "proton_data") ?? "tree";
  const format = textIn(e.key(AT, "proton_output_format"));
  const formatData = format === "chrome_trace" ? "trace" : "tree";
  const [mode] = textIn(e.key(AT, "proton_mode")).toLowerCase().split(":");
  const isAttributed = e.key(AT, "proton_graph_attribution") === true;
  const hasGraphs = e.isWithin(32) && e.usesGraphs;
  return [
    feature(AT, "`profiler: proton`", {
      needs: [
        hasGraphs &&
          !isAttributed &&
          "`proton_graph_attribution` or `--enforce-eager`",
      ],
      excludes: [
        gpuIfBy("amd", e),
        textIn(e.key(AT, "proton_profiler_dir")).includes("://") &&
          "a `proton_profiler_dir` that is no local folder",
      ],
    }),
    format &&
      data !== formatData &&
      needs(
        AT,
        `the \`proton_output_format\` ${format}`,
        `\`proton_data: ${formatData}\``,
      ),
    hasGraphs &&
      mode === "pcsampling" &&
      needs(AT, "the `proton_mode` pcsampling", "`--enforce-eager`"),
    isAttributed &&
      feature(AT, "`proton_graph_attribution`", {
        needs: [data !== "tree" && "`proton_data: tree`"],
        excludes: [
          mode === "periodic_flushing" && "the `proton_mode` periodic_flushing",
        ],
      }),
  ];
}

export const profilerRules: Rules = {
  "profiler-setting": {
    summary:
      "A profiler lacks its folder, or has options that do not go together.",
    since: 14,
    find(e) {
      if (!e.json(AT)) return undefined;
      const chosen = e.key(AT, "profiler");
      return [
        Object.entries(OPTIONS).map(([name, options]) => {
          const folder = `${name}_profiler_dir`;
          if (name === chosen)
            return (
              !e.key(AT, folder) &&
              needs(AT, `\`profiler: ${name}\``, `\`${folder}\``)
            );
          return Object.entries(options).map(
            ([key, unset]) =>
              (e.key(AT, key) ?? unset) !== unset &&
              needs(AT, `\`${key}\``, `\`profiler: ${name}\``),
          );
        }),
        chosen === "proton" && e.isWithin(29) && protonFaults(e),
      ];
    },
  },
};
