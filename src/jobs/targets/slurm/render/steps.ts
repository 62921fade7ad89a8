// The steps as a reviewer reads them in server.sh. The runner takes the same from plan.json.
import type { Step } from "../../../../services/service.js";
import type { Variable } from "../../../../services/variable.js";
import { pointsOf } from "../../../../workloads/plan/benchmark.js";
import type { JobPlan } from "../../../plan/types.js";
import { columns, flagBash, variableBash } from "./bash-words.js";

export function stepComment({ work }: JobPlan): string {
  const steps: (Step & { env?: readonly Variable[] })[] = [
    ...work.benchmarks.flatMap(pointsOf),
    ...(work.eval ? [work.eval] : []),
    ...work.benchmarks.flatMap(({ profile }) => profile ?? []),
  ];
  if (steps.length === 0)
    return "# None: the job serves until it is cancelled.";
  const rows = steps.map(({ name, command, env = [], flags }) => [
    name,
    command.name,
    [...env.map(variableBash), ...flags.map(flagBash)].join(" "),
  ]);
  return [
    "# The runner takes these in turn. Each is its command, with its own variables and flags.",
    ...columns(rows).map((row) => `#   ${row}`),
    ...work.benchmarks.flatMap(({ command, search }) =>
      search
        ? `# ${command.name} searches ${search.over} from ${search.min} to ${search.max}, first at ${search.start}. The runner fills in each <point.NAME>.`
        : [],
    ),
  ].join("\n");
}
