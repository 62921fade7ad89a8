import * as z from "zod";
import { environment, expandable } from "../../recipe/environment.js";
import * as field from "../../recipe/fields.js";
import { FRONT_ENDS } from "../../frontends/index.js";
import { gpuType } from "../../models/gpu-field.js";
import { commandWord, nodePath } from "../../services/fields.js";
import { Literal } from "../../recipe/tree.js";
import { kubernetesSchema } from "../targets/kubernetes/schema.js";
import { timeLimit } from "./time-limit.js";

const oneLine = field.matching(/^\P{Cc}+$/u, "one line of text");

// Only a real boolean is a switch: `exclusive: user` and `comment: "no"` have values.
const optionValue = z.preprocess(
  (input: unknown) =>
    input instanceof Literal && typeof input.value === "boolean"
      ? input.value
      : input,
  z.union([
    z.boolean(),
    field
      .matching(/^\P{Cc}*$/u, "one line of text")
      .transform((v) => v || true),
  ]),
);

const options = field.mapOf(optionValue, {
  spell: (typed) => typed.replace(/^--/, "").replaceAll("_", "-"),
  pattern: /^[a-z][a-z\d-]+$/,
  form: "the option's long name, such as `cpus-per-task`",
});

const slurm = z.strictObject({
  partition: oneLine.optional().describe("The partition to submit to."),
  account: oneLine.optional().describe("The account to charge."),
  "time-limit": timeLimit
    .optional()
    .describe("In one of Slurm's forms, such as `08:00:00`, or as `8h`."),
  options: options
    .optional()
    .describe(
      "More `sbatch` options by long name. `true` gives a bare option, and `false` removes one of the defaults: `exclusive`, `gres`, `mem`, `cpus-per-task`, `no-requeue`, `output`, `open-mode`.",
    ),
  "srun-options": options
    .optional()
    .describe(
      "More options for the `srun` that starts the nodes. `cpu-bind: false` removes the default, `none`.",
    ),
});

const mountSource = field.matching(
  /^\/[^:,\p{Cc}]*$/u,
  "an absolute path without `:` or `,`",
);

const container = z.strictObject({
  runtime: field
    .oneOf(["none", "docker", "pyxis", "apptainer"])
    .optional()
    .describe(
      "What runs the image. With `none`, the default, the programs are on the nodes' `PATH`.",
    ),
  image: field
    .matching(/^[^-\p{Cc}]\P{Cc}*$/u, "an image's name or path")
    .optional()
    .describe(
      "The image, as the runtime names it. A relative path counts from where the job is submitted.",
    ),
  mounts: field
    .oneOrMany(
      field.matching(
        /^\/[^:,\p{Cc}]*(?::\/[^:,\p{Cc}]*(?::[\w+]+)?)?$/u,
        "`/on/node:/in/container`, with `:ro` if wanted, and without commas",
      ),
    )
    .optional()
    .describe(
      "Folders to mount, as `/on/node:/in/container`. The model and the run's folder are mounted without this.",
    ),
  options: z
    .array(commandWord)
    .optional()
    .describe(
      "Words that replace the runtime's default device and limit options.",
    ),
  programs: z
    .strictObject(
      Object.fromEntries(
        FRONT_ENDS.flatMap(({ programs }) => Object.entries(programs)).map(
          ([name, what]) => [name, mountSource.optional().describe(what)],
        ),
      ),
    )
    .optional()
    .describe(
      "Paths on the nodes of router programs to mount into an engine's stock image.",
    ),
});

/** The keys of a cluster that a job inherits, and may override. */
export const siteKeys = {
  gpu: gpuType
    .optional()
    .describe(
      "The nodes' GPU, such as `h200`, or its figures. With `model.config`, it lets rigsmith say what fits.",
    ),
  "gpu-hour-price": field
    .number({ min: 0, aboveMin: true })
    .optional()
    .describe("What one GPU costs for an hour, in any currency, for `choose`."),
  slurm: slurm.optional().describe("How jobs are submitted."),
  kubernetes: kubernetesSchema
    .optional()
    .describe(
      "In place of `slurm`: jobs become Kubernetes objects. `{}` takes the defaults.",
    ),
  container: container.optional().describe("Where the programs come from."),
  network: z
    .strictObject({
      interface: field
        .matching(/^[\w.-]{1,15}$/, "an interface's name, such as `eth0`")
        .optional()
        .describe(
          "The interface on which nodes reach each other. Default: the one that holds the address of the node's name.",
        ),
    })
    .optional()
    .describe("How nodes reach each other."),
  "logs-dir": z
    .union([nodePath, expandable])
    .optional()
    .describe(
      "A folder that all nodes see. Each run gets a folder of its own in it. Default: `benchmark-logs` in the user's home.",
    ),
  "cache-dir": z
    .union([nodePath, expandable])
    .optional()
    .describe(
      "Where the engines' compile caches are kept between runs, in a folder for each user. Default: `~/.cache/rigsmith` under a container, and else the engines' own places.",
    ),
  env: environment
    .optional()
    .describe("Environment of every program. Values are literal."),
};

export const clusterSchema = z
  .strictObject({
    ...field.commonKeys,
    "gpus-per-node": field
      .integer({ min: 1, max: 256 })
      .describe("The GPUs on each node."),
    ...siteKeys,
  })
  .describe("A Slurm or Kubernetes cluster that jobs run on.");
