import { driftSection } from "../../../engines/drift.js";
import { bashCommand } from "../../../formats/bash.js";
import { jsonText } from "../../../formats/json.js";
import {
  markdownBlock,
  markdownCode,
  markdownPairs,
  markdownTable,
} from "../../../formats/markdown.js";
import { listed, plural } from "../../../formats/plain.js";
import { sum } from "../../../formats/stored/lists.js";
import { yamlText } from "../../../formats/yaml.js";
import {
  generatedNotice,
  plainFile,
  type FileMap,
} from "../../../output/files.js";
import { engineSize } from "../../plan/shape.js";
import type { JobPlan } from "../../plan/types.js";
import { storedPlan } from "../../render/plan-json.js";
import { budgetSection } from "../../render/readme.js";
import type { KubernetesPlan, PlannedObject } from "./plan/types.js";
import { isOnVolume } from "./plan/weights.js";

const MANIFEST = "kubernetes.yaml";

const REACH = {
  cluster: "inside the cluster only",
  "node-port": "and to all who reach a port of the nodes",
  "load-balancer": "and to all who reach its load balancer",
};

export function renderJob(plan: JobPlan): FileMap {
  const { kubernetes } = plan;
  if (!kubernetes) throw new Error(`${plan.name} has no objects`);
  const documents = kubernetes.objects.map(({ manifest }) =>
    yamlText(manifest),
  );
  const header = `# ${generatedNotice(plan.source)}\n`;
  return new Map([
    [MANIFEST, plainFile(header + documents.join("---\n"))],
    ["plan.json", plainFile(jsonText(storedPlan(plan)))],
    ["README.md", plainFile(readme(plan, kubernetes))],
  ]);
}

function readme(plan: JobPlan, kubernetes: KubernetesPlan): string {
  const picture = ['client(["clients"])', ...plan.router.picture];
  const sections = [
    `<!-- ${generatedNotice(plan.source)} -->`,
    `# ${markdownCode(plan.name)}`,
    summary(plan, kubernetes),
    ...driftSection(plan.drift),
    "## Objects",
    markdownBlock("mermaid", ["flowchart LR", ...picture].join("\n  ")),
    markdownTable(
      ["Kind", "Name", "Runs"],
      kubernetes.objects.map((object) => [
        object.kind,
        markdownCode(object.name),
        runsText(plan, object),
      ]),
    ),
    "## Deploying",
    "The cluster must have:",
    needs(plan, kubernetes)
      .map((need) => `- ${need}`)
      .join("\n"),
    markdownBlock("bash", commands(kubernetes)),
    "A change stops a role's engines one at a time, each before its successor starts, and so needs no spare GPU. A role of one engine is down meanwhile.",
    ...plan.shapes.flatMap(({ role }, index) => {
      const budget = budgetSection(plan.budgets[index]);
      return budget.length > 0 ? [`## Memory of ${role}`, ...budget] : [];
    }),
  ];
  return `${sections.join("\n\n")}\n`;
}

function summary(
  plan: JobPlan,
  { settings, image, service, leftOut }: KubernetesPlan,
): string {
  const gpus = sum(plan.shapes.map((role) => role.workers * role.gpus));
  const host = settings.namespace
    ? `${service}.${settings.namespace}.svc`
    : service;
  const items = {
    Model: [...new Set([plan.model.name, plan.model.path])]
      .map(markdownCode)
      .join(", from "),
    Size: `${plural(gpus, "GPU")} of ${markdownCode(plan.cluster)}, in ${plural(plan.nodes, "pod")}`,
    Image: markdownCode(image),
    Serving: `at ${markdownCode(`http://${host}/v1`)}, ${REACH[settings.expose]}`,
    "Left out":
      leftOut.length > 0 &&
      `${listed(leftOut.map(markdownCode))}, inherited from a job for another cluster`,
    Allowed: plan.allowed && markdownPairs(plan.allowed),
  };
  return Object.entries(items)
    .flatMap(([label, text]) => (text ? `- **${label}:** ${text}` : []))
    .join("\n");
}

function runsText(plan: JobPlan, { workload }: PlannedObject): string {
  if (!workload) return "";
  const shape = plan.shapes.find(({ role }) => role === workload.component);
  if (!shape) return `${workload.replicas} × ${plan.router.kind}`;
  const pods = shape.span > 1 ? `, each in ${shape.span} pods` : "";
  return `${plural(shape.workers, "engine")} of ${engineSize(shape)}${pods}`;
}

function needs(
  { model }: JobPlan,
  { settings, objects, secret }: KubernetesPlan,
): string[] {
  const { namespace, "model-volume": volume } = settings;
  const resources = [
    settings["gpu-resource"],
    settings["rdma-resource"] ?? [],
  ].flat();
  const labels = Object.entries(settings["node-selector"] ?? {}).map((pair) =>
    markdownCode(pair.join("=")),
  );
  const weights = isOnVolume(volume, model.path)
    ? `, and which holds ${markdownCode(model.path)}`
    : "";
  return [
    "Kubernetes 1.30 or later",
    `nodes that offer ${listed(resources.map(markdownCode))}${labels.length > 0 ? `, labelled ${listed(labels)}` : ""}`,
    objects.some(({ kind }) => kind === "LeaderWorkerSet") &&
      "the controller of LeaderWorkerSet",
    namespace && `the namespace ${markdownCode(namespace)}`,
    volume &&
      `the PersistentVolumeClaim ${markdownCode(volume.claim)}, which all those nodes can mount at once${weights}`,
    secret.keys.length > 0 &&
      `the Secret ${markdownCode(secret.name)}, with ${listed(secret.keys.map(markdownCode))}`,
  ].filter((need) => typeof need === "string");
}

function commands({ settings, selector, service }: KubernetesPlan): string {
  const scope = settings.namespace ? ["-n", settings.namespace] : [];
  const kubectl = bashCommand(["kubectl", ...scope]);
  return [
    `kubectl apply -f ${MANIFEST}`,
    `${kubectl} get pods -l ${selector}`,
    `${kubectl} port-forward service/${service} 8000:80`,
  ].join("\n");
}
