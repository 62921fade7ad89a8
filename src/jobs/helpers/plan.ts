import type { FrontEndPlan } from "../../frontends/frontend.js";
import {
  onePort,
  soleService,
  type Call,
  type Command,
  type Service,
} from "../../services/service.js";
import {
  layered,
  variablesOf,
  type Variable,
} from "../../services/variable.js";
import { OWN_ADDRESS, nodeAddress, type Word } from "../../services/word.js";
import type { Job } from "../load.js";
import type { Layout } from "../plan/placement.js";
import type { Library } from "../../services/service.js";
import lib from "./*?folder";
import { ADDRESS, portsOf, type Helper } from "./schema.js";

export interface HelperPlan {
  readonly services: readonly Service[];
  /** Write their files, on every node. */
  readonly calls: readonly Call[];
  readonly lib: Library;
  /** Fills in each `${services.NAME.host}` and `${services.NAME.address}`. */
  readonly withAddresses: (word: Word) => Word;
  readonly fillVariable: (variable: Variable) => Variable;
}

export function planHelpers(
  job: Job,
  layout: Layout,
  coordinator: number,
): HelperPlan | undefined {
  const helpers = Object.entries(job.settings.services ?? {});
  if (helpers.length === 0) return undefined;
  const addresses = new Map<string, Word>();
  const services = helpers.flatMap(([name, helper]) => {
    const nodes = nodesOf(helper, layout, coordinator);
    const host =
      helper.where === "every-node" ? OWN_ADDRESS : nodeAddress(nodes[0] ?? 0);
    addresses.set(`${name}.host`, host);
    addresses.set(`${name}.address`, [...host, `:${portsOf(helper)[0]}`]);
    return servicesOf(job, name, helper, nodes);
  });
  const calls = helpers.flatMap(([, { files = {} }]) =>
    Object.entries(files).map(([name, content]) => [
      "write_file",
      `services/${name}`,
      typeof content === "string" ? content : JSON.stringify(content),
    ]),
  );
  const withAddresses = (word: Word): Word => fill(word, addresses);
  const fillVariable = (v: Variable): Variable => ({
    ...v,
    value: withAddresses(v.value),
  });
  return { services, calls, lib, withAddresses, fillVariable };
}

function nodesOf(
  { where }: Helper,
  { nodes, placements }: Layout,
  coordinator: number,
): number[] {
  if (where === "coordinator") return [coordinator];
  if (where === "every-node") return Array.from({ length: nodes }, (_, n) => n);
  const own = placements.filter(({ shape }) => shape.role === where);
  return [...new Set(own.map(({ node }) => node))];
}

function servicesOf(
  { settings }: Job,
  name: string,
  helper: Helper,
  nodes: readonly number[],
): Service[] {
  const words = helper.command;
  const command: Command = {
    name: `service-${name}`,
    argv: [typeof words === "string" ? ["bash", "-c", words] : words],
    env: layered(variablesOf(settings.env), variablesOf(helper.env)),
  };
  const ports = portsOf(helper).map((number) => {
    const key = helper.ports?.includes(number) ? ["ports"] : ["ready", "port"];
    const hint =
      "give the service another port, or move the other under `ports`";
    const origin = { path: ["services", name, ...key], hint, twinHint: hint };
    return { ...onePort(`services.${name}`, "0.0.0.0", number), origin };
  });
  return nodes.map((node) =>
    soleService(node, command, {
      name: helper.where === "coordinator" ? name : `${name}-${node}`,
      ports,
      ready: helper.ready && { address: "node", ...helper.ready },
    }),
  );
}

function fill(word: Word, addresses: ReadonlyMap<string, Word>): Word {
  const parts = [word].flat();
  if (!parts.some((p) => typeof p === "string" && p.includes("${services.")))
    return word;
  return parts.flatMap((part) => {
    if (typeof part !== "string") return part;
    // Text, a name, a key, text, and so on.
    const pieces = part.split(ADDRESS);
    return pieces.flatMap((piece, at) => {
      if (at % 3 === 0) return piece || [];
      return at % 3 === 1
        ? (addresses.get(`${piece}.${pieces[at + 1]}`) ?? [])
        : [];
    });
  });
}

/** The engines wait for the helpers that have a probe. */
export function withHelpers(
  router: FrontEndPlan,
  { services, withAddresses }: HelperPlan,
): FrontEndPlan {
  const awaited = services.flatMap((s) => (s.ready ? s.command.name : []));
  const processes = router.processes.map(({ service, ...rest }) => ({
    ...rest,
    service: {
      ...service,
      flags: service.flags.map((flag) => flag.map(withAddresses)),
      after: [...new Set([...awaited, ...service.after])],
    },
  }));
  return { ...router, processes };
}

/** Changes the commands in place, since services and steps are told apart by which command they hold. */
export function fillAddresses(
  commands: readonly Command[],
  writers: readonly Command[],
  { withAddresses, fillVariable, calls }: HelperPlan,
): void {
  const flags = (list: readonly Call[]): Call[] =>
    list.map((flag) => flag.map(withAddresses));
  for (const command of commands) {
    const { argv, env, checks = [] } = command;
    Object.assign(command, {
      argv: flags(argv),
      env: env.map(fillVariable),
      checks: writers.includes(command) ? [...checks, ...flags(calls)] : checks,
    });
  }
}
