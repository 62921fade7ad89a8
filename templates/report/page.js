// Joins the controls, the legend, the plots and the tables.
import { restoreView, saveView } from "./address.js";
import {
  byId,
  controls,
  element,
  filteredCurves,
  jobs,
  report,
  summaryOf,
  view,
} from "./curves.js";
import { hideDetails, showDetails } from "./details.js";
import { showBest } from "./limit.js";
import { showLegend, showPicks } from "./picks.js";
import { dotsOf, drawPlots, plots } from "./plots.js";
import { savePicture } from "./save.js";
import { addTables, fillTables, fitTables } from "./tables.js";

function draw() {
  view.shown = new Set(filteredCurves());
  view.pointedAt = undefined;
  const shown = [...view.shown];
  byId("summary").textContent = summaryOf(shown);
  byId("workload-name").textContent =
    report.workloads[controls.workload.value] ??
    `All ${report.workloads.length} workloads`;
  byId("nothing").hidden = shown.length > 0;
  byId("charts").hidden = shown.length === 0;
  hideDetails();
  showLegend();
  drawFocus();
}

/** All that follows the picks. */
function drawFocus() {
  drawPlots();
  showKeys();
  showBest();
  showPicks();
  fillTables();
}

/** Only the marks that are drawn are explained. */
function showKeys() {
  const points = plots.flatMap(({ dots }) => dots.map(({ point }) => point));
  const isDrawn = {
    frontier: points.some(({ onFront }) => onFront),
    cross: points.some(({ status }) => status !== "ok"),
    hollow: points.some(
      ({ hasMissed, status }) => hasMissed && status === "ok",
    ),
    old: points.some(({ curve }) => curve.isOld),
    loss: points.some(({ fellFrom }) => fellFrom),
    ring: plots.some(({ marks }) => marks.rings.length > 0),
  };
  for (const key of byId("keys").children)
    key.hidden = !isDrawn[key.dataset.key];
  byId("unplotted").hidden = points.length > 0;
  byId("save-picture").hidden = points.length === 0;
  byId("target-hint").hidden = !points.some(({ curve }) => curve.target);
}

function addControls() {
  byId("workload").hidden = report.workloads.length < 2;
  for (const [index, text] of report.workloads.entries()) {
    const radio = Object.assign(element("input"), {
      type: "radio",
      name: "workload",
      value: index,
    });
    byId("workloads").append(element("label", "", radio, text));
  }
  byId("jobs").append(...jobs.map((job) => new Option(job)));
  const form = document.forms.controls;
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    saveView();
    draw();
  });
  // The arrow keys click too, and must leave the menu open.
  addEventListener("click", ({ target, detail }) => {
    if (detail > 0 && !target.closest("#workload summary"))
      byId("workload").open = false;
  });
  const actions = {
    "save-picture": savePicture,
    "whole-legend": () => {
      showLegend(true);
      showPicks();
    },
    "clear-picks": () => {
      view.picked.clear();
      saveView();
      drawFocus();
    },
    "clear-filter": () => {
      controls.filter.value = controls.workload.value = "";
      saveView();
      draw();
    },
  };
  for (const [id, action] of Object.entries(actions))
    byId(id).addEventListener("click", action);
}

// --- Pointing and picking ---

function pointAt(curve) {
  const drawn =
    view.shown.has(curve) && curve.points.length > 0 ? curve : undefined;
  if (drawn === view.pointedAt) return;
  view.pointedAt = drawn;
  drawPlots();
}

function pick(curve) {
  if (!curve || curve.points.length === 0) return;
  if (!view.picked.delete(curve)) view.picked.add(curve);
  saveView();
  drawFocus();
}

function inspect(dot) {
  if (dot) showDetails(dot);
  else hideDetails();
  pointAt(dot?.point.curve);
}

function listenToEntries() {
  const curveAt = (target) => target.closest?.("#legend button, tr")?.curve;
  // A finger does not hover, and would leave the curve standing out.
  addEventListener("pointerover", ({ target, pointerType }) => {
    if (pointerType === "touch" || target instanceof HTMLCanvasElement) return;
    // Plots that have scrolled away are not worth drawing.
    const { top, bottom } = byId("plots").getBoundingClientRect();
    pointAt(bottom > 0 && top < innerHeight ? curveAt(target) : undefined);
  });
  const legend = byId("legend");
  legend.addEventListener("click", ({ target }) => pick(curveAt(target)));
  legend.addEventListener("focusin", ({ target }) => {
    if (target.matches(":focus-visible")) pointAt(curveAt(target));
  });
  legend.addEventListener("focusout", () => pointAt(undefined));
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
    else pick(dotAt(event)?.point.curve);
  });
  for (const type of ["pointerleave", "blur"])
    canvas.addEventListener(type, () => inspect(undefined));
  canvas.addEventListener("keydown", (event) => {
    const dots = dotsOf(plot);
    const move = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (event.key === "Enter") pick(dots[step]?.point.curve);
    if (!move || event.altKey || dots.length === 0) return;
    event.preventDefault();
    step = Math.min(Math.max(step + move, 0), dots.length - 1);
    inspect(dots[step]);
  });
}

// --- A canvas keeps its colours and its size until it is drawn again ---

function setPrinting(isPrinting) {
  document.documentElement.classList.toggle("printing", isPrinting);
  inspect(undefined);
  for (const plot of plots) plot.resize();
  drawPlots();
}

function restore() {
  restoreView();
  draw();
}

addControls();
addTables(saveView);
listenToEntries();
plots.forEach(listenToPlot);
for (const type of ["pointerdown", "resize"]) {
  addEventListener(type, ({ target }) => {
    if (!(target instanceof HTMLCanvasElement)) hideDetails();
  });
}
addEventListener("resize", fitTables);
addEventListener("touchmove", () => inspect(undefined), { passive: true });
addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  inspect(undefined);
  byId("workload").open = false;
});
addEventListener("hashchange", restore);
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) restore();
});
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
matchMedia("screen and (prefers-color-scheme: dark)").addEventListener(
  "change",
  drawPlots,
);
restore();
