import { generatedNotice } from "../../output/files.js";
import { bashWord } from "../../formats/bash.js";
import {
  markdownBlock,
  markdownCode,
  markdownPairs,
  markdownTable,
} from "../../formats/markdown.js";
import {
  formatDuration,
  grouped,
  listed,
  plural,
} from "../../formats/plain.js";
import { remembered } from "../../formats/remembered.js";
import { budgetPicture, type Budget } from "../../models/budget.js";
import { engineSize } from "../plan/shape.js";
import { driftSection } from "../../engines/drift.js";
import type { EngineProcess, EngineShape } from "../../engines/engine.js";
import type { JobPlan } from "../plan/types.js";
import { timeItem, workloadItem } from "./readme-workload.js";
import { wordText, type FlagWords } from "../../services/word.js";

const MOST_ROWS = 32;
const MOST_ENGINES_DRAWN = 6;

const sharedTable = remembered(markdownTable);

/** What a reviewer needs of a job, to read in a minute. */
export function jobReadme(plan: JobPlan): string {
  const sections = [
    `<!-- ${generatedNotice(plan.source)} -->`,
    `# ${markdownCode(plan.name)}`,
    summary(plan),
    (plan.nodes === 1 && plan.container?.runtime !== "pyxis"
      ? "To run it on this machine, call `./run.sh`. "
      : "") +
      "To run it on Slurm, copy this folder to a login node and call `./submit.sh`. Its arguments go to `sbatch`.",
    ...driftSection(plan.drift),
    "## Topology",
    markdownBlock("mermaid", diagram(plan)),
    "## Ranks",
    rankTable(plan),
    ...plan.shapes.flatMap((role) => roleSection(plan, role)),
  ];
  return `${sections.join("\n\n")}\n`;
}

function summary(plan: JobPlan): string {
  const { container, slurm, router } = plan;
  const used = plan.shapes.reduce((sum, r) => sum + r.workers * r.gpus, 0);
  const held = plan.nodes * plan.gpusPerNode;
  const limit = slurm.timeLimitSeconds;
  const items = {
    Model: [...new Set([plan.model.name, plan.model.path])]
      .map(markdownCode)
      .join(", from "),
    Size: `${plural(plan.nodes, "node")} of ${markdownCode(plan.cluster)}, with ${grouped(used)} of ${grouped(held)} GPUs in use${limit ? `, for at most ${formatDuration(limit)}` : ""}`,
    Programs: container
      ? `${markdownCode(container.image)}, under ${container.runtime}`
      : "on the nodes' `PATH`",
    "Set-up": plan.setup && "`setup.sh`, on each node",
    ...Object.fromEntries(plan.work.benchmarks.map(workloadItem)),
    "Estimated time": timeItem(plan),
    Evaluation:
      plan.work.eval &&
      `${listed(plan.work.eval.tasks.map(markdownCode))}, at concurrency ${plan.work.eval.concurrency}${plan.work.eval.minScore ? `, to score at least ${plan.work.eval.minScore}` : ""}`,
    Serving:
      plan.work.serve &&
      `until cancelled, on ${markdownCode(`${router.listen}:${router.entry.port}`)} of node ${plan.coordinator}`,
    Allowed: plan.allowed && markdownPairs(plan.allowed),
    Results: `a new folder for each run, in ${markdownCode(wordText(plan.logsDir))}`,
  };
  return Object.entries(items)
    .filter(([, text]) => text)
    .map(([label, text]) => `- **${label}:** ${text}`)
    .join("\n");
}

function diagram(plan: JobPlan): string {
  const client = plan.work.serve
    ? "clients"
    : plan.work.benchmarks.length > 0
      ? "benchmark"
      : "lm-eval";
  const lines = ["flowchart LR", `  client(["${client}"])`];
  for (const role of plan.shapes) {
    const drawn = Math.min(role.workers, MOST_ENGINES_DRAWN);
    const own = plan.router.processes.filter((p) => p.role === role.role);
    lines.push(`  subgraph ${role.role}`);
    for (let worker = 0; worker < drawn; worker++) {
      const parts = own.slice(worker * role.span, (worker + 1) * role.span);
      const where = `${role.span > 1 ? "nodes" : "node"} ${range(parts.map((p) => p.service.node))}`;
      lines.push(
        `    ${role.role}${worker}["engine ${worker}<br/>${where}, ${plural(role.gpus, "GPU")}"]`,
      );
    }
    if (role.workers > drawn) {
      lines.push(
        `    ${role.role}More["${grouped(role.workers - drawn)} more"]`,
      );
    }
    lines.push("  end");
  }
  return [...lines, ...plan.router.picture.map((link) => `  ${link}`)].join(
    "\n",
  );
}

function rankTable(plan: JobPlan): string {
  const shown = plan.shapes.flatMap(({ role }) =>
    plan.router.processes.filter((p) => p.role === role).slice(0, MOST_ROWS),
  );
  const rows = shown.map((process) => [
    `${process.service.node}`,
    process.name,
    `${process.worker}`,
    range(process.service.gpus),
    servesText(process),
    process.service.flags.length > 0
      ? markdownCode(process.service.flags.flat().map(wordText).join(" "))
      : "",
  ]);
  const header = ["Node", "Process", "Engine", "GPUs", "Serves", "Own flags"];
  const hidden = plan.router.processes.length - shown.length;
  const rest =
    hidden > 0 ? ` \`plan.json\` lists ${grouped(hidden)} more processes.` : "";
  const others = plan.services
    .filter(({ node, gpus }) => node === plan.coordinator && gpus.length === 0)
    .map(({ name }) => markdownCode(name));
  return `${sharedTable(header, rows)}\n\nNode ${plan.coordinator} also runs ${listed([...others, "the clients"])}.${rest}`;
}

function servesText({ headless, ports }: EngineProcess): string {
  if (headless) return "headless";
  return ports.sidecar
    ? `${ports.http}, sidecar ${ports.sidecar}`
    : `${ports.http}`;
}

function roleSection(plan: JobPlan, role: EngineShape): string[] {
  const title = role.role.replace(/^./, (letter) => letter.toUpperCase());
  const experts = role.expertParallel ? ", with expert parallel" : "";
  const command =
    plan.router.processes.find((p) => p.role === role.role)?.service.command
      .argv ?? [];
  return [
    `## ${title}`,
    `${plural(role.workers, "engine")} of ${engineSize(role)}${experts}. Each process runs this, with its own flags from the table:`,
    markdownBlock("bash", commandText(command)),
    ...budgetSection(plan.budgets[plan.shapes.indexOf(role)]),
  ];
}

export function budgetSection(budget: Budget | undefined): string[] {
  if (!budget) return [];
  return [
    ["This is an estimate of its fullest GPU.", ...budget.notes].join(" "),
    markdownBlock("text", budgetPicture(budget)),
  ];
}

const commandText = remembered((command: readonly FlagWords[]) =>
  command.map(flagText).join(" \\\n  "),
);

function flagText(flag: FlagWords): string {
  return flag
    .map((word) => {
      // A blank stays bare, unless it stands for a path that needs quotes.
      const text = wordText(word);
      return typeof word !== "string" && /^<[\w-]+>$/.test(text)
        ? text
        : bashWord(text);
    })
    .join(" ");
}

function range(numbers: readonly number[]): string {
  return numbers.length > 1
    ? `${numbers[0]}-${numbers.at(-1)}`
    : numbers.join("");
}
