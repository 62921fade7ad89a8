// oxlint-disable vitest/no-standalone-expect -- Tests call these methods.
import { expect, type TestContext } from "vitest";
import { JobSite, type Scenario } from "../support/job-site.js";
import { until } from "../support/processes.js";
import { Slurm } from "./rig/slurm.js";
import { findTool } from "./rig/tools.js";

/** The router's programs that are real in these tests: Envoy always, the others if they are on PATH. */
export const REAL = ["envoy", ...["epp", "pd-sidecar"].filter(findTool)];

/** A generated job and a Slurm cluster of its own, just large enough. */
export class SlurmJob extends JobSite {
  slurm!: Slurm;
  id!: string;

  static async create(
    { onTestFinished }: TestContext,
    scenario: Scenario = {},
  ): Promise<SlurmJob> {
    // Only a stand-in can be told to misbehave.
    const faulty = Object.keys(scenario.faults ?? {}).map(
      (key) => key.split("@")[0],
    );
    const without = REAL.filter((name) => !faulty.includes(name));
    const job = new SlurmJob({ without, ...scenario });
    onTestFinished(async () => {
      await job.slurm?.stop();
      job.remove();
    });
    const release = { "router-version": process.env.ROUTER_VERSION };
    await job.generate({ ...scenario, job: { ...release, ...scenario.job } });
    job.slurm = await Slurm.start(job.plan.nodes);
    return job;
  }

  async submit(...args: string[]): Promise<this> {
    const { login } = this.slurm;
    const env = { PATH: `${this.standIns.bin}:${login.env.PATH}` };
    const printed = await login.must([`${this.folder}/submit.sh`, ...args], {
      env,
    });
    expect(printed).toMatch(/^\d+\n$/);
    this.id = printed.trim();
    return this;
  }

  get output(): string {
    const name = `slurm-${this.id}.out`;
    return this.find(name) ? this.read(name) : "";
  }

  async waitFor(what: string, probe: () => unknown): Promise<void> {
    await until(() => `${what}:\n${this.output}`, probe);
  }

  async cancel(): Promise<void> {
    await this.slurm.login.must(["scancel", this.id]);
  }

  /** Waits for the end, of which Slurm, status.json and the job's output must all say the same. Nothing may be left. */
  async expectEnd(state: string): Promise<void> {
    expect(await this.slurm.finalState(this.id, 500), this.output).toBe(state);
    expect(this.status, this.output).toMatchObject({
      state,
      jobId: this.id,
      phase: null,
    });
    expect(this.output).toMatch(new RegExp(`^${state}\\b`, "m"));
    await this.expectNothingLeft();
  }

  private async expectNothingLeft(): Promise<void> {
    // A killed process takes a moment to go. One that was missed stays for minutes.
    const strays = () => this.slurm.strayProcesses();
    await until(
      () => `these to end: ${strays().join("; ")}`,
      () => strays().length === 0,
      10,
    );
  }
}
