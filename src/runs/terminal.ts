import { displayWidth, visible } from "../formats/plain.js";
import { groupsOf, sum } from "../formats/stored/lists.js";
import type { Column, Row, Table } from "./table.js";

const WIDTH = 100;
const GAP = "  ";

interface Laid {
  readonly column: Column;
  readonly index: number;
  readonly heading: readonly string[];
  readonly width: number;
  place: "column" | NonNullable<Column["ifNarrow"]>[0];
}

export function tablesText(tables: readonly Table[]): string {
  return tables.map(tableText).join("\n");
}

/** Breaks at spaces only, so that a path stays whole. */
export function wrapped(text: string, indent = ""): string[] {
  if (indent.length + displayWidth(text) <= WIDTH) return [indent + text];
  const [first, ...words] = text.split(" ");
  const lines = [indent + first];
  for (const word of words) {
    const longer = `${lines.at(-1)} ${word}`;
    if (displayWidth(longer) <= WIDTH) lines[lines.length - 1] = longer;
    else lines.push(indent + indent + word);
  }
  return lines;
}

function tableText({ title, columns, rows: given, note }: Table): string {
  const rows = given.map((row) => ({ ...row, cells: row.cells.map(visible) }));
  const laid = layOut(columns, rows);
  const [shown, above, below] = (["column", "above", "below"] as const).map(
    (place) => laid.filter((own) => own.place === place),
  ) as [Laid[], Laid[], Laid[]];
  const lineOf = (cellOf: (own: Laid) => string | undefined): string =>
    shown
      .map((own) => {
        const cell = cellOf(own) ?? "";
        const space = " ".repeat(Math.max(0, own.width - displayWidth(cell)));
        return own.column.isText ? cell + space : space + cell;
      })
      .join(GAP)
      .trimEnd();
  const named = (
    { cells }: Row,
    among: readonly Laid[],
    joint: string,
  ): string[] =>
    among.flatMap(({ column, index }) =>
      cells[index] === "-" ? [] : visible(column.name) + joint + cells[index],
    );
  const linesOf = (row: Row): string[] => {
    const full = lineOf(({ index }) => row.cells[index]);
    const explained =
      displayWidth(full) > WIDTH &&
      shown.find(({ column }) => column.hasReason);
    const [word, reason] = explained
      ? splitReason(row.cells[explained.index])
      : [];
    const details = [
      ...(reason ? [reason] : []),
      ...named(row, below, ": "),
      ...(row.details ?? []).map(visible),
    ];
    return [
      reason
        ? lineOf((own) => (own === explained ? word : row.cells[own.index]))
        : full,
      ...details.flatMap((detail) => wrapped(detail, GAP)),
      ...(row.command ? [GAP + visible(row.command)] : []),
    ];
  };
  return [
    `${title}:`,
    ...[0, 1]
      .map((line) => lineOf(({ heading }) => heading[line]))
      .filter(Boolean),
    ...groupsOf(rows, (row) => named(row, above, " ")).flatMap((alike) => {
      const group = named(alike[0], above, " ").join(", ");
      return [
        ...(above.length > 0 ? wrapped(`${group || "others"}:`) : []),
        ...alike.flatMap(linesOf),
      ];
    }),
    ...(note ? note.split("\n").flatMap((line) => wrapped(line)) : []),
    "",
  ].join("\n");
}

/** Columns give way in their turn until the table fits. */
function layOut(columns: readonly Column[], rows: readonly Row[]): Laid[] {
  const laid = columns.map((column, index): Laid => {
    const heading = (column.heading ?? [column.name, column.unit ?? ""]).map(
      visible,
    );
    const cells = rows.map(({ cells: own }) =>
      column.hasReason ? splitReason(own[index])[0] : (own[index] ?? ""),
    );
    const width = [...heading, ...cells].reduce(
      (most, cell) => Math.max(most, displayWidth(cell)),
      0,
    );
    return { column, index, heading, width, place: "column" };
  });
  const fits = (): boolean =>
    sum(
      laid.map(({ place, width }) =>
        place === "column" ? width + GAP.length : 0,
      ),
    ) <=
    WIDTH + GAP.length;
  const inTurn = laid
    .flatMap((own) =>
      own.column.ifNarrow ? [[own, ...own.column.ifNarrow] as const] : [],
    )
    .sort((a, b) => a[2] - b[2]);
  for (const [own, place] of inTurn) if (!fits()) own.place = place;
  // A wide column that gave way late may have left room for those before it.
  for (const [own] of inTurn.toReversed()) {
    const { place } = own;
    own.place = "column";
    if (!fits()) own.place = place;
  }
  return laid;
}

function splitReason(cell = ""): [word: string, reason?: string] {
  const colon = cell.indexOf(": ");
  return colon < 0 ? [cell] : [cell.slice(0, colon), cell.slice(colon + 2)];
}
