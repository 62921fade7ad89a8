import type { HostPlan } from "../plan/host.js";
import { checkCache } from "./cache.js";
import { checkEngine } from "./engine.js";
import { checkEstimate } from "./estimate.js";
import { checkKeys } from "./keys.js";
import { checkLedger } from "./ledger.js";
import { checkObserved } from "./observed.js";
import { checkOrder } from "./order.js";
import { checkOwnCompose } from "./own-compose.js";
import { checkPlacement, checkPorts } from "./placement.js";

/** Reports every fault of a host's plan. */
export function checkHostPlan(plan: HostPlan): void {
  const { host, ledger, seats, restarts } = plan;
  const { recipe, observed } = host;
  for (const { command } of seats) checkEngine(recipe, command);
  for (const seat of seats) checkCache(host, seat);
  checkKeys(host);
  checkPlacement(host);
  checkPorts(host, [
    ...seats.map(({ seat, command }) => ({ tenant: seat, port: command.port })),
    ...host.neighbours.map((tenant) => ({
      tenant,
      port: tenant.settings.port,
    })),
  ]);
  for (const seat of seats) checkOwnCompose(recipe, seat);
  for (const seat of seats) checkEstimate(host, ledger, seat);
  checkLedger(recipe, ledger, seats);
  if (!observed || !restarts) return;
  checkObserved(host, observed, restarts.steps);
  checkOrder(host, restarts);
}
