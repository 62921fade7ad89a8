import * as z from "zod";
import * as field from "../../recipe/fields.js";
import { commandWord } from "./cluster.js";

const jsonMap = z.record(z.string(), field.json);

/** EPP's own configuration, with its keys as llm-d spells them. */
export const eppKeys = {
  apiVersion: field.text
    .optional()
    .describe(
      "EPP: the version of its configuration format. Default: the newest that `router-version` reads.",
    ),
  kind: field.text.optional().describe("EPP: `EndpointPickerConfig`."),
  plugins: z
    .array(
      z.strictObject({
        name: field.text
          .optional()
          .describe("What references use. Default: the type."),
        type: field.text.describe("One of the router's plugin types."),
        parameters: jsonMap.optional().describe("The plugin's own settings."),
      }),
    )
    .optional()
    .describe(
      "EPP: its plugins. Default: always disaggregate, and pick the least busy engine. File discovery is added if absent.",
    ),
  schedulingProfiles: z
    .array(
      z.strictObject({
        name: field.text.describe("The profile's name."),
        plugins: z
          .array(
            z.strictObject({
              pluginRef: field.text.describe("A plugin's name."),
              weight: field
                .number({ min: 0 })
                .optional()
                .describe("A scorer's weight."),
            }),
          )
          .describe("Its filters, scorers and picker."),
      }),
    )
    .optional()
    .describe("EPP: how it picks an engine of each role."),
  dataLayer: jsonMap.optional().describe("EPP: discovery and metrics sources."),
  featureGates: z.array(field.text).optional().describe("EPP: feature gates."),
  flowControl: jsonMap.optional().describe("EPP: queueing and priorities."),
  requestHandler: jsonMap.optional().describe("EPP: request parsers."),
  saturationDetector: jsonMap
    .optional()
    .describe(
      "EPP: the older form of `flowControl.saturationDetector`, up to router v0.10.",
    ),
  parser: jsonMap
    .optional()
    .describe(
      "EPP: the older form of `requestHandler.parsers`, up to router v0.10.",
    ),
};

const listenAddress = field
  .oneOf(["127.0.0.1", "0.0.0.0"])
  .default("127.0.0.1");

export const routerSchema = z.strictObject({
  listen: listenAddress.describe(
    "Where Envoy takes requests. `0.0.0.0` opens the model to all who can reach the node.",
  ),
  "admin-listen": listenAddress.describe(
    "Where Envoy's admin pages listen. All who reach them can stop Envoy.",
  ),
  "epp-args": z
    .array(commandWord)
    .default([])
    .describe("More words for EPP's command line."),
  "sidecar-args": z
    .array(commandWord)
    .default([])
    .describe("More words for each sidecar's command line."),
});

const basePort = (port: number, of: string): z.ZodDefault<typeof field.port> =>
  field.port.default(port).describe(of);

export const portsSchema = z.strictObject({
  vllm: basePort(
    8200,
    "vLLM's HTTP port; one more for each further process on a node.",
  ),
  sidecar: basePort(
    8000,
    "The sidecar's port; one more for each further one on a node.",
  ),
  envoy: basePort(8080, "Where Envoy takes requests."),
  "envoy-admin": basePort(9901, "Envoy's admin pages."),
  epp: basePort(9002, "EPP's gRPC service."),
  "epp-health": basePort(9003, "EPP's health service."),
  "epp-metrics": basePort(9090, "EPP's metrics."),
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
});

export type EppConfig = z.output<z.ZodObject<typeof eppKeys>>;
export type PortSettings = z.output<typeof portsSchema>;
