// A command of the user's own, which learns each point from its environment.
import { checkClosed } from "../../engines/flags/index.js";
import { fixed } from "../../services/variable.js";
import { OPTIONAL_KEYS, type Client } from "../client.js";
import aiperf from "../aiperf/*?folder";
import reader from "../vllm-bench/*?folder";
import lib from "./*?folder";

export const command: Client = {
  lib: {
    ...reader,
    "client_aiperf.py": aiperf["client_aiperf.py"] as string,
    ...lib,
  },
  takes: OPTIONAL_KEYS.filter((key) => key !== "precision"),
  program: ({ command: given = [] }) => ({
    words:
      typeof given === "string" ? ["bash", "-c", given, "benchmark"] : given,
    defaults: [],
  }),
  pointFlags: () => [],
  pointEnv: (_, { seed }) => [fixed("POINT_SEED", `${seed}`)],
  check: (recipe, settings, path) => checkClosed(recipe, path, settings),
};
