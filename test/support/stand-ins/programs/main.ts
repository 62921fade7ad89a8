/** Every stand-in, in one program whose first argument says which to be. */
import { client, lmEval } from "./clients.js";
import { engine } from "./engine.js";
import { envoy } from "./envoy.js";
import { epp } from "./epp.js";
import { sidecar } from "./sidecar.js";
import { runtime, sbatch, srun } from "./slurm.js";
import { argv, faultOf, flag, stayAlive, worldFile } from "./world.js";

function samplePower(): void {
  const sample = () => {
    const time = new Date()
      .toISOString()
      .replaceAll("-", "/")
      .replace("T", " ")
      .slice(0, -1);
    for (const gpu of flag("--id")!.split(","))
      console.log(`${time}, ${gpu}, 250.00`);
  };
  setInterval(sample, Number(flag("--loop-ms")));
  stayAlive();
}

function nvidiaSmi(): void {
  const fault = faultOf("nvidia-smi");
  if (fault === "no-driver") {
    console.log("NVIDIA-SMI has failed: it cannot reach the driver.");
    process.exit(9);
  }
  if (flag("--query-gpu") === "uuid")
    return console.log(
      flag("--id")!
        .replaceAll(/(\d+),?/g, "GPU-$1\n")
        .trim(),
    );
  // Runs claim GPUs by UUID, and each test has a machine of its own.
  if (flag("--query-gpu") === "index,uuid") {
    for (let gpu = 0; gpu < (fault === "two-gpus" ? 2 : 8); gpu++)
      console.log(`${gpu}, GPU-${gpu}-${worldFile("").slice(-40)}`);
    return;
  }
  if (flag("--loop-ms")) return samplePower();
  const details = flag("--query-gpu")?.includes("driver_version")
    ? ", Stand-in, 81559 MiB, 580.1"
    : "";
  const lists = argv.includes("-L") || argv.includes("--list-gpus");
  for (let gpu = 0; gpu < (fault === "two-gpus" ? 2 : 8); gpu++)
    console.log(
      lists
        ? `GPU ${gpu}: Stand-in (UUID: GPU-${gpu})`
        : `${gpu}${details}${flag("--query-gpu")?.endsWith("uuid") ? `, GPU-${gpu}` : ""}`,
    );
}

const PROGRAMS: Record<string, () => unknown> = {
  vllm: argv[0] === "bench" ? client : engine,
  "pd-sidecar": sidecar,
  epp,
  envoy,
  lm_eval: lmEval,
  "nvidia-smi": nvidiaSmi,
  "bench-client": client,
  sbatch,
  srun,
  docker: () => runtime("docker"),
  apptainer: () => runtime("apptainer"),
};

PROGRAMS[process.argv[2]!]!();
