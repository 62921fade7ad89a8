import type { HostPlan } from "../plan/host.js";
import { checkCache } from "./cache.js";
import { checkEngine } from "./engine.js";
import { checkEstimate } from "./estimate.js";
import { checkExposure } from "./exposure.js";
import { checkFigures } from "./figures.js";
import { checkKeys } from "./keys.js";
import { checkLedger } from "./ledger.js";
import { checkMounts } from "./mounts.js";
import { checkObserved } from "./observed.js";
import { checkOrder } from "./order.js";
import { checkComposeSecrets, checkOwnCompose } from "./own-compose.js";
import { checkPlacement, checkPorts } from "./placement.js";
import { checkVariables } from "./variables.js";

/** Reports every fault of a host's plan. */
export function checkHostPlan(plan: HostPlan): void {
  const { host, shifts, restarts } = plan;
  const seats = plan.seats.filter(({ seat }) => seat.state !== "retired");
  const { recipe, observed } = host;
  for (const { command } of seats) checkEngine(recipe, command);
  for (const seat of seats) checkCache(host, seat);
  for (const { command } of seats) checkVariables(recipe, command);
  for (const { command } of seats) checkExposure(recipe, command);
  for (const { command } of seats) checkMounts(recipe, command);
  checkComposeSecrets(host);
  checkKeys(host);
  checkFigures(host, seats);
  checkPlacement(host);
  for (const seat of seats) checkOwnCompose(recipe, seat);
  for (const shift of shifts) {
    checkPorts(host, [
      ...shift.seats.map(({ seat, command }) => ({
        tenant: seat,
        port: command.port,
      })),
      ...host.neighbours.map((tenant) => ({
        tenant,
        port: tenant.settings.port,
      })),
    ]);
    for (const seat of shift.seats) checkEstimate(recipe, shift.ledger, seat);
    checkLedger(recipe, shift.ledger, shift.seats);
  }
  if (!observed || !restarts) return;
  checkObserved(host, observed, restarts.steps);
  checkOrder(host, restarts);
}
