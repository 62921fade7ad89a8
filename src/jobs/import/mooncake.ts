// srt-slurm's `mooncake_kv_store` as one of the job's services.
import { toJson } from "../../recipe/fields.js";
import { toData } from "../../recipe/tree.js";
import type { Data, DataMap } from "./layout.js";
import { DROPPED, type Notes } from "./notes.js";
import type { Section, Setting } from "./section.js";
import type { EngineName } from "./source.js";
import type { Engines } from "./topology.js";

const KEY = "mooncake_kv_store";
const RPC_PORT = 50_051;
// Its own default, 9003, is EPP's too.
const METRICS_PORT = 9013;
const ADDRESS = "${services.mooncake.address}";
const PORT_FLAG = /^--?(?:rpc[_-]|metrics[_-])?port$/;
const FILE = "mooncake.json";

const CONFIG_VARIABLES = {
  vllm: "MOONCAKE_CONFIG_PATH",
  sglang: "SGLANG_HICACHE_MOONCAKE_CONFIG_PATH",
};

export interface Mooncake {
  readonly service: DataMap;
  /** The source's variables for the store's clients. */
  readonly variables: readonly Setting[];
  /** Those that tell the engines where it is. */
  readonly pointers: Readonly<Record<string, string>>;
}

export function mooncakeOf(
  backend: Section,
  engine: EngineName,
  notes: Notes,
): Mooncake | undefined {
  if (!backend.isMap(KEY)) return undefined;
  const store = backend.section(KEY);
  notes.add(
    store.name,
    "became the service `mooncake`, so the image must hold `mooncake_master`",
  );
  const extra = masterArgs(store, notes);
  store
    .section("store_config")
    .drop(
      notes,
      "replaced, to name the service `mooncake`",
      "master_server_address",
    );
  const config = store
    .section("store_config")
    .takeAll()
    .map(({ key, tree }): [string, Data] => [
      key,
      toJson(toData(tree)) as Data,
    ]);
  const hasFile = config.length > 0;
  const content = {
    ...Object.fromEntries(config),
    master_server_address: ADDRESS,
  };
  return {
    service: {
      command: [
        "mooncake_master",
        `--rpc_port=${RPC_PORT}`,
        `--metrics_port=${METRICS_PORT}`,
        ...extra,
      ],
      ports: [RPC_PORT, METRICS_PORT],
      ready: { port: RPC_PORT },
      files: hasFile ? { [FILE]: content } : undefined,
    },
    variables: store.section("env").takeAll(),
    pointers: {
      MOONCAKE_MASTER: ADDRESS,
      ...(hasFile && { [CONFIG_VARIABLES[engine]]: `services/${FILE}` }),
    },
  };
}

/** Less the ports, whether a value follows `=` or is the next word. */
function masterArgs(store: Section, notes: Notes): string[] {
  const words = (store.take("master_extra_args")?.items() ?? []).flatMap(
    (item) => item.text().split(/(?<=^-[\w-]+) +/),
  );
  return words.filter((word, at) => {
    const isPort = PORT_FLAG.test(word.replace(/=.*/, ""));
    if (isPort) notes.add(word, DROPPED.planned);
    return !isPort && !PORT_FLAG.test(words[at - 1] ?? "");
  });
}

/** Adds the store's `pointers` to each role's environment, or notes that engines want a store which the job lacks. */
export function pointAtStore(
  envs: readonly Map<string, Data>[],
  engines: readonly Engines[],
  store: Mooncake | undefined,
  notes: Notes,
): void {
  for (const [name, value] of Object.entries(store?.pointers ?? {})) {
    for (const env of envs) {
      if (env.has(name))
        notes.add(name, "replaced, to name the service `mooncake`");
      env.set(name, value);
    }
  }
  for (const name of store
    ? []
    : ["kv-transfer-config", "hicache-storage-backend"]) {
    const values = engines.map(({ flags }) => flags.get(name)?.value);
    if (!/mooncake/i.test(JSON.stringify(values))) continue;
    notes.add(
      name,
      "kept, but Mooncake needs a service that the source lacks: add its master under `services`",
    );
  }
}
