import { Option, type Command } from "commander";
import { refuse } from "../../diagnostics/diagnostic.js";
import { GIB, MIB, Refusal, readSize } from "../../recipe/scalars.js";
import { jsonText } from "../../formats/json.js";
import { grouped, plural } from "../../formats/plain.js";
import type { EngineSettings } from "../../engines/vllm/instance.js";
import { cacheShortfall, tokenSizeOf } from "../../engines/vllm/kv-cache.js";
import { blockBytesOf, bytesFor, tokensIn } from "../../models/kv.js";
import type { ModelConfig } from "../../models/config.js";
import {
  countValue as count,
  optionValue,
  versionValue as version,
} from "../arguments.js";
import { readModelConfig } from "../model-config.js";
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
  maxNumBatchedTokens?: number;
  vllmVersion?: string;
  json?: boolean;
}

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
    .option(
      "--max-num-batched-tokens <N>",
      "as for vLLM, which sliding windows depend on (default: 8192)",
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
      convert(readModelConfig(command, path), options);
    });
}

function convert(
  { path, config }: ReturnType<typeof readModelConfig>,
  options: KvOptions,
): void {
  const engine = engineOf(config, options);
  const size = tokenSizeOf(engine);
  if (size instanceof Refusal) refuse(size.code, path, size.reason, size.hint);
  const [bytesPerToken, blockSize] = [
    size.request ? Math.ceil(size.bytes) : size.bytes,
    size.block,
  ];
  const bytes = options.bytes ?? bytesFor(options.tokens ?? 0, size);
  const tokens = tokensIn(bytes, size);
  const blocks = Math.floor(bytes / blockBytesOf(size));
  if (options.json) {
    const figures = { bytesPerToken, bytes, tokens, blocks, blockSize };
    process.stdout.write(jsonText(figures));
    return;
  }
  console.log(`bytesPerToken: ${bytesPerToken}`);
  console.log(`bytes: ${bytes} (${roundedSize(bytes)} on each GPU)`);
  console.log(`tokens: ${tokens} (${plural(blocks, "block")} of ${blockSize})`);
  if (size.request) {
    console.error(
      `note: this model's layers keep unequal amounts, so the tokens are those of requests of ${grouped(size.request.tokens)}, as vLLM counts them`,
    );
  }
  const shortfall = cacheShortfall(engine, bytes);
  if (shortfall?.boots) {
    console.error(
      `note: vLLM keeps one block back, so a request of ${grouped(shortfall.length)} tokens needs ${shortfall.neededBytes} bytes, and would wait for ever in this cache`,
    );
  } else if (shortfall) {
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
    "max-num-batched-tokens": options.maxNumBatchedTokens,
  }).flatMap(([name, value]) =>
    value === undefined ? [] : { name, value: String(value) },
  );
  return { flags, hasAllFlags: true, tp, pp, config, version: vllmVersion };
}

function roundedSize(bytes: number): string {
  const [unit, name] = bytes < GIB ? [MIB, "MiB"] : [GIB, "GiB"];
  return `${Number((bytes / unit).toFixed(2))} ${name}`;
}
