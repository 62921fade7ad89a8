import type { Placement } from "../../../../engines/engine.js";
import type { Discovery } from "../../../../frontends/frontend.js";
import { sum } from "../../../../formats/stored/lists.js";
import { scriptVariable } from "../../../../services/word.js";
import type { Job } from "../../../load.js";
import type { Layout } from "../../../plan/placement.js";
import type { RoleDemand } from "../../../plan/shape.js";
import { labelsOf, pairsOf } from "./names.js";

/** Each process is alone in a pod, which holds only its GPUs. The scheduler picks the real nodes. */
export function placePods(_: Job, demands: readonly RoleDemand[]): Layout {
  const placements: Placement[] = [];
  for (const { shape } of demands) {
    const gpus = Array.from({ length: shape.gpus / shape.span }, (_, i) => i);
    for (let index = 0; index < shape.workers * shape.span; index++) {
      const [node, part] = [placements.length, index % shape.span];
      placements.push({
        shape,
        worker: Math.floor(index / shape.span),
        part,
        node,
        leaderNode: node - part,
        gpus,
        slot: 0,
        isCrowded: false,
      });
    }
  }
  const held = sum(placements.map(({ gpus }) => gpus.length));
  return { nodes: placements.length, held, placements };
}

export function discoveryOf(job: Job, { nodes }: Layout): Discovery {
  return {
    node: nodes,
    namespace: [scriptVariable("POD_NAMESPACE", "<namespace>")],
    podName: [scriptVariable("POD_NAME", "<pod>")],
    selector: (component) =>
      pairsOf(labelsOf(job, { component, program: job.engine.name })),
  };
}
