// What `kubectl apply` does with a change.
import { markdownCode } from "../formats/markdown.js";
import { listed } from "../formats/plain.js";
import { fieldsOf, recordsOf, type Fields } from "../formats/stored/values.js";
import { bullets, type Unit } from "./unit.js";

export function kubernetesBlocks(jobs: readonly Unit[]): string[] {
  const lines = jobs.flatMap(({ name, state, before, after }) => {
    if (state === "same" || !before?.kubernetes) return [];
    return `${markdownCode(name)}: ${effects(objectsOf(before), objectsOf(after))}.`;
  });
  return lines.length > 0 ? ["### On Kubernetes", bullets(lines)] : [];
}

/** By what tells them apart in a cluster. */
function objectsOf(plan: Fields = {}): Map<string, Fields> {
  const { settings, objects } = fieldsOf(plan.kubernetes);
  const { namespace } = fieldsOf(settings);
  return new Map(
    recordsOf(objects).map((object) => [
      JSON.stringify([namespace, object.kind, object.name]),
      object,
    ]),
  );
}

function effects(
  before: ReadonlyMap<string, Fields>,
  after: ReadonlyMap<string, Fields>,
): string {
  const [restarted, scaled, created]: [string[], string[], string[]] = [
    [],
    [],
    [],
  ];
  for (const [key, now] of after) {
    const was = before.get(key);
    if (!was) created.push(titleOf(now));
    if (was && was.pods !== now.pods) restarted.push(titleOf(now));
    if (was && was.replicas !== now.replicas) {
      const [from, to] = [Number(was.replicas), Number(now.replicas)];
      scaled.push(`${titleOf(now)} from ${from} to ${to}`);
    }
  }
  const left = [...before].flatMap(([key, was]) =>
    after.has(key) ? [] : titleOf(was),
  );
  return [
    `restarts ${listed(restarted) || "nothing"}`,
    scaled.length > 0 && `scales ${listed(scaled)}`,
    created.length > 0 && `creates ${listed(created)}`,
    left.length > 0 && `leaves ${listed(left)} for you to delete`,
  ]
    .filter(Boolean)
    .join("; ");
}

function titleOf({ kind, name }: Fields): string {
  return markdownCode(`${String(kind)}/${String(name)}`);
}
