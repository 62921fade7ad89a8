// Draws the report in the browser. Every figure and verdict arrives ready, and names are only ever set as text.
/* global axis, logAxis, withTicks */
const { Chart } = window;
const byId = (id) => document.getElementById(id);
const theme = (name) =>
  getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

const SHAPES = ["circle", "triangle", "rect", "rectRot"];
const COLOURS = theme("jobs").split(/\s+/);
const curves = JSON.parse(byId("curves").textContent).map((curve, index) => ({
  ...curve,
  colour: COLOURS[index % COLOURS.length],
  shape: SHAPES[Math.floor(index / COLOURS.length) % SHAPES.length],
  onFront: curve.points.some((point) => point.onFront),
}));
const picked = new Set();
let pointedAt;
let isCrowded = false;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function marker({ shape, colour }) {
  const made = element("i", `marker ${shape}`);
  made.style.background = colour;
  return made;
}

// --- Which jobs are shown, and how strongly ---

function isShown({ label, workload }) {
  const words = byId("filter").value.toLowerCase().split(" ");
  return (
    ["", String(workload)].includes(byId("workload").value) &&
    words.every((word) => label.toLowerCase().includes(word))
  );
}

/** In a crowd, the jobs that reach the front stand out until the reader picks others. */
function emphasisOf(curve) {
  if (curve === pointedAt || picked.has(curve)) return "strong";
  if (pointedAt || [...picked].some(isShown)) return "faint";
  return isCrowded && !curve.onFront ? "quiet" : "plain";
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
    borderColor: curve.colour + alpha,
    backgroundColor: curve.colour + alpha,
    borderWidth: width,
    pointBorderWidth: showLine ? 0 : 2,
    pointHoverBorderWidth: showLine ? 0 : 3,
    pointRadius: showLine ? size : size + 2,
    pointHoverRadius: 8,
  };
}

// --- The plots ---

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

/** A band for each workload. It breaks where a filter hides a point, so it never shows a false front. */
function frontsOf(shown) {
  return [...new Set(shown.map(({ workload }) => workload))].map(
    (workload) => ({
      label: "Pareto front",
      data: curves
        .filter((curve) => curve.workload === workload)
        .flatMap((curve) =>
          curve.points
            .filter((point) => point.onFront)
            .map((point) => ({ point, isVisible: shown.includes(curve) })),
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
      borderColor: theme("front"),
      backgroundColor: theme("front"),
      borderWidth: 9,
      borderJoinStyle: "round",
      pointRadius: 10,
      pointHoverRadius: 10,
      pointBorderWidth: 0,
    }),
  );
}

// The band lies under the points, and must not take their hover.
Chart.Interaction.modes.nearestPoint = (chart, event) => {
  const near = chart.data.datasets.flatMap(({ curve }, datasetIndex) =>
    (curve ? chart.getDatasetMeta(datasetIndex).data : []).map((dot, index) => {
      const distance = Math.hypot(dot.x - event.x, dot.y - event.y);
      return { element: dot, datasetIndex, index, distance };
    }),
  );
  return near
    .filter(({ distance }) => distance < 20)
    .sort((a, b) => a.distance - b.distance)
    .slice(0, 1);
};

function createPlot(id) {
  const found = (chart, [hit]) => {
    const { curve, data } = chart.data.datasets[hit?.datasetIndex] ?? {};
    return { curve, point: data?.[hit.index].point };
  };
  byId(id).addEventListener("mouseleave", () => {
    byId("details").hidden = true;
    pointAt(undefined);
  });
  return new Chart(byId(id), {
    type: "scatter",
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "nearestPoint" },
      plugins: { legend: { display: false }, tooltip: { enabled: false } },
      onHover(event, hits, chart) {
        const { curve, point } = found(chart, hits);
        showDetails(curve, point, event.native);
        pointAt(curve);
      },
      onClick: (_, hits, chart) => pick(found(chart, hits).curve),
    },
  });
}

