// The reader's limit on latency or interactivity, and the best points within it.
import {
  byId,
  cellOf,
  controls,
  curvesInFocus,
  element,
  figureOf,
  marker,
  report,
} from "./curves.js";

export function limitOf() {
  const value = controls.limit.valueAsNumber;
  const key = controls.on.value;
  return value > 0
    ? { key, value, isLeast: key === "median_intvty" }
    : undefined;
}

/** For each workload in focus, its point of most throughput per GPU within the limit, if it has one. */
export function bestWithinLimit() {
  const limit = limitOf();
  const best = new Map();
  const volume = (point) => (point && figureOf(point, "tput_per_gpu")) ?? 0;
  for (const {
    points,
    workloads: [workload],
  } of limit ? curvesInFocus() : []) {
    for (const point of points) {
      const figure = figureOf(point, limit.key) ?? NaN;
      const isWithin = limit.isLeast
        ? figure >= limit.value
        : figure <= limit.value;
      const counts = isWithin && point.status === "ok" && !point.isOld;
      const rival = best.get(workload);
      best.set(
        workload,
        counts && volume(point) > volume(rival) ? point : rival,
      );
    }
  }
  return best;
}

export function showBest() {
  const key = limitOf()?.key;
  const [option] = controls.on.selectedOptions;
  const { unit, name } = option.dataset;
  byId("limit-unit").textContent = unit;
  const lines = [...bestWithinLimit()].map(([workload, point]) => {
    const line = point
      ? [
          "Best within the limit: ",
          element("b", "", marker(point.curve), point.curve.label),
          `${point.load && ` at ${point.load}`}, with ${cellOf(point, "tput_per_gpu")} tokens/s per GPU and ${[cellOf(point, key), unit, name ?? []].flat().join(" ")}.`,
          point.hasMissed ? " It missed its SLO." : "",
        ]
      : ["No point that is ok is within the limit."];
    if (report.workloads.length > 1)
      line.push(" ", element("small", "", report.workloads[workload]));
    return element("p", "", ...line);
  });
  byId("best").replaceChildren(...lines);
}
