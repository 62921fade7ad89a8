import { existsSync } from "node:fs";
import { basename } from "node:path";
import type { Command } from "commander";
import { parseModelConfig, type ModelConfig } from "../models/config.js";
import { readModelFiles } from "../models/import.js";
import { inputPath } from "./arguments.js";

/** The configuration that a command names, as a file, as the model's folder, or by the name of an imported model. */
export function readModelConfig(
  command: Command,
  typed: string,
): { path: string; config: ModelConfig } {
  const path = inputPath(command, typed);
  const imported = inputPath(command, `recipes/models/${basename(typed)}.json`);
  const file = readModelFiles([path, imported].find(existsSync) ?? path);
  return { path: file.path, config: parseModelConfig(file) };
}
