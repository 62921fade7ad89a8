// Builds recipes in TypeScript: one job for each way to split six nodes between prefill and decode.
import {
  formatDiagnostics,
  load,
  plan,
  render,
  write,
  type JobRecipe,
} from "rigsmith";

const jobs: Record<string, JobRecipe> = {};
for (const prefill of [1, 2, 4]) {
  jobs[`split-${prefill}p`] = {
    cluster: "h200",
    model: { name: "openai/gpt-oss-120b", path: "/models/gpt-oss-120b" },
    prefill: { nodes: prefill, workers: prefill },
    decode: { nodes: 6 - prefill, args: { "max-num-seqs": 256 } },
    benchmark: { isl: 8192, osl: 1024, concurrency: [256, 1024] },
  };
}

// With `dir`, the recipes in ./recipes would be read too.
const planned = plan(
  load({ clusters: { h200: { "gpus-per-node": 8 } }, jobs }),
);
process.stderr.write(formatDiagnostics(planned.diagnostics));

write(".", render(planned));
for (const { name, processes } of planned.jobs) {
  console.log(`${name}: ${processes.length} vLLM processes`);
}
