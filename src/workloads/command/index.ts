// A command of the user's own, which learns each point from its environment.
import { checkClosed } from "../../engines/vllm/flags/index.js";
import { fixed } from "../../services/variable.js";
import { OPTIONAL_KEYS, type Client } from "../client.js";

export const command: Client = {
  writesResult: false,
  takes: OPTIONAL_KEYS,
  program: ({ command: given = [] }) => ({
    words:
      typeof given === "string" ? ["bash", "-c", given, "benchmark"] : given,
    defaults: [],
  }),
  pointFlags: () => [],
  pointEnv: ({ seed }) => [fixed("POINT_SEED", `${seed}`)],
  env: (_target, _concurrency, settings) => ({
    CHAT_TEMPLATE: settings["chat-template"] ? "true" : undefined,
    DATASET_PATH: settings.dataset?.path,
    DATASET_FORMAT: settings.dataset?.format,
    REQUEST_RATE: settings["request-rate"],
    SHARED_PREFIX: settings["shared-prefix"],
    PREFIXES: settings.prefixes,
  }),
  check: (recipe, settings, path) => checkClosed(recipe, path, settings),
};
