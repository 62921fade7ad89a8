import readmeTemplate from "../../../templates/hosts/README.md.eta?raw";
import { driftMarkdown } from "../../engines/drift.js";
import { bashWord } from "../../formats/bash.js";
import {
  markdownBlock,
  markdownCode,
  markdownPairs,
  markdownTable,
} from "../../formats/markdown.js";
import { grouped, listed } from "../../formats/plain.js";
import { template } from "../../formats/template.js";
import { GIB } from "../../recipe/scalars.js";
import { amount, exactSize, inMib } from "../memory.js";
import type { HostPlan, SeatPlan } from "../plan/host.js";
import type { Account, Booking } from "../plan/ledger.js";
import { observedFreeOn, strangers } from "../plan/observed.js";
import type { SeatChange } from "../plan/types.js";

const BAR_WIDTH = 72;
const MARKS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const CHANGES: Record<SeatChange, string> = {
  unknown: "restarts if it differs",
  new: "starts, as it was not seen running",
  none: "none seen; restarts if another setting differs",
  shrink: "shrinks",
  grow: "grows",
  move: "moves",
  restart: "restarts",
  stop: "stops",
};

const render = template(readmeTemplate);

export function hostReadme(plan: HostPlan, notice: string): string {
  const { host } = plan;
  const allowed = host.recipe.reasons();
  const inventory = bashWord(`${host.address ?? host.name},`);
  const ansible = `ansible-playbook -i ${inventory} ansible.yaml`;
  const forms = [
    [
      "On the host",
      "./apply.sh --dry-run",
      "./apply.sh",
      "./apply.sh --rollback",
    ],
    ["Ansible", "… --check", ansible, "… --tags rollback"],
    ["A step runner", "", "playbook.yaml", "rollback.yaml"],
  ];
  return render({
    notice: notice.replaceAll("--", "- -"),
    name: markdownCode(host.name),
    id: plan.id,
    allowed: allowed ? markdownPairs(allowed) : "",
    observed: host.observed && markdownCode(host.observed.recipe.file.path),
    changes: plan.order.length > 0 && changeTable(plan),
    leftRunning: listed(
      strangers(host, host.observed).map(([name]) => markdownCode(name)),
    ),
    drift: [...(plan.drift ?? [])].map(([seat, drift]) => ({
      seat: markdownCode(seat),
      text: driftMarkdown(drift),
    })),
    gpus: [...plan.ledger.values()].map((account) => gpuView(plan, account)),
    forms: markdownTable(
      ["Form", "Look first", "Roll out", "Undo"],
      forms.map(([form = "", ...commands]) => [
        form,
        ...commands.map((command) => command && markdownCode(command)),
      ]),
    ),
  });
}

function changeTable({ order }: HostPlan): string {
  return markdownTable(
    [
      "Order",
      "Seat",
      "GPUs",
      "Change",
      "KV cache",
      "Utilization",
      "MiB per GPU",
    ],
    order.map((plan, position) => [
      String(position + 1),
      markdownCode(plan.seat.name),
      ...changeCells(plan),
    ]),
  );
}

function changeCells(plan: SeatPlan): string[] {
  const { seat, kvBytes, kvTokens, transition } = plan;
  const { seen, before, change = "unknown" } = transition ?? {};
  if (!seat.runs) {
    const what = change === "stop" ? CHANGES.stop : "stops if it runs";
    const why = seat.state === "running" ? "its profile is off" : seat.state;
    const freed = before?.size
      ? amount(Math.max(...before.values()))
      : undefined;
    return [
      seat.gpus.join(", "),
      `${what} (${why})`,
      "",
      "",
      fromTo(freed, "0"),
    ];
  }
  const held = before?.size && change !== "none" ? before : undefined;
  const seenKv = seen?.["kv-cache"];
  // An unpinned size comes from the log, which rounds it.
  const was = (bytes: number): string =>
    seen?.pinned === false
      ? `${Number((bytes / GIB).toFixed(2))} GiB, unpinned`
      : exactSize(bytes);
  const kv = kvBytes ? exactSize(kvBytes) : "unpinned";
  return [
    fromTo(held && [...held.keys()].join(", "), seat.gpus.join(", ")),
    [CHANGES[change], ...otherChanges(plan)].join("; "),
    fromTo(seenKv && held && was(seenKv), kv) +
      (kvTokens ? ` (${grouped(kvTokens)} tokens)` : ""),
    fromTo(seen?.["gpu-memory-utilization"], plan.utilization),
    fromTo(held && amount(Math.max(...held.values())), amount(plan.footprint)),
  ];
}

/** What the observed file shows to differ, beside the figures that have columns. */
function otherChanges({ seat, command, transition }: SeatPlan): string[] {
  const { image, port, model } = seat.settings;
  const wanted = {
    image,
    model: model?.path ?? model?.name,
    port,
    "max-model-len": command.maxModelLen,
  };
  return Object.entries(wanted).flatMap(([key, value]) => {
    const seen = transition?.seen?.[key as keyof typeof wanted];
    if (!seen || !value || seen === value) return [];
    return `${key} ${markdownCode(String(seen))} → ${markdownCode(String(value))}`;
  });
}

function fromTo(
  before: string | number | undefined,
  after: string | number,
): string {
  return before && before !== after ? `${before} → ${after}` : String(after);
}

function gpuView(plan: HostPlan, account: Account): object {
  const { gpu, capacity, bookings, free } = account;
  const before = observedFreeOn(
    plan.host.observed,
    plan.observedFree,
    gpu.index,
  );
  const rows = [
    ...bookings.map((booking, position) => ({
      mark: MARKS[position % MARKS.length] ?? "",
      cells: bookingCells(plan, booking),
      bytes: booking.bytes,
    })),
    { mark: ".", cells: ["free to give", "", ""], bytes: free - gpu.keepFree },
    { mark: "-", cells: ["kept free", "", ""], bytes: gpu.keepFree },
  ].filter(({ mark, bytes }) => bytes > 0 || mark !== "-");
  return {
    index: gpu.index,
    capacity: inMib(capacity),
    reserved: gpu.reserved > 0 && inMib(gpu.reserved),
    keepClear: gpu.keepClear,
    free: fromTo(before === undefined ? before : amount(before), amount(free)),
    bar: markdownBlock("text", bar(rows, capacity)),
    table: markdownTable(
      ["Mark", "Holder", "KV cache", "Overhead", "MiB"],
      rows.map(({ mark, cells, bytes }) => [
        markdownCode(mark),
        ...cells,
        amount(bytes),
      ]),
    ),
  };
}

function bookingCells(
  { seats }: HostPlan,
  { tenant, bytes }: Booking,
): string[] {
  const plan = seats.find(({ seat }) => seat === tenant);
  const name = markdownCode(tenant.name);
  if (!plan) return [`${name} (neighbour)`, "", ""];
  if (!plan.kvBytes) return [name, "unpinned", ""];
  const mark = plan.seat.settings.overhead ? "" : " (estimated)";
  return [name, amount(plan.kvBytes), amount(bytes - plan.kvBytes) + mark];
}

// Rounding the running total keeps every bar the same width.
function bar(
  parts: readonly { mark: string; bytes: number }[],
  capacity: number,
): string {
  let [text, total] = ["", 0];
  for (const { mark, bytes } of parts) {
    total += bytes;
    text = text.padEnd(Math.round((total / capacity) * BAR_WIDTH), mark);
  }
  return `[${text}]`;
}
