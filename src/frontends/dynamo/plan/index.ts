import { flagOf } from "../../../engines/flags/index.js";
import { pythonModule } from "../../../services/python.js";
import type { Backends, FrontEndPlan } from "../../frontend.js";
import { addressWord } from "../../listening.js";
import { pictureOf, planReplicas } from "../../replicas/plan.js";
import type { DynamoJob } from "../schema.js";
import { planDiscovery } from "./discovery.js";
import { planWorkers } from "./workers.js";
import { portWord } from "../../../services/word.js";

export function planDynamo(job: DynamoJob, backends: Backends): FrontEndPlan {
  const { router, model } = job.settings;
  const discovery = planDiscovery(job, backends.coordinator);
  const processes = planWorkers(job, backends, discovery);
  const workers = processes.filter(({ headless }) => !headless);
  const prefills = workers.filter(({ role }) => role === "prefill").length;
  const { words, check } = pythonModule("dynamo.frontend");
  const replicas = planReplicas(job, backends, {
    command: {
      name: "dynamo-frontend",
      argv: [words],
      env: discovery.env,
      unset: [...(discovery.unset ?? []), { name: "DYN_SYSTEM_PORT" }],
      checks: [check],
      preparations: discovery.preparations,
    },
    defaults: needsTrust(job) ? [["--trust-remote-code"]] : [],
    after: discovery.services.map(({ command }) => command.name),
    listening: (address, port) => ({
      flags: [
        ["--http-host", addressWord(address), "--http-port", portWord(port)],
      ],
      morePorts: [],
    }),
    hasEngines: [
      "router_dynamo.lacks_workers",
      `${prefills}`,
      `${workers.length - prefills}`,
      encodeURIComponent(model.name),
    ],
  });
  return {
    processes,
    services: [...discovery.services, ...replicas.services],
    files: { ...discovery.files, ...replicas.files },
    entry: replicas.entry,
    readiness: replicas.readiness,
    proofs: [],
    hidesEngines: true,
    picture: pictureOf(job, "Dynamo"),
    record: {
      ...replicas.record,
      requestPlane: router["request-plane"],
      natsMaxPayloadMb: router["nats-max-payload-mb"],
    },
  };
}

/** With an engine's chat processor, the front end loads the model's tokenizer in Python too. */
function needsTrust({ roles, routerFlags }: DynamoJob): boolean {
  return (
    flagOf(routerFlags, "dyn-chat-processor") !== undefined &&
    roles.some(
      ({ flags }) => flagOf(flags, "trust-remote-code")?.value === true,
    )
  );
}
