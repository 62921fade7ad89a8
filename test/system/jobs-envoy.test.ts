import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { JobSite } from "../support/job-site.js";
import { start } from "../support/processes.js";
import { ROOT } from "../support/project.js";
import { tool } from "./rig/tools.js";

async function expectAccepted(cwd: string) {
  const argv = [tool("envoy"), "--mode", "validate", "-c", "envoy.yaml"];
  const { status, output } = await start(argv, { cwd }).done;
  expect(status, output).toBe(0);
  expect(output).not.toMatch(/deprecated/i);
}

const ROUTED = readdirSync(join(ROOT, "out/jobs")).filter((name) =>
  existsSync(join(ROOT, "out/jobs", name, "envoy.yaml")),
);

test.each(ROUTED)("Envoy accepts the configuration of %s", async (name) => {
  await expectAccepted(join(ROOT, "out/jobs", name));
});

test("Envoy accepts open listeners, moved ports and the highest concurrency", async () => {
  const site = new JobSite();
  onTestFinished(() => site.remove());
  await site.generate({
    job: {
      router: { listen: "0.0.0.0", "admin-listen": "0.0.0.0" },
      ports: { envoy: 18_080, "envoy-admin": 19_901, epp: 19_002 },
      benchmark: { isl: 8, osl: 8, concurrency: 1_000_000 },
    },
  });
  await expectAccepted(site.folder);
});
