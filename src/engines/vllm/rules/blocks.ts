// The blocks of the KV cache: how many there are, and which of them are kept.
import { grouped } from "../../../formats/plain.js";
import { defaultBlockSize } from "../memory/defaults.js";
import type { Model } from "../../../models/model.js";
import { clash, type Rules } from "./rule.js";

const BLOCKS = "num-gpu-blocks-override";
const RETENTION = "prefix-cache-retention-interval";
const OLD_RETENTION = "VLLM_PREFIX_CACHE_RETENTION_INTERVAL";

function keepsEveryToken(model: Model | undefined): boolean {
  if (!model || model.config.notUniform || model.isDeepSeekV4) return false;
  return !model.window && !model.isHybrid && !model.hasSlidingLayers;
}

export const blockRules: Rules = {
  "too-few-blocks": {
    summary: "`num-gpu-blocks-override` leaves no room for one whole request.",
    since: 23,
    find(e) {
      const [blocks, given] = [e.count(BLOCKS), e.count("block-size")];
      if (!blocks || !keepsEveryToken(e.model)) return undefined;
      const each = (given ?? defaultBlockSize(e.instance.version)) * e.dcp;
      const { maxLength = 0 } = e;
      return (
        blocks * each < maxLength && {
          at: BLOCKS,
          message: `${grouped(blocks)} blocks of ${each} tokens cannot hold one request of ${grouped(maxLength)}`,
          hint: `raise \`${BLOCKS}\` above ${Math.ceil(maxLength / each)}, or lower \`max-model-len\``,
          // An attention back end may pick larger blocks.
          isDoubtful: !given,
        }
      );
    },
  },
  "retention-interval": {
    summary:
      "An interval for keeping cached prefixes does not suit the model or the block size.",
    since: 23,
    find(e) {
      const isVariable = e.release <= 29 && !e.isOn(RETENTION);
      const [at, what, given] = isVariable
        ? [OLD_RETENTION, OLD_RETENTION, e.variable(OLD_RETENTION)]
        : [RETENTION, `--${RETENTION}`, e.text(RETENTION)];
      const interval = Number(given);
      // From 0.29, 0 is the default.
      if (!(interval >= (e.isWithin(29) ? 1 : 0))) return undefined;
      const block = e.count("block-size");
      return [
        keepsEveryToken(e.model) && {
          ...clash(
            at,
            `\`${what}\``,
            "a model with neither sliding windows nor state layers",
          ),
          hint: "remove it",
          // A draft may have a window of its own.
          isDoubtful: e.speculation !== undefined,
        },
        block &&
          interval % block !== 0 && {
            at,
            message: `\`${what}\` is ${interval}, no multiple of the \`--block-size\` of ${block}`,
            hint: `use a multiple of ${block}`,
            // A hybrid's block grows.
            isDoubtful: e.model?.isHybrid !== false,
          },
      ];
    },
  },
};
