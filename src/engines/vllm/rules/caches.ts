// Caches beside the plain one: replayed state, Engram tables, HiSparse, and a cache that grows.
import { optionsOf } from "./connectors.js";
import {
  feature,
  needs,
  type Found,
  type Rules,
  type Terms,
  type Words,
} from "./rule.js";
import { numberIn, type ResolvedSettings } from "../settings.js";
import {
  gpuIfBelow,
  gpuIfBy,
  gpuUnlessBlackwell,
  contextParallel,
  dtypeUnlessBfloat16,
  flagIfOn,
  kvConnector,
  overlap,
  pipeline,
} from "./words.js";

const REPLAY = "use-replayssm";
const BUFFER = "replayssm-buffer-len";
const ENGRAM = "engram-config";
const EXTENSIBLE = "enable-extensible-kv-cache";
const ROUNDING = "enable-mamba-cache-stochastic-rounding";

function replayFaults(e: ResolvedSettings): Found {
  const { model } = e;
  const drafted = e.draftedTokens;
  const isFlashInfer = e.text("mamba-backend")?.toLowerCase() === "flashinfer";
  // Kimi's linear attention recovers its state by another way when it speculates.
  const recovers = drafted > 0 && (!model || model.type.startsWith("kimi"));
  const isStrict = e.isWithin(35) && !recovers && (isFlashInfer || drafted > 0);
  const buffer = e.count(BUFFER);
  return feature(REPLAY, `\`--${REPLAY}\``, {
    needs: [
      e.isWithin(32) &&
        isFlashInfer &&
        buffer &&
        buffer > 16 &&
        `a \`--${BUFFER}\` of at most 16 with FlashInfer`,
      isStrict &&
        buffer &&
        buffer <= drafted &&
        `a \`--${BUFFER}\` above the ${drafted} speculative tokens`,
    ],
    excludes: [
      model?.isHybrid === false && "a model without state layers",
      !recovers && kvConnector(e),
      (isStrict || drafted > 0) && pipeline(e),
      isStrict && overlap(e),
      drafted > 0 && !isFlashInfer && flagIfOn(e, ROUNDING),
      e.isWithin(32) &&
        recovers &&
        model &&
        isFlashInfer &&
        "`--mamba-backend` flashinfer on this model",
      isStrict &&
        isFlashInfer &&
        e.isOn("enable-prefix-caching") &&
        dtypeUnlessBfloat16(e) &&
        "prefix caching in another dtype than bfloat16",
    ],
  });
}

function engramFaults(e: ResolvedSettings): Found {
  const { model } = e;
  const key = (name: string): Words =>
    Boolean(e.key(ENGRAM, name)) && `\`${name}\``;
  const held = (name: string, terms: Terms): Found =>
    key(name) && feature(ENGRAM, `\`${name}\``, terms);
  const isOnGpu = e.key(ENGRAM, "cpu_offload") === false;
  const offload = isOnGpu && "`cpu_offload`";
  const elastic = flagIfOn(e, "enable-elastic-ep");
  const flash = model?.architecture?.startsWith("HYV4Flash") && "this model";
  const isQwen = model?.value("ple_layer_ids") !== undefined;
  const peers = numberIn(e.key(ENGRAM, "peer_group_size")) ?? 0;
  return [
    feature(ENGRAM, `\`--${ENGRAM}\``, {
      excludes: [model?.hasEngram === false && "a model without Engram layers"],
    }),
    held("dp_shared_memory", {
      needs: [offload, e.instance.dp === 1 && "a dp above 1"],
      excludes: [elastic, flash],
    }),
    held("use_thp", { needs: [offload], excludes: [key("dp_shared_memory")] }),
    held("embedding_across_dp", { excludes: [e.dp > 1 && elastic, flash] }),
    held("disk_offload", {
      excludes: [
        elastic,
        model && !isQwen && "a model other than Qwen4Exp",
        gpuIfBy("amd", e),
      ],
    }),
    held("peer_group_store", { needs: [peers === 0 && "`peer_group_size`"] }),
    held("peer_group_thp_dir", {
      needs: [
        offload,
        peers === 0 && "`peer_group_size`",
        e.key(ENGRAM, "peer_group_transport") !== "rdma" &&
          "`peer_group_transport: rdma`",
      ],
    }),
    held("peer_group_size", {
      needs: [!key("peer_group_store") && "`peer_group_store`"],
      excludes: [
        e.tp > 1 && `tp ${e.tp}`,
        peers < e.dp && `a dp of ${e.dp}, which is above it`,
        pipeline(e),
        elastic,
        gpuIfBy("amd", e),
        gpuIfBelow(89, e),
        !isOnGpu && (key("dp_shared_memory") || key("use_thp")),
        isQwen &&
          (key("disk_offload") ||
            key("embedding_across_dp") ||
            flagIfOn(e, "weight-transfer-config") ||
            (e.key(ENGRAM, "peer_group_fetch") === "async" &&
              "`peer_group_fetch: async`") ||
            (/^(?:ipc_cache|sharded_state)$/.test(
              e.text("load-format") ?? "",
            ) &&
              `\`--load-format\` ${e.text("load-format")}`)),
      ],
    }),
  ];
}

