// The legend, and the settings in which the picked curves differ.
import {
  byId,
  counted,
  element,
  marker,
  report,
  shownPicks,
  view,
} from "./curves.js";
import { tableElement } from "./tables.js";

const FIRST_NAMES = 48;
let isWholeLegend = false;

function entryOf(curve) {
  const entry = element(
    "button",
    curve.onFront ? "on-front" : "",
    marker(curve),
    curve.label,
  );
  if (curve.isOld) entry.append(element("small", "", " old"));
  if (curve.points.length === 0) {
    entry.append(
      element("small", "", ` ${curve.state?.toLowerCase() ?? "no points"}`),
    );
    entry.disabled = true;
  }
  return Object.assign(entry, { curve });
}

/** A long legend begins with the picks and the frontier. */
export function showLegend(isWhole = isWholeLegend) {
  isWholeLegend = isWhole;
  const all = [...view.shown];
  const rank = (curve) => 2 * view.picked.has(curve) + curve.onFront;
  const named =
    isWhole || all.length <= FIRST_NAMES
      ? all
      : all.toSorted((a, b) => rank(b) - rank(a)).slice(0, FIRST_NAMES);
  byId("legend").classList.toggle("many", all.length > 8);
  byId("legend").replaceChildren(...named.map(entryOf));
  byId("whole-legend").hidden = named.length === all.length;
  byId("whole-legend").textContent = `Name all ${counted(all.length, "curve")}`;
}

export function showPicks() {
  const picks = shownPicks();
  for (const entry of byId("legend").children)
    entry.ariaPressed = view.picked.has(entry.curve);
  byId("picks").hidden = picks.length === 0;
  byId("picks").querySelector("h2").textContent =
    `${counted(picks.length, "curve")} picked`;
  const rows = [
    ["workload", picks.map(({ workloads }) => report.workloads[workloads[0]])],
    ["SLO", picks.map(({ target }) => target?.text ?? "(unset)")],
    ...report.settings.map(({ name, values, ofRun }) => [
      name,
      picks.map(({ run }) => values[ofRun[run]]),
    ]),
  ].filter(([, values]) => new Set(values).size > 1);
  const note =
    picks.length === 1
      ? "Pick another to see which settings differ."
      : rows.length === 0
        ? "No setting that their runs recorded differs."
        : "These settings differ.";
  byId("picks").querySelector(".note").textContent =
    `The tables below show only what is picked. ${note}`;
  const headings = [
    element("th", "text", "setting"),
    ...picks.map((curve) => element("th", "text", marker(curve), curve.label)),
  ];
  const body = rows.map(([name, values]) => {
    const cells = values.map((value, index) => {
      const cell = element("td", "text", value);
      cell.dataset.label = picks[index].label;
      return cell;
    });
    return element("tr", "", element("td", "text", name), ...cells);
  });
  byId("settings").replaceChildren(
    rows.length > 0 ? tableElement(headings, body) : "",
  );
}
