import type { Command } from "commander";
import { parseModelConfig, type ModelConfig } from "../models/config.js";
import { readModelFiles } from "../models/import.js";
import { inputPath } from "./arguments.js";

/** The configuration that a command names, as a file or as the model's folder. */
export function readModelConfig(
  command: Command,
  typed: string,
): { path: string; config: ModelConfig } {
  const file = readModelFiles(inputPath(command, typed));
  return { path: file.path, config: parseModelConfig(file) };
}
