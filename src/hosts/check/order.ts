import { hostCodes } from "../codes.js";
import { amount, inMib } from "../memory.js";
import type { Host } from "../model.js";
import type { Restarts, Shortfall } from "../plan/order.js";

export function checkOrder(host: Host, { tight, stuck }: Restarts): void {
  if (tight) reportTight(host, tight);
  if (stuck) reportStuck(host, stuck);
}

function reportTight(
  { recipe }: Host,
  { step, gpu, available }: Shortfall,
): void {
  const { name, path } = step.sized.seat;
  const left = available - (step.after.get(gpu) ?? 0);
  recipe.report(
    hostCodes["tight-step"],
    path,
    `by the observed file, restarting \`${name}\` leaves GPU ${gpu} with ${inMib(left)}, under its keep-free`,
    "stop what else runs on the GPU first, or roll out in two changes",
  );
}

function reportStuck({ recipe, observed }: Host, stuck: Shortfall): void {
  const { step, gpu, available, needed } = stuck;
  const { name, path } = step.sized.seat;
  const own = step.before.get(gpu) ?? 0;
  const purpose =
    needed === step.after.get(gpu)
      ? "for its cache and overhead"
      : `for its boot check at ${step.sized.utilization}, context included`;
  recipe.report(
    hostCodes["no-safe-order"],
    path,
    `no order of restarts fits: on GPU ${gpu}, \`${name}\` needs ${inMib(needed)} ${purpose}, but would find ${amount(available - own)} free + ${amount(own)} own = ${inMib(available)}`,
    `stop a seat or a stray process by hand and update ${observed?.recipe.file.path}, or first roll out smaller pins`,
  );
}
