import { Option, type Command } from "commander";
import { readGpu } from "../../models/gpu-field.js";
import { countValue, optionValue, versionValue } from "../arguments.js";
import { examples } from "../terminal.js";
import type { FitOptions } from "./fit-engines.js";

export function addFit(program: Command): void {
  program
    .command("fit")
    .description(
      "say what one GPU holds of a model, or list the layouts that fit",
    )
    .argument(
      "<CONFIG.json>",
      "the model's Hugging Face configuration, or its folder",
    )
    .argument("[ENGINE_FLAGS...]", "flags of the engine, after `--`")
    .addOption(
      new Option("--engine <NAME>", "the engine")
        .choices(["vllm", "sglang"])
        .default("vllm"),
    )
    .requiredOption(
      "--gpu <NAME>",
      "the GPU, such as h200, or its memory, such as `96 GiB`",
      optionValue(readGpu),
    )
    .option(
      "--vllm-version <V>",
      "vLLM's release, for its defaults (default: 0.26)",
      versionValue,
    )
    .option("--tp <N>", "the tensor parallel size", countValue)
    .option("--pp <N>", "the pipeline parallel size", countValue)
    .option("--dp <N>", "the data parallel size", countValue)
    .option("--expert-parallel", "give each GPU whole experts")
    .option("--json", "print one JSON object")
    .showHelpAfterError(
      "(flags of the engine go after `--`; add --help for usage)",
    )
    .addHelpText(
      "after",
      examples(
        "fit config.json --gpu h200",
        "fit config.json --gpu b200 --dp 8 --expert-parallel",
        "fit config.json --gpu h200 --engine sglang -- --mem-fraction-static 0.85",
        "fit config.json --gpu h100-80gb --tp 2 --json -- --max-model-len 32768 --kv-cache-dtype fp8",
      ),
    )
    .action(
      async (
        path: string,
        words: string[],
        options: FitOptions,
        command: Command,
      ) => {
        const { fit } = await import("./fit-run.js");
        process.exitCode = fit(command, path, words, options);
      },
    );
}
