// How recipes name a GPU, and give amounts of its memory.
import * as z from "zod";
import { didYouMean } from "../diagnostics/suggest.js";
import { grouped, listed } from "../formats/plain.js";
import { recipeCodes } from "../recipe/codes.js";
import { oneOf, scalar } from "../recipe/fields.js";
import {
  MIB,
  Refusal,
  ambiguous,
  badValue,
  readSize,
} from "../recipe/scalars.js";
import { GPU_NAMES, gpuNamed, gpuOfSize, type Gpu } from "./gpus.js";

/** nvidia-smi counts in MiB, so a small bare number is a forgotten unit, not bytes. */
export function readGpuMemory(typed: string): number | Refusal {
  const bytes = readSize(typed);
  if (bytes instanceof Refusal) return bytes;
  if (bytes > 0 && bytes < MIB && !/[a-z]\s*$/i.test(typed)) {
    return ambiguous(
      `is \`${typed}\`, which without a unit is ${grouped(bytes)} bytes`,
      `add the unit: \`${bytes} ${bytes < 256 ? "GiB" : "MiB"}\``,
    );
  }
  return bytes;
}

/** In bytes. */
export const gpuMemory = scalar<number, string | number>(
  "a size such as `22 GiB`",
  readGpuMemory,
  { type: ["string", "integer"] },
);

export function readPositiveMemory(typed: string): number | Refusal {
  const bytes = readGpuMemory(typed);
  return bytes === 0 ? badValue("must be above 0") : bytes;
}

export const positiveGpuMemory = scalar<number, string | number>(
  "a size such as `22 GiB`",
  readPositiveMemory,
  { type: ["string", "integer"] },
);

function readGpuName(typed: string): Gpu | Refusal {
  const gpu = gpuNamed(typed);
  if (gpu) return gpu;
  const family = `${typed.trim().toLowerCase()}-`;
  const kin = GPU_NAMES.filter((name) => name.startsWith(family));
  return new Refusal(
    recipeCodes["unknown-choice"],
    `cannot be \`${typed}\``,
    kin.length > 0
      ? `say which: ${listed(kin, "or")}`
      : (didYouMean(typed, GPU_NAMES) ??
          `give its figures, or one of ${GPU_NAMES.join(", ")}`),
  );
}

/** On a command line: a GPU's name, or its memory. */
export function readGpu(typed: string): Gpu | Refusal {
  if (!/^\s*[\d.,]+\s*[a-z]*b\s*$/i.test(typed)) return readGpuName(typed);
  const memory = readPositiveMemory(typed);
  return memory instanceof Refusal ? memory : gpuOfSize(memory);
}

function readCapability(typed: string): number | Refusal {
  const [, major, minor = "0"] =
    /^\s*([1-9]|[12]\d)(?:\.(\d))?\s*$/.exec(typed) ?? [];
  return major
    ? Number(major + minor)
    : badValue(
        `must be a figure such as \`9.0\`, but is \`${typed}\``,
        "`nvidia-smi --query-gpu=compute_cap --format=csv` prints it",
      );
}

const figures = z.strictObject({
  memory: positiveGpuMemory.describe("The memory that an engine can use."),
  "compute-capability": scalar<number, string | number>(
    "a figure such as `9.0`",
    readCapability,
    { type: ["string", "number"] },
  )
    .optional()
    .describe("Of an NVIDIA GPU, such as `9.0`."),
  vendor: oneOf(["nvidia", "amd"]).optional().describe("Default: `nvidia`."),
});

/** A GPU's name, or its figures. */
export const gpuType = z.union([
  figures.transform((given) =>
    gpuOfSize(given.memory, given["compute-capability"], given.vendor),
  ),
  scalar("a GPU's name such as `h200`", readGpuName, {
    type: "string",
    examples: GPU_NAMES,
  }),
]);
