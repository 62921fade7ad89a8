// Field types that host files and observed files share.
import type * as z from "zod";
import {
  integer,
  number,
  oneOrMany,
  readInteger,
  scalar,
} from "../recipe/fields.js";
import { Refusal, badValue, readNumber } from "../recipe/scalars.js";
import { readPositiveMemory } from "../models/gpu-field.js";
import { isMigSlice } from "./compose/devices.js";

/** How a seat's KV cache is asked for. */
export type KvRequest =
  | { readonly kind: "bytes"; readonly bytes: number }
  | { readonly kind: "tokens"; readonly tokens: number }
  | { readonly kind: "fill" };

const GPU_INDICES = { min: 0, max: 255 };

export const gpuIndex = integer(GPU_INDICES);

// These two forms are what `NVIDIA_VISIBLE_DEVICES` takes.
function readListedGpu(typed: string): number | Refusal {
  if (isMigSlice(typed)) {
    return badValue(
      `is the MIG slice \`${typed}\`, and rigsmith plans whole GPUs only`,
      "name a GPU that is not divided",
    );
  }
  const indices = typed.trim().split(/\s*,\s*/);
  const isList = indices.length > 1 && indices.every((i) => /^\d+$/.test(i));
  if (!isList && typed !== "all") return readInteger(typed, GPU_INDICES);
  return badValue(
    `must be a list of GPU indices, but is \`${typed}\``,
    `write it as \`[${isList ? indices.join(", ") : "0, 1"}]\``,
  );
}

export const gpuList = oneOrMany(
  scalar<number, number>("a whole number", readListedGpu, {
    type: "integer",
    minimum: GPU_INDICES.min,
    maximum: GPU_INDICES.max,
  }),
);
export const utilization = number({ min: 0, aboveMin: true, max: 1 });

const KV_FORMS = "write a size such as `22 GiB`, or `77056 tokens`, or `fill`";

function readKvRequest(typed: string): KvRequest | Refusal {
  if (/^\s*fill\s*$/i.test(typed)) return { kind: "fill" };
  // With a `job`, its size has taken this word's place by now.
  if (/^job$/i.test(typed))
    return badValue("is `job`, but the seat names none", "add `job: NAME`");
  const amount = /^(.*?)\s*tokens?\s*$/is.exec(typed)?.[1];
  if (amount === undefined) {
    const bytes = readPositiveMemory(typed);
    return bytes instanceof Refusal
      ? new Refusal(bytes.code, bytes.reason, bytes.hint ?? KV_FORMS)
      : { kind: "bytes", bytes };
  }
  const tokens = readNumber(amount);
  return typeof tokens === "number" && Number.isInteger(tokens) && tokens > 0
    ? { kind: "tokens", tokens }
    : badValue(
        `must be a whole number of tokens, but is \`${typed}\``,
        KV_FORMS,
      );
}

export const kvRequest: z.ZodType<KvRequest, string | number> = scalar(
  "a size, a number of tokens or `fill`",
  readKvRequest,
  { type: ["string", "integer"] },
);
