export type { Catalogue } from "./catalogue.js";
export { Catalogues, benchCatalogue } from "./catalogues.js";
export { flagOf, readTokenCount, type Flag } from "./flag.js";
export { checkClosed, readFlags } from "./read.js";
export { flagKeys, vllmVersion, type FlagSettings } from "./settings.js";
export { splitWords } from "./words.js";
