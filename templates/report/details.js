// The box with one point's figures.
import {
  byId,
  element,
  headingText,
  marker,
  pointColumns,
  report,
} from "./curves.js";

const LOAD = new Set(["job", "workload", "conc", "rate", "status"]);

function figuresOf({ row }, skipped) {
  const pairs = pointColumns.flatMap((column, index) =>
    LOAD.has(column.key) || skipped.has(column.name) || row.cells[index] === "-"
      ? []
      : [
          element("dt", "", headingText(column)),
          element("dd", "", row.cells[index]),
        ],
  );
  return element("dl", "", ...pairs);
}

function changeOf({ look, verdict, figures }) {
  const rows = figures.flatMap((figure, index) => {
    if (!figure) return [];
    const [old, fresh, change, own] = figure;
    return [
      element("dt", "", headingText(report.compared[index])),
      element("dd", "", old),
      element("dd", "", fresh),
      element("dd", own, change),
    ];
  });
  const heads = ["old", "new", "change"].map((word) =>
    element("dd", "same", word),
  );
  return [
    element("div", look, `Old against new: ${verdict}`),
    rows.length > 0
      ? element("dl", "changes", element("dt", ""), ...heads, ...rows)
      : "",
  ];
}

/** `x` and `y` are in the window. */
export function showDetails({ point, x, y }) {
  const box = byId("details");
  const { curve, row } = point;
  const change = report.changes[point.change];
  const compared = report.compared.filter((_, index) => change?.figures[index]);
  const facts = [point.load, row.cells.at(-1), point.isOld && "old"];
  box.replaceChildren(
    element("h2", "", marker(curve), curve.label),
    element("div", point.status, facts.filter(Boolean).join(" · ")),
    ...(change ? changeOf(change) : []),
    figuresOf(point, new Set(compared.map(({ name }) => name))),
    ...(row.details ?? []).map((line) => element("div", "partial", line)),
    element("small", "", report.workloads[curve.workloads[0]]),
  );
  box.classList.toggle("wide", compared.length > 0);
  box.hidden = false;
  // Above and to the right, where the curves are not.
  const { offsetWidth: width, offsetHeight: height } = box;
  const left = x + width + 32 < innerWidth ? x + 16 : x - width - 16;
  const isBeside = left >= 8;
  const below = isBeside ? Math.min(y + 16, innerHeight - height - 8) : y + 16;
  const top = y - height - 16 > 0 ? y - height - 12 : below;
  // On the page and not the window, so that it moves with its point.
  box.style.left = `${scrollX + Math.max(8, left)}px`;
  box.style.top = `${scrollY + top}px`;
}

export function hideDetails() {
  byId("details").hidden = true;
}
