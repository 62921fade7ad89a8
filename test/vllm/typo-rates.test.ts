// The figures in docs/reference/flags.md come from here.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Catalogue } from "../../src/engines/flags/catalogue.js";
import { resolveName } from "../../src/engines/flags/names.js";
import { typoOf } from "../../src/engines/flags/typos.js";

const [older, newer] = ["0.26.0", "0.35.0"].map(
  (version) =>
    JSON.parse(
      readFileSync(`src/engines/vllm/catalogues/${version}.json`, "utf8"),
    ).flags,
);

function verdictsOf(specs: any) {
  const alone: Catalogue = new Catalogue(
    "",
    () => specs,
    () => alone,
  );
  return (name: string) => resolveName(`--${name}`, alone).fault?.code.severity;
}

/** Each list of choices or JSON keys that both releases have, as [known, unseen]. */
function listsOf(a: any, b: any): [string[], string[]][] {
  return Object.keys(a)
    .filter((name) => b[name])
    .flatMap((name) => [
      [a[name].choices ?? [], b[name].choices ?? []],
      [Object.keys(a[name].keys ?? {}), Object.keys(b[name].keys ?? {})],
      ...listsOf(a[name].keys ?? {}, b[name].keys ?? {}),
    ]);
}

/** Every way to drop, double, swap or mistype one letter. */
function typosOf(name: string) {
  return [...name.matchAll(/[a-z]/gi)].flatMap(({ 0: letter, index }) => {
    const [before, after] = [name.slice(0, index), name.slice(index + 1)];
    const swapped = before + after.slice(0, 1) + letter + after.slice(1);
    return [
      before + after,
      before + letter + letter + after,
      swapped,
      `${before}j${after}`,
    ];
  });
}

test("a later release's new names are seldom taken for typos", () => {
  const verdictOf = verdictsOf(older);
  const flags = Object.keys(newer).filter((name) => !older[name]);
  const values = listsOf(older, newer).flatMap(([known, all]) =>
    all
      .filter((name) => !known.includes(name))
      .map((name) => ({ name, known })),
  );
  const alarms = [
    ...flags.filter((name) => verdictOf(name) === "error"),
    ...values
      .filter(({ name, known }) => typoOf(name, known))
      .map(({ name }) => name),
  ];
  expect({ names: flags.length + values.length, alarms })
    .toMatchInlineSnapshot(`
    {
      "alarms": [],
      "names": 371,
    }
  `);
});

test("typos of one letter are errors", () => {
  const verdictOf = verdictsOf(newer);
  const flags = Object.keys(newer)
    .flatMap(typosOf)
    .filter((typo, index) => index % 13 === 0 && !newer[typo]);
  const values = Object.values<any>(newer).flatMap(({ choices = [] }) =>
    choices
      .flatMap(typosOf)
      .filter(
        (typo: string, index: number) =>
          index % 13 === 0 && !choices.includes(typo),
      )
      .map((typo: string) => ({ typo, choices })),
  );
  const missed = [
    ...flags.filter((typo) => verdictOf(typo) !== "error"),
    ...values
      .filter(({ typo, choices }) => !typoOf(typo, choices))
      .map(({ typo }) => typo),
  ];
  expect({ typos: flags.length + values.length, missed: missed.length })
    .toMatchInlineSnapshot(`
    {
      "missed": 3,
      "typos": 3247,
    }
  `);
});
