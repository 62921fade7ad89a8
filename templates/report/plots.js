// The plots.
import { axis, logAxis, withTicks } from "./axes.js";
import {
  byId,
  controls,
  curves,
  figureOf,
  shownPicks,
  view,
} from "./curves.js";
import { bestWithinLimit, limitOf } from "./limit.js";
import { marksPlugin } from "./marks.js";

const { Chart } = window;
/** Chart.js is slow for each dataset, so past this many curves those that look alike share one. */
const MOST_DATASETS = 60;
export const theme = {};

function readTheme() {
  const style = getComputedStyle(document.body);
  const own = ["ink", "panel", "soft", "rule", "front", "loss-line", "target"];
  for (const name of new Set([...own, ...curves.map(({ colour }) => colour)]))
    theme[name] = style.getPropertyValue(`--${name}`).trim();
}

const LOOKS = {
  strong: { alpha: "ff", width: 3, radius: 5, order: 0 },
  plain: { alpha: "ff", width: 2, radius: 4, order: 1 },
  old: { alpha: "99", width: 1.5, radius: 3, order: 1.75 },
  quiet: { alpha: "59", width: 1, radius: 3, order: 2 },
  faint: { alpha: "26", width: 1, radius: 2.5, order: 2 },
};

/** In a crowd, the jobs that reach the frontier or have a loss stand out until the reader picks others. */
function emphases() {
  const shown = [...view.shown];
  const hasPicks = shownPicks().length > 0;
  const isCrowded =
    shown.filter(({ isOld, points }) => !isOld && points.length > 0).length >
      8 && shown.some(({ onFront }) => onFront);
  return (curve) => {
    if (curve === view.pointedAt || view.picked.has(curve)) return "strong";
    if (view.pointedAt || hasPicks) return "faint";
    if (curve.isOld) return isCrowded ? "quiet" : "old";
    return isCrowded && !curve.onFront && !curve.hasLoss ? "quiet" : "plain";
  };
}

const GAP = { x: null, y: null };

/** A rate's concurrency is only a cap, unless the curve has several at one rate. */
function hasLoad({ points }, key) {
  const count = (own) =>
    new Set(points.map((point) => figureOf(point, own))).size;
  const isByRate =
    points.some((point) => figureOf(point, "rate")) &&
    (count("rate") > 1 || count("conc") === 1);
  return key === "rate" ? isByRate : !isByRate;
}

function placed(curve, { x, y, isByLoad }) {
  if (isByLoad && !hasLoad(curve, x)) return [];
  return curve.points
    .map((point) => ({ x: figureOf(point, x), y: figureOf(point, y), point }))
    .filter((dot) => dot.x > 0 && dot.y > 0);
}

/** A line through the points that are ok, a hollow on those that missed their target, and a cross for the others. */
function datasetsOf(curve, dots, emphasis) {
  const isOk = ({ point }) => point.status === "ok";
  const differs = (dot, other, key) =>
    figureOf(dot.point, key) !== figureOf(other.point, key);
  const parts = {
    // Rates under several caps make a line for each cap.
    line: dots.filter(isOk).flatMap((dot, index, all) => {
      const last = all[index - 1];
      const isNew =
        last && differs(dot, last, "conc") && differs(dot, last, "rate");
      return isNew ? [GAP, dot] : [dot];
    }),
    hollow: dots.filter((dot) => isOk(dot) && dot.point.hasMissed),
    cross: dots.filter((dot) => !isOk(dot)),
  };
  return Object.entries(parts).flatMap(([part, data]) => {
    if (data.length === 0) return [];
    // A cross is news even in a crowd.
    const isNews = emphasis === "quiet" && part === "cross" && !curve.isOld;
    const { alpha, width, radius, order } = LOOKS[isNews ? "plain" : emphasis];
    const size = curve.shape === "circle" ? radius : radius * 1.3;
    const colour = theme[curve.colour] + alpha;
    return {
      label: curve.label,
      part,
      data,
      showLine: part === "line",
      order: part === "line" ? order : order - 0.5,
      borderColor: colour,
      backgroundColor: part === "hollow" ? theme.panel : colour,
      borderWidth: width,
      borderDash: curve.isOld ? [5, 4] : [],
      pointStyle: part === "cross" ? "crossRot" : curve.shape,
      pointBorderWidth: part === "line" ? 0 : 2,
      pointRadius: part === "cross" ? radius * 1.3 + 2 : size,
      clip: 10,
    };
  });
}

function merged(datasets) {
  const byLook = Map.groupBy(datasets, (set) =>
    JSON.stringify({ ...set, label: 0, data: 0 }),
  );
  return [...byLook.values()].map((alike) => ({
    ...alike[0],
    data: alike.flatMap(({ data }) => [...data, GAP]),
  }));
}

/** A stroke from where each point that got worse in this plot was to where it is. */
function lossesOf(dots, { x, y }) {
  const data = dots.flatMap((dot) => {
    const was = dot.point.fellFrom;
    const isLoss = was?.lost.includes(x) || was?.lost.includes(y);
    return isLoss && was[x] > 0 && was[y] > 0
      ? [{ x: was[x], y: was[y] }, { x: dot.x, y: dot.y }, GAP]
      : [];
  });
  if (data.length === 0) return [];
  return {
    label: "Losses",
    data,
    showLine: true,
    order: 2.5,
    borderColor: theme["loss-line"],
    borderWidth: 6,
    pointRadius: 0,
  };
}

