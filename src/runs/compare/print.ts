// A comparison for the terminal, for a pull request and for programs. Its keys in JSON are public.
import { relative } from "node:path";
import { jsonText } from "../../formats/json.js";
import { markdownCode, markdownTable } from "../../formats/markdown.js";
import { visible } from "../../formats/plain.js";
import { distinct } from "../../formats/stored/lists.js";
import type { Table } from "../table.js";
import { tablesText } from "../terminal.js";
import { LEAST_CHANGE, type Comparison } from "./comparison.js";
import type { Placed } from "./match.js";
import { comparisonSummary, comparisonTables, greatestLoss } from "./tables.js";

export function comparisonText(comparison: Comparison): string {
  const lines = [
    comparisonSummary(comparison),
    greatestLoss(comparison) ?? [],
  ].flat();
  return `${tablesText(comparisonTables(comparison))}\n${lines.map(visible).join("\n")}\n`;
}

export function comparisonMarkdown(comparison: Comparison): string {
  const blocks = comparisonTables(comparison).flatMap(tableMarkdown);
  return `${[comparisonSummary(comparison), ...blocks].join("\n\n")}\n`;
}

function tableMarkdown({ title, columns, rows, note }: Table): string[] {
  const header = columns.map(({ name, unit }) =>
    unit ? `${name} (${unit})` : name,
  );
  const body = rows.map(({ cells, gains, look, details = [] }) =>
    cells.map((cell, index) => {
      if (columns[index]?.isText) {
        const more = index === cells.length - 1 ? details : [];
        return markdownCode([cell, ...more].join("; "));
      }
      const isLoss =
        look === "worse" && Number(gains?.[index]) <= -LEAST_CHANGE;
      return isLoss ? `**${cell}**` : cell.replace("~", "\\~");
    }),
  );
  return [`### ${title}`, markdownTable(header, body), ...(note ? [note] : [])];
}

export function comparisonJson({
  rules,
  points,
  alone,
  scores,
  differences,
}: Comparison): string {
  const here = process.cwd();
  const which = ({
    point: { job, workload, concurrency, rate },
  }: Placed): object => ({
    job,
    workload: workload.name ?? null,
    isl: workload.isl ?? null,
    osl: workload.osl ?? null,
    concurrency: concurrency ?? null,
    requestRate: rate ?? null,
  });
  const side = ({ point }: Placed): object => ({
    job: point.job,
    run: relative(here, point.run.folder.path) || ".",
    status: point.status,
    reason: point.reason ?? null,
    warnings: point.flags ?? [],
  });
  return jsonText({
    maxRegression: rules.limit ?? null,
    judged: rules.judged,
    pastLimit: points.filter(({ isPastLimit }) => isPastLimit).length,
    points: points.map(({ sides, verdict, isPastLimit, figures }) => ({
      ...which(sides[1]),
      verdict,
      pastLimit: isPastLimit,
      old: side(sides[0]),
      new: side(sides[1]),
      figures,
    })),
    onlyInOld: alone[0].map(which),
    onlyInNew: alone[1].map(which),
    scores: scores.map(({ curve, sides: [old, fresh] }) => ({
      job: curve.job,
      task: fresh.task,
      metric: fresh.metric,
      old: old.score,
      new: fresh.score,
    })),
    differences: differences.map(
      ({ difference: { scope, subject, before, after }, curves }) => ({
        jobs: distinct(curves.map(({ job }) => job)),
        scope,
        subject,
        old: before ?? null,
        new: after ?? null,
      }),
    ),
  });
}
