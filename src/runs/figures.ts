// A result's figures under InferenceX's names: tokens a second, and seconds.
import { numberOf, type Fields } from "../formats/stored/values.js";
import type { Gpus } from "./gpus.js";

/** Null where a figure was not measured. */
export type Figures = Readonly<Record<string, number | null>>;

const LATENCY = /^(mean|median|std|p[\d.]+)_(ttft|tpot|itl|e2el)_ms$/;

/** Every row has these, so that a script finds them whichever percentiles the client wrote. */
export const CORE_FIGURES = [
  "tput_per_gpu",
  "output_tput_per_gpu",
  "input_tput_per_gpu",
  "median_intvty",
  "median_ttft",
  "median_tpot",
  "median_itl",
  "median_e2el",
];

/** Those that `compare` judges unless it is told others, and whose spread is reported. */
export const MAIN_FIGURES = ["tput_per_gpu", "median_intvty", "median_ttft"];

export function figuresOf(result: Fields, gpus: Gpus | undefined): Figures {
  return {
    ...throughputsOf(result, gpus),
    // With no request completed, the clients write zeros, which are no latencies.
    ...(result.completed === 0 ? {} : latenciesOf(result)),
  };
}

/** The same from a record's figures, whose times are in seconds. */
export function recordedFigures(
  recorded: Fields,
  gpus: Gpus | undefined,
): Figures {
  const figures = { ...throughputsOf(recorded, gpus) };
  for (const [name, value] of Object.entries(recorded)) {
    const [, statistic, metric] = LATENCY.exec(`${name}_ms`) ?? [];
    if (!statistic) continue;
    figures[name] = measured(value) ?? null;
    if (metric === "tpot")
      figures[`${statistic}_intvty`] = quotient(1, measured(value));
  }
  return figures;
}

function throughputsOf(result: Fields, gpus: Gpus | undefined): Figures {
  const total = totalThroughput(result);
  const output = measured(result.output_throughput);
  const input =
    total === undefined || output === undefined ? undefined : total - output;
  return {
    tput_per_gpu: quotient(total, gpus?.all),
    output_tput_per_gpu: quotient(output, gpus?.decode),
    // Aggregated engines read the prompts too.
    input_tput_per_gpu: quotient(input, gpus?.prefill || gpus?.all),
  };
}

export function energyOf(result: Fields, gpus: Gpus, watts: number): Figures {
  return {
    tokens_per_joule: quotient(totalThroughput(result), watts),
    output_tokens_per_joule: quotient(
      measured(result.output_throughput),
      watts,
    ),
    watts_per_gpu: watts / gpus.all,
  };
}

export function totalThroughput(result: Fields): number | undefined {
  if (result.total_token_throughput !== undefined) {
    return measured(result.total_token_throughput);
  }
  const { total_input_tokens: read, total_output_tokens: written } = result;
  return measured((Number(read) + Number(written)) / Number(result.duration));
}

function latenciesOf(result: Fields): Figures {
  const figures: Record<string, number | null> = {};
  for (const key of Object.keys(result).filter((name) =>
    name.endsWith("_ms"),
  )) {
    const [, statistic, metric] =
      LATENCY.exec(key.replace("e2e_latency", "e2el")) ?? [];
    if (!statistic) continue;
    const ms = measured(result[key]);
    // Clients write 0 where no answer had a second token.
    if (ms === 0 && /tpot|itl/.test(metric ?? "")) continue;
    for (const name of statistic === "p50" ? ["p50", "median"] : [statistic]) {
      if (name !== statistic && `median_${metric}_ms` in result) continue;
      figures[`${name}_${metric}`] = quotient(ms, 1000);
      if (metric === "tpot") figures[`${name}_intvty`] = quotient(1000, ms);
    }
  }
  return figures;
}

function measured(value: unknown): number | undefined {
  return Number(value) >= 0 ? numberOf(value) : undefined;
}

function quotient(a: number | undefined, b: number | undefined): number | null {
  return measured(Number(a) / Number(b)) ?? null;
}
