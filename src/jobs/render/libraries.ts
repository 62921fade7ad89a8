// The run-time bash of each script. None of it holds anything of a recipe.
import common from "../../../templates/jobs/common.sh?raw";
import json from "../../../templates/jobs/json.sh?raw";
import apptainer from "../../../templates/jobs/launcher/apptainer.sh?raw";
import blame from "../../../templates/jobs/launcher/blame.sh?raw";
import docker from "../../../templates/jobs/launcher/docker.sh?raw";
import hostImage from "../../../templates/jobs/launcher/host-image.sh?raw";
import local from "../../../templates/jobs/launcher/local.sh?raw";
import mounts from "../../../templates/jobs/launcher/mounts.sh?raw";
import none from "../../../templates/jobs/launcher/none.sh?raw";
import pyxis from "../../../templates/jobs/launcher/pyxis.sh?raw";
import record from "../../../templates/jobs/launcher/record.sh?raw";
import addresses from "../../../templates/jobs/launcher/slurm-addresses.sh?raw";
import slurm from "../../../templates/jobs/launcher/slurm.sh?raw";
import status from "../../../templates/jobs/launcher/status.sh?raw";
import supervise from "../../../templates/jobs/launcher/supervise.sh?raw";
import children from "../../../templates/jobs/node/children.sh?raw";
import guard from "../../../templates/jobs/node/guard.sh?raw";
import faults from "../../../templates/jobs/node/faults.sh?raw";
import handOver from "../../../templates/jobs/node/hand-over.sh?raw";
import main from "../../../templates/jobs/node/main.sh?raw";
import metrics from "../../../templates/jobs/node/metrics.sh?raw";
import network from "../../../templates/jobs/node/network.sh?raw";
import power from "../../../templates/jobs/node/power.sh?raw";
import preflight from "../../../templates/jobs/node/preflight.sh?raw";
import nodeRecord from "../../../templates/jobs/node/record.sh?raw";
import report from "../../../templates/jobs/node/report.sh?raw";
import requests from "../../../templates/jobs/node/requests.sh?raw";
import results from "../../../templates/jobs/node/results.sh?raw";
import services from "../../../templates/jobs/node/services.sh?raw";
import stalls from "../../../templates/jobs/node/stalls.sh?raw";
import steps from "../../../templates/jobs/node/steps.sh?raw";
import resume from "../../../templates/jobs/resume.sh?raw";
import submit from "../../../templates/jobs/submit.sh?raw";
import rootCause from "../../engines/root-cause.sh?raw";
import type { JobPlan } from "../plan/types.js";

const RUNTIMES = {
  docker: [docker, mounts],
  pyxis: [pyxis, hostImage, mounts],
  apptainer: [apptainer, hostImage, mounts],
};

export const SUBMIT_LIBRARY = joined([submit, resume, json, common]);
export const LOCAL_LIBRARY = joined([local, resume]);

export function nodeLibrary({ bash }: JobPlan): string {
  return joined([
    main,
    preflight,
    guard,
    services,
    requests,
    steps,
    results,
    handOver,
    metrics,
    stalls,
    faults,
    rootCause,
    nodeRecord,
    power,
    children,
    network,
    report,
    json,
    common,
    ...bash,
  ]);
}

export function batchLibrary({ container }: JobPlan): string {
  const runtime = container ? RUNTIMES[container.runtime] : [none];
  return joined([
    supervise,
    blame,
    slurm,
    addresses,
    ...runtime,
    status,
    record,
    json,
    common,
  ]);
}

// A part's first line tells ShellCheck how to read it alone.
function joined(parts: readonly string[]): string {
  return parts.map((part) => part.slice(part.indexOf("\n") + 1)).join("\n");
}
