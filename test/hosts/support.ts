import type { HostPlanFile } from "../../src/hosts/plan/types.js";
import { trickyText } from "../support/arbitrary.js";
import { renderFiles, type Files } from "../support/project.js";

export const MIB = 1024 ** 2;
export const GIB = 1024 ** 3;

export const card = (index: number, mib: number, more: object = {}) => ({
  index,
  memory: `${mib} MiB`,
  ...more,
});

/** A host whose seats all lie in one generated stack, with what they need besides memory filled in. */
export function hostOf(
  gpus: object[],
  seats: Record<string, object>,
  stack: object = {},
) {
  const filled = Object.entries(seats).map(([name, seat], position) => [
    name,
    "kind" in seat
      ? seat
      : {
          stack: "main",
          gpus: [0],
          image: "vllm/vllm-openai:v0.26.0",
          model: "org/model",
          port: 8000 + position,
          bind: "0.0.0.0",
          overhead: "1000 MiB",
          ...seat,
        },
  ]);
  return {
    gpus,
    stacks: { main: { dir: "/opt/main", ...stack } },
    seats: Object.fromEntries(filled),
  };
}

/** The texts of out/hosts/h/, by name. */
export function outputOf(
  host: object | string,
  more: Files = {},
): Record<string, string> {
  const files = renderFiles({ "recipes/hosts/h.yaml": host, ...more });
  return Object.fromEntries(
    [...files].map(([path, { text }]) => [path.replace("hosts/h/", ""), text]),
  );
}

export function planOf(host: object | string, more: Files = {}): HostPlanFile {
  return JSON.parse(outputOf(host, more)["plan.json"]!);
}

/** A folder's name, which may hold neither a slash nor a line break. */
export const trickyName = trickyText.map(
  (text) => `x${text.replaceAll(/[/\n]/g, "")}`,
);
