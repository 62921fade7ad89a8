// The two plots.
import { axis, logAxis, withTicks } from "./axes.js";
import { byId, curves, view } from "./curves.js";

const { Chart } = window;
let theme;
let isCrowded = false;
let hasPicks = false;

function readTheme() {
  const style = getComputedStyle(document.body);
  const names = new Set([
    "soft",
    "rule",
    "front",
    "loss-line",
    ...curves.map(({ colour }) => colour),
  ]);
  return Object.fromEntries(
    [...names].map((name) => [
      name,
      style.getPropertyValue(`--${name}`).trim(),
    ]),
  );
}

/** In a crowd, the jobs that reach the front or have a loss stand out until the reader picks others. */
function emphasisOf(curve) {
  if (curve === view.pointedAt || view.picked.has(curve)) return "strong";
  if (view.pointedAt || hasPicks) return "faint";
  return isCrowded && !curve.onFront && !curve.hasLoss ? "quiet" : "plain";
}

const LOOKS = {
  strong: { alpha: "ff", width: 3, radius: 5, order: 0 },
  plain: { alpha: "ff", width: 2, radius: 4, order: 1 },
  quiet: { alpha: "59", width: 1, radius: 3, order: 2 },
  faint: { alpha: "26", width: 1, radius: 2.5, order: 2 },
};

function styleOf({ curve, showLine }) {
  const emphasis = emphasisOf(curve);
  // A cross is news even in a crowd.
  const { alpha, width, radius, order } =
    LOOKS[emphasis === "quiet" && !showLine ? "plain" : emphasis];
  const size = curve.shape === "circle" && showLine ? radius : radius * 1.3;
  return {
    order: showLine ? order : order - 0.5,
    borderColor: theme[curve.colour] + alpha,
    backgroundColor: theme[curve.colour] + alpha,
    borderWidth: width,
    borderDash: curve.isOld ? [5, 4] : [],
    pointBorderWidth: showLine ? 0 : 2,
    pointRadius: showLine ? size : size + 2,
  };
}

function placed(points, x, y) {
  return points
    .filter((point) => point[x] > 0 && point[y] > 0)
    .map((point) => ({ x: point[x], y: point[y], point }));
}

/** A line through a job's complete points, and a cross for each of the others. */
function datasetsOf(curve, x, y) {
  const all = placed(curve.points, x, y);
  return [true, false]
    .map((isComplete) => ({
      curve,
      label: curve.label,
      data: all.filter(({ point }) => (point.status === "ok") === isComplete),
      showLine: isComplete,
      pointStyle: isComplete ? curve.shape : "crossRot",
      clip: 10,
    }))
    .filter(({ data }) => data.length > 0);
}

/** A stroke from where each point that got worse was to where it is. */
function lossesOf(shown, x, y) {
  const data = shown
    .flatMap(({ points }) => points)
    .map((point) => placed(point.fellFrom ? [point.fellFrom, point] : [], x, y))
    .flatMap((ends) =>
      ends.length === 2 ? [...ends, { x: null, y: null }] : [],
    );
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

/** A band for each workload. It breaks where a filter hides a point, so it never shows a false front. */
function frontsOf(shown) {
  return [
    ...new Set(
      shown
        .filter(({ onFront }) => onFront)
        .map(({ workloads }) => workloads[0]),
    ),
  ].map((workload) => ({
    label: "Pareto front",
    data: curves
      .filter((curve) => curve.workloads[0] === workload)
      .flatMap((curve) =>
        curve.points
          .filter((point) => point.onFront)
          .map((point) => ({ point, isVisible: view.shown.has(curve) })),
      )
      .sort((a, b) => a.point.interactivity - b.point.interactivity)
      .map(({ point, isVisible }) =>
        isVisible
          ? { x: point.interactivity, y: point.throughput }
          : { x: null, y: null },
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

function createPlot(id) {
  return new Chart(byId(id), {
    type: "scatter",
    options: {
      animation: false,
      maintainAspectRatio: false,
      // The page listens itself: Chart.js replays the last touch after each update.
      events: [],
      plugins: { legend: { display: false }, tooltip: { enabled: false } },
    },
  });
}

Chart.defaults.font.family = "system-ui, sans-serif";
export const plots = ["throughput", "ttft"].map(createPlot);

/** A plot's points, each with its place in the window. */
export function dotsOf(plot) {
  const { left, top } = plot.canvas.getBoundingClientRect();
  return plot.data.datasets.flatMap(({ curve, data }, set) =>
    (curve ? plot.getDatasetMeta(set).data : []).map(({ x, y }, index) => ({
      curve,
      point: data[index].point,
      x: left + x,
      y: top + y,
    })),
  );
}

export function drawPlots() {
  const [throughput, ttft] = plots;
  const shown = [...view.shown];
  theme = readTheme();
  isCrowded =
    shown.filter(({ hasLine }) => hasLine).length > 8 &&
    shown.some(({ onFront }) => onFront);
  const valuesOf = ({ data }, key) =>
    data.datasets.flatMap((set) => set.data.flatMap((dot) => dot[key] ?? []));

  throughput.data.datasets = shown
    .flatMap((curve) => datasetsOf(curve, "interactivity", "throughput"))
    .concat(lossesOf(shown, "interactivity", "throughput"), frontsOf(shown));
  const perGpu = "Throughput per GPU (tok/s)";
  throughput.options.scales = {
    x: axis("Median interactivity (tok/s/user)", "linear"),
    y: byId("log-scale").checked
      ? logAxis(perGpu, valuesOf(throughput, "y"))
      : axis(perGpu, "linear"),
  };
  ttft.data.datasets = shown
    .flatMap((curve) => datasetsOf(curve, "concurrency", "ttft"))
    .concat(lossesOf(shown, "concurrency", "ttft"));
  const loads = valuesOf(ttft, "x");
  ttft.options.scales = {
    x: withTicks(axis("Concurrency", "logarithmic", loads), loads),
    y: logAxis("Median time to first token (s)", valuesOf(ttft, "y")),
  };
  for (const { config } of plots) {
    for (const scale of Object.values(config.options.scales)) {
      scale.title.color = scale.ticks.color = theme.soft;
      scale.grid = scale.border = { color: theme.rule };
    }
  }
  restyle();
}

export function restyle() {
  hasPicks = [...view.picked].some((curve) => view.shown.has(curve));
  for (const plot of plots) {
    for (const set of plot.data.datasets) {
      if (set.curve) Object.assign(set, styleOf(set));
    }
    plot.update();
  }
}
