// The cap on running requests, against data parallel and the sweep.
import { grouped } from "../../formats/plain.js";
import { roleCodes } from "../role-codes.js";
import { sharedCodes } from "./codes.js";
import {
  inRelease,
  type Finding,
  type Load,
  type RequestCap,
  type ResolvedRole,
} from "./resolved.js";

/** SGLang rounds down (`resolve_max_num_reqs` in mem_cache/kv_cache_configurator.py). */
export function requestsPerRank({ value, sharedBy }: RequestCap): number {
  return Math.floor(value / sharedBy);
}

/** `isStated` tells a cap in the recipe from one that the engine chose. */
export function requestFindings(
  resolved: ResolvedRole,
  { points, peak }: Load,
  isStated: boolean,
): Finding[] {
  const { requestCap: cap, shape } = resolved;
  if (!cap) return [];
  const { role, dp, workers } = shape;
  const { at, value, sharedBy } = cap;
  const place = { roles: [role], at };
  const given = `\`--${at}\` ${value}${isStated ? "" : ", which the engine picks where it is not set,"}`;
  const each = requestsPerRank(cap);
  // managers/tp_worker.py asserts that a rank has one, once the weights have loaded.
  if (each === 0) {
    return [
      inRelease(resolved, {
        ...place,
        code: sharedCodes["no-request-slots"],
        message: `${given} is divided among ${sharedBy} data-parallel ranks, which leaves each none`,
        hint: `set it to the requests of one rank times ${sharedBy}`,
      }),
    ];
  }

  if (role === "prefill") return [];
  const room = each * dp * workers;
  // In a split job, the requests that decode cannot hold may be in prefill, as a stated cap may allow for.
  const least = isStated && role === "decode" ? 2 * room : room + 1;
  // A search finds a stated cap by itself.
  const queued = [...points, ...(isStated ? [] : [peak])].filter(
    (point) => point >= least,
  );
  if (queued.length === 0) return [];
  const ranks = sharedBy > 1 ? `over dp ${dp}` : `× dp ${dp}`;
  const needed = Math.ceil(Math.max(...queued) / (dp * workers)) * sharedBy;
  return [
    {
      ...place,
      code: roleCodes["queued-benchmark"],
      message: `the ${role} engines run at most ${grouped(room)} requests at once (${given} ${ranks} × ${workers}), so concurrency ${grouped(Math.min(...queued))} measures their queue`,
      hint: `set it to ${needed}, or end the sweep earlier`,
    },
  ];
}
