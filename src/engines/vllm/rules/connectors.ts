// KV connectors, and the transport under NIXL.
import type { JsonMap } from "../../../formats/json.js";
import { connectorWithoutGroups, extraOf } from "../connectors.js";
import { clash, feature, needs, type Rules } from "./rule.js";
import { numberIn, textIn, type ResolvedSettings } from "../settings.js";
import { pipeline } from "./words.js";

const AT = "kv-transfer-config";
const LAYOUT = "VLLM_SSM_CONV_STATE_LAYOUT";
const ALLOCATOR = "PYTORCH_CUDA_ALLOC_CONF";

/** Whether NIXL registers GPU memory with UCX. */
function ucxReadsGpu(e: ResolvedSettings): boolean {
  const backEnds = e.key(AT, "kv_connector_extra_config", "backends") ?? [
    "UCX",
  ];
  return (
    e.usesNixl &&
    [backEnds].flat().includes("UCX") &&
    e.connectors.every(({ kv_buffer_device: device }) => device !== "cpu")
  );
}

/** The `kv_connector_extra_config` of the connector with such a name, if there is one. */
export function optionsOf(
  e: ResolvedSettings,
  name: RegExp,
): JsonMap | undefined {
  const found = e.connectors.find(({ kv_connector: one }) =>
    name.test(textIn(one)),
  );
  return found && extraOf(found);
}

