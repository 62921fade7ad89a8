import { basePort, type SettingsOf } from "../../services/fields.js";

const ports = {
  sglang: basePort(
    30_000,
    "SGLang's HTTP port; one more for each further process on a node.",
  ),
  bootstrap: basePort(
    30_100,
    "Where SGLang's decode finds a prefill engine; one more for each further process on a node.",
  ),
  "dist-init": basePort(
    25_000,
    "SGLang's rendezvous, and the ports that it derives from that; 20 for each process on a node.",
  ),
};

export const keys = { job: {}, router: {}, ports };

export interface SglangSettings {
  readonly ports: SettingsOf<typeof ports>;
}
