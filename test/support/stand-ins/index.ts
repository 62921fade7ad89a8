import { buildSync } from "esbuild";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Faults, Request, Start } from "./programs/world.js";

export type { Faults };

const PROGRAMS = [
  "vllm",
  "pd-sidecar",
  "epp",
  "envoy",
  "lm_eval",
  "nvidia-smi",
  "bench-client",
];

const beside = (name: string) => fileURLToPath(new URL(name, import.meta.url));

let bundle: string | undefined;

/**
 * Programs that take the place of those that need a GPU or cannot be installed. They and their
 * records live in one folder, which a container can mount; they need only bash and Node.js.
 */
export class StandIns {
  /** The folder to put on PATH. */
  readonly bin: string;
  /** The folder laid out as InferenceX's client is, with `benchmarks/benchmark_lib.sh`. */
  readonly inferencex: string;

  constructor(
    readonly dir: string,
    { faults = {}, without = [] }: { faults?: Faults; without?: string[] } = {},
  ) {
    this.bin = join(dir, "bin");
    this.inferencex = join(dir, "inferencex");
    mkdirSync(this.bin, { recursive: true });
    mkdirSync(join(this.inferencex, "benchmarks"), { recursive: true });
    bundle ??= buildSync({
      entryPoints: [beside("programs/main.ts")],
      bundle: true,
      platform: "node",
      write: false,
    }).outputFiles[0]!.text;
    writeFileSync(join(dir, "main.cjs"), bundle);
    writeFileSync(join(dir, "faults.json"), JSON.stringify(faults));
    writeFileSync(
      join(this.inferencex, "benchmarks/benchmark_lib.sh"),
      readFileSync(beside("benchmark_lib.sh")),
    );
    this.add(PROGRAMS.filter((name) => !without.includes(name)));
  }

  add(programs: string[]): void {
    for (const name of programs) this.script(name, this.command(name));
  }

  /** The line of bash that becomes the stand-in `name`. */
  command(name: string): string {
    return `exec node ${this.dir}/main.cjs ${name} "$@"`;
  }

  /** Adds or replaces a program with a few lines of bash. */
  script(name: string, body: string): void {
    writeFileSync(join(this.bin, name), `#!/usr/bin/env bash\n${body}\n`, {
      mode: 0o755,
    });
  }

  /** Each start of `program`, by rank and then in order. Every benchmark client counts as "client". */
  starts(program: Start["program"]): Start[] {
    return this.read<Start>("starts")
      .filter((start) => start.program === program)
      .sort((a, b) => a.rank - b.rank);
  }

  /** Each start of a program that stays up. */
  services(): Start[] {
    return this.read<Start>("starts").filter(({ program }) =>
      ["vllm", "pd-sidecar", "epp", "envoy"].includes(program),
    );
  }

  /** Each completion that reached an engine. */
  requests(): Request[] {
    return this.read("requests");
  }

  /** When something happened, in ms since the epoch: "up" for an engine, "death", "end" for a client. */
  times(event: "up" | "death" | "end"): number[] {
    return this.read(event);
  }

  /** Whether a client has reached the point at which it was told to hang. */
  isMidSweep(): boolean {
    return existsSync(join(this.dir, "mid-sweep"));
  }

  private read<T>(name: string): T[] {
    const path = join(this.dir, `${name}.jsonl`);
    if (!existsSync(path)) return [];
    const lines = readFileSync(path, "utf8").split("\n").slice(0, -1);
    return lines.map((line) => JSON.parse(line));
  }
}