export const connectorRules: Rules = {
  "connector-option": {
    summary: "An option of a KV connector needs, or excludes, another setting.",
    since: 23,
    find(e) {
      if (e.connectors.length === 0) return undefined;
      const offload = optionsOf(e, /^OffloadingConnector$/);
      const pull = optionsOf(e, /^Nixl(?:Pull)?Connector$/);
      const push = optionsOf(e, /^NixlPushConnector$/);
      const mooncake = optionsOf(e, /^MooncakeConnector$/);
      const store = optionsOf(e, /^MooncakeStoreConnector$/);
      const [chunk, block] = [
        numberIn(offload?.block_size),
        e.count("block-size"),
      ];
      return [
        e.isWithin(26) &&
          push?.bidirectional_kv_xfer === true &&
          clash(AT, "`bidirectional_kv_xfer`", "NixlPushConnector"),
        e.isWithin(26) &&
          chunk &&
          offload?.blocks_per_chunk !== undefined &&
          clash(AT, "`blocks_per_chunk`", "`block_size`"),
        chunk &&
          block &&
          chunk % block !== 0 && {
            at: AT,
            message: `OffloadingConnector's \`block_size\` of ${chunk} is no multiple of the \`--block-size\` of ${block}`,
            hint: `use a multiple of ${block}`,
          },
        store &&
          e.lacksVariable("MOONCAKE_CONFIG_PATH") &&
          !store.reuse_pd_transfer_engine && {
            ...needs(
              AT,
              "MooncakeStoreConnector",
              "`MOONCAKE_CONFIG_PATH` in `env`",
            ),
            // The image, or a set-up script, may set it.
            isDoubtful: true,
          },
        e.isWithin(26) &&
          store &&
          e.dcp > 1 &&
          (e.model?.isHybrid || e.model?.hasSlidingLayers) && {
            ...clash(
              AT,
              "MooncakeStoreConnector",
              "context parallelism on a model with several kinds of layer",
            ),
            isDoubtful: e.release > 26,
          },
        e.isWithin(35) &&
          optionsOf(e, /^UMBP/) &&
          feature(AT, "UMBPStoreConnector", { excludes: [pipeline(e)] }),
        e.isWithin(35) &&
          e.isOn("enable-sleep-mode") &&
          feature("enable-sleep-mode", "`--enable-sleep-mode`", {
            excludes: [
              push && "NixlPushConnector",
              optionsOf(e, /^MoRIIO/) && "MoRIIOConnector",
              pull?.backends && JSON.stringify(pull.backends) !== '["UCX"]'
                ? "NIXL's back ends other than UCX"
                : undefined,
              (mooncake?.mooncake_protocol ?? "rdma") !== "rdma" &&
                "Mooncake without RDMA",
            ],
          }),
      ];
    },
  },
  "offload-size": {
    summary: "The offloading connector is not told how much memory to use.",
    since: 14,
    find: (e) =>
      e.lacks("kv-offloading-size") &&
      e.connectors.some((connector) => {
        const extra = extraOf(connector);
        return (
          connector.kv_connector === "OffloadingConnector" &&
          !extra.cpu_bytes_to_use &&
          !extra.spec_name
        );
      }) && {
        at: AT,
        message: "OffloadingConnector needs `cpu_bytes_to_use`",
        hint: "add it to the connector's `kv_connector_extra_config`",
      },
  },
  "offload-replaces-connector": {
    summary:
      "`kv-offloading-size` puts its own connector in place of the one that hands KV over.",
    since: 14,
    find: (e) =>
      e.usesNixl &&
      e.isOn("kv-offloading-size") && {
        at: "kv-offloading-size",
        message:
          "`--kv-offloading-size` replaces NixlConnector with an offloading one, so no KV would be handed over",
        hint: `remove the flag, and list both connectors under a MultiConnector in \`${AT}\``,
        isDoubtful: e.release > 26,
      },
  },
  "expandable-segments": {
    summary: "A KV connector cannot register memory that PyTorch may move.",
    since: 23,
    find: (e) =>
      e.variable(ALLOCATOR)?.includes("expandable_segments:True") &&
      (e.connectors.length > 0 || e.isOn("kv-offloading-size")) &&
      e.isOff("enable-cumem-allocator") &&
      e.isOff("enable-sleep-mode") && {
        ...clash(
          ALLOCATOR,
          `\`expandable_segments:True\` in \`${ALLOCATOR}\``,
          "a KV connector",
        ),
        hint: "remove it, or set `enable-cumem-allocator`",
      },
  },
  "connector-without-groups": {
    summary:
      "The KV connector cannot hold the state of a hybrid model, or a sliding window's shorter cache.",
    since: 14,
    find(e) {
      const name = connectorWithoutGroups(e.connectors);
      const [manager, { model }] = ["disable-hybrid-kv-cache-manager", e];
      if (!name || e.isOn(manager)) return undefined;
      const hint =
        "use a connector that takes such models, such as OffloadingConnector in vLLM 0.23 or later";
      if (e.isNegated(manager))
        return { ...clash(manager, `\`--no-${manager}\``, name), hint };
      if (model?.isHybrid) {
        const other = "a model that has both state and attention layers";
        return { ...clash(AT, name, other), hint, isDoubtful: e.release > 26 };
      }
      return (
        model?.hasSlidingLayers && {
          at: AT,
          message: `with ${name}, vLLM keeps every token in the model's sliding-window layers, so the cache holds far fewer requests`,
          hint: `set \`${manager}\` to accept that, or ${hint}`,
          isDoubtful: true,
        }
      );
    },
  },
  "state-layout": {
    summary: "NIXL needs the `DS` layout for a hybrid model's state.",
    since: 20,
    find: (e) =>
      e.usesNixl &&
      e.model?.isHybrid &&
      (e.lacksVariable(LAYOUT) || e.variable(LAYOUT) === "SD") && {
        at: LAYOUT,
        message: `NIXL cannot send this hybrid model's state unless \`${LAYOUT}\` is DS`,
        hint: `add \`${LAYOUT}: DS\` to \`env\``,
      },
  },
  "nixl-parallelism": {
    summary: "NIXL does not take this context or pipeline parallelism.",
    since: 26,
    find(e) {
      const { dcp, tp, pp, model, release } = e;
      const at = "decode-context-parallel-size";
      const role = e.key(AT, "kv_role");
      return (
        e.usesNixl && [
          pp > 1 &&
            feature("pp", `pp ${pp}`, {
              excludes: [
                e.isWithin(35) &&
                  role === "kv_both" &&
                  "NIXL in the role kv_both",
                e.isWithin(35) &&
                  optionsOf(e, /^Nixl/)?.bidirectional_kv_xfer === true &&
                  "`bidirectional_kv_xfer`",
                e.isWithin(26, 29) &&
                  (model?.isHybrid || model?.hasSlidingLayers) &&
                  e.isOff("disable-hybrid-kv-cache-manager") &&
                  e.isOff("disable-sliding-window") &&
                  "NIXL, on a model with several kinds of layer",
              ],
            }),
          dcp > 1 &&
            e.isWithin(29) &&
            optionsOf(e, /^NixlPush/) &&
            clash(at, `decode context parallel ${dcp}`, "NixlPushConnector"),
          dcp > 1 &&
            e.isWithin(29) &&
            model &&
            !model.config.latent &&
            !model.isDeepSeekV4 &&
            clash(
              at,
              `decode context parallel ${dcp}`,
              "NIXL, on a model without latent attention",
            ),
          dcp > 1 &&
            dcp !== tp &&
            release >= 32 &&
            e.lacks("prefill-context-parallel-size") && {
              at,
              message: `with NIXL, decode context parallel must be 1 or the tp of ${tp}, not ${dcp}`,
              hint: `use ${tp}, or remove the flag`,
            },
          pp > 1 &&
            release >= 35 &&
            model?.isHybrid &&
            clash("pp", `pp ${pp}`, "NIXL, on a hybrid model"),
        ]
      );
    },
  },
  "ucx-transports": {
    summary: "`UCX_TLS` has no transport for the GPU's memory.",
    find(e) {
      if (!ucxReadsGpu(e)) return undefined;
      const maker = e.gpu?.vendor === "amd" ? "rocm" : "cuda";
      const given = e.variable("UCX_TLS");
      const hint = `add \`${maker}_copy,${maker}_ipc\` to \`UCX_TLS\` in \`env\``;
      if (given === undefined) {
        return (
          maker === "rocm" &&
          e.lacksVariable("UCX_TLS") && {
            at: "UCX_TLS",
            message: `the default \`UCX_TLS\` is for NVIDIA GPUs, so NIXL could not register the ${e.gpu?.name}'s memory`,
            hint: "set `UCX_TLS: rocm_copy,rocm_ipc,rc,tcp` in `env`",
            isDoubtful: true,
          }
        );
      }
      const wanted = new RegExp(
        `^(?:all|(?:${e.gpu ? maker : "cuda|rocm"})(?:_copy)?)$`,
      );
      const isListed = given
        .replace(/^\^/, "")
        .split(",")
        .some((name) => wanted.test(name.trim()));
      return (
        isListed === given.startsWith("^") && {
          at: "UCX_TLS",
          message: `\`UCX_TLS\` is ${given}, without ${maker}_copy, so NIXL cannot register GPU memory`,
          hint,
          isDoubtful: !e.gpu,
        }
      );
    },
  },
  "events-without-cache": {
    summary: "KV events are on, but prefix caching is off, so none is sent.",
    severity: "warning",
    find: (e) =>
      e.key("kv-events-config", "enable_kv_cache_events") === true &&
      e.isNegated("enable-prefix-caching") && {
        at: "kv-events-config",
        message:
          "with prefix caching off there are no KV events, so a router that reads them routes blind",
        hint: "turn `enable-prefix-caching` on, or remove `kv-events-config`",
      },
  },
};
