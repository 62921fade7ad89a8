// Each code's example, as a small project that can be checked.
import { parse } from "yaml";
import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import { memoryDisk } from "../../recipe/disk.js";
import { loadFrom, type Project } from "../load.js";
import { planProject, type ProjectPlan } from "../plan.js";
import examplesText from "./examples.yaml?raw";
import modelsText from "./models.yaml?raw";

export interface RecipeExample {
  /** Default: a job. */
  readonly of?: "host";
  readonly model?: string;
  readonly given?: string;
  readonly bad: string;
  readonly good: string;
}

export type Example =
  RecipeExample | { readonly case: string; readonly fix: string };

interface ExampleModel {
  readonly about: string;
  readonly config: object;
}

export const EXAMPLES = new Map(
  Object.entries(parse(examplesText) as Record<string, Example>),
);

export const MODELS = new Map(
  Object.entries(
    parse(modelsText, { merge: true }) as Record<string, ExampleModel>,
  ),
);

const JOB = `cluster: eight
vllm-version: "0.26"
model: { name: org/model, path: /models/model }
benchmark: { isl: 1024, osl: 128, concurrency: [8], chat-template: true }
`;

const PODS = `gpus-per-node: 8
container: { image: vllm/vllm-openai:v0.26.0 }
kubernetes: { model-volume: { claim: models } }
`;

const SEAT =
  "stack: main, gpus: [0], bind: 127.0.0.1, image: vllm/vllm-openai:v0.26.0";
const HOST = `gpus: [{ index: 0, memory: 24 GiB }]
stacks: { main: { dir: /opt/main } }
seats:
  chat: { ${SEAT}, model: org/chat, port: 8001, kv-cache: 4 GiB, overhead: 6 GiB }
  coder: { ${SEAT}, model: org/coder, port: 8002, kv-cache: 2 GiB, overhead: 4 GiB }
`;

export function planExample(
  ...given: Parameters<typeof loadExample>
): ProjectPlan {
  return planProject(loadExample(...given));
}

/** Loads `text` over what the example is given. */
export function loadExample(
  { of, model, given = "" }: Omit<RecipeExample, "bad" | "good">,
  text: string,
): Project {
  const config = model && MODELS.get(model)?.config;
  const hasRoles = /^(?:prefill|decode):/m.test(`${given}\n${text}`);
  const files = {
    "recipes/clusters/eight.yaml": "gpus-per-node: 8",
    "recipes/clusters/pods.yaml": PODS,
    "recipes/base.yaml": of ? HOST : JOB + (hasRoles ? "" : "aggregated: {}"),
    "recipes/model.json": JSON.stringify(config ?? {}),
    "recipes/model.yaml": `extends: base.yaml\n${config ? "model: { config: model.json }" : ""}`,
    "recipes/given.yaml": `extends: model.yaml\n${given}`,
    [`recipes/${of ?? "job"}s/example.yaml`]: `extends: ../given.yaml\n${text}`,
  };
  return loadFrom(memoryDisk(new Map(Object.entries(files))));
}

/** What rigsmith says of the example's mistake. */
export function verdictOn(
  id: string,
  example: RecipeExample,
): Diagnostic | undefined {
  return planExample(example, example.bad).diagnostics.find(
    ({ code }) => code === id,
  );
}
