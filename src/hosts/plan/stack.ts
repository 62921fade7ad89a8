// The files that a rollout puts in a stack's folder.
import { posix } from "node:path";
import type { Stack } from "../model.js";
import type { SeatPlan } from "./host.js";
import {
  composeFile,
  namedVolumes,
  type ServiceDefinition,
} from "./service.js";

export interface StackPlan {
  readonly stack: Stack;
  /** The user's own file as text, or the generated one's content. */
  readonly compose: string | object;
  /** The user's other files, by their path from the stack's folder. */
  readonly parts: ReadonlyMap<string, string>;
  /** The files that Compose merges over the first, as the host names them. */
  readonly merged: readonly string[];
  /** The content of the override file, where a seat needs one. */
  readonly override: object | undefined;
}

export function planStack(
  stack: Stack,
  all: readonly SeatPlan[],
): StackPlan | undefined {
  const seats = all.filter(({ seat }) => seat.stack === stack);
  if (seats.length === 0) return undefined;
  const services = seats.flatMap(
    ({ seat, service }): [string, ServiceDefinition][] =>
      service ? [[seat.service, service]] : [],
  );
  const overrides = seats.flatMap(({ seat, override }) =>
    override?.keys ? [[seat.service, override.keys] as const] : [],
  );
  return {
    stack,
    compose: stack.ownCompose?.verbatim ?? composeFile(services),
    ...otherFiles(stack),
    override:
      overrides.length > 0
        ? {
            services: new Map(overrides),
            volumes: namedVolumes(overrides.map(([, keys]) => keys)),
          }
        : undefined,
  };
}

export function otherFiles({
  own,
  settings,
}: Stack): Pick<StackPlan, "parts" | "merged"> {
  const { paths = [""], files = [] } = own ?? {};
  const nameOf = (path: string): string =>
    posix.join(
      posix.dirname(settings.file),
      posix.relative(posix.dirname(paths[0]), path),
    );
  // A file outside the folder may serve other stacks too, and is left to the user.
  const parts = files
    .slice(1)
    .map(({ path, verbatim }) => [nameOf(path), verbatim] as const);
  return {
    parts: new Map(parts.filter(([name]) => !name.startsWith("../"))),
    merged: paths.slice(1).map(nameOf),
  };
}
