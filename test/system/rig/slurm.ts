import { randomBytes } from "node:crypto";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { outputOf, start, until } from "../../support/processes.js";
import { Machine } from "./machine.js";
import { TOOL_PATH } from "./tools.js";

/** These addresses exist only on a bridge inside the rig's own namespaces. */
const SUBNET = "10.77.0";

const ENDED = /^(COMPLETED|FAILED|CANCELLED|TIMEOUT|NODE_FAIL)$/;

function slurmConf(dir: string, nodes: number, gpus: number): string {
  return `ClusterName=rig
SlurmctldHost=login
SlurmUser=root
AuthType=auth/munge
CredType=cred/munge
AuthInfo=socket=${dir}/munge.sock
StateSaveLocation=/run/slurmctld
SlurmctldPidFile=/run/slurmctld.pid
SlurmdSpoolDir=${dir}/spool-%n
SlurmdPidFile=/run/slurmd.pid
# This tracker loses orphans, so a script that does not clean up shows.
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=100
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
PropagateResourceLimits=NONE
ReturnToService=2
KillWait=30
MessageTimeout=60
GresTypes=gpu
NodeName=node[1-${nodes}] CPUs=16 RealMemory=64000 Gres=gpu:${gpus}
PartitionName=batch Nodes=ALL Default=YES MaxTime=INFINITE State=UP
`;
}

/** Real Slurm: a login machine that also runs the controller, and compute nodes with fake GPUs. */
export class Slurm {
  private constructor(
    readonly login: Machine,
    readonly nodes: Machine[],
  ) {}

  static async start(nodeCount: number, gpusPerNode = 4): Promise<Slurm> {
    const names = Array.from({ length: nodeCount }, (_, i) => `node${i + 1}`);
    const [login, ...nodes] = await Promise.all(
      ["login", ...names].map((name) => Machine.start(name)),
    );
    const slurm = new Slurm(login!, nodes);
    try {
      await slurm.link("eth0", SUBNET);
      slurm.configure(gpusPerNode);
      await slurm.startDaemons();
      return slurm;
    } catch (error) {
      await slurm.stop();
      throw error;
    }
  }

  /** The fields that `scontrol show job` gives, such as JobState and StdOut. */
  async job(id: string): Promise<Record<string, string>> {
    const text = await this.login.must(["scontrol", "show", "job", id]);
    const fields = text.matchAll(/(?<=^|\s)(\w+)=(\S*)/g);
    return Object.fromEntries([...fields].map(([, k, v]) => [k, v]));
  }

  /** The job's last state, once its nodes are free. */
  finalState(id: string, limitSeconds?: number): Promise<string> {
    const state = async () => (await this.job(id)).JobState?.match(ENDED)?.[0];
    return until(`job ${id} to end`, state, limitSeconds);
  }

  /** What runs on the nodes, apart from their daemons. */
  strayProcesses(): string[] {
    const daemon = /^(\S*\/)?(slurmd|slurmstepd:?|dockerd|containerd) /;
    return this.nodes.flatMap((node) =>
      node
        .processes()
        .filter((command) => !daemon.test(command))
        .map((command) => `${node.name}: ${command}`),
    );
  }

  async stop(): Promise<void> {
    await Promise.all(this.nodes.map((node) => node.stop()));
    await this.login.stop();
  }

  /** Joins all machines on a new interface, with the addresses `prefix`.1 for login, .2 for node1 and so on. */
  async link(device: string, prefix: string): Promise<void> {
    const links = this.nodes.map(
      ({ name, pid }) =>
        `link add ${device}-${name} up master ${device} type veth peer name ${device} netns ${pid}\n`,
    );
    // Entering only the network keeps the test's own process ids valid.
    await outputOf(
      start(["nsenter", "-t", `${this.login.pid}`, "-n", "ip", "-batch", "-"], {
        env: { PATH: TOOL_PATH },
        input: [`link add ${device} type bridge\n`, ...links].join(""),
      }),
    );
    await Promise.all(
      [this.login, ...this.nodes].map((machine, index) =>
        machine.must(["ip", "-batch", "-"], {
          input: `address add ${prefix}.${index + 1}/24 dev ${device}\nlink set ${device} up\n`,
        }),
      ),
    );
  }

  private configure(gpus: number): void {
    const { dir } = this.login;
    const write = (name: string, text: string | Buffer) =>
      writeFileSync(join(dir, name), text, { mode: 0o600 });
    write("slurm.conf", slurmConf(dir, this.nodes.length, gpus));
    write("cgroup.conf", "CgroupPlugin=cgroup/v1\n");
    write("gres.conf", `Name=gpu File=${dir}/dev/gpu[0-${gpus - 1}]\n`);
    write("munge.key", randomBytes(128));
    // Slurm sets CUDA_VISIBLE_DEVICES only for files that are devices.
    mkdirSync(join(dir, "dev"));
    for (let gpu = 0; gpu < gpus; gpu++)
      symlinkSync("/dev/null", join(dir, `dev/gpu${gpu}`));

    const machines = [this.login, ...this.nodes];
    const hosts = machines.map(({ name }, i) => `${SUBNET}.${i + 1} ${name}\n`);
    for (const machine of machines) {
      machine.write("/etc/hosts", `127.0.0.1 localhost\n${hosts.join("")}`);
      machine.env.SLURM_CONF = join(dir, "slurm.conf");
    }
  }

  private async startDaemons(): Promise<void> {
    const { login, nodes } = this;
    await login.daemon(
      [
        "munged",
        "--foreground",
        "--force",
        `--key-file=${login.dir}/munge.key`,
        `--socket=${login.dir}/munge.sock`,
        "--pid-file=/run/munged.pid",
        "--seed-file=/run/munged.seed",
      ],
      /Created \d+ work thread/,
    );
    await login.daemon(["slurmctld", "-D", "-c"], /Running as primary/);
    await Promise.all(
      nodes.map((node) => node.daemon(["slurmd", "-D"], /slurmd started/)),
    );
    await until("every node to be idle", async () => {
      const { stdout } = await login.run(["sinfo", "-h", "-o", "%t %D"]);
      return stdout.trim() === `idle ${nodes.length}`;
    });
  }
}
