// A job's objects.
import type { EngineShape } from "../../../../engines/engine.js";
import { distinct } from "../../../../formats/stored/lists.js";
import { YamlBlock, yamlText } from "../../../../formats/yaml.js";
import { pathText } from "../../../../recipe/tree.js";
import type { Job } from "../../../load.js";
import type { JobPlan } from "../../../plan/types.js";
import { foreignKeysOf, kubernetesOf } from "../keys.js";
import { digestOf, labelsOf, nameOf, pairsOf, serviceNameOf } from "./names.js";
import {
  ROUTER,
  engineTemplate,
  graceSeconds,
  imageOf,
  routerTemplate,
  secretNameOf,
} from "./pods.js";
import type { KubernetesPlan, PlannedObject } from "./types.js";

const RBAC = "rbac.authorization.k8s.io";

const API_VERSIONS = {
  ServiceAccount: "v1",
  Role: `${RBAC}/v1`,
  RoleBinding: `${RBAC}/v1`,
  ConfigMap: "v1",
  Service: "v1",
  Deployment: "apps/v1",
  LeaderWorkerSet: "leaderworkerset.x-k8s.io/v1",
};

const SERVICE_TYPES = {
  cluster: "ClusterIP",
  "node-port": "NodePort",
  "load-balancer": "LoadBalancer",
};

// An engine's successor takes its GPUs. A router's needs none, and starts first.
const IN_PLACE = { maxSurge: 0, maxUnavailable: 1 };
const BESIDE = { maxSurge: 1, maxUnavailable: 0 };

// For the scheduler, and to pull an image.
const PULL_SECONDS = 600;

export function planKubernetes(job: Job, plan: JobPlan): KubernetesPlan {
  const router = routerObjects(job, plan);
  const service = serviceObject(job, router.length > 0);
  return {
    settings: kubernetesOf(job.settings),
    image: job.settings.container?.image ?? "",
    selector: pairsOf(labelsOf(job)).join(),
    service: service.name,
    objects: [
      service,
      ...plan.shapes.map((shape) => engineObject(job, plan, shape)),
      ...router,
    ],
    secret: { name: secretNameOf(job), keys: plan.expanded.all },
    lackImages: distinct(
      plan.router.services.flatMap((own) =>
        job.frontEnd.images?.[own.command.name] && !imageOf(job, own)
          ? own.command.name
          : [],
      ),
    ),
    leftOut: distinct(
      [
        ...foreignKeysOf(job.recipe).leftOut.map(({ path }) => path),
        ...job.leftOutVariables,
      ].map((path) => pathText(path)),
    ),
  };
}

function objectOf(
  job: Job,
  kind: keyof typeof API_VERSIONS,
  name: string,
  body: object = {},
): PlannedObject {
  const metadata = {
    name,
    namespace: kubernetesOf(job.settings).namespace,
    labels: { ...labelsOf(job), "app.kubernetes.io/managed-by": "rigsmith" },
  };
  const apiVersion = API_VERSIONS[kind];
  return { kind, name, manifest: { apiVersion, kind, metadata, ...body } };
}

function serviceObject(job: Job, isRouted: boolean): PlannedObject {
  return objectOf(job, "Service", serviceNameOf(job), {
    spec: {
      type: SERVICE_TYPES[kubernetesOf(job.settings).expose],
      selector: labelsOf(
        job,
        isRouted ? { component: ROUTER } : { program: job.engine.name },
      ),
      ports: [{ name: "http", port: 80, targetPort: "http" }],
    },
  });
}

function deployment(
  job: Job,
  component: string,
  replicas: number,
  template: object,
): PlannedObject {
  const rollingUpdate = component === ROUTER ? BESIDE : IN_PLACE;
  const spec = {
    replicas,
    // It cannot be changed, so it has no label that an edit of the job changes.
    selector: { matchLabels: labelsOf(job, { component }) },
    strategy: { type: "RollingUpdate", rollingUpdate },
    progressDeadlineSeconds:
      graceSeconds(job) + PULL_SECONDS + Math.ceil(job.settings.timeouts.ready),
    template,
  };
  return {
    ...objectOf(job, "Deployment", `${nameOf(job)}-${component}`, { spec }),
    workload: { component, replicas, digest: digestOf(template) },
  };
}

/** The first engine stands for all of its role, and its first follower for the others. */
function engineObject(
  job: Job,
  plan: JobPlan,
  shape: EngineShape,
): PlannedObject {
  const { role: component, workers: replicas, span } = shape;
  const [leaderTemplate = {}, workerTemplate] = plan.router.processes
    .filter(({ role, worker }) => role === component && worker === 0)
    .slice(0, 2)
    .map((process) => engineTemplate(job, plan, shape, process));
  if (span === 1) return deployment(job, component, replicas, leaderTemplate);
  const leaderWorkerTemplate = {
    size: span,
    restartPolicy: "RecreateGroupOnPodRestart",
    leaderTemplate,
    workerTemplate,
  };
  const spec = {
    replicas,
    // A leader is not ready until its followers have joined.
    startupPolicy: "LeaderCreated",
    rolloutStrategy: {
      type: "RollingUpdate",
      rollingUpdateConfiguration: IN_PLACE,
    },
    leaderWorkerTemplate,
  };
  const name = `${nameOf(job)}-${component}`;
  return {
    ...objectOf(job, "LeaderWorkerSet", name, { spec }),
    workload: { component, replicas, digest: digestOf(leaderWorkerTemplate) },
  };
}

function routerObjects(job: Job, plan: JobPlan): PlannedObject[] {
  const { pods, files, services } = plan.router;
  if (!pods) return [];
  const name = `${nameOf(job)}-${ROUTER}`;
  const own = services.filter(({ node }) => node === plan.nodes);
  const data = Object.entries(files).map(([file, config]) => [
    file,
    new YamlBlock(yamlText(config)),
  ]);
  return [
    objectOf(job, "ServiceAccount", name),
    objectOf(job, "Role", name, {
      rules: [
        { apiGroups: [""], resources: ["pods"], verbs: ["list", "watch"] },
      ],
    }),
    objectOf(job, "RoleBinding", name, {
      subjects: [
        {
          kind: "ServiceAccount",
          name,
          namespace: kubernetesOf(job.settings).namespace,
        },
      ],
      roleRef: { apiGroup: RBAC, kind: "Role", name },
    }),
    ...(data.length > 0
      ? [objectOf(job, "ConfigMap", name, { data: Object.fromEntries(data) })]
      : []),
    deployment(
      job,
      ROUTER,
      pods.replicas,
      routerTemplate(job, plan, name, own),
    ),
  ];
}
