// Settings that many features exclude.
import type { Words } from "./rule.js";
import type { ResolvedSettings } from "../settings.js";

export function flagIfOn(e: ResolvedSettings, flag: string): Words {
  return e.isOn(flag) && `\`--${flag}\``;
}

export function pipeline({ pp }: ResolvedSettings): Words {
  return pp > 1 && `pp ${pp}`;
}

export function overlap(e: ResolvedSettings): Words {
  return e.overlap && `\`--${e.overlap}\``;
}

export function contextParallel({ dcp }: ResolvedSettings): Words {
  return dcp > 1 && `decode context parallel ${dcp}`;
}

export function kvConnector({ connectors }: ResolvedSettings): Words {
  return connectors.length > 0 && "a KV connector";
}

/** The GPU, where it is NVIDIA's and no data-centre Blackwell. */
export function gpuUnlessBlackwell({
  capability,
  gpu,
}: ResolvedSettings): Words {
  return capability && Math.floor(capability / 10) !== 10 && `the ${gpu?.name}`;
}

export function gpuIfBelow(
  least: number,
  { capability, gpu }: ResolvedSettings,
): Words {
  return (capability ?? least) < least && `the ${gpu?.name}`;
}

export function gpuIfBy(vendor: string, { gpu }: ResolvedSettings): Words {
  return gpu?.vendor === vendor && `the ${gpu.name}`;
}

export function dtypeUnlessBfloat16(e: ResolvedSettings): Words {
  const given = e.text("dtype") ?? "";
  return /^(?:half|float\d*)$/.test(given) && `\`--dtype\` ${given}`;
}
