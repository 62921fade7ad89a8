// The rules of both engines that hold for a seat too, in vLLM's terms.
import { sharedCodes } from "../../shared-rules/codes.js";
import { cutBlock, schemeOf } from "../../shared-rules/quantized-blocks.js";
import type { Rules } from "./rule.js";

export const sharedRules: Rules = {
  "split-quantized-block": {
    summary: sharedCodes["split-quantized-block"].summary,
    find({ model, tp, dp, expertParallel, release }) {
      if (!model) return undefined;
      const cut = cutBlock(model, {
        dense: tp,
        experts({ isBlock }) {
          // Later releases pad an expert, or split its blocks. AWQ's experts get smaller groups.
          const keepsGrain = isBlock
            ? release <= 26
            : release >= 26 &&
              schemeOf(model)?.section("weights").value("type") === "int";
          // Without expert parallel, the replicas share each expert too.
          return keepsGrain && !expertParallel ? tp * dp : 1;
        },
      });
      return (
        cut && {
          at: "tp",
          message: cut.message,
          isDoubtful: cut.isDoubtful,
          hint: cut.isOfExperts
            ? `turn \`enable-expert-parallel\` on, or keep tp × dp to ${cut.parts}`
            : `use tp ${cut.parts}`,
        }
      );
    },
  },
};
