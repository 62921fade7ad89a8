import { expect, test } from "vitest";
import { parseRecords } from "../../../src/hosts/observe/records.js";
import { MIB } from "../../../src/recipe/scalars.js";

// What observe.sh printed on an H100 with one process of 2 GiB, and no Docker. Only the UUID is changed.
const REAL = `@rigsmith\tgpu\t0, NVIDIA H100 80GB HBM3, 81559, 480, 2575, 78505
@rigsmith\tuuid\t0, GPU-00000000-0000-0000-0000-0000000000aa
@rigsmith\tprocess\tGPU-00000000-0000-0000-0000-0000000000aa, 613, 2566
@rigsmith\tprogram\t613\tpython3
@rigsmith\tfault\tdocker\tcommand not found
@rigsmith\tend
`;

test.each(["\n", "\r\n"])(
  "reads a real card's records, ending in %j",
  (end) => {
    expect(parseRecords(REAL.replaceAll("\n", end))).toEqual({
      gpus: [
        {
          index: 0,
          name: "NVIDIA H100 80GB HBM3",
          memory: 81_559 * MIB,
          reserved: 480 * MIB,
          used: 2575 * MIB,
          free: 78_505 * MIB,
        },
      ],
      processes: [{ gpu: 0, pid: 613, used: 2566 * MIB }],
      programs: new Map([[613, "python3"]]),
      containers: new Map(),
      files: new Map(),
      fault: { program: "docker", said: "command not found" },
      isComplete: true,
    });
  },
);
