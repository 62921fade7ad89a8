// Decode context parallelism, which shares one request's cache between GPUs.
import { backEndOf } from "./attention.js";
import { clash, needs, type Rules } from "./rule.js";

const DCP = "decode-context-parallel-size";

export const contextParallelRules: Rules = {
  "context-parallel-setting": {
    summary:
      "A setting of decode context parallelism does not suit its size, the block size or the model.",
    since: 14,
    find(e) {
      if (e.dcp <= 1) {
        return (
          e.release <= 26 &&
          e.text("dcp-comm-backend") === "a2a" &&
          (e.lacks(DCP) || e.count(DCP) === 1) &&
          needs(
            "dcp-comm-backend",
            "`--dcp-comm-backend a2a`",
            `a \`--${DCP}\` above 1`,
          )
        );
      }
      const flag = "cp-kv-cache-interleave-size";
      const [step, block] = [e.count(flag), e.count("block-size")];
      return [
        step &&
          block &&
          block % step !== 0 && {
            at: flag,
            message: `\`--${flag}\` is ${step}, which does not divide the block size of ${block}`,
            hint: `use a divisor of ${block}`,
            // A hybrid's block grows.
            isDoubtful: e.model?.isHybrid !== false,
          },
        e.isWithin(29) &&
          (step ?? 1) > 1 &&
          backEndOf(e)?.name === "FLASHINFER_MLA" &&
          clash(flag, `\`--${flag}\` ${step}`, "FLASHINFER_MLA"),
        (step ?? 1) > 1 &&
          e.speculation && {
            ...clash(flag, `\`--${flag}\` ${step}`, "speculative decoding"),
            // From 0.32, some back ends for latent attention take it.
            isDoubtful: e.release >= 32,
          },
        e.model?.hasSlidingLayers &&
          !e.model.isDeepSeekV4 &&
          e.isOff("disable-sliding-window") &&
          e.isOff("disable-hybrid-kv-cache-manager") && {
            ...clash(
              DCP,
              `\`--${DCP}\` ${e.dcp}`,
              "the model's sliding-window layers",
            ),
            // Some connectors and releases keep every token in those layers.
            isDoubtful: e.connectors.length > 0 || !e.isWithin(23, 29),
          },
        e.isWithin(26, 29) &&
          (e.model?.isDeepSeekV4
            ? clash(
                DCP,
                `\`--${DCP}\` ${e.dcp}`,
                "DeepSeek-V4's compressed attention",
              )
            : (step ?? 1) > 1 &&
              e.model?.size("index_topk") &&
              clash(
                flag,
                `\`--${flag}\` ${step}`,
                "the model's sparse attention",
              )),
      ];
    },
  },
  "context-parallel-heads": {
    summary:
      "Decode context parallelism does not divide the query heads of one KV head.",
    since: 14,
    find({ dcp, model }) {
      const { attentionHeads: heads, kvHeads, latent } = model?.config ?? {};
      if (dcp === 1 || latent || !heads || !kvHeads || model?.isDeepSeekV4)
        return undefined;
      const group = Math.floor(heads / kvHeads);
      return (
        group % dcp !== 0 && {
          at: DCP,
          message: `decode context parallel ${dcp} does not divide the model's ${group} query heads for each KV head`,
          hint: `use a divisor of ${group}, or remove the flag`,
        }
      );
    },
  },
};
