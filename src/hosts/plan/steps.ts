// The one list of steps that the playbook, Ansible and apply.sh all run.
import { formatDuration, listed } from "../../formats/plain.js";
import { exactSize } from "../memory.js";
import type { SeatPlan } from "./host.js";

export interface RolloutStep {
  /** `apply.sh --step` runs it by this name. */
  readonly name: string;
  readonly seat?: string;
  readonly title: string;
  /** Whether it changes the seat or its files, as against looking and taking notes. */
  readonly changes?: boolean;
}

export interface Procedure {
  /** The steps in groups: the opening, then one for each seat. */
  readonly steps: readonly (readonly RolloutStep[])[];
  readonly verify: readonly RolloutStep[];
}

const NOTHING: Procedure = { steps: [], verify: [] };
const BEGIN = "Take the lock, and note who is healthy";
const FINISH = "Release the lock";

export function rolloutOf(order: readonly SeatPlan[]): Procedure {
  if (order.length === 0) return NOTHING;
  return {
    steps: [
      [
        {
          name: "begin",
          title:
            "Take the lock, check the files, pull missing images, and note who is healthy",
        },
      ],
      ...order.map(seatSteps),
    ],
    verify: [
      {
        name: "verify-memory",
        title: "Every GPU has its keep-free, or is clear",
      },
      { name: "verify-env", title: "Every .env has its owner and mode" },
      { name: "verify-health", title: "Every seat is healthy" },
      { name: "finish", title: FINISH },
    ],
  };
}

function seatSteps(plan: SeatPlan): RolloutStep[] {
  const { seat, kvBytes, utilization, setsUtilization } = plan;
  const figures = [
    ...(kvBytes ? [`KV ${exactSize(kvBytes)}`] : []),
    ...(setsUtilization ? [`utilization ${utilization}`] : []),
  ];
  const edit = figures.length > 0 ? `set ${listed(figures)}, ` : "";
  const gpus = `GPU ${seat.gpus.join(", ")}`;
  const drain = formatDuration(plan.drainSeconds);
  const ready = formatDuration(plan.readySeconds);
  if (!seat.runs) {
    return forSeat(plan, [
      ["gate", "skip if it is off and its files are current"],
      ["back-up", "back up .env and the compose files", true],
      ["configure", "install the compose files", true],
      ["drain", `let running requests finish, up to ${drain}`],
      ["stop", "stop and remove the container", true],
    ]);
  }
  return forSeat(plan, [
    ["gate", `skip if current, else dry-parse and check room on ${gpus}`],
    ["back-up", "back up .env and the compose files", true],
    ["configure", `${edit}install the compose files`, true],
    ["drain", `let running requests finish, up to ${drain}`],
    ["recreate", "recreate the container", true],
    ["await", `wait up to ${ready} for health, then check the KV size`],
  ]);
}

export function rollbackOf(order: readonly SeatPlan[]): Procedure {
  if (order.length === 0) return NOTHING;
  const seats = order.toReversed().map((plan) =>
    forSeat(plan, [
      [
        "restore-files",
        "check room, then restore .env and the compose files",
        true,
      ],
      ["restore-container", "bring back the earlier container", true],
    ]),
  );
  return {
    steps: [[{ name: "begin-rollback", title: BEGIN }], ...seats],
    verify: [
      { name: "verify-rollback", title: "All that was healthy still is" },
      { name: "finish-rollback", title: `Drop the backups. ${FINISH}` },
    ],
  };
}

function forSeat(
  { seat }: SeatPlan,
  steps: readonly [name: string, title: string, changes?: boolean][],
): RolloutStep[] {
  return steps.map(([name, title, changes = false]) => ({
    name,
    seat: seat.name,
    title: `${seat.name} - ${title}`,
    changes,
  }));
}
