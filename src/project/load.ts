import { posix } from "node:path";
import { diagnose } from "../diagnostics/diagnostic.js";
import { DiagnosticLog } from "../diagnostics/log.js";
import { didYouMean, nearest } from "../diagnostics/suggest.js";
import { loadHosts } from "../hosts/load.js";
import type { HostWithFlags } from "../hosts/model.js";
import type { SeatJobs } from "../hosts/seat-job.js";
import { loadJobs, type Job } from "../jobs/load.js";
import { checkSecrets } from "../recipe/check-secrets.js";
import { recipeCodes } from "../recipe/codes.js";
import type { Disk } from "../recipe/disk.js";
import {
  RECIPE_FOLDERS,
  RecipeReader,
  YAML_EXTENSION,
} from "../recipe/reader.js";
import type { Recipe } from "../recipe/recipe.js";
import type { Catalogues } from "../engines/vllm/catalogues.js";
import { cataloguesOf } from "../engines/vllm/index.js";
import { allCodes } from "./codes.js";
import { NamedJobs } from "./named-jobs.js";
import { seatJobs } from "./seat-job.js";

/** A project's recipes, read and validated. Those too broken to plan are left out. */
export interface Project {
  readonly log: DiagnosticLog;
  readonly catalogues: Catalogues;
  readonly jobs: readonly Job[];
  readonly hosts: readonly HostWithFlags[];
  /** Any job of the project, be it among `jobs` or not. */
  readonly named: NamedJobs;
}

const NAMED_FOLDERS = /^recipes\/(?:jobs|hosts|observed)$/;

/** `isRead` picks among the files of jobs and hosts. */
export function loadFrom(
  disk: Disk,
  log = new DiagnosticLog(),
  isRead: (path: string) => boolean = () => true,
): Project {
  checkFolders(disk, log);
  const reader = new RecipeReader(
    {
      read: (path, maxBytes) => disk.read(path, maxBytes),
      list: (folder) =>
        disk
          .list(folder)
          ?.filter(
            (e) => !NAMED_FOLDERS.test(folder) || isRead(`${folder}/${e}`),
          ),
    },
    log,
  );
  const catalogues = cataloguesOf(reader);
  const named = namedJobs(disk, log);
  const jobs = loadJobs(reader);
  const hosts = loadHosts(reader, catalogues, seatJobs(named));
  for (const recipe of reader.opened) {
    checkAllowed(recipe);
    checkSecrets(recipe, recipe.tree, (name) => {
      const source = recipe.file.path.startsWith("recipes/hosts/")
        ? "in the stack's .env on the host"
        : "in the shell that starts the job, or in its Kubernetes Secret";
      return `set ${name} ${source}, and write \`{expand: "\${${name}}"}\` as a value of \`env\` or \`args\``;
    });
  }
  return { log, catalogues, jobs, hosts, named };
}

/** For a command that reads one host. */
export function seatJobsOf({ disk, log }: RecipeReader): SeatJobs {
  return seatJobs(namedJobs(disk, log));
}

function namedJobs(disk: Disk, log: DiagnosticLog): NamedJobs {
  const isRead = (path: string, name?: string): boolean =>
    path.startsWith("recipes/jobs/") && (!name || mayHold(path, name));
  return new NamedJobs(
    (name) => loadFrom(disk, new DiagnosticLog(), (p) => isRead(p, name)),
    log,
  );
}

/** The name of a matrix's job starts with its file's. */
export function mayHold(path: string, name: string): boolean {
  return `${name}-`.startsWith(`${stemOf(path)}-`);
}

export function stemOf(path: string): string {
  return posix.basename(path).replace(YAML_EXTENSION, "");
}

function checkFolders(disk: Disk, log: DiagnosticLog): void {
  const entries = disk.list("recipes");
  if (!entries) {
    log.add(
      diagnose(
        recipeCodes["no-recipes"],
        "recipes",
        "there is no recipes/ folder here",
        "run `rigsmith init` to start one, or name the project with `-C DIR`",
      ),
    );
  }
  for (const entry of entries ?? []) {
    const meant = nearest(entry, RECIPE_FOLDERS);
    if (!meant || entries?.includes(meant)) continue;
    log.add(
      diagnose(
        recipeCodes["ignored-file"],
        `recipes/${entry}`,
        `recipes/${entry} is not read`,
        `did you mean recipes/${meant}?`,
      ),
    );
  }
}

function checkAllowed(recipe: Recipe): void {
  for (const { id, path, reason } of recipe.allowed()) {
    const codes = allCodes();
    const code = codes.find((known) => known.id === id);
    const focus = { key: reason !== undefined };
    if (!code) {
      const allowable = codes.filter(
        (c) => c.severity === "warning" || c.isWaivable,
      );
      recipe.report(
        recipeCodes["unknown-name"],
        path,
        `there is no warning \`${id}\``,
        didYouMean(
          id,
          allowable.map((known) => known.id),
        ) ?? "`rigsmith explain` lists the codes",
        focus,
      );
    } else if (code.severity === "error" && !(code.isWaivable && reason)) {
      const [message, hint] = code.isWaivable
        ? [
            "which is allowed only with a reason",
            `write \`allow: { ${id}: WHY }\``,
          ]
        : [
            "and no build or site makes it right",
            "fix its cause, and remove it from `allow`",
          ];
      recipe.report(
        recipeCodes["bad-value"],
        path,
        `\`${id}\` is an error, ${message}`,
        hint,
        focus,
      );
    }
  }
}
