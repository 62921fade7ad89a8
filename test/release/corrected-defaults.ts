// The only ways in which a job's programs may differ from the first release's.

/** Each edits a `plan.json` of that release. */
const CORRECTED_DEFAULTS: Record<string, (plan: any) => void> = {
  "VLLM_USE_DEEP_GEMM is left to vLLM": ({ processes }) => {
    for (const { env } of processes) delete env.VLLM_USE_DEEP_GEMM;
  },
  "VLLM_HOST_IP is the node's address": ({ processes }) => {
    for (const { env, node } of processes) env.VLLM_HOST_IP = `<node-${node}>`;
  },
  "remote code is off": ({ processes, benchmark }) => {
    for (const program of [
      ...processes,
      benchmark,
      ...(benchmark?.points ?? []),
    ]) {
      if (!program?.argv) continue;
      program.argv = program.argv.filter(
        (word: string) => word !== "--trust-remote-code",
      );
    }
  },
  "UCX_TLS includes tcp": ({ processes }) => {
    for (const { env } of processes) {
      if (env.UCX_TLS === "cuda_copy,cuda_ipc,rc") env.UCX_TLS += ",tcp";
    }
  },
  "--seed differs from point to point": ({ benchmark }) => {
    for (const { argv, concurrency } of benchmark?.points ?? []) {
      argv.splice(
        argv.indexOf("--result-filename"),
        0,
        "--seed",
        `${concurrency}`,
      );
    }
  },
};

export function withCorrectedDefaults(plan: any) {
  const corrected = structuredClone(plan);
  for (const correct of Object.values(CORRECTED_DEFAULTS)) correct(corrected);
  return corrected;
}
