import type { Engine } from "../../engine.js";
import type { Limit } from "../../shared-rules/resolved.js";

export const amend: Engine<unknown>["amend"] = (role, count) => {
  const { shape, dispatch } = role;
  const limit = (at: string | undefined, name: string): Limit | undefined => {
    const value = count(name);
    return at && value ? { at, value } : undefined;
  };
  const cap = limit("max-running-requests", "max_running_requests");
  const sharedBy = shape.dpAttention ? shape.dp : 1;
  return {
    ...role,
    pageSize: limit("page-size", "page_size") ?? role.pageSize,
    requestCap: cap ? { ...cap, sharedBy } : role.requestCap,
    dispatch: dispatch && {
      ...dispatch,
      // SGLang has divided this among its ranks.
      chunk:
        limit(dispatch.chunk?.at, "chunked_prefill_size") ?? dispatch.chunk,
      graph:
        limit(dispatch.graph?.at, "cuda_graph_config.decode.max_bs") ??
        dispatch.graph,
    },
  };
};
