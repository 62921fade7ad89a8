// A native router on Kubernetes.
import type { EngineProcess } from "../../engines/engine.js";
import { onePort, soleService } from "../../services/service.js";
import { portWord, type FlagWords } from "../../services/word.js";
import type { Discovery, FrontEndPlan, RoutedJob } from "../frontend.js";
import { commandOf, type RouterProgram } from "../replicas/plan.js";
import type { ReplicaSettings } from "../replicas/schema.js";

export function discoveryFlags(
  { namespace, selector }: Discovery,
  [server]: readonly EngineProcess[],
  isSplit: boolean,
): FlagWords[] {
  if (!server) throw new Error("a job was planned without an engine");
  return [
    ["--service-discovery"],
    ["--service-discovery-namespace", namespace],
    ["--service-discovery-port", portWord(server.ports.http)],
    ...(isSplit
      ? [
          ["--prefill-selector", ...selector("prefill")],
          ["--decode-selector", ...selector("decode")],
        ]
      : [["--selector", ...selector()]]),
  ];
}

/** The Service stands before its replicas, in Envoy's place. */
export function planPod(
  job: RoutedJob<ReplicaSettings>,
  { node }: Discovery,
  program: RouterProgram,
  annotation: string,
): Pick<FrontEndPlan, "services" | "files" | "entry" | "record" | "pods"> {
  const { router, ports, "router-version": version } = job.settings;
  const { listen, replicas } = router;
  const port = ports.router;
  const { flags, morePorts } = program.listening(listen, port, 0);
  const service = soleService(node, commandOf(job, program), {
    flags,
    ports: [onePort("router", listen, port), ...morePorts],
    ready: { address: "node", port, path: "/readiness", livePath: "/liveness" },
  });
  return {
    services: [service],
    files: {},
    entry: { service: service.name, port },
    record: { version, replicas },
    pods: {
      replicas,
      marks: ({ ports: { bootstrap } }) =>
        bootstrap ? { annotations: { [annotation]: `${bootstrap}` } } : {},
    },
  };
}
