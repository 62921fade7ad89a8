import { posix } from "node:path";
import type * as z from "zod";
import {
  DiagnosticError,
  diagnose,
  refuse,
  type Code,
  type Place,
} from "../diagnostics/diagnostic.js";
import type { DiagnosticLog } from "../diagnostics/log.js";
import { recipeCodes } from "./codes.js";
import type { TextFile } from "./decode.js";
import { readTextFile, type Disk } from "./disk.js";
import { NAME_RULE } from "./fields.js";
import { LIMITS } from "./limits.js";
import { parseYaml } from "./parse.js";
import { Recipe } from "./recipe.js";
import { respell } from "./spelling.js";
import { secretsInYaml } from "./secrets.js";
import {
  childOf,
  filterKeys,
  isNull,
  treeAt,
  type MapTree,
  type Path,
  type Tree,
} from "./tree.js";

export const RECIPE_FOLDERS = [
  "clusters",
  "jobs",
  "hosts",
  "observed",
] as const;
export const YAML_EXTENSION = /\.ya?ml$/i;

/** Opens a project's recipes and the files that they name. Each file is read and parsed once. */
export class RecipeReader {
  readonly disk: Disk;
  readonly log: DiagnosticLog;
  readonly opened: Recipe[] = [];
  readonly #trees = new Map<z.ZodType, Map<string, MapTree>>();
  readonly #attachments = new Map<string, TextFile>();

  constructor(disk: Disk, log: DiagnosticLog) {
    this.disk = disk;
    this.log = log;
  }

  /** The paths of one folder's recipes, by name. */
  list(folder: (typeof RECIPE_FOLDERS)[number]): Map<string, string> {
    const paths = new Map<string, string>();
    const folded = new Map<string, string>();
    for (const entry of this.disk.list(`recipes/${folder}`) ?? []) {
      // Editors keep their locks and backups in hidden files.
      if (entry.startsWith(".") || !YAML_EXTENSION.test(entry)) continue;
      const path = `recipes/${folder}/${entry}`;
      const name = entry.replace(YAML_EXTENSION, "");
      // Some file systems ignore case.
      const twin = folded.get(name.toLowerCase());
      if (!NAME_RULE.pattern.test(name)) {
        const message = `\`${name}\` is not a valid name`;
        const hint = `rename the file: use ${NAME_RULE.form}`;
        this.log.add(diagnose(recipeCodes["bad-name"], path, message, hint));
      } else if (twin) {
        const message = `${twin} has the name \`${name}\` too`;
        const code = recipeCodes["duplicate-name"];
        this.log.add(diagnose(code, path, message, "rename one of them"));
      } else {
        paths.set(name, path);
        folded.set(name.toLowerCase(), path);
      }
    }
    return paths;
  }

  /** A recipe with all that it extends. Undefined after a reported fault. */
  open(path: string, schema: z.ZodType): Recipe | undefined {
    return this.#reporting(() => {
      const layers: MapTree[] = [];
      const { file } = this.#addLayers(layers, [path], schema).place;
      const name = posix.basename(path).replace(YAML_EXTENSION, "");
      const recipe = new Recipe(name, file, layers, this.log);
      this.opened.push(recipe);
      return recipe;
    });
  }

  /** The file that a setting names, relative to the file that set it. Undefined if unset, or after a reported fault. */
  attachment(
    recipe: Recipe,
    setting: Path,
    hintIfUnreadable?: string,
  ): TextFile | undefined {
    const tree = treeAt(recipe.tree, setting);
    if (tree?.kind !== "scalar" || isNull(tree)) return undefined;
    const path = beside(tree.place, tree.text);
    return this.#reporting(() => {
      const file =
        this.#attachments.get(path) ??
        readTextFile(
          this.disk,
          path,
          LIMITS.attachmentBytes,
          tree.place,
          hintIfUnreadable,
        );
      this.#attachments.set(path, file);
      return file;
    });
  }

  /** `chain` ends with the file to add, after the files that led to it. */
  #addLayers(
    layers: MapTree[],
    chain: string[],
    schema: z.ZodType,
    namedAt?: Place,
  ): MapTree {
    const tree = this.#tree(chain.at(-1) ?? "", schema, namedAt);
    for (const base of basesOf(tree)) {
      if (base.kind !== "scalar" || base.text === "") {
        const message = "`extends` must be a path or a list of paths";
        refuseExtends(recipeCodes["wrong-type"], base.place, message);
      }
      const path = beside(base.place, base.text);
      if (chain.includes(path)) {
        const loop = [...chain.slice(chain.indexOf(path)), path].join(" → ");
        const message = `\`extends\` goes round in a loop: ${loop}`;
        refuseExtends(recipeCodes["extends-loop"], base.place, message);
      }
      if (
        chain.length >= LIMITS.extendsDepth ||
        layers.length + chain.length >= LIMITS.extendsFiles
      ) {
        const message = `\`extends\` goes past the limit of ${LIMITS.extendsDepth} files deep or ${LIMITS.extendsFiles} in all`;
        refuseExtends(recipeCodes["over-limit"], base.place, message);
      }
      this.#addLayers(layers, [...chain, path], schema, base.place);
    }
    layers.push(tree);
    return tree;
  }

  #tree(path: string, schema: z.ZodType, namedAt?: Place): MapTree {
    const known = this.#trees.get(schema) ?? new Map<string, MapTree>();
    this.#trees.set(schema, known);
    let tree = known.get(path);
    if (!tree) {
      const file = readTextFile(this.disk, path, LIMITS.recipeBytes, namedAt);
      this.log.conceal(secretsInYaml(file.text));
      const parsed = parseYaml(file);
      for (const fault of [...parsed.duplicates, ...parsed.strayWords])
        this.log.add(fault);
      // As in Compose, top-level `x-` keys are a place for anchors.
      const settings = filterKeys(parsed.tree, (key) => !key.startsWith("x-"));
      tree = respell(settings, schema, this.log);
      known.set(path, tree);
    }
    return tree;
  }

  #reporting<Result>(work: () => Result): Result | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof DiagnosticError)) throw error;
      for (const diagnostic of error.diagnostics) this.log.add(diagnostic);
      return undefined;
    }
  }
}

function basesOf(tree: MapTree): readonly Tree[] {
  const value = childOf(tree, "extends");
  if (!value || isNull(value)) return [];
  return value.kind === "list" ? value.items : [value];
}

function beside({ file }: Place, path: string): string {
  if (posix.isAbsolute(path)) return posix.normalize(path);
  return posix.join(posix.dirname(file.path), path.replaceAll("\\", "/"));
}

function refuseExtends(code: Code, place: Place, message: string): never {
  const hint = "put what recipes share in a base file, and extend that";
  refuse(code, place, message, hint);
}
