import { markdownCode } from "../../formats/markdown.js";
import { grouped, listed, plural } from "../../formats/plain.js";
import { distinct } from "../../formats/stored/lists.js";
import { isTrace } from "../../services/workload.js";
import type { BenchmarkPlan } from "../../workloads/plan/benchmark.js";

/** A workload's label and its line in the job's README. */
export function workloadItem({
  name,
  settings,
  points,
  wholeTrace,
}: BenchmarkPlan): [string, string] {
  const { isl, osl, dataset, repeats, profile, prefixes = 1 } = settings;
  const { "shared-prefix": shared, "request-rate": rate } = settings;
  const counts = distinct(points.map(({ prompts }) => grouped(prompts)));
  const requests = wholeTrace
    ? "all requests"
    : `${isTrace(settings) ? "the first " : ""}${listed(counts, "or")} requests`;
  const parts = [
    dataset && `${requests} of ${markdownCode(dataset.path)}`,
    isl && osl && `up to ${grouped(isl)} tokens in and ${grouped(osl)} out`,
    shared &&
      `with ${plural(prefixes, "shared prefix", "shared prefixes")} of ${grouped(shared)} tokens`,
    settings["chat-template"] && "in the chat template",
    rate && `${plural(rate, "request")} a second`,
    `at concurrency ${listed(settings.concurrency.map(String))}`,
    repeats > 1 && `${repeats} times`,
    `with the ${markdownCode(settings.client)} client`,
    profile && `and a profile at concurrency ${profile}`,
  ];
  return [
    name ? `Benchmark ${markdownCode(name)}` : "Benchmark",
    parts.filter(Boolean).join(", "),
  ];
}
