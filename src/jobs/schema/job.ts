import * as z from "zod";
import * as field from "../../recipe/fields.js";
import { ENGINES } from "../../engines/index.js";
import { roleSchema } from "../../engines/role.js";
import { VERSION } from "../../engines/version.js";
import { FRONT_ENDS } from "../../frontends/index.js";
import { keysOf, nodePath } from "../../services/fields.js";
import {
  benchmarkSchema,
  benchmarksSchema,
  evalSchema,
} from "../../workloads/schema.js";
import { helpersSchema } from "../helpers/schema.js";
import { siteKeys } from "./cluster.js";

const PARTS = [...ENGINES, ...FRONT_ENDS];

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
      "The weights, as the job sees them. Default: `name`, which the engine then downloads.",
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
      "For all engines to come up. The engine's own ready timeout follows it.",
    ),
  benchmark: field.duration.prefault("2h").describe("For one point."),
  eval: field.duration
    .optional()
    .describe("For the evaluation. Default: as for one point."),
  stall: field.duration
    .prefault("10m")
    .describe(
      "For a server or a node that stops answering, or an engine that has work and moves no token.",
    ),
});

const router = z.strictObject({
  kind: field
    .oneOf(FRONT_ENDS.map(({ kind }) => kind))
    .optional()
    .describe(
      "What stands between the clients and the engines. With `none`, they call the job's one engine. Default: `llm-d` for vLLM, and `sglang-router` for SGLang.",
    ),
  listen: field
    .oneOf(["127.0.0.1", "0.0.0.0"])
    .default("127.0.0.1")
    .describe(
      "Where the job takes requests. `0.0.0.0` opens the model to all who can reach the node.",
    ),
  ...keysOf(PARTS, "router"),
});

export const jobSchema = z
  .strictObject({
    ...field.commonKeys,
    cluster: field.text.describe("The name of a file in `recipes/clusters/`."),
    model: model.describe("What to serve."),
    engine: field
      .oneOf(ENGINES.map(({ name }) => name))
      .default(ENGINES[0].name)
      .describe("The program that runs the model."),
    "engine-version": field
      .matching(VERSION.pattern, VERSION.form)
      .optional()
      .describe(
        "Picks the flag catalogue and the version's rules. Default: the tag of a stock `container.image`.",
      ),
    prefill: roleSchema.optional().describe("The engines that read prompts."),
    decode: roleSchema.optional().describe("The engines that write answers."),
    aggregated: roleSchema
      .optional()
      .describe("Plain engines, in place of `prefill` and `decode`."),
    "share-nodes": field.boolean
      .default(false)
      .describe("Lets decode use the GPUs that prefill leaves free."),
    benchmark: benchmarkSchema
      .optional()
      .describe("A sweep or a search of concurrencies or request rates."),
    benchmarks: benchmarksSchema
      .optional()
      .describe(
        "Several sweeps by name, each with the keys of `benchmark`. They run in order, on one boot.",
      ),
    eval: evalSchema.optional().describe("An lm-eval run, after any sweep."),
    serve: z
      .strictObject({
        replicas: field
          .integer({ min: 1, max: 4096 })
          .default(1)
          .describe("Copies of the job's engines, behind one router."),
        from: field.text
          .optional()
          .describe(
            "The measured job, from which the README lists any drift. Default: the nearest job with a benchmark that this one extends, unless that is a matrix.",
          ),
      })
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
    ports: z
      .strictObject(keysOf(PARTS, "ports"))
      .prefault({})
      .describe("Moves the base ports."),
    router: router.prefault({}).describe("The front end."),
    services: helpersSchema
      .optional()
      .describe(
        "Your own helpers by name, supervised like the rest. `${services.NAME.address}` in a flag or a variable is where one listens.",
      ),
    matrix: matrixSchema,
    ...siteKeys,
    ...keysOf(PARTS, "job"),
  })
  .describe("A model's engines, their router and their workload.");

export type ReadSettings = z.output<typeof jobSchema>;

/** With the defaults that follow from the engine. */
export type JobSettings = ReadSettings & {
  readonly router: { readonly kind: string };
};
