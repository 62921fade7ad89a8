// A command of the user's own, which learns each point from its environment.
import { checkClosed } from "../../engines/vllm/flags/index.js";
import type { Client } from "../client.js";

export const command: Client = {
  writesResult: false,
  program: ({ command: given = [] }) => ({
    words:
      typeof given === "string" ? ["bash", "-c", given, "benchmark"] : given,
    defaults: [],
  }),
  pointFlags: () => [],
  check: (recipe, settings) => checkClosed(recipe, ["benchmark"], settings),
};
