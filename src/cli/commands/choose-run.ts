import { refuse } from "../../diagnostics/diagnostic.js";
import { listed, plural, visible } from "../../formats/plain.js";
import { distinct } from "../../formats/stored/lists.js";
import { servingRecipe } from "../../project/serving.js";
import { jobFileNamed } from "../../project/trial.js";
import { recipeCodes } from "../../recipe/codes.js";
import { folderDisk } from "../../recipe/disk.js";
import { writeRecipe } from "../../recipe/write.js";
import {
  rankings,
  sloOf,
  type Choice,
  type Demand,
  type Ranking,
} from "../../runs/choose/choices.js";
import {
  amountText,
  questionText,
  rankingTable,
  rankingsJson,
} from "../../runs/choose/print.js";
import { reportCodes } from "../../runs/codes.js";
import { readRuns } from "../../runs/read.js";
import { buildReport, type Report } from "../../runs/report.js";
import { typedPath } from "../../runs/state.js";
import { tablesText } from "../../runs/terminal.js";
import { machinesOf, unplannedOf } from "../../runs/versions.js";
import { writePage } from "../../runs/write-page.js";
import { settingsOf } from "../run-settings.js";
import { printDiagnostics } from "../terminal.js";

export interface ChooseOptions {
  rate?: number;
  users?: number;
  gpuHourPrice?: number;
  workload?: string;
  json?: boolean;
  html?: string;
  write?: string;
  cluster?: string;
}

export function choose(
  dir: string,
  dirs: string[],
  options: ChooseOptions,
): void {
  const {
    rate,
    users = 1,
    gpuHourPrice,
    workload: only,
    write,
    cluster,
  } = options;
  const demand: Demand = {
    of: rate ? "rate" : "users",
    amount: rate ?? users,
    gpuHourPrice,
  };
  const report = buildReport(readRuns(dirs, "results"));
  printDiagnostics(report.warnings);
  const all = rankings(report, demand);
  const asked = all.filter(
    ({ workload }) => only === undefined || workload.name === only,
  );
  process.stdout.write(
    options.json
      ? rankingsJson(asked)
      : tablesText(asked.map((own) => rankingTable(own, demand))),
  );

  const fail = (message: string, hint: string): never =>
    refuse(reportCodes["no-choice"], dirs[0] ?? ".", message, hint);
  if (all.length === 0) fail(...whyNone(report, dirs, demand));
  const [ranking, other] = asked;
  if (!ranking) {
    const names = distinct(all.flatMap(({ workload }) => workload.name ?? []));
    return fail(
      `no workload with a target is named \`${only}\``,
      names.length > 0
        ? `use ${listed(names, "or")}`
        : "leave `--workload` out",
    );
  }
  if (options.html !== undefined) {
    writePage(options.html, {
      report,
      rankings: { all: asked, demand },
      settingsOf,
    });
    console.error(`Wrote ${visible(options.html)}.`);
  }
  if (asked.every(({ choices }) => choices.length === 0))
    fail(
      "no measured point met its target",
      "measure lighter loads or other layouts, or relax `slo`",
    );
  if (!write || !cluster) return;
  if (other)
    fail(
      `these runs answer ${asked.length} questions, so there is no one winner to write`,
      "pick one with `--workload`, or name only its runs' folders",
    );
  writeWinner(dir, write, cluster, ranking, demand);
}

function whyNone(
  { curves }: Report,
  dirs: string[],
  { of }: Demand,
): [message: string, hint: string] {
  const points = curves.flatMap((curve) => curve.points);
  if (points.length === 0)
    return [
      `found no results in ${listed(dirs, "or")}`,
      "name the logs folder",
    ];
  if (!points.some(sloOf))
    return [
      "none of these runs had a target",
      "give the workload an `slo`, and measure again",
    ];
  return of === "rate"
    ? [
        "no point with a target had a request rate",
        "ask with `--users`, or measure with `request-rate: search`",
      ]
    : [
        "every point with a target had a request rate",
        "ask with `--rate`, or measure with `concurrency: search`",
      ];
}

function writeWinner(
  dir: string,
  name: string,
  cluster: string,
  ranking: Ranking,
  { of, amount }: Demand,
): void {
  const disk = folderDisk(dir);
  const keep = (path: string): never =>
    refuse(
      recipeCodes["duplicate-name"],
      path,
      `${path} exists, and is kept`,
      "give `--write` another name, or remove the file",
    );
  const twin = jobFileNamed(disk, name);
  if (twin) keep(twin);
  const { point, load, replicas, isSure } = ranking.choices[0] as Choice;
  const run = typedPath(point.run.folder.path);
  const copies = plural(replicas, "copy", "copies");
  const { path, text, notes, warnings } = servingRecipe(disk, name, cluster, {
    job: point.job,
    plan: point.run.plan,
    replicas,
    gpus: machinesOf(point.run).GPU?.split(", ") ?? [],
    unplanned: Object.entries(unplannedOf(point.run))
      .filter(([key]) => key !== "MODEL_DIR")
      .map((pair) => pair.join("=")),
    comments: [
      `Serves ${amountText(of, amount)} with ${copies} of ${point.job}.`,
      `${questionText(ranking)}.`,
      `It rests on the run ${run},`,
      `where one copy met that target at ${amountText(of, load)}${isSure ? "" : ", though not surely"}.${replicas > 1 ? " The copies were not measured together." : ""}`,
    ],
  });
  if (!writeRecipe(dir, path, text)) keep(path);
  printDiagnostics(warnings);
  console.error(
    [
      `Wrote ${path}: ${copies} of ${point.job}, as measured in ${run}.`,
      ...notes,
    ]
      .map(visible)
      .join("\n"),
  );
}
