// What a kubelet would do for a bound pod, with this machine's programs in place of images.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { resolved } from "../../support/kubernetes.js";
import { until, type Started } from "../../support/processes.js";
import { Machine } from "../../system/rig/machine.js";
import { TOOL_PATH } from "../../system/rig/tools.js";
import { API, type ControlPlane } from "./control-plane.js";

const ACCOUNT = "/run/secrets/kubernetes.io/serviceaccount";

export class Pod {
  readonly programs = new Map<string, Started>();
  private ended: string | undefined;

  private constructor(
    private readonly plane: ControlPlane,
    readonly object: any,
    readonly machine: Machine,
    readonly address: string,
  ) {}

  /** It has a network, a /dev/shm and volumes of its own. */
  static async create(plane: ControlPlane, object: any): Promise<Pod> {
    const { name } = object.metadata;
    const machine = await Machine.start(name);
    const address = await plane.join(machine);
    machine.write("/etc/hosts", `127.0.0.1 localhost\n${address} ${name}\n`);
    return new Pod(plane, object, machine, address);
  }

  get containers(): any[] {
    const { initContainers = [], containers } = this.object.spec;
    return [...initContainers, ...containers];
  }

  logs = (): string =>
    [...this.programs]
      .map(([name, { output }]) => `--- ${name}\n${output().slice(-6000)}`)
      .join("\n");

  /** Resolves once its probes pass, and the API server knows. */
  async run(path: string, injected: Record<string, string> = {}) {
    const { name, namespace } = this.object.metadata;
    const stored = await this.plane.list("secrets,configmaps", namespace);
    const dataOf = (wanted: string) =>
      stored.find(({ metadata }) => metadata.name === wanted).data;
    const fields: Record<string, string> = {
      "status.podIP": this.address,
      "metadata.name": name,
      "metadata.namespace": namespace,
    };
    const lookUp = ({ fieldRef, secretKeyRef: secret }: any) =>
      secret
        ? atob(dataOf(secret.name)[secret.key])
        : fields[fieldRef.fieldPath];

    for (const container of this.containers) {
      for (const mount of container.volumeMounts ?? [])
        await this.mount(mount, dataOf);
      const { argv, env } = resolved(container, lookUp, {
        PATH: `${path}:${TOOL_PATH}`,
        HOME: this.machine.dir,
        KUBERNETES_SERVICE_HOST: API.host,
        KUBERNETES_SERVICE_PORT: API.port,
        ...injected,
      });
      const program = this.machine.spawn(argv, {
        env,
        cwd: container.workingDir,
      });
      this.programs.set(container.name, program);
      void program.done.then(() => (this.ended ??= container.name));
    }
    for (const probe of ["startupProbe", "readinessProbe", "livenessProbe"]) {
      for (const container of this.containers)
        await until(this.logs, () => this.passes(container, probe), 400);
    }
    const status = {
      phase: "Running",
      podIP: this.address,
      conditions: [{ type: "Ready", status: "True" }],
    };
    await this.plane.kubectl(
      `patch pod ${name} -n ${namespace} --subresource status -p ${JSON.stringify({ status })}`,
    );
  }

  /** Of a port that a probe or a Service names. */
  url(port: string | number, containers = this.containers): string {
    const declared = containers
      .flatMap(({ ports = [] }) => ports)
      .find(({ name, containerPort }) => [name, containerPort].includes(port));
    return `http://${this.address}:${declared.containerPort}`;
  }

  private async passes(container: any, probe: string): Promise<boolean> {
    if (this.ended) throw new Error(`${this.ended} ended:\n${this.logs()}`);
    if (!container[probe]) return true;
    const { httpGet, tcpSocket, grpc } = container[probe];
    const url = this.url((httpGet ?? tcpSocket ?? grpc).port, [container]);
    const argv = httpGet
      ? ["curl", "-fsm5", url + httpGet.path]
      : ["bash", "-c", `: </dev/tcp/${this.address}/${new URL(url).port}`];
    if ((await this.plane.machine.run(argv)).status === 0) return true;
    return sleep(500, false);
  }

  private async mount({ name, mountPath }: any, dataOf: (of: string) => any) {
    const { metadata, spec } = this.object;
    const volume = spec.volumes.find((one: any) => one.name === name);
    const { machine, plane } = this;
    if (volume.configMap) {
      for (const [file, text] of Object.entries<string>(
        dataOf(volume.configMap.name),
      ))
        machine.write(`${mountPath}/${file}`, text);
    } else if (volume.persistentVolumeClaim) {
      const source = await plane.kubectl(
        `get pv ${metadata.namespace} -o jsonpath={.spec.hostPath.path}`,
      );
      await machine.must(["mount", "--mkdir", "-Br", source, mountPath]);
    } else if (volume.projected) {
      const token = await plane.kubectl(
        `create token ${spec.serviceAccountName} -n ${metadata.namespace}`,
      );
      machine.write(`${ACCOUNT}/token`, token.trim());
      machine.write(`${ACCOUNT}/namespace`, metadata.namespace);
      machine.write(
        `${ACCOUNT}/ca.crt`,
        readFileSync(plane.certificate, "utf8"),
      );
    }
  }
}
