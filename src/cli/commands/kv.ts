import { statSync } from "node:fs";
import { join } from "node:path";
import { Option, type Command } from "commander";
import { refuse } from "../../diagnostics/diagnostic.js";
import { folderDisk, readTextFile } from "../../recipe/disk.js";
import { readInteger } from "../../recipe/fields.js";
import { LIMITS } from "../../recipe/limits.js";
import { GIB, MIB, Refusal, readSize } from "../../recipe/scalars.js";
import { jsonText } from "../../formats/json.js";
import { grouped, plural } from "../../formats/plain.js";
import {
  DEFAULT_BLOCK_SIZE,
  bytesForTokens,
  kvBytesPerToken,
  tokensInBytes,
  type KvSettings,
} from "../../models/kv.js";
import { parseModelConfig } from "../../models/config.js";
import { inputPath, optionValue } from "../arguments.js";
import { examples } from "../terminal.js";

interface KvOptions extends KvSettings {
  bytes?: number;
  tokens?: number;
  blockSize: number;
  json?: boolean;
}

const count = optionValue((typed) => readInteger(typed, { min: 1, max: 1e9 }));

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
    .option("--kv-cache-dtype <T>", "as for vLLM, such as fp8", "auto")
    .option("--block-size <N>", "tokens in a block", count, DEFAULT_BLOCK_SIZE)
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
  const config = parseModelConfig(file);
  const bytesPerToken = kvBytesPerToken(config, options);
  if (bytesPerToken instanceof Refusal) {
    const { code, reason, hint } = bytesPerToken;
    refuse(code, path, reason, hint);
  }
  const { blockSize, tokens: wanted = 0 } = options;
  const bytes =
    options.bytes ?? bytesForTokens(wanted, bytesPerToken, blockSize);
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
  if (config.nativeLength && tokens < config.nativeLength) {
    console.error(
      `note: the model's own length is ${grouped(config.nativeLength)} tokens, so vLLM boots with this cache only if max-model-len is lowered to fit`,
    );
  }
}

function roundedSize(bytes: number): string {
  const [unit, name] = bytes < GIB ? [MIB, "MiB"] : [GIB, "GiB"];
  return `${Number((bytes / unit).toFixed(2))} ${name}`;
}
