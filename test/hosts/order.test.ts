import fc from "fast-check";
import { expect, test } from "vitest";
import { planFiles } from "../support/project.js";
import { card, hostOf, outputOf, planOf } from "./support.js";

const pin = (mib: number, gpus = [0]) => ({
  gpus,
  "kv-cache": `${mib - 1000} MiB`,
});
const observed = (seats: object | string) => ({
  "recipes/observed/h.yaml": typeof seats === "string" ? seats : { seats },
});
const TRADE = hostOf([card(0, 20_000, { "keep-free": "1000 MiB" })], {
  grows: pin(10_000),
  fresh: pin(3000),
  shrinks: pin(5000),
});

test("without an observed file, the order is the file's, numbers as names included", () => {
  expect(planOf(TRADE).order).toEqual(["grows", "fresh", "shrinks"]);
  const seat = (port: number) =>
    `{stack: s, gpus: 0, image: i, model: m, port: ${port}, bind: 0.0.0.0, kv-cache: 1 GiB, overhead: 1 GiB}`;
  const host = `gpus: [{index: 0, memory: 9 GiB}]\nstacks: {s: {dir: /s}}\nseats: {b: ${seat(1)}, 7: ${seat(2)}}`;
  expect(planOf(host).order).toEqual(["b", "7"]);
});

test("shrinking comes first, from a state that is over the limits", () => {
  const plan = planOf(
    TRADE,
    observed({ grows: { used: "4000 MiB" }, shrinks: { used: "15900 MiB" } }),
  );
  expect(plan.order).toEqual(["shrinks", "grows", "fresh"]);
  expect(plan.seats.map((seat) => seat.change)).toEqual([
    "grow",
    "new",
    "shrink",
  ]);
  expect(plan.gpus[0]).toMatchObject({ observedFreeMiB: 100, freeMiB: 2000 });
});

test("the same pin is growth after a small boot and shrinking after a large one", () => {
  const host = hostOf([card(0, 97_249)], {
    a: { "kv-cache": "22 GiB" },
    b: { "kv-cache": "8 GiB" },
  });
  const order = (a: string, b: string) =>
    planOf(host, observed(`seats: {a: {kv-cache: ${a}}, b: {kv-cache: ${b}}}`))
      .order;
  expect(order("20.37 GiB", "9 GiB")).toEqual(["b", "a"]);
  expect(order("29.04 GiB", "7 GiB")).toEqual(["a", "b"]);
});

test("the observed file changes no wanted value, and not the rollout's name", () => {
  const seen = observed({
    shrinks: { used: "15900 MiB", "kv-cache": "14 GiB" },
  });
  expect(outputOf(TRADE, seen)["stacks/main/compose.yaml"]).toBe(
    outputOf(TRADE)["stacks/main/compose.yaml"],
  );
  expect(planOf(TRADE, seen).rollout).toBe(planOf(TRADE).rollout);
});

interface Move {
  from: number[];
  to: number[];
  before: number;
  after: number;
}

const CAPACITY = 20_000;

/** Restarts the seats in this order, as vLLM would have it. */
function works(moves: Move[], order: number[]): boolean {
  const free = [0, 1, 2].map((gpu) =>
    moves.reduce(
      (left, m) => left - (m.from.includes(gpu) ? m.before : 0),
      CAPACITY,
    ),
  );
  return order.every((index) => {
    const { from, to, before, after } = moves[index]!;
    for (const gpu of from) free[gpu]! += before;
    const boots = to.every((gpu) => free[gpu]! - 600 >= after);
    for (const gpu of to) free[gpu]! -= after;
    return boots;
  });
}

function permutations(items: number[]): number[][] {
  if (items.length === 0) return [[]];
  return items.flatMap((item) =>
    permutations(items.filter((i) => i !== item)).map((rest) => [
      item,
      ...rest,
    ]),
  );
}

test("an order is found exactly when one exists, and every step of it fits", () => {
  const gpus = fc.subarray([0, 1, 2], { minLength: 1, maxLength: 2 });
  const size = fc
    .integer({ min: 2, max: 12 })
    .map((thousands) => thousands * 1000);
  const fits = (
    moves: Move[],
    side: "from" | "to",
    amount: "before" | "after",
    room: number,
  ) =>
    [0, 1, 2].every(
      (gpu) =>
        moves.reduce(
          (sum, m) => sum + (m[side].includes(gpu) ? m[amount] : 0),
          0,
        ) <= room,
    );
  const hosts = fc
    .array(fc.record({ from: gpus, to: gpus, before: size, after: size }), {
      minLength: 3,
      maxLength: 5,
    })
    .filter(
      (moves) =>
        fits(moves, "from", "before", CAPACITY) &&
        fits(moves, "to", "after", CAPACITY - 600),
    );

  const outcomes = fc.sample(hosts, { seed: 3, numRuns: 400 }).map((moves) => {
    const named = (value: (move: Move) => object) =>
      Object.fromEntries(moves.map((m, i) => [`s${i}`, value(m)]));
    const { diagnostics, hosts } = planFiles({
      "recipes/hosts/h.yaml": hostOf(
        [0, 1, 2].map((index) => card(index, CAPACITY)),
        named((m) => pin(m.after, m.to)),
      ),
      ...observed(named((m) => ({ gpus: m.from, used: `${m.before} MiB` }))),
    });
    const exists = permutations([...moves.keys()]).some((order) =>
      works(moves, order),
    );
    const order = hosts[0]!.order.map(({ seat }) => Number(seat.name.slice(1)));
    expect(
      { codes: diagnostics.map((d) => d.code), works: works(moves, order) },
      JSON.stringify(moves),
    ).toEqual({
      codes: exists ? [] : ["no-safe-order"],
      works: exists,
    });
    return exists;
  });
  expect(new Set(outcomes)).toEqual(new Set([true, false]));
});

test("the README gives an unpinned cache as the log rounded it", () => {
  const seen = observed({
    shrinks: { used: "15900 MiB", "kv-cache": "14.37 GiB", pinned: false },
  });
  expect(outputOf(TRADE, seen)["README.md"]).toContain("14.37 GiB, unpinned");
});