function showDetails(curve, point, { clientX, clientY }) {
  const box = byId("details");
  box.hidden = !point;
  if (!point) return;
  const pairs = point.details.flatMap(([name, value]) => [
    element("dt", "", name),
    element("dd", "", value),
  ]);
  box.replaceChildren(
    element("h2", "", marker(curve), curve.label),
    element("div", point.status, point.verdict),
    element("dl", "", ...pairs),
    element("small", "", point.workload),
  );
  // Above and to the right, where the curves are not.
  const { offsetWidth: width, offsetHeight: height } = box;
  const fitsRight = clientX + width + 32 < innerWidth;
  const left = fitsRight ? clientX + 16 : clientX - width - 16;
  box.style.left = `${Math.max(0, left)}px`;
  box.style.top = `${Math.max(8, clientY - height - 8)}px`;
}

function draw() {
  const shown = curves.filter(isShown);
  isCrowded = shown.length > 8 && shown.some(({ onFront }) => onFront);
  const valuesOf = ({ data }, key) =>
    data.datasets.flatMap((set) => set.data.flatMap((dot) => dot[key] ?? []));

  throughput.data.datasets = shown
    .flatMap((curve) => datasetsOf(curve, "interactivity", "throughput"))
    .concat(frontsOf(shown));
  const perGpu = "Throughput per GPU (tok/s)";
  throughput.options.scales = {
    x: axis("Median interactivity (tok/s/user)", "linear"),
    y: byId("log-scale").checked
      ? logAxis(perGpu, valuesOf(throughput, "y"))
      : axis(perGpu, "linear"),
  };
  ttft.data.datasets = shown.flatMap((c) =>
    datasetsOf(c, "concurrency", "ttft"),
  );
  const loads = valuesOf(ttft, "x");
  ttft.options.scales = {
    x: withTicks(axis("Concurrency", "logarithmic", loads), loads),
    y: logAxis("Median time to first token (s)", valuesOf(ttft, "y")),
  };
  for (const item of document.querySelectorAll("[data-curve]")) {
    item.hidden = !isShown(curves[item.dataset.curve]);
  }
  restyle();
}

function restyle() {
  for (const plot of [throughput, ttft]) {
    for (const set of plot.data.datasets) {
      if (set.curve) Object.assign(set, styleOf(set));
    }
    plot.update();
  }
}

function pointAt(curve) {
  if (curve === pointedAt) return;
  pointedAt = curve;
  // Chart.js replays the last event after an update, so one must not start inside its handler.
  requestAnimationFrame(restyle);
}

function pick(curve) {
  if (!curve) return;
  if (!picked.delete(curve)) picked.add(curve);
  curve.button.setAttribute("aria-pressed", picked.has(curve));
  requestAnimationFrame(restyle);
}

// --- The legend and the tables ---

function addLegend() {
  byId("legend").classList.toggle("many", curves.length > 8);
  for (const [index, curve] of curves.entries()) {
    if (curve.points.length === 0) continue;
    const kind = curve.onFront ? "on-front" : "";
    curve.button = element("button", kind, marker(curve), curve.label);
    curve.button.dataset.curve = index;
    curve.button.setAttribute("aria-pressed", false);
    curve.button.addEventListener("click", () => pick(curve));
    byId("legend").append(curve.button);
  }
}

function sortBy(heading) {
  const { cellIndex } = heading;
  const [body] = heading.closest("table").tBodies;
  const sign = heading.ariaSort === "descending" ? 1 : -1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const textOf = (row) => row.cells[cellIndex].textContent;
  const compare = (a, b) =>
    (a === "-") - (b === "-") ||
    sign * (a - b || a.localeCompare(b, "en", { numeric: true }));
  body.append(...[...body.rows].sort((a, b) => compare(textOf(a), textOf(b))));
}

function listen() {
  for (const item of document.querySelectorAll("[data-curve]")) {
    const curve = curves[item.dataset.curve];
    item.cells?.[0].prepend(marker(curve));
    item.addEventListener("mouseenter", () => pointAt(curve));
    item.addEventListener("mouseleave", () => pointAt(undefined));
  }
  for (const heading of document.querySelectorAll("th")) {
    heading.addEventListener("click", () => sortBy(heading));
  }
  document.querySelector(".controls").addEventListener("input", draw);
}

Chart.defaults.color = theme("soft");
Chart.defaults.borderColor = theme("rule");
Chart.defaults.font.family = "system-ui, sans-serif";
const throughput = createPlot("throughput");
const ttft = createPlot("ttft");
addLegend();
listen();
draw();
