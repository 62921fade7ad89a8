import { parseAllDocuments } from "yaml";
import { jobFiles } from "./jobs.js";
import { renderFiles, type Files } from "./project.js";

export const KUBERNETES = {
  namespace: "llm",
  "rdma-resource": "rdma/ib",
  "model-volume": { claim: "models" },
};

/** A serving job on a cluster of 4 GPUs a node. */
export function servingFiles(job: object, kubernetes: object = {}): Files {
  return jobFiles(
    { benchmark: undefined, serve: {}, ...job },
    {
      container: { image: "registry.example/engine:1" },
      kubernetes: { ...KUBERNETES, ...kubernetes },
    },
  );
}

/** The objects of every job. Kubernetes reads YAML 1.1. */
export function objectsOf(files: Files): any[] {
  return [...renderFiles(files)]
    .filter(([path]) => path.endsWith("/kubernetes.yaml"))
    .flatMap(([, { text }]) => parseAllDocuments(text, { version: "1.1" }))
    .map((document) => document.toJS());
}

/** A container's words and variables as its program gets them, by the kubelet's rules for `$(NAME)` and `$$`. */
export function resolved(
  container: any,
  lookUp: (source: any) => string | undefined,
  injected: Record<string, string> = {},
) {
  const env = { ...injected };
  const expand = (text: string) =>
    text.replaceAll(/\$(?:\$|\(([^)]*)\))/g, (whole, name) =>
      name === undefined ? "$" : Object.hasOwn(env, name) ? env[name]! : whole,
    );
  for (const { name, value = "", valueFrom } of container.env ?? []) {
    const text = valueFrom ? lookUp(valueFrom) : expand(value);
    if (text !== undefined) env[name] = text;
  }
  // The images that have an entry point are named after it.
  const { command = [container.name], args } = container;
  return { env, argv: [...command, ...args].map(expand) };
}
