import * as field from "../../recipe/fields.js";
import { basePort, type SettingsOf } from "../../services/fields.js";
import { vllmVersion } from "../flags/index.js";

const job = {
  "vllm-version": vllmVersion
    .optional()
    .describe("Under vLLM, the same as `engine-version`."),
};

const ports = {
  vllm: basePort(
    8200,
    "vLLM's HTTP port; one more for each further process on a node.",
  ),
  nixl: field.port
    .optional()
    .describe(
      "The first NIXL side-channel port; an engine takes one for each GPU. Default: 5600, or 10000 for an engine of more than 2,400 GPUs.",
    ),
  rpc: basePort(5555, "The data-parallel handshake."),
  master: basePort(
    29_501,
    "torch's rendezvous, for a replica that spans nodes.",
  ),
  internal: basePort(
    20_000,
    "Where vLLM looks for its internal ports on a shared node; 100 for each process. Data-parallel engines take theirs from the kernel.",
  ),
};

export const keys = { job, router: {}, ports };

export type VllmSettings = SettingsOf<typeof job> & {
  readonly ports: SettingsOf<typeof ports>;
};
