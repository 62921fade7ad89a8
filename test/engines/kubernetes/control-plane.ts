import { generateKeyPairSync, randomUUID } from "node:crypto";
import { join } from "node:path";
import { outputOf, start, until } from "../../support/processes.js";
import { Machine } from "../../system/rig/machine.js";
import { TOOL_PATH } from "../../system/rig/tools.js";
import { INSTALLED } from "../engine-job.js";

/** These addresses exist only on a bridge inside the rig's own namespaces, with no route out. */
const SUBNET = "10.78.0";
export const API = { host: `${SUBNET}.1`, port: "6443" };

const words = (text: string) => text.split(/\s+/);

/** A real API server, controller manager and scheduler, and no kubelet. */
export class ControlPlane {
  private joined = 1;

  private constructor(readonly machine: Machine) {}

  static async start(): Promise<ControlPlane> {
    const plane = new ControlPlane(await Machine.start("control"));
    try {
      await plane.startDaemons();
      return plane;
    } catch (error) {
      await plane.machine.stop();
      throw error;
    }
  }

  get certificate(): string {
    return join(this.machine.dir, "certs/apiserver.crt");
  }

  kubectl(line: string, input?: string): Promise<string> {
    return this.machine.must(["kubectl", ...words(line)], { input });
  }

  /** As `kubectl apply` does, and a warning fails it too. */
  apply(items: object[]): Promise<string> {
    const list = JSON.stringify({ apiVersion: "v1", kind: "List", items });
    return this.kubectl("apply --warnings-as-errors -f -", list);
  }

  async list(kinds: string, namespace: string): Promise<any[]> {
    const text = await this.kubectl(`get ${kinds} -n ${namespace} -o json`);
    return JSON.parse(text).items;
  }

  /** Gives a machine an `eth0` on the bridge, and returns its address. */
  async join(pod: Machine): Promise<string> {
    const index = ++this.joined;
    // Entering only the network keeps the test's own process ids valid.
    const inNetwork = words(`nsenter -t ${this.machine.pid} -n ip -batch -`);
    const input = `link add pod${index} up master eth0 type veth peer name eth0 netns ${pod.pid}\n`;
    await outputOf(start(inNetwork, { env: { PATH: TOOL_PATH }, input }));
    return this.address(pod, index);
  }

  private async address(machine: Machine, index: number): Promise<string> {
    await machine.must(words("ip -batch -"), {
      input: `address add ${SUBNET}.${index}/24 dev eth0\nlink set eth0 up\n`,
    });
    return `${SUBNET}.${index}`;
  }

  private async startDaemons(): Promise<void> {
    const { machine } = this;
    await machine.must(words("ip link add eth0 type bridge"));
    // Else the bridge would change it whenever a pod joins or leaves.
    await machine.must(words("ip link set eth0 address 02:00:00:00:00:01"));
    await this.address(machine, 1);
    const token = randomUUID();
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    const cluster = {
      server: `https://${API.host}:${API.port}`,
      "certificate-authority": this.certificate,
    };
    const files = {
      "accounts.key": privateKey.export({ type: "pkcs1", format: "pem" }),
      "tokens.csv": `${token},admin,admin,system:masters\n`,
      kubeconfig: JSON.stringify({
        "current-context": "rig",
        contexts: [{ name: "rig", context: { cluster: "rig", user: "rig" } }],
        clusters: [{ name: "rig", cluster }],
        users: [{ name: "rig", user: { token } }],
      }),
    };
    for (const [name, text] of Object.entries(files))
      machine.write(join(machine.dir, name), text.toString());
    Object.assign(machine.env, {
      PATH: `${INSTALLED}/kubernetes/bin:${TOOL_PATH}`,
      HOME: machine.dir,
      KUBECONFIG: join(machine.dir, "kubeconfig"),
    });

    const etcd = "http://127.0.0.1:2379";
    await machine.daemon(
      words(`etcd --data-dir /run/etcd --listen-peer-urls http://127.0.0.1:2380
        --listen-client-urls ${etcd} --advertise-client-urls ${etcd}`),
      /ready to serve client requests/,
    );
    // Made-up nodes report no conditions, for which they would be tainted.
    const server = await machine.daemon(
      words(`kube-apiserver --etcd-servers ${etcd} --cert-dir certs
        --bind-address ${API.host} --advertise-address ${API.host} --secure-port ${API.port}
        --endpoint-reconciler-type none --service-cluster-ip-range 10.79.0.0/24
        --token-auth-file tokens.csv --authorization-mode RBAC
        --service-account-key-file accounts.key --service-account-signing-key-file accounts.key
        --service-account-issuer https://localhost --disable-admission-plugins TaintNodesByCondition`),
      /Serving securely/,
    );
    await until(server.output, async () => {
      const { status } = await machine.run(words("kubectl get --raw /readyz"));
      return status === 0;
    });
    const shared =
      "--kubeconfig kubeconfig --leader-elect=false --secure-port 0";
    machine.spawn(
      words(`kube-controller-manager ${shared} --flex-volume-plugin-dir flex
        --controllers deployment,replicaset,serviceaccount,root-ca-cert-publisher,endpointslice,persistentvolume-binder`),
    );
    machine.spawn(words(`kube-scheduler ${shared}`));
  }
}

/** Made-up nodes of a pool, with a GPU node's usual taint if they have GPUs. */
export function nodes(pool: string, count: number, gpus: number): object[] {
  const room = { cpu: "64", memory: "512Gi", pods: "110", "rdma/ib": "63" };
  const capacity = { ...room, "nvidia.com/gpu": `${gpus}` };
  const taint = {
    key: "nvidia.com/gpu",
    value: "present",
    effect: "NoSchedule",
  };
  return Array.from({ length: count }, (_, index) => ({
    apiVersion: "v1",
    kind: "Node",
    metadata: { name: `${pool}-${index}`, labels: { pool } },
    spec: { taints: gpus > 0 ? [taint] : [] },
    status: { capacity, allocatable: capacity },
  }));
}

/** A namespace, with the claim `models` on a folder of this machine. */
export function namespaceWith(name: string, path: string): object[] {
  const accessModes = ["ReadWriteMany"];
  const size = { storage: "1Gi" };
  return [
    { kind: "Namespace", metadata: { name } },
    {
      kind: "PersistentVolume",
      metadata: { name },
      spec: { accessModes, capacity: size, hostPath: { path } },
    },
    {
      kind: "PersistentVolumeClaim",
      metadata: { name: "models", namespace: name },
      spec: { accessModes, volumeName: name, resources: { requests: size } },
    },
  ].map((object) => ({ apiVersion: "v1", ...object }));
}

/** Each template of a LeaderWorkerSet becomes a Deployment of as many pods, which the API server checks more closely. */
export function withoutCustomKinds(objects: any[]): any[] {
  return objects.flatMap((object) => {
    if (object.kind !== "LeaderWorkerSet") return object;
    const { replicas, leaderWorkerTemplate: group } = object.spec;
    const counts = { leader: replicas, worker: replicas * (group.size - 1) };
    return Object.entries(counts).map(([part, count]) => {
      const { metadata, spec } = group[`${part}Template`];
      const labels = { ...metadata.labels, part };
      return {
        apiVersion: "apps/v1",
        kind: "Deployment",
        metadata: {
          ...object.metadata,
          name: `${object.metadata.name}-${part}`,
        },
        spec: {
          replicas: count,
          selector: { matchLabels: labels },
          template: { metadata: { ...metadata, labels }, spec },
        },
      };
    });
  });
}
