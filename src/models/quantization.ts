// The format in which a checkpoint stores each of its matrices.
import { rememberedFor } from "../formats/remembered.js";
import { isJsonMap } from "../formats/json.js";
import { Refusal } from "../recipe/scalars.js";
import type { ModelConfig } from "./config.js";
import { matcher, moduleName } from "./module-names.js";
import { familyOf } from "./shape/families.js";
import { unknownModel } from "./shape/index.js";
import { Keys, Unreadable } from "./shape/keys.js";

export interface Format {
  readonly name: string;
  readonly bits: number;
  /** The bytes of scales and zero points, for each element. */
  readonly scales: number;
  /** The columns that share an integer format's scale. */
  readonly group?: number;
  /** The side of a square that shares a scale, which tensor parallel cannot cut. */
  readonly block?: number;
}

/** Undefined for a module that is left in the model's own type. */
export type Quantization = (module: string) => Format | undefined;

export const FP8: Format = { name: "FP8", bits: 8, scales: 0 };
const MXFP8: Format = { name: "MXFP8", bits: 8, scales: 1 / 32 };
const MXFP4: Format = { name: "MXFP4", bits: 4, scales: 1 / 32 };
const NVFP4: Format = { name: "NVFP4", bits: 4, scales: 1 / 16 };

const EXCLUDING = [
  "modules_to_not_convert",
  "ignored_layers",
  "ignore",
  "exclude_modules",
  "exclude",
];

const isExpert = (module: string): boolean => module.includes(".experts.");

/** Undefined for a checkpoint that declares none. */
export const quantizationOf = rememberedFor(read);

function read({
  root,
  raw,
  modelType,
}: ModelConfig): Quantization | Refusal | undefined {
  const stated = [root, raw]
    .map((part) => part.quantization_config ?? part.compression_config)
    .find(isJsonMap);
  if (!stated) return undefined;
  const keys = new Keys(stated.quantization, stated);
  try {
    const isLeft = matcher(EXCLUDING.flatMap((key) => keys.list(key) ?? []));
    const formatOf = formats(keys);
    const hasFp4Experts =
      new Keys(raw, familyOf(modelType)?.defaults).value("expert_dtype") ===
      "fp4";
    const answers = new Map<string, Format | undefined>();
    const answer: Quantization = (module) => {
      if (!hasFp4Experts) return isLeft(module) ? undefined : formatOf(module);
      // Such a checkpoint is FP8 throughout, whatever a later pass over its experts left alone.
      if (!isExpert(module))
        return module === "lm_head" ? undefined : blockFp8(keys);
      return keys.value("moe_quant_algo") === "NVFP4" ? NVFP4 : MXFP4;
    };
    return (module) => {
      if (!answers.has(module)) answers.set(module, answer(module));
      return answers.get(module);
    };
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    return unknownModel(`the model's configuration ${error.message}`);
  }
}

function formats(keys: Keys): Quantization {
  const stated = keys.value("quant_method");
  const implied = keys.value("quant_algo") ? "modelopt" : "";
  const method = typeof stated === "string" ? stated.toLowerCase() : implied;
  if (method === "compressed-tensors") return byTargets(keys);
  const layers = keys.value("quantized_layers");
  if (method.startsWith("modelopt") && isJsonMap(layers)) {
    const byName = new Map(
      Object.entries(layers).map(([name, own]) => [
        moduleName(name),
        named(new Keys(own).value("quant_algo")),
      ]),
    );
    return (module) => byName.get(moduleName(module));
  }
  const format = uniformFormat(method, keys);
  // MXFP4 is only ever applied to experts.
  if (method.endsWith("mxfp4"))
    return (module) => (isExpert(module) ? format : undefined);
  // GPTQ's overrides leave out the modules whose pattern begins with `-:`.
  const overrides = Object.keys(Object(keys.value("dynamic")) as object);
  const isLeft = matcher(
    overrides
      .filter((key) => key.startsWith("-:"))
      .map((key) => `re:${key.slice(2)}`),
  );
  return (module) =>
    isLeft(module) || (module === "lm_head" && !keys.value("lm_head"))
      ? undefined
      : format;
}

function uniformFormat(method: string, keys: Keys): Format {
  if (method === "fp8" || method === "fbgemm_fp8") return blockFp8(keys);
  if (method.startsWith("modelopt")) return named(keys.value("quant_algo"));
  if (method === "quark")
    return named(
      keys.section("global_quant_config").section("weight").value("dtype"),
    );
  if (!/^(?:awq|gptq|auto-round)/.test(method)) return named(method);
  const hasZeros = method.startsWith("awq")
    ? keys.value("zero_point") !== false
    : keys.value("sym") === false;
  return integers(
    keys.size("bits", "w_bit"),
    keys.value("group_size", "q_group_size"),
    hasZeros,
  );
}

function blockFp8(keys: Keys): Format {
  const [rows = 0, columns = 0] =
    keys.list("weight_block_size")?.map(Number) ?? [];
  if (!(rows > 0 && columns > 0)) return FP8;
  return rows === 1
    ? MXFP8
    : { ...FP8, scales: 4 / (rows * columns), block: rows };
}

/** A group size of -1 means one scale for each row, which is next to nothing. */
function integers(bits: number, group: unknown, hasZeros: boolean): Format {
  const [name, size] = [`INT${bits}`, Number(group)];
  return size > 0
    ? {
        name,
        bits,
        scales: (2 + (hasZeros ? bits / 8 : 0)) / size,
        group: size,
      }
    : { name, bits, scales: 0 };
}

function named(algorithm: unknown): Format {
  const name = String(algorithm).toLowerCase();
  if (name.includes("nvfp4")) return NVFP4;
  if (/mxfp4|^fp4$/.test(name)) return MXFP4;
  if (name.includes("mxfp8")) return MXFP8;
  if (name.startsWith("fp8")) return FP8;
  throw new Unreadable(
    `is quantised as \`${name}\`, whose sizes rigsmith does not know`,
  );
}

/** compressed-tensors gives groups of modules a format each. `Linear` takes those that no other names. */
function byTargets(keys: Keys): Quantization {
  const groups = Object.values(Object(keys.value("config_groups")) as object)
    .map((group) => new Keys(group))
    .filter((group) => group.value("weights"))
    .map((group) => {
      const targets = group.list("targets") ?? ["Linear"];
      const weights = group.section("weights");
      const [bits, size] = [
        weights.size("num_bits"),
        weights.value("group_size"),
      ];
      const floats =
        bits === 4 ? (size === 32 ? MXFP4 : NVFP4) : size === 32 ? MXFP8 : FP8;
      return {
        names: matcher(targets),
        takesRest: targets.includes("Linear"),
        format:
          weights.value("type") === "float"
            ? floats
            : integers(bits, size, weights.value("symmetric") === false),
      };
    });
  return (module) =>
    (
      groups.find(({ names }) => names(module)) ??
      groups.find(({ takesRest }) => takesRest && module !== "lm_head")
    )?.format;
}

const QUANTIZED_NAME =
  /(?<![a-z\d])(?:(?:nv|mx)?fp[48]|awq|gptq|int[48])(?![a-z\d])/i;

/** Some checkpoints say how they are quantised in another file, and would be counted at two to four times their size. */
export function undeclaredFormat(
  modelName: string,
  config: ModelConfig,
): Refusal | undefined {
  const format = QUANTIZED_NAME.exec(modelName)?.[0];
  if (!format || quantizationOf(config)) return undefined;
  return unknownModel(
    `the model's name says ${format}, but its configuration has no \`quantization_config\``,
  );
}
