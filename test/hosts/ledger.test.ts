import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ROOT, planFiles } from "../support/project.js";
import { GIB, MIB, card, hostOf, planOf } from "./support.js";

const config = (name: string) => ({
  [`recipes/${name}`]: readFileSync(
    `${ROOT}/test/fixtures/hosts/project/${name}`,
  ),
});
const DENSE = { model: { name: "m", config: "../dense.json" } };
const kvOf = (plan: ReturnType<typeof planOf>) =>
  plan.seats.map((seat) => seat.kvBytes);
const codesOf = (host: object) =>
  planFiles({ "recipes/hosts/h.yaml": host }).diagnostics.map((d) => d.code);

describe("the ledger", () => {
  test("counts pins, overheads, neighbours and the driver's share", () => {
    const plan = planOf(
      hostOf([card(0, 97_249, { reserved: "480 MiB" }), card(1, 50_000)], {
        roleplay: { "kv-cache": "22 GiB", overhead: "22500 MiB" },
        wide: { gpus: [0, 1], "kv-cache": "1,104,674,816" },
        speech: { kind: "container", gpus: [0], memory: "3840 MiB" },
      }),
    );
    expect(plan.gpus.map((gpu) => gpu.freeMiB)).toEqual([45_847, 47_946]);
    // A seat on two cards takes the utilization that covers it on the smaller.
    expect(plan.seats.map((seat) => seat.gpuMemoryUtilization)).toEqual([
      0.47, 0.05,
    ]);
    expect(plan.seats[1]?.argv.join(" ")).toContain("--tensor-parallel-size 2");
  });

  test("books an unpinned seat 700 MiB above its utilization, vLLM's default where none is given", () => {
    const plan = planOf(
      hostOf([card(0, 10_000), card(1, 10_000)], {
        given: { "gpu-memory-utilization": 0.07, overhead: null },
        plain: { gpus: [1] },
      }),
    );
    expect(plan.gpus.map((gpu) => gpu.freeMiB)).toEqual([8600, 100]);
    expect(kvOf(plan)).toEqual([null, null]);
  });

  test.each([
    [8000, 0.5, []],
    [8001, 0.5, ["gpu-keep-free"]],
    [9001, 0.5, ["gpu-overbooked"]],
    [8000, 0.94, []],
    [8000, 0.9401, ["boot-check"]],
  ])(
    "draws its lines to the MiB: a pin of %i MiB at %f",
    (mib, utilization, codes) => {
      const seat = {
        "kv-cache": `${mib} MiB`,
        "gpu-memory-utilization": utilization,
      };
      expect(
        codesOf(
          hostOf([card(0, 10_000, { "keep-free": "1000 MiB" })], { seat }),
        ),
      ).toEqual(codes);
    },
  );

  test("lets two seats share a port on different addresses", () => {
    const seat = (bind: string) => ({ "kv-cache": "1 GiB", port: 80, bind });
    expect(
      codesOf(
        hostOf([card(0, 10_000)], {
          a: seat("127.0.0.1"),
          b: seat("127.0.0.2"),
        }),
      ),
    ).toEqual([]);
  });
});

describe("tokens", () => {
  const sized = (seat: object, file = "dense.json") =>
    planOf(hostOf([card(0, 50_000), card(1, 50_000)], { seat }), config(file))
      .seats[0];

  test("follow the KV type and the tensor parallel size, in whole blocks", () => {
    const seat = {
      ...DENSE,
      "kv-cache": "77,056 tokens",
      args: { "kv-cache-dtype": "fp8" },
    };
    expect(sized(seat)).toMatchObject({
      kvBytes: 1_104_674_816,
      kvTokens: 77_056,
    });
    expect(sized({ ...seat, gpus: [0, 1] })?.kvBytes).toBe(1_104_674_816 / 2);
    expect(sized({ ...seat, "kv-cache": "77057 tokens" })?.kvTokens).toBe(
      77_072,
    );
    expect(
      sized({
        ...seat,
        "kv-cache": "77057 tokens",
        image: "vllm/vllm-openai:v0.35.0",
      })?.kvTokens,
    ).toBe(77_120);
  });

  test("of a hybrid come from a measured size", () => {
    const seat = {
      model: { name: "m", config: "../hybrid.json" },
      "kv-cache": "320000 tokens",
      "kv-bytes-per-token": 12_805,
    };
    expect(sized(seat, "hybrid.json")?.kvBytes).toBe(320_000 * 12_805);
  });
});

