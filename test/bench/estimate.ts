// Holds the estimate of speed against measured curves: npm run bench:estimate [-- CURVES.json]
// The file is aiconfigurator's silicon_sample.csv grouped by layout, with `points` as [concurrency, TTFT ms, TPOT ms].
import { readFileSync } from "node:fs";
import { groupsOf } from "../../src/formats/stored/lists.js";
import { leastLatencies, likelyAt } from "../../src/models/speed/load.js";
import { MODELS, lengthsAt, ownCurves, poolFor } from "../models/curves.js";

const like = (name: string, sizes: object = {}) => ({
  ...MODELS[name],
  ...sizes,
});
const qwen35: any = MODELS["Qwen3.5-35B-A3B"];

/** Those that the fixtures lack are their kin with other sizes. */
const SHAPES: [RegExp, object][] = [
  [/DeepSeek/, like("DeepSeek-R1")],
  [/Llama-3.1-70B/, like("Llama-3.1-70B")],
  [/Llama-3.1-8B/, like("Llama-3.1-8B")],
  [/MiniMax/, like("MiniMax-M2.5")],
  [/gpt-oss/, like("gpt-oss-120b")],
  [/Qwen3-32B/, like("Qwen3-32B")],
  [/GLM-5/, like("GLM-5.2-FP8")],
  [
    /Kimi/,
    like("DeepSeek-R1", {
      n_routed_experts: 384,
      num_attention_heads: 64,
      num_key_value_heads: 64,
      first_k_dense_replace: 1,
      vocab_size: 163_840,
    }),
  ],
  [
    /Qwen3-235B/,
    like("Qwen3-30B-A3B-FP8", {
      hidden_size: 4096,
      num_hidden_layers: 94,
      num_attention_heads: 64,
      moe_intermediate_size: 1536,
    }),
  ],
  [
    /Qwen3.5/,
    {
      ...qwen35,
      text_config: {
        ...qwen35.text_config,
        hidden_size: 4096,
        num_hidden_layers: 60,
        num_attention_heads: 32,
        linear_num_value_heads: 64,
        num_experts: 512,
        num_experts_per_tok: 10,
        moe_intermediate_size: 1024,
        shared_expert_intermediate_size: 1024,
      },
    },
  ],
];

const FORMATS: Record<string, object | undefined> = {
  bf16: undefined,
  fp8: { quant_method: "fp8" },
  fp4: { quant_method: "modelopt", quant_algo: "NVFP4" },
  int4: { quant_method: "awq", bits: 4, group_size: 32 },
};

function publicCurve(curve: any) {
  const { model_path: name, precision, system } = curve;
  const shape = SHAPES.find(([form]) => form.test(name))![1];
  const model =
    precision && !name.includes("gpt-oss")
      ? { ...shape, quantization_config: FORMATS[precision] }
      : shape;
  const poolOf = (role: string) =>
    poolFor(model, system.replace("_sxm", ""), {
      tp: curve[`${role}tp_size`],
      dp: curve[`${role}attention_dp_size`] || 1,
      workers: curve[`${role}num_workers`],
      kvElementBytes: precision?.startsWith("fp") ? 1 : 2,
    });
  const decode = poolOf(curve.mode === "agg" ? "" : "decode_");
  return {
    ...curve,
    model: name,
    pools: {
      prefill: curve.mode === "agg" ? decode : poolOf("prefill_"),
      decode,
    },
    points: curve.points.map(([concurrency, ttft, tpot]: number[]) => ({
      concurrency,
      ttft: ttft! / 1000,
      tpot: tpot! / 1000,
    })),
  };
}

const quantiles = (values: number[]) =>
  [0.1, 0.5, 0.9]
    .map((q) =>
      values
        .toSorted((a, b) => a - b)
        [Math.floor(q * values.length)]!.toFixed(2),
    )
    .join(" / ");

function report(title: string, curves: any[]) {
  const points = curves.flatMap((curve) => {
    const least = leastLatencies(curve.pools, lengthsAt(curve, 0.8));
    return curve.points.map((point: any) => ({
      curve,
      point,
      ttft: point.ttft / least.ttft,
      tpot: point.tpot / least.tpot,
      likely:
        likelyAt(curve.pools, lengthsAt(curve, 0.9), point.concurrency).tpot /
        point.tpot,
    }));
  });
  const wrong = points.filter(({ ttft, tpot }) => ttft < 1 || tpot < 1);
  const nearest = (key: "ttft" | "tpot") =>
    Math.min(...points.map((p) => p[key])).toFixed(2);
  console.log(
    `${title}: ${curves.length} curves, ${points.length} points, ${wrong.length} faster than the bound. ` +
      `Least measured ÷ bound: TTFT ${nearest("ttft")}, TPOT ${nearest("tpot")}. Likely ÷ measured TPOT (p10 / p50 / p90): ${quantiles(points.map((p) => p.likely))}`,
  );
  return wrong;
}

const wrong = report("H200, our own", ownCurves());
const [path] = process.argv.slice(2);
if (path) {
  const curves = (JSON.parse(readFileSync(path, "utf8")) as any[]).map(
    publicCurve,
  );
  for (const group of groupsOf(curves, ({ model }) => model))
    report(group[0].model, group);
  wrong.push(...report("All public", curves));
}
for (const { curve, point, ttft, tpot } of wrong) {
  const { pools: _, points: __, ...layout } = curve;
  console.log(
    JSON.stringify({
      ...layout,
      ...point,
      ttftOverBound: ttft,
      tpotOverBound: tpot,
    }),
  );
}
process.exitCode = Number(wrong.length > 0);
