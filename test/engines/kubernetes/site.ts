import { existsSync } from "node:fs";
import { onTestFinished } from "vitest";
import { objectsOf, servingFiles } from "../../support/kubernetes.js";
import { until } from "../../support/processes.js";
import { CPU_ENV, ENGINES, INSTALLED } from "../engine-job.js";
import {
  namespaceWith,
  withoutCustomKinds,
  type ControlPlane,
} from "./control-plane.js";
import { Pod } from "./pod.js";

/** Every pod that the namespace's Deployments ask for, once each has a node. */
export async function boundPods(plane: ControlPlane, namespace: string) {
  let seen: any[] = [];
  return until(
    () => JSON.stringify(seen.map(({ status }) => status.conditions)),
    async () => {
      seen = await plane.list("deployments,pods", namespace);
      const wanted = seen.reduce((sum, o) => sum + (o.spec.replicas ?? 0), 0);
      const bound = seen.filter(({ spec }) => spec.nodeName);
      return bound.length === wanted && bound;
    },
  ) as Promise<any[]>;
}

/** Applies a job, and runs its pods on the CPU. It has at most one group of two pods. */
export async function serve(
  plane: ControlPlane,
  namespace: string,
  engine: keyof typeof ENGINES,
  job: any,
  secret: Record<string, string> = {},
) {
  const { path, job: usual } = ENGINES[engine];
  const env = { ...CPU_ENV, ...(usual as any).env, ...job.env };
  const model = { name: "tiny", path: "/opt/models/dense", ...job.model };
  const files = servingFiles(
    { ...usual, ...job, env, model },
    {
      namespace,
      "node-selector": { pool: "small" },
      "model-volume": { claim: "models", mount: "/opt/models" },
    },
  );
  Object.assign(files["recipes/clusters/c.yaml"]!, { "gpus-per-node": 1 });
  const metadata = { name: "job", namespace };
  await plane.apply([
    ...namespaceWith(namespace, `${INSTALLED}/models`),
    { apiVersion: "v1", kind: "Secret", metadata, stringData: secret },
    ...withoutCustomKinds(objectsOf(files)),
  ]);

  const pods: Pod[] = [];
  onTestFinished(async () => {
    await Promise.all(pods.map(({ machine }) => machine.stop()));
  });
  for (const object of await boundPods(plane, namespace))
    pods.push(await Pod.create(plane, object));
  const pod = (name: string) =>
    pods.find(({ object }) => object.metadata.name.startsWith(`job-${name}`))!;
  const leader = pods.find(({ object }) => partOf(object) === "leader");
  for (const { machine } of pods) machine.write("/dev/shm/left-over", "");
  await Promise.all(
    pods.map((one) => {
      const part = partOf(one.object);
      if (!part) return one.run(path);
      // As LeaderWorkerSet's webhook and its headless Service would.
      const name = `job-0.job.${namespace}`;
      const hosts = `127.0.0.1 localhost\n${one.address} ${one.machine.name}\n${leader!.address} ${name}\n`;
      one.machine.write("/etc/hosts", hosts);
      return one.run(path, {
        LWS_LEADER_ADDRESS: name,
        LWS_WORKER_INDEX: part === "leader" ? "0" : "1",
      });
    }),
  );

  // What kube-proxy would send the Service's requests to.
  const { ports, endpoints } = await until("an endpoint", async () => {
    const slices = await plane.list("endpointslices", namespace);
    return slices.find((slice) => slice.endpoints?.[0]?.conditions.ready);
  });
  const url = `http://${endpoints[0].addresses[0]}:${ports[0].port}`;
  const curl = (...args: string[]) =>
    plane.machine.spawn(["curl", "-sSN", "--fail-with-body", ...args]);
  const complete = (request: object) =>
    curl(
      `${url}/v1/completions`,
      "--json",
      JSON.stringify({ model: model.name, ignore_eos: true, ...request }),
    );
  return {
    pod,
    endpoints,
    hasLeftOver: (name: string) =>
      existsSync(pod(name).machine.path("/dev/shm/left-over")),
    complete,
    /** A router learns of a ready pod a moment after the API server. */
    async answer(request: object) {
      let last = { status: 1 as number | null, stdout: "", output: "" };
      await until(
        () => `${last.output}\n${pods.map(({ logs }) => logs()).join("\n")}`,
        async () => (last = await complete(request).done).status === 0,
        40,
      );
      return JSON.parse(last.stdout);
    },
    /** The sum of a metric's samples. It throws if there is none. */
    async metric(name: string, metric: string) {
      const { stdout } = await curl("-L", `${pod(name).url("http")}/metrics`)
        .done;
      return [...stdout.matchAll(new RegExp(`^${metric}\\{.*\\} (\\S+)`, "gm"))]
        .map(([, value]) => Number(value))
        .reduce((a, b) => a + b);
    },
  };
}

const partOf = ({ metadata }: any) => metadata.labels.part;
