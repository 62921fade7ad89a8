// Joins the controls, the legend, the plots and the tables.
import {
  byId,
  curves,
  element,
  filteredCurves,
  marker,
  summaryOf,
  view,
} from "./curves.js";
import { hideDetails, showDetails } from "./details.js";
import { dotsOf, drawPlots, plots, restyle } from "./plots.js";
import { curvesOf, filterTables, prepareTables } from "./tables.js";

const controls = document.querySelector(".controls");

function draw() {
  view.shown = new Set(filteredCurves());
  view.pointedAt = undefined;
  byId("summary").textContent = summaryOf([...view.shown]);
  for (const curve of curves) curve.button.hidden = !view.shown.has(curve);
  hideDetails();
  filterTables();
  drawPlots();
}

// --- The controls live in the address, so that Back and a link both bring a view back ---

function saveControls() {
  const given = [...new FormData(controls)].filter(([, value]) => value);
  history.replaceState(null, "", `#${new URLSearchParams(given).toString()}`);
}

function restoreControls() {
  const saved = new URLSearchParams(location.hash.slice(1));
  byId("filter").value = saved.get("filter") ?? "";
  byId("log-scale").checked = saved.has("log");
  byId("workload").value = saved.get("workload") ?? "";
  if (byId("workload").selectedIndex < 0) byId("workload").value = "";
  draw();
}

// --- Pointing and picking ---

function pointAt(curve) {
  const drawn = curve?.points.length > 0 ? curve : undefined;
  if (drawn === view.pointedAt) return;
  view.pointedAt = drawn;
  restyle();
}

function pick(curve) {
  if (!curve || curve.points.length === 0) return;
  if (!view.picked.delete(curve)) view.picked.add(curve);
  curve.button.ariaPressed = view.picked.has(curve);
  restyle();
}

function inspect(dot) {
  if (dot) showDetails(dot);
  else hideDetails();
  pointAt(dot?.curve);
}

/** A finger does not hover, and would leave the curve standing out. */
function pointOnHover(item, curve) {
  item.addEventListener("pointerenter", ({ pointerType }) => {
    if (pointerType !== "touch") pointAt(curve);
  });
  item.addEventListener("pointerleave", () => pointAt(undefined));
}

function listenToPlot(plot) {
  const { canvas } = plot;
  const dotAt = ({ clientX, clientY }) => {
    const distance = ({ x, y }) => Math.hypot(x - clientX, y - clientY);
    const near = dotsOf(plot).filter((dot) => distance(dot) < 20);
    return near.sort((a, b) => distance(a) - distance(b))[0];
  };
  let isTouch = false;
  let step = -1;
  canvas.addEventListener("pointerdown", ({ pointerType }) => {
    isTouch = pointerType === "touch";
  });
  canvas.addEventListener("pointermove", (event) => {
    if (event.pointerType !== "touch") inspect(dotAt(event));
  });
  canvas.addEventListener("click", (event) => {
    if (isTouch) inspect(dotAt(event));
    else pick(dotAt(event)?.curve);
  });
  for (const type of ["pointerleave", "blur"])
    canvas.addEventListener(type, () => inspect(undefined));
  canvas.addEventListener("keydown", (event) => {
    const dots = dotsOf(plot);
    const move = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (event.key === "Enter") pick(dots[step]?.curve);
    if (!move || event.altKey || dots.length === 0) return;
    event.preventDefault();
    step = Math.min(Math.max(step + move, 0), dots.length - 1);
    inspect(dots[step]);
  });
}

function addLegend() {
  byId("legend").classList.toggle("many", curves.length > 8);
  for (const curve of curves) {
    const button = element(
      "button",
      curve.onFront ? "on-front" : "",
      marker(curve),
      curve.label,
    );
    if (curve.isOld) button.append(element("small", "", " old"));
    if (curve.points.length === 0) {
      button.append(
        element("small", "", ` ${curve.state?.toLowerCase() ?? "no points"}`),
      );
      button.disabled = true;
    }
    button.ariaPressed = false;
    button.addEventListener("click", () => pick(curve));
    button.addEventListener("focus", () => {
      if (button.matches(":focus-visible")) pointAt(curve);
    });
    button.addEventListener("blur", () => pointAt(undefined));
    pointOnHover(button, curve);
    curve.button = button;
    byId("legend").append(button);
  }
}

// --- A canvas keeps its colours and its size until it is drawn again ---

function setPrinting(isPrinting) {
  document.documentElement.classList.toggle("printing", isPrinting);
  inspect(undefined);
  for (const plot of plots) plot.resize();
  drawPlots();
}

addLegend();
prepareTables();
plots.forEach(listenToPlot);
for (const row of document.querySelectorAll("tbody tr"))
  pointOnHover(row, curvesOf(row)[0]);
controls.addEventListener("submit", (event) => event.preventDefault());
controls.addEventListener("input", () => {
  saveControls();
  draw();
});
for (const type of ["pointerdown", "resize"]) {
  addEventListener(type, ({ target }) => {
    if (!(target instanceof HTMLCanvasElement)) hideDetails();
  });
}
addEventListener("touchmove", () => inspect(undefined), { passive: true });
addEventListener("keydown", ({ key }) => {
  if (key === "Escape") inspect(undefined);
});
addEventListener("hashchange", restoreControls);
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) restoreControls();
});
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
matchMedia("screen and (prefers-color-scheme: dark)").addEventListener(
  "change",
  drawPlots,
);
restoreControls();
