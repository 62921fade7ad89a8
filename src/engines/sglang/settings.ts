import type { JsonMap } from "../../formats/json.js";
import type { ModelConfig } from "../../models/config.js";
import { Model } from "../../models/model.js";
import { flagOf, type Flag } from "../flags/index.js";
import { jsonFlag } from "../flags/json-flag.js";
import { countOf } from "./tokens.js";

/** The user's flags of one engine. One that was refused reads as unset. */
export class Settings {
  readonly flags: readonly Flag[];
  /** False where some could not be read. */
  readonly hasAllFlags: boolean;

  constructor(flags: readonly Flag[], hasAllFlags = true) {
    this.flags = flags;
    this.hasAllFlags = hasAllFlags;
  }

  text(name: string): string | undefined {
    const flag = flagOf(this.flags, name);
    return flag && !flag.refused ? String(flag.value) : undefined;
  }

  count(name: string): number | undefined {
    return countOf(this.flags, name);
  }

  json(name: string): JsonMap | undefined {
    return jsonFlag(this.flags, name);
  }

  isOn(name: string): boolean {
    return (this.text(name) ?? "false") !== "false";
  }

  /** Whether a flag is certainly left to its default. */
  lacks(name: string): boolean {
    const { flags, hasAllFlags } = this;
    return hasAllFlags && !flagOf(flags, name) && !flagOf(flags, "config");
  }

  /** As the flags leave it. */
  model(config: ModelConfig | undefined): Model | undefined {
    return config && new Model(config, this.json("json-model-override-args"));
  }
}