describe("fill", () => {
  const fill = (more: object = {}) => ({ "kv-cache": "fill", ...more });

  test("shares what is left above keep-free, by weight", () => {
    const plan = planOf(
      hostOf([card(0, 20_000, { "keep-free": "1000 MiB" })], {
        fixed: { "kv-cache": "4000 MiB" },
        one: fill(),
        three: fill({ "fill-weight": 3 }),
      }),
    );
    expect(kvOf(plan)).toEqual([4000 * MIB, 3000 * MIB, 9000 * MIB]);
    expect(plan.gpus[0]?.freeMiB).toBe(1000);
  });

  test("gives whole blocks, and a utilization that boots on a full card", () => {
    const [seat] = planOf(
      hostOf([card(0, 20_000)], { seat: fill(DENSE) }),
      config("dense.json"),
    ).seats;
    const block = 28_672 * 16;
    expect(seat).toMatchObject({
      kvBytes: Math.floor((19_000 * MIB) / block) * block,
      gpuMemoryUtilization: 0.97,
    });
  });

  test("leaves to others what a seat's tighter card keeps it from using", () => {
    const plan = planOf(
      hostOf([card(0, 20_480), card(1, 5096)], {
        wide: fill({ gpus: [0, 1] }),
        narrow: fill(),
      }),
    );
    expect(kvOf(plan)).toEqual([4 * GIB, (20_480 - 2000 - 4096) * MIB]);
  });

  test("never breaks the ledger, and leaves no seat room to grow", () => {
    const seats = fc.array(
      fc.record({
        gpus: fc.subarray([0, 1, 2], { minLength: 1 }),
        "fill-weight": fc.integer({ min: 1, max: 5 }),
      }),
      { minLength: 1, maxLength: 6 },
    );
    const sizes = fc.array(fc.integer({ min: 12_000, max: 90_000 }), {
      minLength: 3,
      maxLength: 3,
    });
    fc.assert(
      fc.property(sizes, seats, (sizes, seats) => {
        const plan = planOf(
          hostOf(
            sizes.map((mib, index) =>
              card(index, mib, { "keep-free": "700 MiB" }),
            ),
            Object.fromEntries(
              seats.map((seat, index) => [`s${index}`, fill(seat)]),
            ),
          ),
        );
        const spare = plan.gpus.map((gpu) => gpu.freeMiB - 700);
        expect(Math.min(...spare)).toBeGreaterThanOrEqual(0);
        for (const { gpus } of plan.seats) {
          expect(
            Math.min(...gpus.map((gpu) => spare[gpu]!)),
          ).toBeLessThanOrEqual(seats.length);
        }
      }),
      { seed: 7, numRuns: 60 },
    );
  });
});

test("a host has room for 256 seats, each in its turn, and no more", () => {
  const names = Array.from({ length: 257 }, (_, index) => `s${index}`);
  const hostWith = (some: string[]) =>
    hostOf(
      [card(0, 900_000)],
      Object.fromEntries(some.map((name) => [name, { "kv-cache": "1 GiB" }])),
    );
  const observed = {
    "recipes/observed/h.yaml": { seats: { s256: { used: "9 GiB" } } },
  };
  expect(planOf(hostWith(names.slice(1)), observed).order).toEqual([
    "s256",
    ...names.slice(1, -1),
  ]);
  expect(codesOf(hostWith(names))).toEqual(["over-limit"]);
});
