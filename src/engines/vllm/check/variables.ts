import type { Recipe } from "../../../recipe/recipe.js";
import { treeAt } from "../../../recipe/tree.js";
import { serviceCodes } from "../../../services/codes.js";
import type { EngineShape } from "../../engine.js";
import { roleCodes } from "../../role-codes.js";
import type { RoleEngine } from "../role-engine.js";

/** Reports variables that would give several processes the same GPUs or ports. */
export function checkOwnedVariables(
  recipe: Recipe,
  { role, dp, span }: EngineShape,
  sharesNodes: boolean,
): void {
  const port = [
    [role, "env", "VLLM_PORT"],
    ["env", "VLLM_PORT"],
  ].find((path) => treeAt(recipe.tree, path));
  if (port && recipe.has(port) && !sharesNodes && (dp > 1 || span > 1)) {
    recipe.report(
      roleCodes["port-race"],
      port,
      `the ranks of each ${role} engine all look for free ports from \`VLLM_PORT\` at once, and can pick the same`,
      "remove it: the kernel then assigns the ports. The HTTP port is `ports.vllm`",
      { key: true },
    );
  }
  const owned = {
    CUDA_VISIBLE_DEVICES: "remove it: each process gets its own GPUs",
    ...(sharesNodes && {
      VLLM_NIXL_SIDE_CHANNEL_PORT: "set `ports.nixl`",
      VLLM_PORT: "set `ports.internal`",
    }),
  };
  for (const [name, hint] of Object.entries(owned)) {
    for (const path of [
      ["env", name],
      [role, "env", name],
    ]) {
      if (!recipe.has(path)) continue;
      const message = `the plan sets \`${name}\` for each process`;
      recipe.report(serviceCodes["owned-setting"], path, message, hint, {
        key: true,
      });
    }
  }
}

/** For a job of several nodes: reports variables with which they could not reach each other. */
export function checkAddresses(engine: RoleEngine): void {
  const spans = (engine.shape?.span ?? 1) > 1;
  for (const [name, { value, path }] of engine.environment) {
    const isWrong =
      name === "VLLM_NIXL_SIDE_CHANNEL_HOST"
        ? engine.role === "prefill" &&
          /^(?:localhost|127\.|0\.0\.0\.0)/.test(value ?? "")
        : spans &&
          (name === "VLLM_HOST_IP"
            ? Boolean(value)
            : /^(?:NCCL|GLOO)_SOCKET_IFNAME$/.test(name) && value === "lo");
    if (!isWrong) continue;
    engine.recipe.report(
      roleCodes["one-address"],
      path,
      `with \`${name}\` ${value} on every node, the nodes cannot reach each other`,
      "remove it: each node gets its own, on `network.interface`",
    );
  }
}

/** NIXL lays the cache out by heads, unless it is told otherwise. Latent attention has one layout. */
export function checkCacheLayouts(
  prefill: RoleEngine,
  decode: RoleEngine,
): void {
  const name = "VLLM_KV_CACHE_LAYOUT";
  const set = [prefill, decode].flatMap(({ environment }) => {
    const variable = environment.get(name);
    return variable?.value === "NHD" ? variable : [];
  });
  if (!set[0] || prefill.config?.latent) return;
  if (set.length === 2 && prefill.tp === decode.tp) return;
  prefill.recipe.report(
    roleCodes["prefill-decode-risk"],
    set[0].path,
    `NIXL cannot hand KV over with \`${name}\` NHD ${set.length === 1 ? "on one role alone" : `from tp ${prefill.tp} to tp ${decode.tp}`}`,
    "remove it: NIXL then picks HND",
  );
}
