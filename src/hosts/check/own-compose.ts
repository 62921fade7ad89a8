// What the override file cannot carry into the user's own service. A mismatch only warns: the rollout's dry parse decides.
import {
  checkCommentSecrets,
  checkSecrets,
} from "../../recipe/check-secrets.js";
import type { Recipe } from "../../recipe/recipe.js";
import type { Path } from "../../recipe/tree.js";
import { readVllmSize } from "../../engines/flags/numbers.js";
import { hostCodes } from "../codes.js";
import { passesArguments, type VllmCommand } from "../compose/vllm-command.js";
import type { Host } from "../model.js";
import type { SeatPlan } from "../plan/host.js";
import { choosesGpusInScript, isOnItsGpus } from "../plan/override-devices.js";
import { KV_FLAG } from "../sizing-flags.js";

type Mismatch = readonly [path: Path, what: string, hint: string];

export function checkOwnCompose(recipe: Recipe, plan: SeatPlan): void {
  const { own, service } = plan.seat;
  if (!own) return;
  const subject = `service ${service} in ${own.service.place.file.path}`;
  for (const [path, what, hint] of mismatches(plan)) {
    recipe.report(
      hostCodes["compose-mismatch"],
      path,
      `${subject} ${what}`,
      hint,
    );
  }
}

/** The user's own files are copied to out/ whole. */
export function checkComposeSecrets({ recipe, stacks }: Host): void {
  for (const document of stacks.flatMap(({ own }) => own?.documents ?? [])) {
    checkSecrets(
      recipe,
      document,
      (name) =>
        `set ${name} in the stack's .env on the host, and write \`\${${name}}\` here`,
    );
    checkCommentSecrets(recipe, document.place.file);
  }
}

function* mismatches({
  seat,
  kvBytes,
  override,
}: SeatPlan): Iterable<Mismatch> {
  const { own, path } = seat;
  if (!own?.vllm || !override) return;
  const { service, vllm } = own;
  const hasCommand = !!(service.tree("command") ?? service.tree("entrypoint"));
  if (
    kvBytes === undefined &&
    readVllmSize(vllm.flags.get(KV_FLAG)?.text ?? "")
  ) {
    yield [
      path,
      "pins the KV cache, but the seat has no `kv-cache`, so the rollout will stop at it",
      "set `kv-cache` and `overhead`",
    ];
  }
  if (own.gpus && !isOnItsGpus(seat.gpus, own) && choosesGpusInScript(own)) {
    yield [
      [...path, "gpus"],
      `chooses GPU ${own.gpus.join(", ")} in its script, so the seat's \`gpus\` is not applied`,
      "move CUDA_VISIBLE_DEVICES from the script to the service's `environment`",
    ];
  }
  if (
    vllm.starts.length > 1 &&
    (override.keys?.command ?? override.keys?.entrypoint) &&
    !reachesEveryStart(vllm, override.service.vllm)
  ) {
    yield [
      path,
      `starts vLLM in ${vllm.starts.length} places of its script, and only the first gets the seat's flags`,
      "start it in one place, and keep what differs in a variable of the script",
    ];
  }
  const isOtherModel = override.model && override.model !== vllm.model;
  if (isOtherModel && !override.setsModel && !own.hasVariables) {
    yield [
      [...path, "model"],
      "does not show its model in its command, so the seat's `model` is not applied",
      "name the model in that command, or remove the seat's `model`",
    ];
  }
  if (
    !hasCommand &&
    override.keys?.command &&
    !/vllm-openai/.test(own.image ?? "")
  ) {
    yield [
      path,
      "has no `command`, so the seat's flags replace the `CMD` of its image",
      "copy that `CMD` into the service as its `command`",
    ];
  }
}

/** Where each start takes `"$@"`, and only those arguments were changed. */
function reachesEveryStart(
  { starts }: VllmCommand,
  changed: VllmCommand | undefined,
): boolean {
  return (
    starts.every((words) => words.some(passesArguments)) &&
    JSON.stringify(starts) === JSON.stringify(changed?.starts)
  );
}
