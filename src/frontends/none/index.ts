// No router: the clients call the job's one engine.
import type { FrontEnd } from "../frontend.js";
import { listeningOn, sharedAddress } from "../listening.js";

export const none = {
  kind: "none" as const,
  engines: ["vllm", "sglang"],
  keys: { job: {}, router: {}, ports: {} },
  codes: {},
  lib: {},
  programs: {},
  balances: false,

  refusal({ roles, settings, pods }) {
    if (roles.some(({ role }) => role !== "aggregated")) {
      return "nothing would send a request through prefill and then decode";
    }
    const engines =
      (roles[0]?.settings.workers ?? 1) * (settings.serve?.replicas ?? 1);
    // On Kubernetes, the Service does.
    return engines > 1 && !pods
      ? `nothing would spread requests over ${engines} engines`
      : undefined;
  },

  plan(job, { processes: [leader, ...followers] }) {
    if (!leader) throw new Error("a job was planned without an engine");
    return {
      processes: [
        listeningOn(job.settings.router.listen, leader),
        ...followers.map((follower) =>
          listeningOn(sharedAddress(job), follower),
        ),
      ],
      services: [],
      files: {},
      entry: { service: leader.service.name, port: leader.ports.http },
      proofs: [],
      picture: [`client --> ${leader.role}`],
      record: {},
    };
  },
} satisfies FrontEnd<unknown>;
