// A client's flags that make it measure another server, another model or other lengths than the recipe says.
import type { Code } from "../../diagnostics/diagnostic.js";
import { grouped } from "../../formats/plain.js";
import type { Recipe } from "../../recipe/recipe.js";
import { treeAt, type Path } from "../../recipe/tree.js";
import { toJson } from "../../recipe/fields.js";
import { givenFlag } from "../client-flags.js";
import { workloadCodes } from "../codes.js";
import type { BenchmarkSettings } from "../schema.js";

export function checkTarget(
  recipe: Recipe,
  benchmark: BenchmarkSettings,
  path: Path,
): void {
  const report = (
    code: Code,
    name: string,
    message: string,
    hint: string,
  ): void => {
    const inArgs = recipe.has([...path, "args", name]);
    const place = inArgs ? ["args", name] : ["extra-args"];
    recipe.report(code, [...path, ...place], message, hint, {
      key: inArgs,
      word: `--${name}`,
    });
  };
  const valueOf = (name: string): string | undefined =>
    givenFlag(benchmark, name)?.slice(`--${name} `.length);

  const elsewhere = workloadCodes["other-target"];
  for (const name of ["base-url", "host", "port"]) {
    if (valueOf(name) === undefined) continue;
    const message = `the plan points the client at the job's own address, and \`--${name}\` could send it to another server`;
    report(elsewhere, name, message, "remove it");
  }

  const served = treeAt(recipe.tree, ["model", "name"]);
  const flag = valueOf("served-model-name") ? "served-model-name" : "model";
  const asked = valueOf(flag);
  if (asked && served?.kind === "scalar" && asked !== served.text) {
    const message = `the client would ask for the model \`${asked}\`, but the job serves \`${served.text}\``;
    report(
      elsewhere,
      flag,
      message,
      `remove \`${flag}\`: the client gets \`model.name\``,
    );
  }

  const loose = workloadCodes["loose-lengths"];
  if (toJson(benchmark.args?.["ignore-eos"]) === false && !benchmark.dataset) {
    const message =
      "without `--ignore-eos`, an answer to a random prompt can end long before `osl`, though the result is labelled with it";
    report(loose, "ignore-eos", message, "remove the setting");
  }
  const prefix = Number(valueOf("random-prefix-len"));
  if (prefix > 0 && benchmark.isl && !benchmark["shared-prefix"]) {
    const message = `\`--random-prefix-len\` adds ${grouped(prefix)} tokens to every prompt, though the result is labelled with \`isl\``;
    const hint =
      "remove it: `shared-prefix` gives a prefix that counts within `isl`";
    report(loose, "random-prefix-len", message, hint);
  }
  const dataset = valueOf("dataset-name");
  if (dataset && !dataset.startsWith("random") && benchmark.isl) {
    const message = `the data set \`${dataset}\` has lengths of its own, though the result is labelled with \`isl\` and \`osl\``;
    report(loose, "dataset-name", message, "give the prompts as `dataset`");
  }
}
