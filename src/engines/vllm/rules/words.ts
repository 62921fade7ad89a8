// Settings that many features exclude.
import type { Words } from "./rule.js";
import type { Setup } from "./setup.js";

export function flagIfOn(e: Setup, flag: string): Words {
  return e.isOn(flag) && `\`--${flag}\``;
}

export function pipeline({ pp }: Setup): Words {
  return pp > 1 && `pp ${pp}`;
}

export function overlap(e: Setup): Words {
  return e.overlap && `\`--${e.overlap}\``;
}

export function contextParallel({ dcp }: Setup): Words {
  return dcp > 1 && `decode context parallel ${dcp}`;
}

export function kvConnector({ connectors }: Setup): Words {
  return connectors.length > 0 && "a KV connector";
}

/** The card, where it is NVIDIA's and no data-centre Blackwell. */
export function cardUnlessBlackwell({ capability, gpu }: Setup): Words {
  return capability && Math.floor(capability / 10) !== 10 && `the ${gpu?.name}`;
}

export function cardIfBelow(least: number, { capability, gpu }: Setup): Words {
  return (capability ?? least) < least && `the ${gpu?.name}`;
}

export function cardIfBy(vendor: string, { gpu }: Setup): Words {
  return gpu?.vendor === vendor && `the ${gpu.name}`;
}

export function dtypeUnlessBfloat16(e: Setup): Words {
  const given = e.text("dtype") ?? "";
  return /^(?:half|float\d*)$/.test(given) && `\`--dtype\` ${given}`;
}
