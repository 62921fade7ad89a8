// DeepEP's low-latency dispatch has a fixed buffer, and asserts in native code that a step fits it.
import { grouped } from "../../formats/plain.js";
import { sharedCodes } from "./codes.js";
import { requestsPerRank } from "./requests.js";
import {
  doubted,
  inRelease,
  type Finding,
  type Load,
  type ResolvedRole,
} from "./resolved.js";

// SGLang asserts this in layers/moe/token_dispatcher/deepep.py, and its twins for NIXL and Mooncake.
const HIGHEST_LIMIT = 1024;

interface Step {
  readonly at: string;
  /** Of one data-parallel rank. */
  readonly tokens: number;
  readonly what: string;
  readonly fix: string;
  readonly isDoubtful: boolean | undefined;
}

export function dispatchFindings(
  resolved: ResolvedRole,
  load: Load,
): Finding[] {
  const { dispatch, shape } = resolved;
  if (!dispatch) return [];
  const { name, limit } = dispatch;
  const code = sharedCodes["dispatch-limit"];
  const roles = [shape.role];
  if (limit.value > HIGHEST_LIMIT) {
    const message = `\`${limit.at}\` is ${grouped(limit.value)}, but ${name} takes at most ${grouped(HIGHEST_LIMIT)}`;
    const hint = `set it to ${HIGHEST_LIMIT} or less`;
    return [inRelease(resolved, { code, roles, at: limit.at, message, hint })];
  }
  // The GPUs of one rank share its tokens out before they send them.
  const sentBy = ({ tokens }: Step): number => Math.ceil(tokens / shape.tp);
  const step = [...stepsOf(resolved, load)].find(
    (one) => sentBy(one) > limit.value,
  );
  if (!step) return [];
  const sent = sentBy(step);
  const raise =
    sent <= HIGHEST_LIMIT ? `, or set \`${limit.at}\` to ${sent}` : "";
  return [
    inRelease(resolved, {
      code: doubted(code, step.isDoubtful === true),
      roles,
      at: step.at,
      message: `${step.what} has ${grouped(sent)} tokens on each GPU, but ${name}'s low-latency dispatch takes ${limit.value} (\`${limit.at}\`)`,
      hint: step.fix + raise,
    }),
  ];
}

/** DeepEP's `low_latency_dispatch` asserts this. A warning, since an image may hold another DeepEP or set the depth. */
export function queueFindings({ queue, shape }: ResolvedRole): Finding[] {
  if (!queue) return [];
  const { tokens, depth } = queue;
  const needed = 2 * (tokens.value + 1);
  if (needed <= depth.value) return [];
  return [
    {
      code: doubted(sharedCodes["dispatch-limit"], true),
      roles: [shape.role],
      at: tokens.at,
      message: `DeepEP's low-latency dispatch of ${grouped(tokens.value)} tokens needs an \`${depth.at}\` of ${grouped(needed)}, but it is ${grouped(depth.value)}`,
      hint: `keep \`${tokens.at}\` to ${Math.floor(depth.value / 2) - 1} or less, or raise \`${depth.at}\` in \`env\``,
    },
  ];
}

function* stepsOf(
  { dispatch, requestCap, shape }: ResolvedRole,
  { points, longestPrompt = Infinity }: Load,
): Iterable<Step> {
  if (!dispatch) return;
  const { chunk, graph, limit, tokensEach } = dispatch;
  const slots = requestCap ? requestsPerRank(requestCap) : Infinity;
  const busiest = Math.min(
    slots,
    Math.ceil(Math.max(1, ...points) / (shape.dp * shape.workers)),
  );
  const room = limit.value * shape.tp;
  if (chunk) {
    yield {
      at: chunk.at,
      tokens: Math.min(chunk.value, longestPrompt * busiest),
      what: `in low_latency mode, ${shape.role}'s chunk of prompts`,
      fix: "use the mode `auto` on an engine that reads prompts",
      // Short prompts overrun it only where they come together.
      isDoubtful: longestPrompt <= room,
    };
  }
  if (shape.role === "prefill") return;
  const most = Math.floor(room / tokensEach);
  const batch = (requests: number): string =>
    `${grouped(requests)} requests${tokensEach > 1 ? ` × ${tokensEach} draft tokens` : ""}`;
  if (graph) {
    const requests = Math.min(graph.value, slots);
    yield {
      at: graph.at,
      tokens: requests * tokensEach,
      what: `the largest CUDA graph, of ${batch(requests)},`,
      fix: `keep \`${graph.at}\` to ${most} or less`,
      isDoubtful: dispatch.isGraphDoubtful,
    };
  }
  yield {
    at: requestCap?.at ?? limit.at,
    tokens: busiest * tokensEach,
    what: `at the top of the sweep, a decode step of ${batch(busiest)}`,
    fix: `cap each rank at ${most} requests`,
    isDoubtful: true,
  };
}
