import { defineCodes } from "../../diagnostics/diagnostic.js";

export const eppCodes = defineCodes({
  "unknown-plugin": ["error", "The router has no plugin of this type."],
  "bad-epp-setting": [
    "error",
    "A plugin's parameter, or another EPP key, is unknown, missing or has a value that EPP refuses.",
  ],
  "bad-plugin-ref": [
    "error",
    "A reference names no plugin, one of the wrong kind, or one that comes too late.",
  ],
  "epp-conflict": [
    "error",
    "Two plugins or profiles have one name, or there are too many or too few pickers or profile handlers.",
  ],
  "never-disaggregates": [
    "error",
    "EPP would start, but send no request through prefill.",
  ],
  "wrong-endpoints": [
    "error",
    "A profile would pick engines of the wrong role, or none.",
  ],
  "rarely-disaggregates": [
    "warning",
    "The benchmark's prompts look too short for the decider to send them through prefill.",
  ],
  "ignored-epp-setting": [
    "warning",
    "EPP would accept a setting and ignore it.",
  ],
});
