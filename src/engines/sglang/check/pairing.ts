// What prefill and decode must agree on. SGLang finds out at the first request, after both have loaded.
import type { Deployment, RoleInput } from "../../engine.js";
import { roleCodes } from "../../role-codes.js";
import { RoleFlags } from "./flags.js";

const MISMATCH = roleCodes["prefill-decode-mismatch"];
const RISK = roleCodes["prefill-decode-risk"];
const BACKEND = "disaggregation-transfer-backend";
const PAGE = "page-size";
/** The page sizes that an attention back end takes. Any other becomes the first (arg_groups/overrides.py). */
const PAGED = new Map([
  ["flashmla", [64]],
  ["cutlass_mla", [128]],
  ["trtllm_mla", [64, 32]],
  ["tokenspeed_mla", [64, 32]],
  ["cutedsl_mla", [64, 32]],
  ["trtllm_mha", [64, 32, 16]],
  ["fa4", [128]],
]);
const SYNONYMS = new Map([
  ["bf16", "bfloat16"],
  ["half", "float16"],
  ["float", "float32"],
]);

export function checkPairing(
  job: Deployment,
  prefillInput: RoleInput,
  decodeInput: RoleInput,
): void {
  const { recipe } = job;
  const prefill = new RoleFlags(job, prefillInput);
  const decode = new RoleFlags(job, decodeInput);
  // The defaults of these follow from the model and the GPU, so they may still agree.
  if (prefill.lacks(PAGE) || decode.lacks(PAGE))
    checkAgree(prefill, decode, PAGE);
  checkImpliedPages(job, prefill, decode);
  checkAgree(prefill, decode, "kv-cache-dtype");
  // The weights' type matters only where the cache takes it.
  if ((decode.text("kv-cache-dtype") ?? "auto") === "auto")
    checkAgree(prefill, decode, "dtype");
  checkAgree(prefill, decode, BACKEND, "mooncake");
  for (const flags of [prefill, decode]) {
    if (flags.text(BACKEND) !== "fake") continue;
    const message = "with the `fake` transfer back end, no KV moves";
    flags.report(BACKEND, MISMATCH, message, "use `mooncake` or `nixl`");
  }

  const [sent, received] = [prefillInput.settings.pp, decodeInput.settings.pp];
  if (received === 1 || received === sent) return;
  if (!recipe.isValid(["prefill", "pp"])) return;
  recipe.report(
    MISMATCH,
    ["decode", "pp"],
    `decode has ${received} pipeline stages and prefill ${sent}, between which SGLang cannot move KV`,
    "give decode `pp: 1`, or the same as prefill",
  );
}

function checkImpliedPages(
  job: Deployment,
  prefill: RoleFlags,
  decode: RoleFlags,
): void {
  const name = "attention-backend";
  const [sent, received] = [prefill, decode].map((flags) => {
    const named = ["decode-", "", "prefill-"].flatMap(
      (phase) => flags.text(phase + name) ?? [],
    );
    return named.find((one) => PAGED.has(one)) ?? named[0] ?? usualBackEnd(job);
  });
  const [here, there] = [pageOf(prefill, sent), pageOf(decode, received)];
  // Page sizes that differ as written have their own report.
  if (here === there || prefill.text(PAGE) !== decode.text(PAGE)) return;
  (decode.lacks(name) ? prefill : decode).report(
    name,
    RISK,
    `SGLang fits the page size to the attention back end, which is ${sent} on prefill and ${received} on decode, and KV moves only where the page sizes agree`,
    `give both roles a \`${PAGE}\` that both back ends take`,
  );
}

function usualBackEnd({ gpu, modelConfig }: Deployment): string {
  const isBlackwell = Math.floor((gpu?.computeCapability ?? 0) / 10) === 10;
  return isBlackwell && modelConfig && !modelConfig.latent
    ? "trtllm_mha"
    : "default";
}

function pageOf(flags: RoleFlags, backEnd = ""): number {
  const given = flags.count(PAGE) ?? 1;
  const [usual = given, ...others] = PAGED.get(backEnd) ?? [];
  return others.includes(given) ? given : usual;
}

function checkAgree(
  prefill: RoleFlags,
  decode: RoleFlags,
  name: string,
  usual = "auto",
): void {
  const [sent, received] = [prefill, decode].map((flags) => {
    const value = flags.lacks(name) ? usual : flags.text(name);
    return SYNONYMS.get(value ?? "") ?? value;
  });
  if (!sent || !received || sent === received) return;
  const isOpen = [sent, received].includes("auto");
  const shown = (value: string): string =>
    value === "auto" ? "left to SGLang" : `\`${value}\``;
  (decode.lacks(name) ? prefill : decode).report(
    name,
    isOpen ? RISK : MISMATCH,
    `\`--${name}\` is ${shown(sent)} on prefill and ${shown(received)} on decode, and KV moves only where they agree`,
    "give both roles the same value",
  );
}