/** A band for each workload. It breaks where a filter hides a point, so it never shows a false frontier. */
function frontiersOf(plane) {
  const members = curves.filter(({ onFront }) => onFront);
  return [...Map.groupBy(members, ({ workloads }) => workloads[0]).values()]
    .filter((own) => own.some((curve) => view.shown.has(curve)))
    .map((own) => ({
      label: "Pareto frontier",
      data: own
        .flatMap((curve) => placed(curve, plane))
        .filter(({ point }) => point.onFront)
        .sort((a, b) => a.x - b.x)
        .map(({ x, y, point }) =>
          view.shown.has(point.curve) ? { x, y } : GAP,
        ),
      showLine: true,
      order: 3,
      clip: 12,
      borderColor: theme.front,
      backgroundColor: theme.front,
      borderWidth: 9,
      borderJoinStyle: "round",
      pointRadius: 10,
      pointBorderWidth: 0,
    }));
}

/** The targets of the plot's curves and the reader's limit, where the plot has their figure. */
function linesOf({ x, y }, dots) {
  const plain = (value) => Number(value.toPrecision(6));
  const lines = new Map();
  const add = (key, value, text, colour) => {
    if (value && (key === x || key === y))
      lines.set(text, { axis: key === x ? "x" : "y", value, text, colour });
  };
  for (const { target } of new Set(dots.map(({ point }) => point.curve))) {
    if (!target) continue;
    const { tpot = NaN, ttft = NaN, attainment } = target;
    const name = `SLO: p${plain(100 * attainment)}`;
    add(
      "median_intvty",
      1 / tpot,
      `${name} TPOT ${plain(1000 * tpot)} ms`,
      theme.target,
    );
    add("median_ttft", ttft, `${name} TTFT ${ttft} s`, theme.target);
  }
  const limit = limitOf();
  if (limit) add(limit.key, limit.value, `Limit: ${limit.value}`, theme.ink);
  return [...lines.values()];
}

function scalesOf({ isByLoad, title, y }, dots, lines) {
  const heights = [
    ...dots.map((dot) => dot.y),
    ...dots.flatMap(({ point }) => point.fellFrom?.[y] || []),
    ...lines.flatMap((line) => (line.axis === "y" ? line.value : [])),
  ];
  const perGpu = "Throughput (tokens/s per GPU)";
  const loads = isByLoad && [...new Set(dots.map(({ x }) => x))];
  const scales = isByLoad
    ? {
        x: withTicks(axis(title, "logarithmic", loads), loads),
        y: logAxis("Median time to first token (s)", heights),
      }
    : {
        x: {
          ...axis(title, "linear"),
          suggestedMax: Math.max(0, ...lines.map(({ value }) => value)),
        },
        y: controls.log.checked
          ? logAxis(perGpu, heights)
          : axis(perGpu, "linear"),
      };
  for (const scale of Object.values(scales)) {
    scale.title.color = scale.ticks.color = theme.soft;
    scale.grid = scale.border = { color: theme.rule };
  }
  return scales;
}

Chart.defaults.font.family = "system-ui, sans-serif";
export const plots = Object.entries({
  throughput: {
    x: "median_intvty",
    y: "tput_per_gpu",
    title: "Median interactivity (tokens/s per user)",
  },
  ttft: { x: "conc", y: "median_ttft", title: "Concurrency", isByLoad: true },
  rate: {
    x: "rate",
    y: "median_ttft",
    title: "Request rate (requests/s)",
    isByLoad: true,
  },
}).map(([id, plane]) => {
  const plot = new Chart(byId(id), {
    type: "scatter",
    plugins: [marksPlugin],
    options: {
      animation: false,
      maintainAspectRatio: false,
      // The page listens itself: Chart.js replays the last touch after each update.
      events: [],
      plugins: { legend: { display: false }, tooltip: { enabled: false } },
    },
  });
  return Object.assign(plot, { plane, figure: byId(id).closest("figure") });
});

/** A plot's points, each with its place in the window. */
export function dotsOf({ canvas, scales, dots }) {
  const { left, top } = canvas.getBoundingClientRect();
  return dots.map(({ x, y, point }) => ({
    point,
    x: left + scales.x.getPixelForValue(x),
    y: top + scales.y.getPixelForValue(y),
  }));
}

export function drawPlots() {
  readTheme();
  const shown = [...view.shown];
  const emphasisOf = emphases();
  const best = new Set(bestWithinLimit().values());
  for (const plot of plots) {
    const { plane } = plot;
    const byCurve = shown.map((curve) => placed(curve, plane));
    const dots = byCurve.flat();
    const own = shown.flatMap((curve, index) =>
      datasetsOf(curve, byCurve[index], emphasisOf(curve)),
    );
    const lines = linesOf(plane, dots);
    plot.dots = dots;
    plot.figure.hidden = dots.length === 0;
    plot.data.datasets = (
      shown.length > MOST_DATASETS ? merged(own) : own
    ).concat(lossesOf(dots, plane), plane.isByLoad ? [] : frontiersOf(plane));
    plot.options.scales = scalesOf(plane, dots, lines);
    plot.marks = {
      lines,
      rings: dots
        .filter(({ point }) => (limitOf() ? best.has(point) : point.isWinner))
        .map(({ x, y }) => ({ x, y, colour: theme.ink })),
    };
  }
  for (const plot of plots) plot.update();
}
