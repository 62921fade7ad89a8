// These only warn, since an override file on the host may mend them. The rollout's dry parse decides.
import type { Recipe } from "../../recipe/recipe.js";
import type { Path } from "../../recipe/tree.js";
import { readVllmSize } from "../../engines/vllm/flags/numbers.js";
import { hostCodes } from "../codes.js";
import { figuresOf, isSpeltOut, type Figure } from "../plan/dotenv.js";
import type { SizedSeat } from "../plan/sizes.js";
import { KV_FLAG, SIZING_FLAGS } from "../sizing-flags.js";

type Mismatch = readonly [path: Path, what: string, hint: string];

const GENERATED_ONLY_KEYS = ["env", "volumes", "service-options"] as const;

export function checkOwnCompose(recipe: Recipe, sized: SizedSeat): void {
  const { seat } = sized;
  if (!seat.own) return;
  const subject = `service ${seat.service} in ${seat.stack.ownCompose?.path}`;
  const mismatches = [
    ...keyMismatches(sized),
    ...figureMismatches(sized),
    ...argMismatches(sized),
  ];
  for (const [path, what, hint] of mismatches) {
    const code = hostCodes["compose-mismatch"];
    recipe.report(code, path, `${subject} ${what}`, hint);
  }
}

function* keyMismatches({ seat }: SizedSeat): Iterable<Mismatch> {
  const { gpus, container, port } = seat.own ?? {};
  const compared = [
    ["gpus", gpus?.toSorted(byNumber), seat.gpus.toSorted(byNumber)],
    ["container", container, seat.settings.container],
    ["port", port, seat.settings.port],
  ] as const;
  for (const key of GENERATED_ONLY_KEYS) {
    if (!seat.settings[key]) continue;
    yield [
      [...seat.path, key],
      `is uploaded as it is, so the seat's \`${key}\` has no effect`,
      "set it in that file",
    ];
  }
  for (const [key, found, stated] of compared) {
    if (!found || !stated || String(found) === String(stated)) continue;
    yield [
      [...seat.path, key],
      `has ${key} ${String(found)}, but the seat says ${String(stated)}`,
      "make them agree: the compose file is what runs",
    ];
  }
}

function* figureMismatches(sized: SizedSeat): Iterable<Mismatch> {
  const { seat, kvBytes } = sized;
  const flags = seat.own?.vllm?.flags;
  if (!flags) return;
  for (const figure of figuresOf(sized)) {
    if (figure.found?.variable === figure.key || isSpeltOut(figure)) continue;
    yield [[...seat.path, figure.valueSetting], ...unreadKey(figure)];
  }
  if (kvBytes === undefined && readVllmSize(flags.get(KV_FLAG)?.text ?? "")) {
    yield [
      seat.path,
      "pins the KV cache, but the seat has no `kv-cache`, so the rollout will stop at it",
      "set `kv-cache` and `overhead`",
    ];
  }
}

function* argMismatches({ seat, command }: SizedSeat): Iterable<Mismatch> {
  const flags = seat.own?.vllm?.flags;
  if (!flags) return;
  const why =
    "with a compose file of your own, `args` only tells the checks what it holds";
  for (const { name, path, value, refused } of command.flags) {
    if (value === false) continue;
    const { text = "", variable } = flags.get(name) ?? {};
    const [found, stated] = [text, String(value)].map(
      (typed) => readVllmSize(typed) ?? typed,
    );
    if (!flags.has(name) || (value === true && text === "false")) {
      yield [path, `has no \`--${name}\``, `add it there: ${why}`];
    } else if (
      SIZING_FLAGS[name]?.test(text) &&
      !variable &&
      !refused &&
      found !== stated
    ) {
      yield [
        path,
        `has \`--${name} ${text}\`, but the seat says ${stated}`,
        `make them agree: ${why}`,
      ];
    }
  }
}

function unreadKey(figure: Figure): [what: string, hint: string] {
  const { flag, key, value, found, keySetting } = figure;
  return [
    `does not pass ${key} to --${flag}, so the rollout will stop at it`,
    found?.variable
      ? `set \`${keySetting}: ${found.variable}\` on the seat`
      : `${found ? "change the flag to" : "add to its command"}: --${flag}=\${${key}:-${value}}`,
  ];
}

function byNumber(a: number, b: number): number {
  return a - b;
}
