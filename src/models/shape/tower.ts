// A multimodal model's vision encoder, which is a plain transformer in every known family.
import type { Keys } from "./keys.js";
import type { Tower } from "./types.js";

const GATED = /qwen2_5_vl|pixtral|gemma4|glm4v/;

/** Undefined where the file does not give its sizes. */
export function towerOf(root: Keys, hidden: number): Tower | undefined {
  const keys = root.section("vision_config");
  const depth = keys.optional(
    "depth",
    "num_hidden_layers",
    "vt_num_hidden_layers",
  );
  const width = keys.optional("embed_dim", "hidden_size", "vt_hidden_size");
  const kind = String(keys.value("model_type") ?? root.value("model_type"));
  // GLM's `intermediate_size` is that of a gated network in its merger.
  const isGlm = kind.startsWith("glm4v");
  const inner =
    keys.optional(
      isGlm ? "out_hidden_size" : "intermediate_size",
      "vt_intermediate_size",
    ) || keys.optional("mlp_ratio") * width;
  if (!depth || !width || !inner) return undefined;
  const isGated = GATED.test(kind);
  const layer = 4 * width ** 2 + (isGated ? 3 : 2) * width * inner;

  // A merger joins a square of patches with two matrices. Pooling needs only the second.
  const side =
    keys.optional("spatial_merge_size") ||
    Number(keys.list("merge_kernel_size")?.[0] ?? 0);
  const merged = side ** 2 * width;
  const mergers = 1 + (keys.list("deepstack_visual_indexes")?.length ?? 0);
  const projector = isGlm
    ? hidden * (merged + hidden + 3 * keys.optional("intermediate_size"))
    : side
      ? mergers * merged * (merged + hidden)
      : width * hidden;
  return {
    elements: depth * layer + projector,
    live: (side ** 2 || patchesPerToken(root, keys)) * (2 * inner + 4 * width),
  };
}

function patchesPerToken(root: Keys, keys: Keys): number {
  const tokens = root.optional("mm_tokens_per_image");
  // Some files give a height and a width.
  const side = (key: string): number =>
    Number([keys.value(key)].flat()[0]) || 0;
  const patches = (side("image_size") / (side("patch_size") || 1)) ** 2;
  return (
    (tokens && patches / tokens) ||
    keys.optional("pooling_kernel_size") ** 2 ||
    4
  );
}
