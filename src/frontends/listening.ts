// Where an engine's servers listen. Its front end decides, since that knows who calls them.
import type { Deployment, EngineProcess } from "../engines/engine.js";
import type { Address } from "../services/service.js";
import { OWN_ADDRESS, type Word } from "../services/word.js";

export function addressWord(address: Address): Word {
  return address === "node" ? OWN_ADDRESS : address;
}

/** Where other nodes reach a server. A pod has no other network to keep it from. */
export function sharedAddress({ pods }: Deployment): Address {
  return pods ? "0.0.0.0" : "node";
}

export function listeningOn(
  address: Address,
  process: EngineProcess,
): EngineProcess {
  const { flags, ports, ready } = process.service;
  if (!ready) return process;
  const { http, bootstrap } = process.ports;
  const service = {
    ...process.service,
    flags: [...flags, ["--host", addressWord(address)]],
    ports: ports.map((port) =>
      [http, bootstrap].includes(port.number) ? { ...port, address } : port,
    ),
    ready: { ...ready, address: address === "node" ? address : "127.0.0.1" },
  } as const;
  return { ...process, service };
}
