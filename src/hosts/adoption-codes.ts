import { defineCodes } from "../diagnostics/diagnostic.js";

export const adoptionCodes = defineCodes({
  "bad-compose": [
    "error",
    "A compose file or its `.env` cannot be read as a stack, or has nothing on a GPU.",
  ],
  "host-exists": [
    "error",
    "`import compose` would replace a host file, and `--force` was not given.",
  ],
  "host-unreachable": [
    "error",
    "`observe` could not run its script on the host to the end.",
  ],
  "host-unreadable": [
    "error",
    "Docker or `nvidia-smi` is missing on the host, refuses the user, or gives no figure.",
  ],
  "seat-not-running": [
    "error",
    "A seat is absent, stopped or still booting, so its memory cannot be measured.",
  ],
  "cannot-adopt": [
    "error",
    "`observe --adopt` cannot measure a missing figure, or cannot write it into the host file.",
  ],
});
