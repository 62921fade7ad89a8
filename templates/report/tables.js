// Sorts and filters the tables.
import { curves, marker, report, view } from "./curves.js";

export function curvesOf(row) {
  return row.dataset.curves.split(" ").map((index) => curves[index]);
}

function sortBy(heading) {
  const { cellIndex } = heading;
  const [body] = heading.closest("table").tBodies;
  const isNumber = heading.classList.contains("number");
  const isAscending = heading.ariaSort
    ? heading.ariaSort === "descending"
    : !isNumber;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = isAscending ? "ascending" : "descending";
  const { compare } = new Intl.Collator("en", { numeric: true });
  const numberIn = (text) => Number(text.replaceAll(/[~%]/g, ""));
  const order = ([a], [b]) =>
    (a === "-") - (b === "-") ||
    (isAscending ? 1 : -1) * (numberIn(a) - numberIn(b) || compare(a, b));
  const keyed = [...body.rows].map((row) => [
    row.cells[cellIndex].textContent,
    row,
  ]);
  for (const [, row] of keyed.sort(order)) body.append(row);
  filterTable(heading.closest("section"));
}

export function prepareTables() {
  for (const table of document.querySelectorAll("table")) {
    const section = table.closest("section");
    section.querySelector(".more").addEventListener("click", () => {
      section.classList.add("whole");
      filterTable(section);
    });
    const headings = [...table.tHead.rows[0].cells];
    const labels = headings.map(({ textContent }) => textContent);
    for (const heading of headings)
      heading.addEventListener("click", () => sortBy(heading));
    for (const row of table.tBodies[0].rows) {
      const [curve, ...others] = curvesOf(row);
      if (curve && others.every(({ job }) => job === curve.job))
        row.cells[0].prepend(marker(curve));
      // On a narrow screen a row is a card, whose cells each need their heading.
      for (const [index, label] of labels.entries())
        row.cells[index].dataset.label = label;
    }
  }
}

function filterTable(section) {
  const rows = [...section.querySelector("tbody").rows];
  const matching = rows.filter((row) =>
    curvesOf(row).some((curve) => view.shown.has(curve)),
  );
  const isWhole = section.classList.contains("whole");
  const shown = new Set(
    isWhole ? matching : matching.slice(0, report.firstRows),
  );
  for (const row of rows) row.hidden = !shown.has(row);
  section.hidden = shown.size === 0;
  const more = section.querySelector(".more");
  more.hidden = shown.size === matching.length;
  more.textContent = `Show all ${matching.length.toLocaleString("en-US")} rows`;
}

export function filterTables() {
  document.querySelectorAll("section:has(table)").forEach(filterTable);
}
