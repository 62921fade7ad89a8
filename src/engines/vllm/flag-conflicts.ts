// Settings that pass vLLM's parser one by one, and that it refuses together.
import { grouped } from "../../formats/plain.js";
import { engineCodes } from "../codes.js";
import {
  countOf,
  isOn,
  jsonOf,
  lacksFlag,
  maxLengthOf,
  reportAt,
  validFlag,
  type Instance,
} from "./instance.js";

const CONFLICT = engineCodes["flag-conflict"];

/** Each flag, and the one that it cannot do without. */
const NEEDS = {
  "enable-auto-tool-choice": "tool-call-parser",
  "enable-log-outputs": "enable-log-requests",
};

export function checkFlagConflicts(engine: Instance): void {
  checkNeeds(engine);
  checkBatchTokens(engine);
  checkBlockSize(engine);
  if (!engine.hasSizes) return;
  checkLoadBalancer(engine);
  checkContextParallel(engine);
}

function isOff(engine: Instance, name: string): boolean {
  return lacksFlag(engine, name) || validFlag(engine, name)?.value === false;
}

function checkNeeds(engine: Instance): void {
  for (const [name, needed] of Object.entries(NEEDS)) {
    if (!isOn(engine, name) || !isOff(engine, needed)) continue;
    const message = `\`--${name}\` needs \`--${needed}\``;
    reportAt(engine, name, CONFLICT, message, "set both, or neither");
  }
  const transfer = jsonOf(engine, "kv-transfer-config");
  if (transfer?.kv_connector && !transfer.kv_role) {
    reportAt(
      engine,
      "kv-transfer-config",
      CONFLICT,
      "`--kv-transfer-config` has a `kv_connector` but no `kv_role`",
      "add `kv_role`: `kv_producer`, `kv_consumer` or `kv_both`",
    );
  }
}

function checkLoadBalancer(engine: Instance): void {
  const { expertParallel, tp, dp = Infinity } = engine;
  const redundant = Number(
    jsonOf(engine, "eplb-config")?.num_redundant_experts,
  );
  if (redundant > 0 && isOff(engine, "enable-eplb")) {
    const message = `\`num_redundant_experts\` is ${redundant}, but EPLB is off`;
    reportAt(engine, "eplb-config", CONFLICT, message, "set `enable-eplb`");
  }
  if (!isOn(engine, "enable-eplb") || (expertParallel && tp * dp > 1)) return;
  reportAt(
    engine,
    "enable-eplb",
    CONFLICT,
    expertParallel
      ? "`--enable-eplb` balances experts between GPUs, but tp × dp is 1"
      : "`--enable-eplb` needs expert parallel, which is off",
    `remove the flag, or ${expertParallel ? "give the engine more GPUs" : "turn `enable-expert-parallel` on"}`,
  );
}

function checkContextParallel(engine: Instance): void {
  const name = "decode-context-parallel-size";
  const dcp = countOf(engine, name) ?? 1;
  const pcp = countOf(engine, "prefill-context-parallel-size") ?? 1;
  if (pcp > 1 || engine.tp % dcp === 0) return;
  const message = `decode context parallel ${dcp} does not divide tp ${engine.tp}`;
  const hint = "it splits the tensor-parallel GPUs, so use a divisor of tp";
  reportAt(engine, name, CONFLICT, message, hint);
}

function checkBatchTokens(engine: Instance): void {
  const name = "max-num-batched-tokens";
  const tokens = countOf(engine, name);
  if (tokens === undefined) return;
  const refuse = (limit: string, least: number, otherwise: string): void =>
    reportAt(
      engine,
      name,
      CONFLICT,
      `\`--${name}\` is ${grouped(tokens)}, below ${limit} of ${grouped(least)}`,
      `raise it to ${least}, or ${otherwise}`,
    );
  const sequences = countOf(engine, "max-num-seqs") ?? 0;
  if (tokens < sequences) {
    refuse("the `--max-num-seqs`", sequences, "lower `max-num-seqs`");
  }
  const length = maxLengthOf(engine) ?? 0;
  const isChunked =
    validFlag(engine, "enable-chunked-prefill")?.value !== false;
  if (!isChunked && tokens < length) {
    refuse("the `--max-model-len`", length, "leave chunked prefill on");
  }
}

function checkBlockSize(engine: Instance): void {
  const size = countOf(engine, "block-size");
  if (size === undefined || size % 16 === 0 || size === 1) return;
  reportAt(
    engine,
    "block-size",
    engineCodes["odd-block-size"],
    `a block size of ${size} is no multiple of 16, which vLLM's usual attention backends need`,
    "use 16, 32, 64, 128 or 256",
  );
}
