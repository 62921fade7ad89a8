// Saves what is shown, as CSV and as a picture.
import {
  byId,
  counted,
  curvesInFocus,
  element,
  headingText,
  report,
  shownPicks,
} from "./curves.js";
import { plots, theme } from "./plots.js";

function download(name, blob) {
  const link = element("a");
  link.download = name;
  link.href = URL.createObjectURL(blob);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

const FORMULA = new RegExp(report.formula, "g");

function csvCell(cell) {
  if (typeof cell === "number") return String(cell);
  const text = cell === "-" ? "" : cell.replaceAll(FORMULA, "'");
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function saveCsv({ id, columns }, rows) {
  const hasNotes = rows.some(({ details }) => details);
  const lines = [
    [...columns.map(headingText), ...(hasNotes ? ["notes"] : [])],
    ...rows.map(({ cells, values, details = [] }) => [
      ...cells.map((cell, index) => values?.[index] ?? cell),
      ...(hasNotes ? [details.join(" ")] : []),
    ]),
  ];
  const text = lines.map((line) => `${line.map(csvCell).join(",")}\n`).join("");
  // Without the mark, Excel reads UTF-8 as Latin-1.
  download(`${id}.csv`, new Blob(["\ufeff", text], { type: "text/csv" }));
}

const [MARGIN, LINE, MOST_NAMED, SHARPNESS] = [16, 20, 60, 2];

/** The plots as they lie on the page, over their keys and a legend of the curves in focus. */
export function savePicture() {
  const canvas = element("canvas");
  const ctx = canvas.getContext("2d");
  const font = "13px system-ui, sans-serif";
  const box = byId("plots").getBoundingClientRect();
  const named = curvesInFocus().filter(({ points }) => points.length > 0);
  const unnamed = named.length - MOST_NAMED;
  const entries = [
    ...named.slice(0, MOST_NAMED).map((curve) => ({
      curve,
      text: curve.label + (curve.isOld ? " (old)" : ""),
    })),
    ...(unnamed > 0 ? [{ text: `and ${counted(unnamed, "more curve")}` }] : []),
  ];
  const workloads = new Set(
    named.map((curve) => report.workloads[curve.workloads[0]]),
  );
  const keys = [...byId("keys").children]
    .filter((key) => !key.hidden)
    .map((key) => key.title);
  if (shownPicks().length > 0) keys.push("Faint: not picked");
  const notes = [
    ...workloads,
    `${keys.join(". ")}.`,
    byId("best").innerText,
    report.figuresNote,
  ];

  // Legend entries and the notes' words flow like text.
  ctx.font = font;
  const pen = { x: 0, y: box.height + LINE };
  const flow = (items, gap) => {
    const laid = items.map((item) => {
      const width = ctx.measureText(item.text).width + (item.curve ? 18 : 0);
      if (pen.x > 0 && pen.x + width > box.width)
        Object.assign(pen, { x: 0, y: pen.y + LINE });
      const at = { ...item, ...pen };
      pen.x += width + gap;
      return at;
    });
    Object.assign(pen, { x: 0, y: pen.y + LINE });
    return laid;
  };
  const texts = [
    ...flow(entries, 18),
    ...notes.filter(Boolean).flatMap((note) =>
      flow(
        note.split(/\s+/).map((text) => ({ text })),
        4,
      ),
    ),
  ];

  canvas.width = (box.width + 2 * MARGIN) * SHARPNESS;
  canvas.height = (pen.y + MARGIN) * SHARPNESS;
  ctx.fillStyle = theme.panel;
  ctx.fillRect(0, 0, canvas.width, canvas.height);
  ctx.scale(SHARPNESS, SHARPNESS);
  ctx.translate(MARGIN, MARGIN);
  for (const plot of plots.filter(({ figure }) => !figure.hidden)) {
    const { left, top, width, height } = plot.canvas.getBoundingClientRect();
    plot.options.devicePixelRatio = SHARPNESS;
    plot.resize();
    ctx.drawImage(plot.canvas, left - box.left, top - box.top, width, height);
    ctx.fillStyle = theme.ink;
    ctx.font = `bold ${font}`;
    ctx.fillText(
      plot.figure.querySelector("h2").textContent,
      left - box.left,
      top - box.top - 10,
    );
  }
  ctx.font = font;
  for (const { curve, text, x, y } of texts) {
    ctx.fillStyle = curve ? theme.ink : theme.soft;
    ctx.fillText(text, x + (curve ? 18 : 0), y, box.width - 18);
    if (!curve) continue;
    ctx.fillStyle = theme[curve.colour] + (curve.isOld ? "73" : "ff");
    const look = { pointStyle: curve.shape, radius: 6, borderWidth: 0 };
    window.Chart.helpers.drawPoint(ctx, look, x + 6, y - 4);
  }
  canvas.toBlob((blob) => download("plots.png", blob));
}
