import applyTemplate from "../../../templates/hosts/apply.sh.eta?raw";
import { defaultUtilization } from "../../engines/vllm/memory/defaults.js";
import { bashCommand, bashWord } from "../../formats/bash.js";
import { template } from "../../formats/template.js";
import { DEFAULT_UTILIZATION, mibUp } from "../memory.js";
import type { HostPlan, SeatPlan } from "../plan/host.js";
import type { Procedure } from "../plan/steps.js";
import { neededVariables } from "../plan/variables.js";

type Facts = Record<string, string | number | boolean | undefined>;

const render = template(applyTemplate);

export function applyScript(plan: HostPlan, notice: string): string {
  return render({
    notice,
    host: plan.host.name,
    facts: functionBody(factGroups(plan)),
    rollout: functionBody(stepGroups(plan.rollout)),
    rollback: functionBody(stepGroups(plan.rollback)),
  });
}

function functionBody(groups: readonly (readonly string[])[]): string {
  const paragraphs = groups
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map((line) => `  ${line}`).join("\n"));
  return paragraphs.join("\n\n") || "  :";
}

function factGroups({ id, host, stacks, order }: HostPlan): string[][] {
  return [
    [call(["host"], { id, sudo: host.sudo })],
    host.gpus.map(({ index, keepFree, keepClear }) =>
      call(["gpu", `${index}`], {
        "keep-free-mib": keepClear ? undefined : mibUp(keepFree),
        "keep-clear": keepClear || undefined,
      }),
    ),
    stacks.flatMap(({ stack: { name, settings }, parts, merged, override }) => {
      const { dir, file, project, owner } = settings;
      const profiles = settings.profiles?.join(",");
      return [
        call(["stack", name], {
          dir,
          file,
          project,
          owner,
          profiles,
          override: override && true,
        }),
        ...list("parts", name, [...parts.keys()]),
        ...list("merges", name, merged),
      ];
    }),
    ...order.map(seatFacts),
    host.neighbours.map(({ name, container }) =>
      call(["neighbour", name], { container }),
    ),
  ];
}

function seatFacts(plan: SeatPlan): string[] {
  const { seat, command, kvBytes, dotenv } = plan;
  const { bind = "127.0.0.1", ...settings } = seat.settings;
  // A measured size of a token is too rough to hold the log to.
  const promisesTokens =
    settings["kv-cache"]?.kind === "tokens" && !settings["kv-bytes-per-token"];
  const byDefault = defaultUtilization(seat.version, !plan.makesBootCheck);
  const lines = [
    call(["seat", seat.name], {
      stack: seat.stack.name,
      service: seat.service,
      container: seat.container,
      off: !seat.runs || undefined,
      endpoint: command.port && `${bind}:${command.port}`,
    }),
    call([], {
      gpus: seat.gpus.join(","),
      "kv-bytes": kvBytes,
      "kv-tokens": promisesTokens ? plan.kvTokens : undefined,
      "footprint-mib": kvBytes && mibUp(plan.footprint),
      utilization: plan.setsUtilization ? plan.utilization : undefined,
      "default-utilization":
        byDefault === DEFAULT_UTILIZATION ? undefined : byDefault,
      "boot-check": plan.makesBootCheck ? undefined : false,
      "ready-seconds": plan.readySeconds,
      "drain-seconds": plan.drainSeconds,
      "check-kv-log": settings["check-kv-log"],
    }),
  ];
  return [
    `${lines[0]} \\`,
    `  ${lines[1]}`,
    call(["dotenv", seat.name], dotenv),
    ...list(
      "needs",
      seat.name,
      neededVariables({ settings: seat.settings, flags: command.flags }),
    ),
    ...list("expects", seat.name, expectations(plan)),
  ];
}

/** What the host's `.env`, or a file that only the host has, could still change in the user's own service. */
function expectations({ seat, override }: SeatPlan): string[] {
  if (!seat.stack.own) return [];
  const { image } = seat.settings;
  const model =
    override?.setsModel || seat.own?.hasVariables ? override?.model : undefined;
  return Object.entries({ image, model }).flatMap(([key, value]) =>
    value && /^[\w./:@+-]+$/.test(value) ? `${key}=${value}` : [],
  );
}

function list(name: string, owner: string, items: readonly string[]): string[] {
  return items.length > 0 ? [bashCommand([name, owner, ...items])] : [];
}

function call(words: readonly string[], values: Facts): string {
  const pairs = Object.entries(values).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}=${bashWord(String(value))}`,
  );
  return [...words.map(bashWord), ...pairs].join(" ");
}

function stepGroups({ steps, verify }: Procedure): string[][] {
  return [...steps, verify].map((group) =>
    group.map(({ name, seat = "-", title }) =>
      bashCommand(["step", name, seat, title]),
    ),
  );
}
