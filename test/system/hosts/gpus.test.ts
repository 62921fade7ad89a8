import { expect, onTestFinished, test } from "vitest";
import { until } from "../../support/processes.js";
import { startDocker } from "../rig/docker.js";
import { Machine } from "../rig/machine.js";
import {
  GPU_VOLUME,
  VLLM_IMAGE,
  freeMemory,
  installGpus,
  startHolder,
} from "./gpus.js";

test("the stand-ins share one account, so a seat that does not fit really fails", async () => {
  const machine = await Machine.start("gpu1");
  onTestFinished(() => machine.stop());
  await startDocker(machine);
  await installGpus(machine, [
    { index: 0, totalMiB: 20_480, reservedMiB: 480 },
  ]);
  const sh = (line: string) => machine.run(["bash", "-c", line]);
  const vllm = `docker run --network none -v ${GPU_VOLUME}`;

  await startHolder(machine, "speech", 0, 12_000);
  const refused = await sh(
    `${vllm} ${VLLM_IMAGE} m --gpu-memory-utilization 0.5`,
  );
  expect(refused.stderr).toContain("less than desired GPU memory utilization");

  const flags =
    "--gpu-memory-utilization=0.2 --kv-cache-memory-bytes 1104674816";
  await sh(`${vllm} -d --name seat ${VLLM_IMAGE} m ${flags}`);
  const log = await until("the boot", async () => {
    const { output } = await sh("docker logs seat");
    return output.includes("startup complete") ? output : "";
  });
  expect(log).toContain("reserved 1.03 GiB memory for KV Cache");
  expect(log).toContain("GPU KV cache size: 77,056 tokens");
  expect(await freeMemory(machine)).toEqual({ 0: 20_000 - 12_000 - 3054 });

  const apps = await sh(
    "nvidia-smi --query-compute-apps=pid,used_memory --format=csv,noheader",
  );
  const pid = /(\d+), 3054 MiB/.exec(apps.stdout)?.[1];
  const top = await sh("docker top seat -eo pid");
  expect(top.stdout.split(/\s+/)).toContain(pid);

  await sh("docker stop seat");
  expect(await freeMemory(machine)).toEqual({ 0: 8000 });
});
