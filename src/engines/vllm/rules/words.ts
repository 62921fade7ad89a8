// Settings that many features exclude.
import type { Words } from "./rule.js";
import type { VllmSettings } from "../settings.js";

export function flagIfOn(e: VllmSettings, flag: string): Words {
  return e.isOn(flag) && `\`--${flag}\``;
}

export function pipeline({ pp }: VllmSettings): Words {
  return pp > 1 && `pp ${pp}`;
}

export function overlap(e: VllmSettings): Words {
  return e.overlap && `\`--${e.overlap}\``;
}

export function contextParallel({ dcp }: VllmSettings): Words {
  return dcp > 1 && `decode context parallel ${dcp}`;
}

export function kvConnector({ connectors }: VllmSettings): Words {
  return connectors.length > 0 && "a KV connector";
}

/** The GPU, where it is NVIDIA's and no data-centre Blackwell. */
export function gpuUnlessBlackwell({ capability, gpu }: VllmSettings): Words {
  return capability && Math.floor(capability / 10) !== 10 && `the ${gpu?.name}`;
}

export function gpuIfBelow(
  least: number,
  { capability, gpu }: VllmSettings,
): Words {
  return (capability ?? least) < least && `the ${gpu?.name}`;
}

export function gpuIfBy(vendor: string, { gpu }: VllmSettings): Words {
  return gpu?.vendor === vendor && `the ${gpu.name}`;
}

export function dtypeUnlessBfloat16(e: VllmSettings): Words {
  const given = e.text("dtype") ?? "";
  return /^(?:half|float\d*)$/.test(given) && `\`--dtype\` ${given}`;
}
