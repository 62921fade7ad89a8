// Sizes between which KV cannot move. Both engines boot, and the first request fails or hangs.
import { roleCodes } from "../role-codes.js";
import {
  inRelease,
  type Finding,
  type ResolvedRole,
  type Transport,
} from "./resolved.js";

const MISMATCH = roleCodes["prefill-decode-mismatch"];
const RISK = roleCodes["prefill-decode-risk"];
const BOTH = ["prefill", "decode"] as const;

export function handOverFindings(
  prefill: ResolvedRole,
  decode: ResolvedRole,
): Finding[] {
  const { transport } = decode;
  if (!transport || transport.name !== prefill.transport?.name) return [];
  return [
    ...pageFindings(prefill, decode, transport),
    ...tpFindings(prefill, decode, transport),
  ];
}

/** SGLang: disaggregation/common/conn.py. vLLM: the handshake in nixl/base_worker.py. */
function pageFindings(
  prefill: ResolvedRole,
  decode: ResolvedRole,
  { name, largerPages }: Transport,
): Finding[] {
  const [sent, received] = [prefill.pageSize, decode.pageSize];
  if (!sent || !received || sent.value === received.value) return [];
  const found = (rule: string, code = MISMATCH): Finding[] => [
    {
      code,
      roles: BOTH,
      at: sent.at,
      message: `\`${sent.at}\` is \`${sent.value}\` on prefill, but \`${received.value}\` on decode`,
      hint: `set the same on both: ${name} needs ${rule}, and finds out only on the first request`,
    },
  ];
  if (largerPages === "no") return found("that");
  if (received.value % sent.value !== 0)
    return found("decode's to be a multiple of prefill's");
  return largerPages === "maybe" || prefill.shape.tp > decode.shape.tp
    ? found("that for hybrid models, or where prefill has the larger tp", RISK)
    : [];
}

/** SGLang: `_resolve_rank_mapping` in common/conn.py, and `maybe_send_extra` of each transfer back end. */
function tpFindings(
  prefill: ResolvedRole,
  decode: ResolvedRole,
  { name, unsliced }: Transport,
): Finding[] {
  const [sent, received] = [prefill.shape.tp, decode.shape.tp];
  if (sent === received) return [];
  const found = (rule: string, hint: string): Finding => ({
    code: MISMATCH,
    roles: BOTH,
    at: "tp",
    message: `tp is ${sent} on prefill and ${received} on decode, but ${name} ${rule}`,
    hint,
  });
  if (unsliced) {
    const rule = `cannot move ${unsliced} between unequal TP sizes`;
    const hint = "give both the same `tp`, and scale with `dp` or `workers`";
    return [inRelease(decode, found(rule, hint))];
  }
  return dividesEitherWay(sent, received)
    ? []
    : [
        found(
          "needs one to divide the other",
          "make one a multiple of the other",
        ),
      ];
}

export function dividesEitherWay(a: number, b: number): boolean {
  return a % b === 0 || b % a === 0;
}