function hiSparseFaults(e: ResolvedSettings): Found {
  const options = optionsOf(e, /^HiSparseConnector$/);
  if (!options && !e.key("attention-config", "hisparse_config"))
    return undefined;
  return feature(
    options ? "kv-transfer-config" : "attention-config",
    "HiSparse",
    {
      needs: [
        (options ?? e.isWithin(35)) &&
          !((numberIn(options?.host_pool_gib) ?? 0) > 0) &&
          "a HiSparseConnector with a `host_pool_gib` above 0",
      ],
      excludes: [
        pipeline(e),
        contextParallel(e),
        flagIfOn(e, "disable-hybrid-kv-cache-manager"),
        e.graphMode === "FULL" && "the `cudagraph_mode` FULL",
        e.isNegated("scheduler-reserve-full-isl") &&
          "`--no-scheduler-reserve-full-isl`",
        e.model &&
          !e.model.size("index_topk", "indexer_budget") &&
          "a model without sparse attention",
        e.connectors.filter(
          ({ kv_connector: name }) => name === "HiSparseConnector",
        ).length > 1 && "a second HiSparseConnector",
      ],
    },
  );
}

export const cacheRules: Rules = {
  "state-replay": {
    summary: "ReplaySSM does not work with the model, or with another setting.",
    since: 29,
    find: (e) => e.isOn(REPLAY) && replayFaults(e),
  },
  "state-kernel": {
    summary: "A kernel for state layers needs another back end or GPU.",
    since: 29,
    find(e) {
      const [algorithm, mamba, kda] = [
        "mamba-ssu-algorithm",
        "mamba-prefill-backend",
        "kda-prefill-backend",
      ];
      const maker = { flashkda: "amd", fused: "nvidia" }[e.text(kda) ?? ""];
      return [
        e.isOn(algorithm) &&
          e.differsFrom("mamba-backend", "flashinfer") &&
          needs(
            algorithm,
            `\`--${algorithm}\``,
            "`--mamba-backend flashinfer`",
          ),
        e.isWithin(35) &&
          e.text(mamba)?.toLowerCase() === "flashinfer" &&
          feature(mamba, `\`--${mamba}\` flashinfer`, {
            excludes: [gpuUnlessBlackwell(e), gpuIfBy("amd", e)],
          }),
        e.isWithin(32) &&
          maker &&
          feature(kda, `\`--${kda}\` ${e.text(kda)}`, {
            excludes: [gpuIfBy(maker, e)],
          }),
      ];
    },
  },
  "engram-setting": {
    summary:
      "An option for Engram tables does not suit the model, the parallel sizes or another option.",
    since: 32,
    find: (e) => e.json(ENGRAM) && engramFaults(e),
  },
  "hisparse-setting": {
    summary:
      "HiSparse lacks its pool of host memory, or does not work with the model or another setting.",
    since: 32,
    find: hiSparseFaults,
  },
  "extensible-cache": {
    summary:
      "A cache that grows with the measured memory is asked for beside one of a fixed size.",
    since: 35,
    find: (e) =>
      e.isOn(EXTENSIBLE) &&
      feature(EXTENSIBLE, `\`--${EXTENSIBLE}\``, {
        excludes: [
          ...[
            "kv-cache-memory-bytes",
            "num-gpu-blocks-override",
            "enable-elastic-ep",
          ].map((flag) => flagIfOn(e, flag)),
          e.usesNixl && e.gpu?.vendor === "amd" && "NIXL on an AMD GPU",
        ],
      }),
  },
};
