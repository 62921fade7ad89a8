import { statSync } from "node:fs";
import { join } from "node:path";
import { Option, type Command } from "commander";
import { refuse } from "../../diagnostics/diagnostic.js";
import { folderDisk, readTextFile } from "../../recipe/disk.js";
import { readInteger } from "../../recipe/fields.js";
import { LIMITS } from "../../recipe/limits.js";
import { GIB, MIB, Refusal, badValue, readSize } from "../../recipe/scalars.js";
import { jsonText } from "../../formats/json.js";
import { grouped, plural } from "../../formats/plain.js";
import { VERSION } from "../../engines/version.js";
import type { EngineSettings } from "../../engines/vllm/instance.js";
import { cacheShortfall, tokenSizeOf } from "../../engines/vllm/kv-cache.js";
import { bytesForTokens, tokensInBytes } from "../../models/kv.js";
import { parseModelConfig, type ModelConfig } from "../../models/config.js";
import { inputPath, optionValue } from "../arguments.js";
import { examples } from "../terminal.js";

interface KvOptions {
  bytes?: number;
  tokens?: number;
  tp: number;
  pp: number;
  dcp: number;
  kvCacheDtype: string;
  blockSize?: number;
  maxModelLen?: number;
  vllmVersion?: string;
  json?: boolean;
}

const count = optionValue((typed) => readInteger(typed, { min: 1, max: 1e9 }));
const version = optionValue((typed) =>
  VERSION.pattern.test(typed) ? typed : badValue(`must be ${VERSION.form}`),
);

export function addKv(program: Command): void {
  program
    .command("kv")
    .description("convert between KV cache bytes and tokens for a model")
    .argument("<CONFIG.json>", "the model's Hugging Face configuration")
    .addOption(
      new Option("--bytes <SIZE>", "the cache on each GPU, such as `22 GiB`")
        .argParser(optionValue(readSize))
        .conflicts("tokens"),
    )
    .option("--tokens <N>", "the tokens that the cache must hold", count)
    .option("--tp <N>", "the tensor parallel size", count, 1)
    .option("--pp <N>", "the pipeline parallel size", count, 1)
    .option("--dcp <N>", "the decode context parallel size", count, 1)
    .option("--kv-cache-dtype <T>", "as for vLLM, such as fp8", "auto")
    .option("--block-size <N>", "tokens in a block (default: vLLM's)", count)
    .option(
      "--max-model-len <N>",
      "the longest request (default: the model's)",
      count,
    )
    .option("--vllm-version <V>", "the release, for its block size", version)
    .option("--json", "print one JSON object")
    .addHelpText(
      "after",
      examples(
        "kv config.json --bytes 22GiB --tp 2",
        "kv config.json --tokens 77056 --kv-cache-dtype fp8 --json",
      ),
    )
    .action((path: string, options: KvOptions, command: Command) => {
      if (options.bytes === undefined && options.tokens === undefined) {
        command.error("error: give --bytes <SIZE> or --tokens <N>");
      }
      convert(inputPath(command, path), options);
    });
}

function convert(given: string, options: KvOptions): void {
  const isFolder = statSync(given, { throwIfNoEntry: false })?.isDirectory();
  const path = isFolder ? join(given, "config.json") : given;
  const file = readTextFile(folderDisk("."), path, LIMITS.attachmentBytes);
  const engine = engineOf(parseModelConfig(file), options);
  const size = tokenSizeOf(engine);
  if (size instanceof Refusal) refuse(size.code, path, size.reason, size.hint);
  const { bytes: bytesPerToken, block: blockSize } = size;
  const bytes =
    options.bytes ??
    bytesForTokens(options.tokens ?? 0, bytesPerToken, blockSize);
  const tokens = tokensInBytes(bytes, bytesPerToken, blockSize);
  const blocks = tokens / blockSize;
  if (options.json) {
    const figures = { bytesPerToken, bytes, tokens, blocks, blockSize };
    process.stdout.write(jsonText(figures));
    return;
  }
  console.log(`bytesPerToken: ${bytesPerToken}`);
  console.log(`bytes: ${bytes} (${roundedSize(bytes)} on each GPU)`);
  console.log(`tokens: ${tokens} (${plural(blocks, "block")} of ${blockSize})`);
  const shortfall = cacheShortfall(engine, bytes);
  if (shortfall) {
    const what = options.maxModelLen
      ? "the longest request"
      : "the model's own length";
    console.error(
      `note: ${what} is ${grouped(shortfall.length)} tokens, so vLLM boots with this cache only if max-model-len is lowered to fit`,
    );
  }
}

function engineOf(config: ModelConfig, options: KvOptions): EngineSettings {
  const { tp, pp, vllmVersion } = options;
  const flags = Object.entries({
    "decode-context-parallel-size": options.dcp,
    "kv-cache-dtype": options.kvCacheDtype,
    "block-size": options.blockSize,
    "max-model-len": options.maxModelLen,
  }).flatMap(([name, value]) =>
    value === undefined ? [] : { name, value: String(value) },
  );
  return { flags, hasAllFlags: true, tp, pp, config, version: vllmVersion };
}

function roundedSize(bytes: number): string {
  const [unit, name] = bytes < GIB ? [MIB, "MiB"] : [GIB, "GiB"];
  return `${Number((bytes / unit).toFixed(2))} ${name}`;
}
