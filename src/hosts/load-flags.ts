// Apart from the rest of loading, because a faulty flag must not keep `observe` from reading a host.
import { readFlags } from "../engines/flags/index.js";
import { readImage } from "../engines/image.js";
import { type Catalogues } from "../engines/vllm/catalogues.js";
import type { Host, HostWithFlags } from "./model.js";
import { KV_FLAG, UTILIZATION_FLAG } from "./sizing-flags.js";

const OWNED_FLAGS = {
  [KV_FLAG]: "use the seat's `kv-cache`",
  "num-gpu-blocks-override": "use the seat's `kv-cache`",
  [UTILIZATION_FLAG]: "use the seat's own `gpu-memory-utilization` key",
  model: "use the seat's `model`",
  port: "use the seat's `port`",
  host: "use the seat's `bind`",
  headless: "remove it: a seat serves requests itself",
};

export function loadFlags(host: Host, catalogues: Catalogues): HostWithFlags {
  const seats = host.seats.map((seat) => {
    const { path, settings, version } = seat;
    const isBuilt = seat.own?.service.tree("build");
    const image = isBuilt ? undefined : (settings.image ?? seat.own?.image);
    const catalogue = catalogues
      .for(version)
      .inImageOf(readImage(image)?.stock);
    const flags = readFlags(
      host.recipe,
      path,
      settings,
      catalogue,
      OWNED_FLAGS,
    );
    return { ...seat, flags };
  });
  return { ...host, seats };
}
