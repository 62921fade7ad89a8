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
  "engines bind their node's address, and CUDA counts as nvidia-smi does": ({
    processes,
    nodes,
  }) => {
    for (const { argv, env, node, role, headless } of processes) {
      env.CUDA_DEVICE_ORDER = "PCI_BUS_ID";
      if (argv.includes("--master-addr"))
        argv.splice(
          argv.lastIndexOf("--master-addr") + 2,
          0,
          "--master-port",
          "29501",
        );
      if (!headless && (role !== "decode" || nodes === 1))
        argv.push("--host", `<node-${node}>`);
      if (nodes > 1) continue;
      env.GLOO_SOCKET_IFNAME = env.NCCL_SOCKET_IFNAME = "lo";
      if (role !== "aggregated") env.UCX_NET_DEVICES = "lo<rdma-ports>";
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
