import cluster from "../../../templates/init/cluster.yaml.eta?raw";
import host from "../../../templates/init/host.yaml?raw";
import job from "../../../templates/init/job.yaml?raw";
import kubernetesCluster from "../../../templates/init/kubernetes-cluster.yaml?raw";
import kubernetesJob from "../../../templates/init/kubernetes-job.yaml?raw";
import localCluster from "../../../templates/init/local-cluster.yaml.eta?raw";
import localJob from "../../../templates/init/local-job.yaml?raw";
import { template } from "../../formats/template.js";
import { yamlString } from "../../formats/yaml.js";
import { gpuPartition, localGpus, type LocalGpu } from "./machine.js";

export interface FirstRecipe {
  readonly kind: "cluster" | "job" | "host";
  readonly name: string;
  readonly text: string;
}

/** By what `init` can be asked for. */
export const FIRST_RECIPES = {
  local(): FirstRecipe[] {
    const gpus = localGpus();
    const view = { count: gpus.length || 1, gpu: gpus[0]?.type };
    return [
      { kind: "cluster", name: "local", text: template(localCluster)(view) },
      { kind: "job", name: "local", text: localJob },
    ];
  },

  slurm(): FirstRecipe[] {
    const { name, gpusPerNode = 8, gpu } = gpuPartition() ?? {};
    const view = {
      count: gpusPerNode,
      gpu,
      partition: name && yamlString(name),
    };
    return [
      { kind: "cluster", name: "example", text: template(cluster)(view) },
      { kind: "job", name: "example", text: job },
    ];
  },

  kubernetes(): FirstRecipe[] {
    return [
      { kind: "cluster", name: "kubernetes", text: kubernetesCluster },
      { kind: "job", name: "serve", text: kubernetesJob },
    ];
  },

  host(): FirstRecipe[] {
    return [
      { kind: "host", name: "example", text: withGpus(host, localGpus()) },
    ];
  },
};

/** The example's seat takes half of an 80 GB GPU, and the same share of any other. */
function withGpus(text: string, gpus: readonly LocalGpu[]): string {
  const [first] = gpus;
  if (!first) return text;
  const lines = gpus.map(
    ({ index, type, totalMiB, reservedMiB }) =>
      `  - { index: ${index}, ${type ? `type: ${type}, ` : ""}memory: ${totalMiB} MiB, reserved: ${reservedMiB} MiB, keep-free: 2 GiB }`,
  );
  return text
    .replace(/^ {2}- \{ index: 0.*$/m, lines.join("\n"))
    .replaceAll("20 GiB", `${Math.ceil(first.totalMiB / 4096)} GiB`);
}
