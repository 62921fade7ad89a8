// These only warn, since an override file on the host may mend them. The rollout's dry parse decides.
import type { Recipe } from "../../recipe/recipe.js";
import type { Path } from "../../recipe/tree.js";
import { hostCodes } from "../codes.js";
import { figuresOf, isSpeltOut, pinIn, type Figure } from "../plan/dotenv.js";
import type { SizedSeat } from "../plan/sizes.js";

type Mismatch = readonly [path: Path, what: string, hint: string];

const GENERATED_ONLY_KEYS = ["env", "volumes", "service-options"] as const;

export function checkOwnCompose(recipe: Recipe, sized: SizedSeat): void {
  const { seat, command } = sized;
  if (!command.own) return;
  const subject = `service ${seat.service} in ${seat.stack.ownCompose?.path}`;
  const mismatches = [...keyMismatches(sized), ...flagMismatches(sized)];
  for (const [path, what, hint] of mismatches) {
    const code = hostCodes["compose-mismatch"];
    recipe.report(code, path, `${subject} ${what}`, hint);
  }
}

function* keyMismatches({ seat, command }: SizedSeat): Iterable<Mismatch> {
  const { gpus, container, port } = command.own ?? {};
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

function* flagMismatches(sized: SizedSeat): Iterable<Mismatch> {
  const { seat, command, kvBytes } = sized;
  const words = command.own?.words;
  if (!words) return;
  for (const figure of figuresOf(sized)) {
    if (figure.found?.variable === figure.key || isSpeltOut(figure)) continue;
    yield [[...seat.path, figure.valueSetting], ...unreadKey(figure)];
  }
  if (kvBytes === undefined && Number(pinIn(words)?.fallback?.[0]) > 0) {
    yield [
      seat.path,
      "pins the KV cache, but the seat has no `kv-cache`, so the rollout will stop at it",
      "set `kv-cache` and `overhead`",
    ];
  }
  const spelt = words.join(" ").replaceAll("_", "-");
  for (const flag of command.flags) {
    if (flag.value === false || spelt.includes(flag.name)) continue;
    yield [
      flag.path,
      `has no \`--${flag.name}\``,
      "add it there: with a compose file of your own, `args` only tells the checks what it holds",
    ];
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
