// Builds, sorts and narrows the tables. Only the rows on view are in the document.
import {
  button,
  byId,
  counted,
  curves,
  curvesInFocus,
  element,
  headingText,
  marker,
  report,
} from "./curves.js";
import { saveCsv } from "./save.js";

/** A browser takes many seconds to lay out 10,000 rows, so a table shows more only when asked. */
const [FIRST_ROWS, MORE_ROWS] = [100, 1000];

const slug = (text) =>
  text
    .toLowerCase()
    .match(/[a-z\d]+/g)
    ?.join("-") ?? "";
const classOf = ({ isText, isLesser, isBlank }) =>
  `${isText ? "text" : "number"}${isLesser ? " lesser" : ""}${isBlank ? " unused" : ""}`;

export const tables = report.tables.map((table, index, all) => ({
  ...table,
  // A ranking for each workload has the same title.
  id:
    slug(table.title) +
    (all[index - 1]?.title === table.title ? `-${index + 1}` : ""),
  columns: table.columns.map((column, at) => ({
    isBlank: table.rows.every(({ cells }) => cells[at] === "-"),
    ...column,
    id: slug(headingText(column)),
  })),
  most: FIRST_ROWS,
}));

const collator = new Intl.Collator("en", { numeric: true });

/** By value, and what was not measured last. */
function sorted(rows, { column, sign }) {
  const isBlank = ({ cells }) => cells[column] === "-";
  return rows.toSorted((a, b) => {
    const [x, y] = [a.values?.[column] ?? null, b.values?.[column] ?? null];
    const order =
      x === null || y === null
        ? collator.compare(a.cells[column], b.cells[column])
        : x - y;
    return isBlank(a) - isBlank(b) || sign * order;
  });
}

/** A ranking is an answer, and a part of it would name a false winner. */
function rowsInFocus({ rows, order, isAnswer }) {
  const focus = new Set(curvesInFocus());
  const own = rows.filter(
    (row) => isAnswer || row.curves.some((index) => focus.has(curves[index])),
  );
  return order ? sorted(own, order) : own;
}

function rowElement(row, { columns, isAnswer }) {
  const cells = row.cells.map((text, index) => {
    const cell = element("td", classOf(columns[index]), text);
    // On a narrow screen a row is a card, whose cells each need their heading.
    cell.dataset.label = headingText(columns[index]);
    if (text === "-") cell.classList.add("blank");
    if (columns[index].key === "SLO") cell.classList.add(slug(text) || "blank");
    const gain = row.gains?.[index];
    if (gain) {
      cell.classList.add(gain < 0 ? "loss" : "gain");
      cell.style.setProperty("--size", `${Math.min(100, 4 * Math.abs(gain))}%`);
    }
    return cell;
  });
  const [curve, ...others] = (row.curves ?? []).map((index) => curves[index]);
  if (curve && others.every(({ job }) => job === curve.job))
    cells[0].prepend(marker(curve));
  if (row.point?.isOld) cells.at(-1).append(" (old)");
  const notes = cells.at(isAnswer ? 0 : -1);
  notes.append(
    ...(row.details ?? []).map((line) => element("small", "", line)),
  );
  if (row.logTail) {
    const summary = element("summary", "", "The end of the log");
    notes.append(
      element("details", "", summary, element("pre", "", row.logTail)),
    );
  }
  return Object.assign(element("tr", row.look, ...cells), { curve });
}

export function tableElement(headings, rows) {
  const head = element("thead", "", element("tr", "", ...headings));
  return element(
    "div",
    "scroll",
    element("table", "", head, element("tbody", "", ...rows)),
  );
}

/** Headings stick to the window, unless the table, even without its lesser columns, must scroll in a box. */
export function fitTables() {
  const boxes = [...document.querySelectorAll(".scroll")];
  for (const box of boxes) box.classList.remove("narrow", "wide");
  for (const remedy of ["narrow", "wide"]) {
    const tooWide = boxes.filter(
      (box) => box.firstChild.offsetWidth > box.offsetWidth,
    );
    for (const box of tooWide) box.classList.add(remedy);
  }
}

function fillTable(table) {
  const { section, order, most } = table;
  const rows = rowsInFocus(table);
  section.hidden = rows.length === 0;
  section
    .querySelector("tbody")
    .replaceChildren(
      ...rows.slice(0, most).map((row) => rowElement(row, table)),
    );
  section.querySelectorAll("th").forEach((heading, index) => {
    const way = order?.sign < 0 ? "descending" : "ascending";
    heading.ariaSort = order?.column === index ? way : null;
  });
  const more = section.querySelector(".more");
  more.hidden = rows.length <= most;
  more.textContent =
    rows.length <= most + MORE_ROWS
      ? `Show all ${counted(rows.length, "row")}`
      : `Show ${counted(MORE_ROWS, "more row")} of ${rows.length.toLocaleString("en-US")}`;
}

export function fillTables() {
  tables.forEach(fillTable);
  fitTables();
}

function sortBy(table, column) {
  const { order, columns, section } = table;
  const first = columns[column].isText ? 1 : -1;
  table.order = {
    column,
    sign: order?.column === column ? -order.sign : first,
  };
  fillTable(table);
  section.querySelector(".scroll").scrollTop = 0;
  if (section.getBoundingClientRect().top < 0) section.scrollIntoView();
}

export function addTables(onSort) {
  for (const table of tables) {
    const headings = table.columns.map((column, index) => {
      const sort = () => {
        sortBy(table, index);
        onSort();
      };
      const unit = column.unit ? element("small", "", column.unit) : "";
      return element(
        "th",
        classOf(column),
        button("", sort, column.name, " ", unit),
      );
    });
    const showMore = () => {
      table.most += MORE_ROWS;
      fillTable(table);
      fitTables();
    };
    const save = button(
      "action",
      () => saveCsv(table, rowsInFocus(table)),
      "Save CSV",
    );
    table.section = element(
      "section",
      table.isAnswer ? "panel answer" : "panel",
      element("div", "title", element("h2", "", table.title), save),
      element("p", "note", table.note ?? ""),
      tableElement(headings, []),
      element(
        "p",
        "note left-out",
        "Some columns do not fit. The CSV has them all.",
      ),
      button("action more", showMore),
    );
    byId(table.isAnswer ? "answers" : "tables").append(table.section);
  }
}
