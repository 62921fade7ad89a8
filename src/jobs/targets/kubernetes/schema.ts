import * as z from "zod";
import { FRONT_ENDS } from "../../../frontends/index.js";
import type { FrontEnd } from "../../../frontends/frontend.js";
import * as field from "../../../recipe/fields.js";

// The API server's own rules.
const PART = String.raw`[a-z\d](?:[a-z\d-]{0,61}[a-z\d])?`;
const DOMAIN = String.raw`(?=[^/]{1,253}(?:/|$))${PART}(?:\.${PART})*`;
const LABEL = String.raw`[A-Za-z\d](?:[\w.-]{0,61}[A-Za-z\d])?`;
const KEY = `(?:${DOMAIN}/)?${LABEL}`;
const whole = (source: string): RegExp => new RegExp(`^${source}$`);

export const TAINT = whole(
  `(${KEY})(?:=(${LABEL}))?(?::(NoSchedule|PreferNoSchedule|NoExecute))?`,
);

/** As `docker pull` takes it. */
export const IMAGE =
  /^(?:[A-Za-z\d][A-Za-z\d.-]*(?::\d+)?\/)?[a-z\d][a-z\d._-]*(?:\/[a-z\d][a-z\d._-]*)*(?::\w[\w.-]{0,127})?(?:@sha\d+:[\da-f]{32,})?$/;

const objectName = field.matching(
  whole(DOMAIN),
  "an object's name: lower-case letters, digits, `-` and `.`",
);

const resource = (example: string): z.ZodType<string, string> =>
  field.matching(
    whole(`(?![^/]*kubernetes\\.io/)${DOMAIN}/${LABEL}`),
    `a device plugin's resource, such as \`${example}\``,
  );

const ROUTERS: readonly Pick<FrontEnd<never>, "kind" | "images">[] = FRONT_ENDS;

const images = z.strictObject(
  Object.fromEntries(
    ROUTERS.flatMap(({ images: own = {} }) => Object.entries(own)).map(
      ([program, { nameFor }]) => [
        program,
        field
          .matching(IMAGE, "an image's name")
          .optional()
          .describe(`By default \`${nameFor(undefined)}\`.`),
      ],
    ),
  ),
);

export const kubernetesSchema = z.strictObject({
  namespace: field
    .matching(whole(PART), "up to 63 lower-case letters, digits and `-`")
    .optional()
    .describe("It must exist. Default: that of `kubectl`'s context."),
  "node-selector": field
    .mapOf(
      field.matching(
        whole(`(?:${LABEL})?`),
        "a label's value: up to 63 letters, digits, `.`, `_` and `-`",
      ),
      {
        pattern: whole(KEY),
        form: "a label's key, such as `example.com/pool`",
      },
    )
    .optional()
    .describe("Labels of the nodes for the engines."),
  tolerations: field
    .oneOrMany(field.matching(TAINT, "a taint, as `name=value:NoSchedule`"))
    .optional()
    .describe(
      "Taints to tolerate, as `name=value:NoSchedule`. The value and the effect are optional. Engines tolerate that of `gpu-resource` without this.",
    ),
  "gpu-resource": resource("nvidia.com/gpu")
    .optional()
    .describe(
      "What counts GPUs. Default: `nvidia.com/gpu`, or AMD's `amd.com/gpu`.",
    ),
  "rdma-resource": resource("rdma/ib")
    .optional()
    .describe(
      "The resource that gives a pod RDMA. Prefill, decode and engines that span nodes need it.",
    ),
  "rdma-count": field.count
    .default(1)
    .describe("How many of it such a pod takes."),
  "cpus-per-gpu": field
    .integer({ min: 1, max: 256 })
    .default(2)
    .describe("What an engine requests. It has no limit."),
  "memory-per-gpu": field
    .matching(/^[1-9]\d{0,5}[MG]i?$/, "a quantity such as `32Gi`")
    .default("8Gi")
    .describe("The same, of the node's memory."),
  "model-volume": z
    .strictObject({
      claim: objectName.describe(
        "A PersistentVolumeClaim that all engines can mount at once.",
      ),
      mount: field
        .matching(
          /^(?!\/(?:dev|proc|sys)(?:\/|$))(?:\/(?!\.\.?(?:\/|$))[^/:\p{Cc}]+)+\/?$/u,
          "a folder such as `/models`",
        )
        .default("/models")
        .describe("Where engines see it."),
    })
    .optional()
    .describe(
      "Holds `model.path`. Without a path, engines download the model into it.",
    ),
  "secret-name": objectName
    .optional()
    .describe(
      "The Secret whose keys an `expand` reads. Default: the job's name.",
    ),
  "image-pull-secrets": field
    .oneOrMany(objectName)
    .optional()
    .describe("Secrets for private registries."),
  images: images
    .optional()
    .describe(
      "The images of the router's programs. Their default tags follow `router-version`, but for Envoy's.",
    ),
  expose: field
    .oneOf(["cluster", "node-port", "load-balancer"])
    .default("cluster")
    .describe(
      "The type of the job's Service. The last two open the model beyond the cluster.",
    ),
  "drain-timeout": field.duration
    .prefault("60s")
    .describe("How long a pod that is stopped may finish its requests."),
});

export type KubernetesSettings = z.output<typeof kubernetesSchema> & {
  readonly "gpu-resource": string;
};
