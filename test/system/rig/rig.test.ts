import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { startDocker } from "./docker.js";
import { buildImage } from "./image.js";
import { Machine } from "./machine.js";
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
