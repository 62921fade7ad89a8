import { didYouMean } from "../../diagnostics/suggest.js";
import { recipeCodes } from "../../recipe/codes.js";
import type { Path, Tree } from "../../recipe/tree.js";
import { stepsOf } from "../../workloads/plan/work.js";
import type { Job } from "../load.js";
import { hasWholeRoleSet } from "../plan/shape.js";
import type { Draft } from "../plan/types.js";
import { ADDRESS, portsOf } from "./schema.js";

const RESERVED =
  /^(?:setup|node|benchmark|eval|preflight|router|test-request)(?:-\d+)?$/;

export function checkHelpers({ job, plan }: Draft): void {
  const { recipe, settings, roles } = job;
  if (!recipe.isValid(["services"])) return;
  checkAddresses(job, recipe.tree, []);
  if (!settings.services) return;
  const programs = plan ? [...plan.services, ...stepsOf(plan.work)] : [];
  const files = new Set<string>();
  for (const [name, helper] of Object.entries(settings.services)) {
    const path = ["services", name];
    const { where } = helper;
    const isRole = where !== "coordinator" && where !== "every-node";
    if (
      isRole &&
      hasWholeRoleSet(job) &&
      !roles.some((r) => r.role === where)
    ) {
      const message = `the job has no \`${where}\`, so \`${name}\` would run nowhere`;
      const hint = "name one of its roles, `coordinator` or `every-node`";
      recipe.report(
        recipeCodes["unknown-name"],
        [...path, "where"],
        message,
        hint,
      );
    }
    const own = programs.filter((p) => p.command.name === `service-${name}`);
    const twin = programs.find(
      (p) => !own.includes(p) && own.some((mine) => mine.name === p.name),
    );
    if (twin ?? RESERVED.test(name)) {
      const message = `the job already has a program or a log named \`${twin?.name ?? name}\``;
      recipe.report(
        recipeCodes["duplicate-name"],
        path,
        message,
        "rename the service",
      );
    }
    for (const file of Object.keys(helper.files ?? {})) {
      if (files.has(file)) {
        const message = `another service already writes \`services/${file}\``;
        recipe.report(
          recipeCodes["duplicate-name"],
          [...path, "files", file],
          message,
          "rename one of the files",
        );
      }
      files.add(file);
    }
  }
}

function checkAddresses(job: Job, tree: Tree, path: Path): void {
  if (tree.kind === "map") {
    for (const [key, { value }] of tree.entries) {
      // These are meant for other jobs, or for none.
      const isUnused = path.length === 0 && /^(?:matrix$|x-)/.test(key);
      if (!isUnused) checkAddresses(job, value, [...path, key]);
    }
  } else if (tree.kind === "list") {
    tree.items.forEach((item, at) => checkAddresses(job, item, [...path, at]));
  } else if (tree.text.includes("${services.")) {
    for (const [word, name = "", key = ""] of tree.text.matchAll(ADDRESS)) {
      const [message, hint] = addressFault(job, name, key) ?? [];
      if (!message) continue;
      job.recipe.report(recipeCodes["unknown-name"], path, message, hint, {
        word,
      });
    }
  }
}

function addressFault(
  { settings: { services = {} } }: Job,
  name: string,
  key: string,
): [string, string] | undefined {
  const helper = Object.hasOwn(services, name) && services[name];
  if (!helper)
    return [
      `there is no service \`${name}\``,
      didYouMean(name, Object.keys(services)) ?? "add it under `services`",
    ];
  if (key !== "host" && key !== "address") {
    const forms = `\`\${services.${name}.host}\`, or \`\${services.${name}.address}\` for its port too`;
    return [`a service has no \`${key}\``, `write ${forms}`];
  }
  return key === "address" && portsOf(helper).length === 0
    ? [`\`${name}\` has no port for its address`, "give it `ports` or `ready`"]
    : undefined;
}
