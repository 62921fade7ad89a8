// The report's data, and which of it is shown. The page joins these scripts into one module.
// Every figure and verdict arrives ready, and names are only ever set as text.
export const byId = (id) => document.getElementById(id);
export const report = JSON.parse(byId("report").textContent);

const SHAPES = ["circle", "triangle", "rect", "rectRot"];
const COLOURS = 10;

const lookOf = (index) => ({
  colour: `job-${index % COLOURS}`,
  shape: SHAPES[Math.floor(index / COLOURS) % SHAPES.length],
});

// The plainest looks go to the curves that are drawn. An old one is a dashed copy of its successor.
const hasLine = ({ points, successor }) =>
  successor === undefined &&
  points.some(({ ttft, throughput }) => ttft || throughput);
const turns = new Map(
  report.curves
    .toSorted((a, b) => hasLine(b) - hasLine(a))
    .map((curve, turn) => [curve, turn]),
);

export const curves = report.curves.map((curve, index) => ({
  ...curve,
  ...lookOf(turns.get(report.curves[curve.successor ?? index])),
  hasLine: hasLine(curve),
  isOld: curve.successor !== undefined,
  onFront: curve.points.some((point) => point.onFront),
}));

/** What the reader has filtered for, picked, and points at. */
export const view = {
  shown: new Set(),
  picked: new Set(),
  pointedAt: undefined,
};

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export function marker({ shape, colour, isOld }) {
  const made = element("i", `marker ${shape}${isOld ? " old" : ""}`);
  made.style.background = `var(--${colour})`;
  return made;
}

/** A job's whole name means that job alone, though it may begin others. */
export function filteredCurves() {
  const typed = byId("filter").value.trim().toLowerCase();
  const isNamed = ({ job }) => job.toLowerCase() === typed;
  const hasWords = ({ label }) =>
    typed.split(" ").every((word) => label.toLowerCase().includes(word));
  const workload = byId("workload").value;
  // A run that names no workload may have failed at any.
  const hasWorkload = ({ workloads }) =>
    workload === "" ||
    workloads.length === 0 ||
    workloads.includes(Number(workload));
  return curves
    .filter(curves.some(isNamed) ? isNamed : hasWords)
    .filter(hasWorkload);
}

export function summaryOf(shown) {
  const counted = (count, noun) =>
    `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
  const points = shown.flatMap((curve) => curve.points);
  const runs = [
    ...new Map(shown.map((curve) => [curve.runLabel, curve])).values(),
  ];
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
