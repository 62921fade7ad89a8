import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { startDocker } from "./docker.js";
import { buildImage } from "./image.js";
import { Machine } from "./machine.js";
import { Slurm } from "./slurm.js";
import { startSshd } from "./sshd.js";

const COMPOSE = `
services:
  web:
    image: rig/web
    init: true
    ports: ["8011:80"]
    healthcheck: {test: [CMD, curl, -f, "localhost/hello"], interval: 1s}
`;

test("a machine runs Compose behind ssh and sudo, and leaves nothing", async () => {
  const machine = await Machine.start("gpu1");
  onTestFinished(() => machine.stop());
  await startDocker(machine);
  await startSshd(machine);
  await buildImage(machine, "rig/web", {
    programs: ["bash", "curl"],
    files: { "/www/hello": "hello" },
    changes: ['CMD ["httpd", "-f", "-h", "/www"]'],
  });
  machine.write("/opt/rig-stack/compose.yaml", COMPOSE);

  const up = "cd /opt/rig-stack && sudo docker compose up -d --wait";
  await machine.must(["ssh", "root@gpu1", up]);
  expect(await machine.must(["curl", "-s", "127.0.0.1:8011/hello"])).toBe(
    "hello",
  );
  expect(machine.processes()).toContain("httpd -f -h /www");

  await machine.stop();
  expect([machine.dir, "/opt/rig-stack"].filter(existsSync)).toEqual([]);
});

test("Slurm gives each task a node of its own, and shows what a job leaves", async () => {
  const slurm = await Slurm.start(2);
  onTestFinished(() => slurm.stop());
  const task = 'echo "$(hostname) $(hostname -i) $CUDA_VISIBLE_DEVICES"';
  const srun = ["srun", "-N2", "--gres=gpu:2", "bash", "-c", task];
  expect((await slurm.login.must(srun)).trim().split("\n").sort()).toEqual([
    "node1 10.77.0.2 0,1",
    "node2 10.77.0.3 0,1",
  ]);

  const sbatch = ["sbatch", "--parsable", "--wrap", "sleep 500 & exit 1"];
  const id = (await slurm.login.must(sbatch)).trim();
  expect(await slurm.finalState(id)).toBe("FAILED");
  expect(slurm.strayProcesses()).toEqual(["node1: sleep 500"]);
});
