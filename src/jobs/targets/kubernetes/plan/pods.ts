// The pod templates of engines and routers.
import type { EngineProcess, EngineShape } from "../../../../engines/engine.js";
import type { Service } from "../../../../services/service.js";
import { fixed } from "../../../../services/variable.js";
import type { Job } from "../../../load.js";
import type { JobPlan } from "../../../plan/types.js";
import { kubernetesOf } from "../keys.js";
import { TAINT } from "../schema.js";
import { digestOf, labelsOf, nameOf } from "./names.js";
import { isDownloaded, movesCache, writesVolume } from "./weights.js";
import { invocationOf, shellCommand } from "./words.js";

export const ROUTER = "router";

// For routers and Services to drop a pod before it stops taking requests.
const NOTICE_SECONDS = 10;
// For a program to exit, once it has drained.
const EXIT_SECONDS = 20;
const ROUTER_START_SECONDS = 300;
const CONFIG_DIR = "/etc/router";

// The volume outlives a container that crashes, and would fill up.
const CLEAR_SHARED_MEMORY =
  "find /dev/shm -mindepth 1 -delete  # what a crash left";

export function secretNameOf(job: Job): string {
  return kubernetesOf(job.settings)["secret-name"] ?? nameOf(job);
}

export function imageOf(
  { settings, frontEnd }: Job,
  { command: { name } }: Service,
): string | undefined {
  return (
    kubernetesOf(settings).images?.[name] ??
    frontEnd.images?.[name]?.nameFor(settings["router-version"])
  );
}

export function crossesPods({ role, span }: EngineShape): boolean {
  return role !== "aggregated" || span > 1;
}

export function engineTemplate(
  job: Job,
  plan: JobPlan,
  shape: EngineShape,
  process: EngineProcess,
): object {
  const { role, headless, service } = process;
  const settings = kubernetesOf(job.settings);
  const volume = settings["model-volume"];
  const marks = headless ? undefined : plan.router.pods?.marks(process);
  const program = headless ? `${plan.engine}-follower` : plan.engine;
  const sidecars = plan.router.services
    .filter(({ node }) => node === service.node)
    .map((sidecar) => ({
      ...routerContainer(job, plan, sidecar),
      // It starts before the engine, and is stopped after it.
      restartPolicy: "Always",
    }));
  return {
    metadata: {
      labels: {
        ...labelsOf(job, { component: role, program }),
        ...marks?.labels,
      },
      annotations: marks?.annotations,
    },
    spec: {
      automountServiceAccountToken: false,
      ...sharedSpec(job, [`${settings["gpu-resource"]}:NoSchedule`]),
      nodeSelector: settings["node-selector"],
      initContainers: sidecars.length > 0 ? sidecars : undefined,
      containers: [engineContainer(job, plan, shape, process)],
      volumes: [
        { name: "shm", emptyDir: { medium: "Memory" } },
        volume && {
          name: "model",
          persistentVolumeClaim: { claimName: volume.claim },
        },
      ].filter(Boolean),
    },
  };
}

function engineContainer(
  job: Job,
  plan: JobPlan,
  shape: EngineShape,
  { service, ports }: EngineProcess,
): object {
  const settings = kubernetesOf(job.settings);
  const { "model-volume": volume, "rdma-resource": rdmaName } = settings;
  const rdma = (crossesPods(shape) || ports.nixl) && rdmaName;
  const gpus = service.gpus.length;
  const cache =
    volume && isDownloaded(job) && !movesCache(service)
      ? [fixed("HF_HOME", volume.mount)]
      : [];
  const invocation = invocationOf(
    { ...service, env: [...service.env, ...cache] },
    secretNameOf(job),
  );
  return {
    name: plan.engine,
    image: job.settings.container?.image,
    command: shellCommand(invocation, [CLEAR_SHARED_MEMORY]),
    args: invocation.argv,
    env: invocation.env,
    ...portsAndProbes(service, true, plan.timeouts.ready),
    lifecycle: { preStop: { sleep: { seconds: NOTICE_SECONDS } } },
    resources: {
      requests: {
        cpu: `${gpus * settings["cpus-per-gpu"]}`,
        memory: settings["memory-per-gpu"].replace(
          /\d+/,
          (each) => `${gpus * Number(each)}`,
        ),
      },
      limits: {
        [settings["gpu-resource"]]: `${gpus}`,
        ...(rdma && { [rdma]: `${settings["rdma-count"]}` }),
      },
    },
    // RDMA pins more memory than a container's limit allows.
    securityContext: rdma ? { capabilities: { add: ["IPC_LOCK"] } } : undefined,
    volumeMounts: [
      { name: "shm", mountPath: "/dev/shm" },
      volume && {
        name: "model",
        mountPath: volume.mount,
        readOnly: !writesVolume(job, service),
      },
    ].filter(Boolean),
  };
}

