// The box with one point's figures.
import { byId, element, marker, report } from "./curves.js";

/** `x` and `y` are in the window. */
export function showDetails({ curve, point, x, y }) {
  const box = byId("details");
  const pairs = point.details.flatMap((value, index) => [
    element("dt", "", report.details[index]),
    element("dd", "", value),
  ]);
  box.replaceChildren(
    element("h2", "", marker(curve), curve.label),
    element("div", point.status, point.verdict),
    element("dl", "", ...pairs),
    element("small", "", report.workloads[curve.workloads[0]]),
  );
  box.hidden = false;
  // Above and to the right, where the curves are not.
  const { offsetWidth: width, offsetHeight: height } = box;
  const left = x + width + 32 < innerWidth ? x + 16 : x - width - 16;
  const top = y - height - 16 > 0 ? y - height - 12 : y + 16;
  // On the page and not the window, so that it moves with its point.
  box.style.left = `${scrollX + Math.max(8, left)}px`;
  box.style.top = `${scrollY + top}px`;
}

export function hideDetails() {
  byId("details").hidden = true;
}
