import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { stringify } from "yaml";
import { outputOf, start } from "./processes.js";
import { StandIns, type Faults } from "./stand-ins/index.js";

const CLI = fileURLToPath(new URL("../../dist/cli.cjs", import.meta.url));

export interface Scenario {
  /** Keys that replace those of a two-node job with a two-point sweep; undefined removes one. */
  job?: Record<string, unknown>;
  cluster?: Record<string, unknown>;
  /** More files, beside the job's recipe. */
  files?: Record<string, string>;
  faults?: Faults;
  /** Stand-ins to leave out, so that the real program is found, or none. */
  without?: string[];
}

export const SWEEP = { isl: 100, osl: 20, concurrency: [1, 4] };

/** A folder with all that a job needs to run: its generated files, a model, a place for logs, and stand-ins. */
export class JobSite {
  readonly dir = realpathSync(mkdtempSync(join(tmpdir(), "rigsmith-job-")));
  name = "job";
  readonly model = join(this.dir, "model");
  logs = join(this.dir, "logs");
  readonly standIns: StandIns;

  constructor({ faults, without }: Scenario = {}) {
    this.standIns = new StandIns(join(this.dir, "stand-ins"), {
      faults,
      without,
    });
    this.write("model/config.json", "{}");
  }

  /** The generated folder. */
  get folder(): string {
    return join(this.dir, "out/jobs", this.name);
  }

  async generate({ job, cluster, files = {} }: Scenario = {}): Promise<void> {
    const recipes = {
      "clusters/site": {
        "gpus-per-node": 4,
        "logs-dir": this.logs,
        ...cluster,
      },
      "jobs/job": {
        cluster: "site",
        model: { name: "org/model", path: this.model },
        prefill: { nodes: 1 },
        decode: { nodes: 1 },
        benchmark: SWEEP,
        timeouts: { ready: "90s", benchmark: "90s" },
        ...job,
      },
    };
    const style = {
      defaultStringType: "QUOTE_DOUBLE",
      lineWidth: 0,
      doubleQuotedAsJSON: true,
      aliasDuplicateObjects: false,
    } as const;
    for (const [name, recipe] of Object.entries(recipes))
      this.write(`recipes/${name}.yaml`, stringify(recipe, style));
    for (const [name, text] of Object.entries(files))
      this.write(`recipes/jobs/${name}`, text);
    await this.rigsmith("generate");
  }

  rigsmith(...args: string[]): Promise<string> {
    return outputOf(start([process.execPath, CLI, ...args], { cwd: this.dir }));
  }

  get plan() {
    return JSON.parse(readFileSync(join(this.folder, "plan.json"), "utf8"));
  }

  /** The folder of each run so far. */
  runDirs(): string[] {
    const parent = join(this.logs, this.name);
    if (!existsSync(parent)) return [];
    return readdirSync(parent).map((name) => join(parent, name));
  }

  /** The path of a file of the first run that has it. */
  find(name: string): string | undefined {
    return this.runDirs()
      .map((dir) => join(dir, name))
      .find(existsSync);
  }

  read(name: string): string {
    return readFileSync(
      this.find(name) ?? join(this.logs, "job/*", name),
      "utf8",
    );
  }

  get status() {
    return JSON.parse(this.read("status.json"));
  }

  /** The state of each point in status.json, by concurrency. */
  get points(): Record<number, string> {
    return Object.fromEntries(
      this.status.points.map((p: any) => [p.concurrency, p.state]),
    );
  }

  /** The names of the result files. */
  results(): string[] {
    return this.runDirs()
      .flatMap((dir) => readdirSync(dir))
      .filter((name) => /_c\d+(_r\d+)?_gpus_.*\.json$/.test(name));
  }

  write(path: string, text: string, mode?: number): void {
    mkdirSync(dirname(join(this.dir, path)), { recursive: true });
    writeFileSync(join(this.dir, path), text, { mode });
  }

  remove(): void {
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 5 });
  }
}
