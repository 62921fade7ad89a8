// The page: one file that holds its data, its style and its plotting library.
/* oxlint-disable import/default -- `?raw` gives the text, not the module */
import address from "../../../templates/report/address.js?raw";
import axes from "../../../templates/report/axes.js?raw";
import curves from "../../../templates/report/curves.js?raw";
import details from "../../../templates/report/details.js?raw";
import limit from "../../../templates/report/limit.js?raw";
import marks from "../../../templates/report/marks.js?raw";
import style from "../../../templates/report/page.css?raw";
import source from "../../../templates/report/page.html.eta?raw";
import script from "../../../templates/report/page.js?raw";
import picks from "../../../templates/report/picks.js?raw";
import plots from "../../../templates/report/plots.js?raw";
import save from "../../../templates/report/save.js?raw";
import tablesStyle from "../../../templates/report/tables.css?raw";
import tables from "../../../templates/report/tables.js?raw";
import { htmlText, scriptJson } from "../../formats/html.js";
import { template } from "../../formats/template.js";
import { pageData, type PageContent } from "./data.js";
import { newsOf } from "./news.js";
import { replacedOf } from "./replaced.js";

/** Each follows those whose values it reads as it loads. */
const SCRIPTS = [
  curves,
  axes,
  marks,
  limit,
  details,
  plots,
  save,
  tables,
  picks,
  address,
  script,
];

const render = template<object>(source);

/** `library` is the text of Chart.js. */
export function reportPage(content: PageContent, library: string): string {
  const { report, comparison, baseline, rankings } = content;
  const replaced = replacedOf(report.curves, baseline);
  const data = pageData(content, replaced);
  return render({
    text: htmlText,
    title: rankings
      ? "Choosing a deployment"
      : baseline
        ? "Benchmark comparison"
        : "Benchmark report",
    news: comparison && newsOf(comparison, report.curves, baseline),
    warnings: report.warnings,
    figuresNote: data.figuresNote,
    data: scriptJson(data),
    style: style + tablesStyle,
    library,
    // The scripts become one module.
    script: SCRIPTS.join("").replaceAll(/^import [^;]*;\n/gm, ""),
  });
}
