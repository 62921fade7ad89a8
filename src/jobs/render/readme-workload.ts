import { markdownCode } from "../../formats/markdown.js";
import { grouped, listed, plural, roughDuration } from "../../formats/plain.js";
import { distinct } from "../../formats/stored/lists.js";
import { isConversations, isTrace } from "../../services/workload.js";
import { percentText, targetText } from "../../workloads/load-schema.js";
import type { BenchmarkPlan } from "../../workloads/plan/benchmark.js";
import type { JobPlan } from "../plan/types.js";

/** Empty where no part can be estimated. */
export function timeItem({ time, work, nodes, gpusPerNode }: JobPlan): string {
  const { boot, workloads, total } = time;
  const parts = workloads.map(
    ({ benchmark: { name }, likely }) =>
      `${roughDuration(likely)} for ${name ? markdownCode(name) : "the benchmark"}`,
  );
  if (total === undefined) return listed(parts);
  const gpuHours = Number(
    ((total * nodes * gpusPerNode) / 3600).toPrecision(2),
  );
  return `about ${roughDuration(total)}, or ${plural(gpuHours, "GPU-hour")}${work.eval ? ", without the evaluation" : ""}: ${listed([`${roughDuration(boot)} to boot`, ...parts])}`;
}

/** A workload's label and its line in the job's README. */
export function workloadItem({
  name,
  settings,
  points,
  search,
  wholeTrace,
}: BenchmarkPlan): [string, string] {
  const { isl, osl, dataset, repeats, profile, prefixes = 1 } = settings;
  const { "shared-prefix": shared, "request-rate": rate } = settings;
  const { concurrency, rates, slo } = settings;
  const counts = distinct(points.map(({ prompts }) => grouped(prompts)));
  const requests = wholeTrace
    ? "all requests"
    : isConversations(settings)
      ? `${settings.duration ? "" : listed(counts, "or")} conversations`.trim()
      : `${isTrace(settings) ? "the first " : ""}${listed(counts, "or")} requests`.trim();
  const parts = [
    dataset && `${requests} of ${markdownCode(dataset.path)}`,
    isl && osl && `up to ${grouped(isl)} tokens in and ${grouped(osl)} out`,
    shared &&
      `with ${plural(prefixes, "shared prefix", "shared prefixes")} of ${grouped(shared)} tokens`,
    settings["chat-template"] && "in the chat template",
    rate && `${plural(rate, "request")} a second`,
    rates && `at ${listed(rates.map(String))} requests a second`,
    concurrency.length > 0 &&
      `at concurrency ${listed(concurrency.map(String))}`,
    search &&
      `searching ${markdownCode(search.over)} from ${search.min} to ${grouped(search.max)} to within ${percentText(search.within)}`,
    slo && targetText(slo),
    repeats > 1 && `${repeats} times`,
    `with the ${markdownCode(settings.client)} client`,
    profile && `and a profile at concurrency ${profile}`,
  ];
  return [
    name ? `Benchmark ${markdownCode(name)}` : "Benchmark",
    parts.filter(Boolean).join(", "),
  ];
}
