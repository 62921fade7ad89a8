// The report's data, and which of it is shown. The page joins these scripts into one module.
// Every figure and verdict arrives ready, and names are only ever set as text.
export const byId = (id) => document.getElementById(id);
export const report = JSON.parse(byId("report").textContent);
export const controls = document.forms.controls.elements;
export const { columns: pointColumns = [], rows: pointRows = [] } =
  report.tables[report.pointsTable] ?? {};

const SHAPES = ["circle", "triangle", "rect", "rectRot"];
const COLOURS = 10;

const isMeasured = ({ points }) =>
  points.some(({ status }) => status !== "failed");

// A job has one colour, and the plainest go to the jobs that are drawn.
export const jobs = [
  ...new Set(
    report.curves
      .toSorted((a, b) => isMeasured(b) - isMeasured(a))
      .map(({ job }) => job),
  ),
];
const turns = new Map(jobs.map((job, turn) => [job, turn]));

/** Shapes tell workloads apart, unless there are more jobs than colours. */
function lookOf({ job, workloads: [workload = 0] }) {
  const turn = turns.get(job);
  const shape = jobs.length > COLOURS ? Math.floor(turn / COLOURS) : workload;
  return {
    colour: `job-${turn % COLOURS}`,
    shape: SHAPES[shape % SHAPES.length],
  };
}

const namesakes = new Map();
export const curves = report.curves.map((curve) => {
  const count = (namesakes.get(curve.label) ?? 0) + 1;
  namesakes.set(curve.label, count);
  return Object.assign(curve, lookOf(curve), {
    // Its name in a link, which outlasts the page's next writing.
    id: count > 1 ? `${curve.label} ${count}` : curve.label,
    onFront: curve.points.some((point) => point.onFront),
    hasLoss: curve.points.some((point) => point.fellFrom),
  });
});
curves
  .flatMap((curve) =>
    curve.points.map((point) => Object.assign(point, { curve })),
  )
  .forEach((point, index) => {
    point.row = pointRows[index];
    point.row.point = point;
  });

const columnOf = new Map(pointColumns.map(({ key }, index) => [key, index]));
export const figureOf = (point, key) => point.row.values[columnOf.get(key)];
export const cellOf = (point, key) => point.row.cells[columnOf.get(key)];

/** What the reader has filtered for, picked, and points at. */
export const view = {
  shown: new Set(),
  picked: new Set(),
  pointedAt: undefined,
};

export const shownPicks = () =>
  [...view.picked].filter((curve) => view.shown.has(curve));

/** The picked curves, or with none picked all that are shown. */
export function curvesInFocus() {
  const picks = shownPicks();
  return picks.length > 0 ? picks : [...view.shown];
}

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export function button(className, onClick, ...children) {
  const made = element("button", className, ...children);
  made.type = "button";
  made.addEventListener("click", onClick);
  return made;
}

export function marker({ shape, colour, isOld }) {
  const made = element("i", `marker ${shape}${isOld ? " old" : ""}`);
  made.style.background = `var(--${colour})`;
  return made;
}

export const headingText = ({ name, unit }) =>
  unit ? `${name} (${unit})` : name;

export const counted = (count, noun) =>
  `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;

/** A job's whole name means that job alone, though it may begin others. */
export function filteredCurves() {
  const typed = controls.filter.value.trim().toLowerCase();
  const isNamed = ({ job }) => job.toLowerCase() === typed;
  const hasWords = ({ label }) =>
    typed.split(" ").every((word) => label.toLowerCase().includes(word));
  const workload = controls.workload.value;
  // A run that names no workload may have failed at any.
  const hasWorkload = ({ workloads }) =>
    !workload || workloads.length === 0 || workloads.includes(Number(workload));
  return curves
    .filter(curves.some(isNamed) ? isNamed : hasWords)
    .filter(hasWorkload);
}

export function summaryOf(shown) {
  const points = shown.flatMap((curve) => curve.points);
  const runs = [...new Map(shown.map((curve) => [curve.run, curve])).values()];
  const faults = [
    "partial",
    "overloaded",
    "distorted",
    "unmeasured",
    "failed",
  ].flatMap((status) => {
    const { length } = points.filter((point) => point.status === status);
    return length > 0 ? `${length} ${status}` : [];
  });
  const news = Object.entries({
    queued: runs.filter(({ state }) => state === "QUEUED"),
    running: runs.filter(({ state }) => state === "RUNNING"),
    "ended early": runs.filter((run) => run.hasEndedEarly),
  }).flatMap(([word, { length }]) =>
    length > 0 ? `${counted(length, "run")} ${word}` : [],
  );
  return [
    ...(report.workloads.length === 1 ? report.workloads : []),
    counted(new Set(shown.map(({ job }) => job)).size, "job"),
    counted(points.length, "point"),
    `${points.filter(({ onFront }) => onFront).length} on the Pareto frontier`,
    ...faults,
    ...news,
  ].join(" · ");
}
