// Each script carries only the parts of the run-time bash that its job uses.
import batchTemplate from "../../../templates/jobs/job.slurm.eta?raw";
import serverTemplate from "../../../templates/jobs/server.sh.eta?raw";
import addresses from "../../../templates/jobs/batch/addresses.sh?raw";
import apptainer from "../../../templates/jobs/batch/apptainer.sh?raw";
import docker from "../../../templates/jobs/batch/docker.sh?raw";
import hostImage from "../../../templates/jobs/batch/host-image.sh?raw";
import mounts from "../../../templates/jobs/batch/mounts.sh?raw";
import none from "../../../templates/jobs/batch/none.sh?raw";
import pyxis from "../../../templates/jobs/batch/pyxis.sh?raw";
import status from "../../../templates/jobs/batch/status.sh?raw";
import supervise from "../../../templates/jobs/batch/supervise.sh?raw";
import benchmark from "../../../templates/jobs/node/benchmark.sh?raw";
import children from "../../../templates/jobs/node/children.sh?raw";
import engines from "../../../templates/jobs/node/engines.sh?raw";
import evaluation from "../../../templates/jobs/node/eval.sh?raw";
import inferencex from "../../../templates/jobs/node/inferencex.sh?raw";
import main from "../../../templates/jobs/node/main.sh?raw";
import network from "../../../templates/jobs/node/network.sh?raw";
import preflight from "../../../templates/jobs/node/preflight.sh?raw";
import report from "../../../templates/jobs/node/report.sh?raw";
import router from "../../../templates/jobs/node/router.sh?raw";
import serve from "../../../templates/jobs/node/serve.sh?raw";
import runFolder from "../../../templates/jobs/run-folder.sh?raw";
import submit from "../../../templates/jobs/submit.sh?raw";
import type { JobPlan } from "../plan/types.js";

const RUNTIMES = {
  docker: [docker, mounts],
  pyxis: [pyxis, hostImage, mounts],
  apptainer: [apptainer, hostImage, mounts],
};

export function serverLibrary(plan: JobPlan): string {
  return joined([
    main,
    preflight,
    engines,
    router,
    plan.benchmark && benchmark,
    plan.eval && evaluation,
    plan.inferencexDir && inferencex,
    plan.serve && serve,
    children,
    network,
    report,
    runFolder,
  ]);
}

export function batchLibrary({ container }: JobPlan): string {
  const runtime = container ? RUNTIMES[container.runtime] : [none];
  return joined([supervise, ...runtime, addresses, status, runFolder]);
}

export function submitLibrary(): string {
  return joined([submit, runFolder]);
}

/** Whether the scripts set a lower-case variable, and so hide one of that name in their environment. */
export function isScriptVariable(name: string): boolean {
  if (/^[^a-z]|_proxy$/.test(name)) return false;
  const use = new RegExp(`\\$\\{?[#!]?${name}\\b|(?<![\\w-])${name}\\+?=`);
  return [
    [
      serverTemplate,
      main,
      preflight,
      engines,
      router,
      children,
      network,
      report,
    ],
    [benchmark, evaluation, inferencex, serve],
    [
      batchTemplate,
      supervise,
      addresses,
      status,
      none,
      ...Object.values(RUNTIMES).flat(),
    ],
    [submit, runFolder],
  ]
    .flat()
    .some((text) => use.test(text));
}

// A part's first line tells ShellCheck how to read it alone.
function joined(parts: (string | false | undefined)[]): string {
  return parts
    .flatMap((part) => (part ? part.slice(part.indexOf("\n") + 1) : []))
    .join("\n");
}
