import { createHash } from "node:crypto";
import type { Host, HostWithFlags, Stack } from "../model.js";
import { commandOf } from "./command.js";
import { dotenvOf } from "./dotenv.js";
import {
  accountsOf,
  bookedBy,
  keepsEnoughFree,
  type Ledger,
} from "./ledger.js";
import { startingPoint, type Holdings, type Transition } from "./observed.js";
import { orderSeats, type Restarts } from "./order.js";
import {
  composeFile,
  readySeconds,
  serviceOf,
  type Service,
} from "./service.js";
import { failsBoot, sizeSeats, type SizedSeat } from "./sizes.js";
import { rollbackOf, rolloutOf, type Procedure } from "./steps.js";

const DEFAULT_DRAIN_SECONDS = 60;

export interface SeatPlan extends SizedSeat {
  /** On each GPU; the largest, where its cards differ. */
  readonly footprint: number;
  readonly dotenv: Readonly<Record<string, string>>;
  /** Undefined in a stack with the user's own compose file. */
  readonly service: Service | undefined;
  /** A digest of all that makes the container. */
  readonly definition: string;
  readonly readySeconds: number;
  readonly drainSeconds: number;
  /** Undefined without an observed file. */
  readonly transition: Transition | undefined;
}

export interface StackPlan {
  readonly stack: Stack;
  /** The user's own file as text, or the generated one's content. */
  readonly compose: string | object;
}

export interface HostPlan {
  readonly host: Host;
  /** Names the wanted state, whatever the order in which it is reached. */
  readonly id: string;
  readonly ledger: Ledger;
  readonly observedFree: Holdings | undefined;
  /** In file order. */
  readonly seats: readonly SeatPlan[];
  readonly order: readonly SeatPlan[];
  /** Undefined without an observed file, and where the wanted state does not fit. */
  readonly restarts: Restarts | undefined;
  /** Only those with a vLLM seat: the others are never touched. */
  readonly stacks: readonly StackPlan[];
  readonly rollout: Procedure;
  readonly rollback: Procedure;
}

/** Plans whatever it is given. The plan is to be used only if `checkHostPlan` finds no error. */
export function planHost(host: HostWithFlags): HostPlan {
  const { recipe, observed } = host;
  const commands = host.seats.map((seat) => commandOf(recipe, seat));
  const { seats: sized, ledger } = sizeSeats(host, commands);
  const start =
    observed && fits(host, ledger, sized)
      ? startingPoint(host, observed, ledger, sized)
      : undefined;
  const seats = sized.map((seat, position) =>
    planSeat(seat, sized, ledger, start?.transitions[position]),
  );
  const restarts = start && orderSeats(ledger, start);
  const order = restarts
    ? restarts.steps.flatMap((step) =>
        seats.filter(({ transition }) => transition === step),
      )
    : seats;
  const stacks = host.stacks.flatMap((stack) => planStack(stack, seats) ?? []);
  return {
    host,
    id: digest([
      stacks.map(({ stack }) => [
        stack.settings.file,
        stack.ownCompose?.verbatim,
      ]),
      seats.map(({ definition }) => definition).sort(),
    ]),
    ledger,
    observedFree: start?.free,
    seats,
    order,
    restarts,
    stacks,
    rollout: rolloutOf(order),
    rollback: rollbackOf(order),
  };
}

/** Whether the wanted state is whole and fits, so that a way to it can be looked for. */
function fits(
  { recipe }: Host,
  ledger: Ledger,
  seats: readonly SizedSeat[],
): boolean {
  return (
    recipe.isSound([]) &&
    [...ledger.values()].every(keepsEnoughFree) &&
    seats.every(
      (sized) =>
        accountsOf(ledger, sized.seat).length === sized.seat.gpus.length &&
        (sized.kvBytes === undefined ||
          (sized.kvBytes > 0 && sized.overhead)) &&
        !failsBoot(ledger, sized),
    )
  );
}

function planSeat(
  sized: SizedSeat,
  all: readonly SizedSeat[],
  ledger: Ledger,
  transition: Transition | undefined,
): SeatPlan {
  const { seat } = sized;
  const { compose, dir, project } = seat.stack.settings;
  const service = compose === undefined ? serviceOf(sized) : undefined;
  const figures = [sized.kvBytes, sized.setsUtilization && sized.utilization];
  return {
    ...sized,
    footprint: Math.max(
      0,
      ...accountsOf(ledger, seat).map((a) => bookedBy(a, seat)),
    ),
    dotenv: dotenvOf(sized, all),
    service,
    definition: digest([
      dir,
      project,
      seat.service,
      service ?? seat.own?.data,
      figures,
    ]),
    readySeconds: readySeconds(seat),
    drainSeconds: seat.settings["drain-timeout"] ?? DEFAULT_DRAIN_SECONDS,
    transition,
  };
}

function planStack(
  stack: Stack,
  all: readonly SeatPlan[],
): StackPlan | undefined {
  const seats = all.filter(({ seat }) => seat.stack === stack);
  if (seats.length === 0) return undefined;
  const services = seats.flatMap(({ seat, service }): [string, Service][] =>
    service ? [[seat.service, service]] : [],
  );
  return {
    stack,
    compose: stack.ownCompose?.verbatim ?? composeFile(services),
  };
}

function digest(value: unknown): string {
  const hash = createHash("sha256").update(JSON.stringify(value));
  return hash.digest("hex").slice(0, 12);
}
