import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { refuse } from "../diagnostics/diagnostic.js";
import { outputCodes } from "../output/codes.js";
import type { PageContent } from "./page/data.js";
import { reportPage } from "./page/index.js";

const PAGE_START =
  /^<!doctype html>[^]{0,999}<meta name="generator" content="rigsmith">/;

export function writePage(path: string, content: PageContent): void {
  const page = reportPage(content, chartLibrary());
  try {
    if (!isForeign(path)) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, page);
      return;
    }
  } catch (error) {
    const message = `cannot write the page: ${(error as Error).message}`;
    refuse(outputCodes["cannot-write"], path, message);
  }
  refuse(
    outputCodes["foreign-file"],
    path,
    `${path} is there already, and is not a page that rigsmith wrote`,
    "name another file with `--html`",
  );
}

function isForeign(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size === 0) return false;
  return !PAGE_START.test(readFileSync(path, "utf8"));
}

/** Chart.js runs only in the browser, so it is read as text from its package and never bundled. */
function chartLibrary(): string {
  const main = createRequire(import.meta.url).resolve("chart.js");
  const text = readFileSync(join(dirname(main), "chart.umd.min.js"), "utf8");
  return text.replace(/^\/\/# sourceMappingURL=.*$/m, "");
}
