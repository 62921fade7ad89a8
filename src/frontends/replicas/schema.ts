// The keys of every front end that is one program before the engines.
import { flagKeys } from "../../engines/flags/index.js";
import { environment } from "../../recipe/environment.js";
import * as field from "../../recipe/fields.js";
import { basePort, type SettingsOf } from "../../services/fields.js";
import { envoyPort } from "../envoy.js";
import { versionKey } from "../version.js";

const router = {
  args: flagKeys.args.describe(
    "Flags of Dynamo's front end or of a native router, by name.",
  ),
  "extra-args": flagKeys["extra-args"].describe(
    "More of them, as on a command line.",
  ),
  env: environment
    .optional()
    .describe("That program's environment, over the job's."),
  replicas: field
    .integer({ min: 1, max: 64 })
    .default(1)
    .describe(
      "Copies of that program, spread over the nodes. Envoy stands before several.",
    ),
  "affinity-header": field
    .matching(/^[A-Za-z][\w-]*$/, "a header's name, such as `X-Session-ID`")
    .optional()
    .describe("Requests with one value of this header go to one replica."),
};

const ports = {
  router: basePort(
    8000,
    "Where Dynamo's front end or a native router takes requests; one more for each further replica on a node.",
  ),
  envoy: envoyPort,
};

export const replicaKeys = { job: versionKey, router, ports };

export interface ReplicaSettings {
  readonly router: SettingsOf<typeof router>;
  readonly ports: SettingsOf<typeof ports>;
}
