// A comparison for the terminal, for a pull request and for programs. Its keys in JSON are public.
import { relative } from "node:path";
import { jsonText } from "../../formats/json.js";
import { markdownCode, markdownTable } from "../../formats/markdown.js";
import { visible } from "../../formats/plain.js";
import { distinct } from "../../formats/stored/lists.js";
import type { Table } from "../table.js";
import { tablesText, wrapped } from "../terminal.js";
import type { Comparison } from "./comparison.js";
import { passes } from "./gate.js";
import type { Placed } from "./match.js";
import { comparisonSummary, comparisonTables, greatestLoss } from "./tables.js";

export function comparisonText(comparison: Comparison): string {
  const lines = [
    comparisonSummary(comparison),
    greatestLoss(comparison) ?? [],
  ].flat();
  return `${tablesText(comparisonTables(comparison, true))}\n${lines.flatMap((line) => wrapped(visible(line))).join("\n")}\n`;
}

export function comparisonMarkdown(comparison: Comparison): string {
  const blocks = comparisonTables(comparison).flatMap(tableMarkdown);
  return `${[comparisonSummary({ ...comparison, gaps: comparison.gaps.map(markdownCode) }), ...blocks].join("\n\n")}\n`;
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
      const isLoss = look === "worse" && Number(gains?.[index]) < 0;
      return isLoss ? `**${cell}**` : cell.replace("~", "\\~");
    }),
  );
  return [`### ${title}`, markdownTable(header, body), ...(note ? [note] : [])];
}

export function comparisonJson(comparison: Comparison): string {
  const { rules, points, alone, scores, gaps, differences } = comparison;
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
    passed: rules.limit === undefined ? null : passes(comparison),
    gaps,
    pastLimit: points.filter(({ isPastLimit }) => isPastLimit).length,
    points: points.map(
      ({ sides, verdict, reason, isPastLimit, unclear, basis, figures }) => ({
        ...which(sides[1]),
        verdict,
        reason: reason ?? null,
        pastLimit: isPastLimit,
        unclear,
        basis,
        old: side(sides[0]),
        new: side(sides[1]),
        figures,
      }),
    ),
    onlyInOld: alone[0].map(which),
    onlyInNew: alone[1].map(which),
    scores: scores.map(({ curve, old, fresh, verdict, isPastLimit }) => ({
      job: curve.job,
      task: old.task,
      metric: old.metric,
      old: old.score,
      new: fresh?.score ?? null,
      verdict,
      pastLimit: isPastLimit,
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