/** `name` is that of its ServiceAccount and its ConfigMap. */
export function routerTemplate(
  job: Job,
  plan: JobPlan,
  name: string,
  services: readonly Service[],
): object {
  const { files, kind } = plan.router;
  const hasFiles = Object.keys(files).length > 0;
  const seconds = NOTICE_SECONDS + drainSeconds(job);
  return {
    metadata: {
      labels: labelsOf(job, { component: ROUTER, program: kind }),
      // The programs read their files only as they start.
      annotations: hasFiles
        ? { "checksum/config": digestOf(files) }
        : undefined,
    },
    spec: {
      serviceAccountName: name,
      ...sharedSpec(job, []),
      containers: services.map((service) => ({
        ...routerContainer(job, plan, service),
        // Not every router drains on SIGTERM. Its successor takes new connections meanwhile.
        lifecycle: { preStop: { sleep: { seconds } } },
        ...(hasFiles && {
          workingDir: CONFIG_DIR,
          volumeMounts: [{ name: "config", mountPath: CONFIG_DIR }],
        }),
      })),
      volumes: hasFiles ? [{ name: "config", configMap: { name } }] : undefined,
    },
  };
}

function routerContainer(job: Job, plan: JobPlan, service: Service): object {
  const { name } = service.command;
  const { argv, env } = invocationOf(service, secretNameOf(job));
  const isEntry = service.name === plan.router.entry.service;
  const isSidecar = service.node < plan.nodes;
  return {
    name,
    image: imageOf(job, service),
    command: job.frontEnd.images?.[name]?.isEntryPoint
      ? undefined
      : argv.slice(0, 1),
    args: argv.slice(1),
    env: env.length > 0 ? env : undefined,
    ...portsAndProbes(service, isEntry, ROUTER_START_SECONDS),
    resources: {
      requests: isSidecar
        ? { cpu: "250m", memory: "128Mi" }
        : { cpu: "1", memory: "1Gi" },
    },
    securityContext: { allowPrivilegeEscalation: false },
  };
}

function drainSeconds({ pods }: Job): number {
  return pods?.drainSeconds ?? 0;
}

export function graceSeconds(job: Job): number {
  return NOTICE_SECONDS + drainSeconds(job) + EXIT_SECONDS;
}

function sharedSpec(job: Job, taints: readonly string[]): object {
  const settings = kubernetesOf(job.settings);
  const all = [...new Set([...taints, ...(settings.tolerations ?? [])])];
  const tolerations = all.map((taint) => {
    const [, key, value, effect] = TAINT.exec(taint) ?? [];
    return { key, operator: value ? "Equal" : "Exists", value, effect };
  });
  return {
    // Else a Service named `vllm` would set VLLM_PORT to a URL.
    enableServiceLinks: false,
    terminationGracePeriodSeconds: graceSeconds(job),
    imagePullSecrets: settings["image-pull-secrets"]?.map((name) => ({ name })),
    tolerations: tolerations.length > 0 ? tolerations : undefined,
  };
}

/** It declares the ports that a probe, a Service or a scraper names. */
function portsAndProbes(
  { ports, ready }: Service,
  isHttp: boolean,
  startSeconds: number,
): object {
  if (!ready) return {};
  const { port, path, livePath = path } = ready;
  const declared = ports
    .filter(({ name, number }) => number === port || name.endsWith("metrics"))
    .map(({ name, number }) => ({
      name: isHttp && number === port ? "http" : name,
      containerPort: number,
    }));
  const named = declared.find(({ containerPort }) => containerPort === port);
  const probe = (
    at: string | undefined,
    period: number,
    failures: number,
  ): object => ({
    ...(ready.isGrpc
      ? { grpc: { port } }
      : at
        ? { httpGet: { path: at, port: named?.name } }
        : { tcpSocket: { port: named?.name } }),
    periodSeconds: period,
    timeoutSeconds: period,
    failureThreshold: failures,
  });
  return {
    ports: declared,
    startupProbe: probe(livePath, 5, Math.ceil(startSeconds / 5)),
    readinessProbe: probe(path, 5, 3),
    // Slow to give up, since a busy engine answers late and a restart takes minutes.
    livenessProbe: probe(livePath, 10, 6),
  };
}
