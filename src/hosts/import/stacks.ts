// Which stacks a list of files and folders stands for.
import { posix } from "node:path";
import type { Disk } from "../../recipe/disk.js";
import {
  OVERRIDE_FILE,
  USUAL_FILES,
  exists,
  filesOfFolder,
} from "../compose/files.js";
import { readComposeStack, type ComposeStack } from "../compose/stack.js";

/** Files of one folder are one stack, as Compose makes one project of them, unless they name different projects. */
export function findStacks(
  disk: Disk,
  paths: readonly string[],
): ComposeStack[] {
  const groups: string[][] = [];
  const homes = new Map<string | undefined, string>();
  for (const path of paths) {
    const files = disk.list(path) ? filesOfFolder(disk, path) : [path];
    const [first] = files;
    if (!first || posix.basename(first) === OVERRIDE_FILE) continue;
    if (/^(?!\.\.\/).+\//.test(posix.relative(path, first)))
      homes.set(first, posix.join(path, "."));
    const group = groups.find(([other = ""]) =>
      isSameProject(disk, other, first),
    );
    if (group) group.push(...files.filter((file) => !group.includes(file)));
    else groups.push(files);
  }
  const stacks = groups.map((files) =>
    readComposeStack(disk, inMergeOrder(disk, withoutParts(disk, files)), {
      home: homes.get(files[0]),
    }),
  );
  return stacks.filter(
    (stack) =>
      !stacks.some((other) => other !== stack && reads(other, stack.paths[0])),
  );
}

function reads({ files }: ComposeStack, path: string): boolean {
  return files.slice(1).some((file) => file.path === path);
}

function isSameProject(disk: Disk, ...paths: [string, string]): boolean {
  if (posix.dirname(paths[0]) !== posix.dirname(paths[1])) return false;
  const [a, b] = paths.map(
    (path) => readComposeStack(disk, path, { alone: true }).project,
  );
  return !a || !b || a === b;
}

/** `*.yaml` also names the files that another one includes or extends. */
function withoutParts(disk: Disk, files: readonly string[]): string[] {
  if (files.length === 1) return [...files];
  const alone = files.map((path) =>
    readComposeStack(disk, path, { alone: true }),
  );
  const rest = files.filter(
    (path) => !alone.some((stack) => reads(stack, path)),
  );
  return rest.length > 0 ? rest : [...files];
}

/** A shell sorts `compose.gpu.yaml` before `compose.yaml`, and Compose adds an override by itself. */
function inMergeOrder(disk: Disk, files: readonly string[]): string[] {
  const [first = ""] = files;
  const plain = filesOfFolder(disk, posix.dirname(first));
  if (
    files.every((file) => plain.includes(file)) &&
    files.includes(plain[0] ?? "")
  )
    return plain;
  if (files.length === 1) {
    const overrides = ["yml", "yaml"].map((ending) =>
      first.replace(/\.ya?ml$/, `.override.${ending}`),
    );
    return [
      first,
      ...overrides
        .filter((path) => path !== first && exists(disk, path))
        .slice(0, 1),
    ];
  }
  const isUsual = (path: string): number =>
    Number(USUAL_FILES.includes(posix.basename(path)));
  return files.toSorted((a, b) => isUsual(b) - isUsual(a));
}
