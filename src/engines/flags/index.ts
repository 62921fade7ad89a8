export type { Catalogue } from "./catalogue.js";
export {
  flagOf,
  hasDummyWeights,
  readTokenCount,
  type Flag,
  type Setting,
} from "./flag.js";
export { isFlagWord } from "./from-extra-args.js";
export { passedFlags, spellingsOf, type PassedFlag } from "./passed.js";
export { checkClosed, readFlags } from "./read.js";
export { Releases, isRelease } from "./releases.js";
export { specsIn, type FlagSpecs } from "./spec.js";
export { flagKeys, vllmVersion, type FlagSettings } from "./settings.js";
export { splitWords } from "./words.js";
