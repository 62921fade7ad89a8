// An engine's processes as Dynamo's workers: another program, which serves only health and metrics on the engine's port.
import type { EngineProcess } from "../../../engines/engine.js";
import { versionRank } from "../../../engines/version.js";
import { flagOf } from "../../../engines/flags/index.js";
import { KV_EVENTS, schedulerRanks } from "../../../engines/kv-events.js";
import { isModuleCheck, pythonModule } from "../../../services/python.js";
import {
  onePort,
  type Command,
  type Service,
} from "../../../services/service.js";
import { fixed, layered } from "../../../services/variable.js";
import {
  concat,
  flagName,
  modelDir,
  portWord,
  type FlagWords,
} from "../../../services/word.js";
import type { Backends } from "../../frontend.js";
import { listeningOn } from "../../listening.js";
import { workerOf } from "../flags.js";
import type { DynamoJob } from "../schema.js";
import type { Discovery } from "./discovery.js";

export function planWorkers(
  job: DynamoJob,
  { processes, placements }: Backends,
  discovery: Discovery,
): EngineProcess[] {
  const commands = new Map<Command, Command>();
  const after = discovery.services.map(({ command }) => command.name);
  return processes.map((planned, index) => {
    const process = listeningOn("node", planned);
    const { service, ports, role } = process;
    const command =
      commands.get(service.command) ?? workerCommand(job, process, discovery);
    commands.set(service.command, command);
    const events = kvEvents(job, placements[index]);
    // A process that was given no HTTP port to bind gets none here.
    const serves = service.ports.some(({ number }) => number === ports.http);
    return {
      ...process,
      service: {
        ...service,
        command,
        flags: [
          ...withoutServerFlags(job, role, service.flags),
          ...events.flags,
        ],
        env: serves
          ? [...service.env, fixed("DYN_SYSTEM_PORT", portWord(ports.http))]
          : service.env,
        ports: [...service.ports, ...events.ports],
        after,
      },
    };
  });
}

function workerCommand(
  job: DynamoJob,
  { role, service: { command } }: EngineProcess,
  discovery: Discovery,
): Command {
  const { engine, model } = job.settings;
  const { words, check } = pythonModule(`dynamo.${engine}`);
  // SGLang's own command has both of these.
  const vllmFlags =
    engine === "vllm"
      ? [
          ["--model", modelDir(model.path ?? model.name)],
          ...modeFlags(job, role),
        ]
      : [];
  return {
    ...command,
    argv: [
      words,
      ...vllmFlags,
      ...withoutServerFlags(job, role, command.argv.slice(1)),
    ],
    env: layered(discovery.env, command.env),
    unset: [...(command.unset ?? []), ...(discovery.unset ?? [])],
    preparations: [
      ...(command.preparations ?? []),
      ...(discovery.preparations ?? []),
    ],
    checks: [check, ...(command.checks ?? []).filter((c) => !isModuleCheck(c))],
  };
}

function modeFlags({ settings }: DynamoJob, role: string): FlagWords[] {
  if (role === "aggregated") return [];
  const isOld =
    versionRank(settings["router-version"] ?? "") < versionRank("1.0");
  return [isOld ? [`--is-${role}-worker`] : ["--disaggregation-mode", role]];
}

/** Less the plan's flags for the engine's own HTTP server. The recipe's stay, and are reported. */
function withoutServerFlags(
  { settings, roles }: DynamoJob,
  role: string,
  flags: readonly FlagWords[],
): FlagWords[] {
  const { lacks } = workerOf(settings.engine, settings["router-version"]);
  const given = roles.find((input) => input.role === role)?.flags ?? [];
  return flags.filter((flag) => {
    const name = flagName(flag);
    return name !== "port" && (!lacks.includes(name) || flagOf(given, name));
  });
}

function kvEvents(
  { settings }: DynamoJob,
  placement: Backends["placements"][number] | undefined,
): Pick<Service, "flags" | "ports"> {
  if (
    !placement ||
    !settings.router["kv-events"]?.includes(placement.shape.role)
  )
    return { flags: [], ports: [] };
  const base = settings.ports["kv-events"] + (placement.gpus[0] ?? 0);
  const { first, count } = schedulerRanks(placement);
  // Engines bind only an endpoint with a wildcard, and connect to any other.
  const config = concat(
    '{"publisher":"zmq","topic":"kv-events","endpoint":"tcp://*:',
    portWord(base),
    settings.engine === "vllm" ? '","enable_kv_cache_events":true}' : '"}',
  );
  const port = { ...onePort("kv-events", "0.0.0.0", base + first), count };
  return {
    flags: [[`--${KV_EVENTS}`, config]],
    ports: count > 0 ? [port] : [],
  };
}
