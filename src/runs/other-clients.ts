// aiperf's and GuideLLM's own files, as the results that vLLM's client would have written.
import {
  fieldsOf,
  numberOf,
  recordsOf,
  textOf,
  type Fields,
} from "../formats/stored/values.js";

/** A folder with one of these is aiperf's. */
export const AIPERF_MARKS = new Set([
  "profile_export.jsonl",
  ".aiperf_results_ready.json",
]);
/** What lies beside its summary. `phases` has the warm-up's, and the load's again. */
export const AIPERF_EXTRAS =
  /^(?:phases|(?:inputs|outputs|phase_manifest|\.aiperf_results_ready|.*server_metrics.*|.*_timeslices)\.json)$/;

const PERCENTILES = ["p90", "p95", "p99"];

/** None for a file of neither. */
export function resultsOfOtherClient(fields: Fields): Fields[] {
  if (
    textOf(fields.aiperf_version) &&
    (fields.request_count ?? fields.error_request_count)
  )
    return [ofAiperf(fields)];
  return textOf(fieldsOf(fields.metadata).guidellm_version)
    ? recordsOf(fields.benchmarks).map(ofGuidellm)
    : [];
}

function ofAiperf(summary: Fields): Fields {
  const mean = (metric: string): number | undefined =>
    numberOf(fieldsOf(summary[metric]).avg);
  const latency = (name: string, metric: string): Fields => {
    const own = fieldsOf(summary[metric]);
    return inMs(name, { ...own, mean: own.avg, median: own.p50 });
  };
  const config = fieldsOf(summary.input_config);
  const load = recordsOf(config.phases).findLast(
    ({ kind }) => kind !== "warmup",
  );
  // Its `completed_request_count` holds the failed ones too.
  const completed = mean("request_count") ?? 0;
  const sent = completed + (mean("error_request_count") ?? 0);
  return {
    model_id: recordsOf(fieldsOf(config.models).items)[0]?.name,
    max_concurrency: load?.concurrency,
    request_rate: load?.rate,
    completed,
    num_prompts: summary.was_cancelled
      ? Math.max(sent, numberOf(load?.requests) ?? 0)
      : sent,
    duration: mean("benchmark_duration"),
    total_input_tokens: mean("total_isl"),
    total_output_tokens: mean("total_osl"),
    output_throughput: mean("output_token_throughput") ?? null,
    total_token_throughput: mean("total_token_throughput"),
    ...latency("ttft", "time_to_first_token"),
    // Its ITL is a request's TPOT, and the gaps between chunks are vLLM's ITL.
    ...latency("tpot", "inter_token_latency"),
    ...latency("itl", "inter_chunk_latency"),
    ...latency("e2el", "request_latency"),
  };
}

function ofGuidellm({ config, metrics, duration }: Fields): Fields {
  const { strategy, backend } = fieldsOf(config);
  const { type_: kind, streams, rate } = fieldsOf(strategy);
  const of = (metric: string): Fields =>
    fieldsOf(fieldsOf(fieldsOf(metrics)[metric]).successful);
  const latency = (name: string, metric: string, scale = 1): Fields => {
    const own = of(metric);
    return inMs(
      name,
      { ...own, ...fieldsOf(own.percentiles), std: own.std_dev },
      scale,
    );
  };
  // A request that the end of the load cut off is `incomplete`, and no failure.
  const { successful, errored } = fieldsOf(fieldsOf(metrics).request_totals);
  const [input, output] = ["prompt", "output"].map((side) =>
    Number(of(`${side}_token_count`).total_sum),
  );
  return {
    model_id: fieldsOf(backend).model,
    max_concurrency: kind === "synchronous" ? 1 : streams,
    request_rate: rate,
    completed: successful,
    failed: errored,
    duration,
    total_input_tokens: input,
    total_output_tokens: output,
    output_throughput: numberOf(of("output_tokens_per_second").mean) ?? null,
    total_token_throughput: numberOf(of("tokens_per_second").mean),
    ...latency("ttft", "time_to_first_token_ms"),
    // Its own time for each output token includes the first.
    ...latency("tpot", "inter_token_latency_ms"),
    ...latency("e2el", "request_latency", 1000),
  };
}

function inMs(name: string, statistics: Fields, scale = 1): Fields {
  return Object.fromEntries(
    ["mean", "median", "std", ...PERCENTILES].flatMap((statistic) => {
      const value = numberOf(statistics[statistic]);
      return value === undefined
        ? []
        : [[`${statistic}_${name}_ms`, value * scale]];
    }),
  );
}
