import * as z from "zod";
import * as field from "../../recipe/fields.js";
import { vllmVersion } from "../../engines/vllm/flags/index.js";
import { nodePath, siteKeys } from "./cluster.js";
import { roleSchema } from "./role.js";
import { eppKeys, portsSchema, routerSchema } from "./router.js";
import { benchmarkSchema, evalSchema } from "./workload.js";

export const matrixSchema = z
  .strictObject({
    axes: field
      .mapOf(
        z.union([
          z.array(z.unknown()),
          field.mapOf(field.mapOf(z.unknown()), field.NAME_RULE),
        ]),
      )
      .describe(
        "A dotted key with a list of its values, or a name with a map of labelled sets of keys.",
      ),
    exclude: z
      .array(field.mapOf(z.unknown()))
      .optional()
      .describe("Points to leave out, each by the values of some axes."),
  })
  .optional()
  .describe("Makes one job for each combination of values.");

const model = z.strictObject({
  name: field
    .matching(/^[^-\0][^\0]*$/, "a name that does not start with `-`")
    .describe("The name under which the model is served."),
  path: nodePath
    .optional()
    .describe(
      "The weights, as the job sees them. Default: `name`, which vLLM then downloads.",
    ),
  config: field.text
    .optional()
    .describe(
      "The model's `config.json`, relative to this file, to check the job against.",
    ),
});

const timeouts = z.strictObject({
  ready: field.duration
    .prefault("30m")
    .describe(
      "For all engines to come up. vLLM's own ready timeout follows it.",
    ),
  benchmark: field.duration.prefault("2h").describe("For one point."),
  eval: field.duration
    .optional()
    .describe("For the evaluation. Default: as for one point."),
});

export const jobSchema = z
  .strictObject({
    ...field.commonKeys,
    cluster: field.text.describe("The name of a file in `recipes/clusters/`."),
    model: model.describe("What to serve."),
    "vllm-version": vllmVersion
      .optional()
      .describe(
        "Picks the flag catalogue and the version's rules. Default: the tag of a stock `container.image`.",
      ),
    "router-version": field
      .matching(
        /^(?:v?\d+\.\d+(?:\.\d+)?(?:-[\w.]+)?|main|head)$/i,
        "a release such as `v0.9.0`, or `main`",
      )
      .default("v0.9.0")
      .describe(
        "The image's llm-d router release. It decides the router's command lines, and EPP's configuration and its checks.",
      ),
    prefill: roleSchema.optional().describe("The engines that read prompts."),
    decode: roleSchema.optional().describe("The engines that write answers."),
    aggregated: roleSchema
      .optional()
      .describe("Plain engines, in place of `prefill` and `decode`."),
    "share-nodes": field.boolean
      .default(false)
      .describe("Lets decode use the GPUs that prefill leaves free."),
    benchmark: benchmarkSchema.optional().describe("A concurrency sweep."),
    eval: evalSchema.optional().describe("An lm-eval run, after any sweep."),
    serve: z
      .strictObject({})
      .optional()
      .describe("`{}` keeps the job up until it is cancelled."),
    "setup-script": field.text
      .optional()
      .describe(
        "A bash script, relative to this file, that each node runs before its engines start.",
      ),
    timeouts: timeouts
      .prefault({})
      .describe("Deadlines. One that passes fails the job."),
    ports: portsSchema.prefault({}).describe("Moves the base ports."),
    router: routerSchema.prefault({}).describe("Envoy, EPP and the sidecars."),
    matrix: matrixSchema,
    ...siteKeys,
    ...eppKeys,
  })
  .describe("A vLLM deployment behind the llm-d router, on Slurm.");

export type JobSettings = z.output<typeof jobSchema>;
