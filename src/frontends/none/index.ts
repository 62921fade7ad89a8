// No router: the clients call the job's one engine.
import type { EngineProcess } from "../../engines/engine.js";
import type { FrontEnd, ListenAddress } from "../frontend.js";

export const none = {
  kind: "none" as const,
  engines: ["vllm", "sglang"],
  keys: { job: {}, router: {}, ports: {} },
  codes: {},
  bash: "",
  programs: {},
  balances: false,

  refusal(roles) {
    if (roles.some(({ role }) => role !== "aggregated")) {
      return "nothing would send a request through prefill and then decode";
    }
    const engines = roles[0]?.settings.workers ?? 1;
    return engines > 1
      ? `nothing would deal requests over ${engines} engines`
      : undefined;
  },

  plan({ settings }, { processes: [leader, ...followers] }) {
    if (!leader) throw new Error("a job was planned without an engine");
    return {
      processes: [listeningOn(settings.router.listen, leader), ...followers],
      services: [],
      files: {},
      entry: { service: leader.service.name, port: leader.ports.http },
      proofs: [],
      picture: [`client --> ${leader.role}`],
      record: {},
    };
  },
} satisfies FrontEnd<unknown>;

function listeningOn(
  address: ListenAddress,
  process: EngineProcess,
): EngineProcess {
  const { flags, ports, ready } = process.service;
  const service = {
    ...process.service,
    flags: [...flags, ["--host", address]],
    ports: ports.map((port) =>
      port.number === process.ports.http ? { ...port, address } : port,
    ),
    ready: ready && { ...ready, address: "127.0.0.1" as const },
  };
  return { ...process, service };
}
