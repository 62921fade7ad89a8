// The view lives in the address, so that Back and a link both bring it back.
import { controls, curves, view } from "./curves.js";
import { tables } from "./tables.js";

export function saveView() {
  const saved = new URLSearchParams(
    [...new FormData(document.forms.controls)].filter(([, value]) => value),
  );
  if (!saved.has("limit")) saved.delete("on");
  for (const { id } of view.picked) saved.append("pick", id);
  for (const { id, columns, order } of tables) {
    if (order)
      saved.set(id, `${order.sign < 0 ? "-" : ""}${columns[order.column].id}`);
  }
  history.replaceState(null, "", `#${saved.toString()}`);
}

export function restoreView() {
  const saved = new URLSearchParams(location.hash.slice(1));
  // What a link names may be gone from a later page, and the default then stands.
  document.forms.controls.reset();
  for (const name of ["filter", "workload", "limit", "on"]) {
    if (saved.has(name)) controls[name].value = saved.get(name);
  }
  if (controls.on.selectedIndex < 0) {
    controls.on.selectedIndex = 0;
    controls.limit.value = "";
  }
  controls.log.checked = saved.has("log");
  const picks = new Set(saved.getAll("pick"));
  view.picked = new Set(curves.filter(({ id }) => picks.has(id)));
  for (const table of tables) {
    const [, minus, name] = /^(-?)(.*)$/s.exec(saved.get(table.id) ?? "");
    const column = table.columns.findIndex(({ id }) => id === name);
    table.order = column < 0 ? undefined : { column, sign: minus ? -1 : 1 };
  }
}
