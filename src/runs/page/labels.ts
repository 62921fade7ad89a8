// The page has room for plain words where a terminal has keys.
import { headingOf } from "../columns.js";
import type { Column } from "../table.js";

type Label = Pick<Column, "name" | "unit">;

const PER_GPU = "tokens/s per GPU";
const LABELS: Readonly<Record<string, Label>> = {
  conc: { name: "concurrency" },
  gpus: { name: "GPUs" },
  tput_per_gpu: { name: "throughput", unit: PER_GPU },
  output_tput_per_gpu: { name: "output", unit: PER_GPU },
  input_tput_per_gpu: { name: "input", unit: PER_GPU },
  median_intvty: { name: "interactivity", unit: "tokens/s per user" },
  tokens_per_joule: { name: "energy", unit: "tokens/J" },
};

export function figureWords(key: string): Label {
  const [metric, statistic] = headingOf(key);
  return (
    LABELS[key] ?? {
      name: statistic ? `${statistic.replace("p50", "median")} ${metric}` : key,
    }
  );
}

export function labelOf({ name, unit }: Column): Label {
  const own = figureWords(name);
  return {
    name: own.name,
    unit:
      unit === "change"
        ? unit
        : (own.unit ??
          unit?.replace("tok/s/GPU", PER_GPU).replace("tput", "throughput")),
  };
}
