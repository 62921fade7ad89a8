import type { Engine } from "../../engine.js";

/** The block size is left alone: a worker settles it, once it has chosen an attention back end. */
export const amend: Engine<unknown>["amend"] = (role, count) => {
  const value = count("scheduler_config.max_num_seqs");
  return value
    ? { ...role, requestCap: { at: "max-num-seqs", value, sharedBy: 1 } }
    : role;
};
