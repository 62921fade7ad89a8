import * as field from "../recipe/fields.js";
import type { Image } from "./frontend.js";

export const ROUTER_VERSION =
  /^(?:v?\d+\.\d+(?:\.\d+)?(?:(?:-|\+|\.?(?:dev|rc|post|a|b))[\w.+-]{1,80})?|main|head|dev|nightly)$/i;

/** Of every kind that has a program. */
export const versionKey = {
  "router-version": field
    .matching(ROUTER_VERSION, "a release such as `v0.9.0`, or `main`")
    .optional()
    .describe(
      "The image's release of that kind of router. It decides the router's command lines and their checks. Default: v0.9.0 of llm-d, 1.4.2 of Dynamo, 0.1.17 of vllm-router and 0.3.2 of sglang-router.",
    ),
};

/** An image whose tags are the router's releases. */
export function releasedImage(repository: string, usual: string): Image {
  return {
    nameFor(version = usual) {
      const [, minor, patch = ".0"] =
        /^v?(\d+\.\d+)(\.\d+)?$/i.exec(version) ?? [];
      return minor && `${repository}:v${minor}${patch}`;
    },
  };
}
