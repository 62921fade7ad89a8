import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium, type Browser, type Page } from "playwright-core";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { rigsmith, tempProject, type Files } from "../../support/project.js";
import { findTool, tool } from "../rig/tools.js";

let browser: Browser;

beforeAll(async () => {
  const executablePath = findTool("google-chrome") ?? tool("chromium");
  browser = await chromium.launch({ executablePath });
});
afterAll(() => browser.close());

/** Opens a command's page with no network. `faults` collects errors, dialogs and requests for anything else. */
export async function open(
  files: Files,
  options = {},
  command = ["report", "."],
) {
  const dir = tempProject(files);
  const ran = rigsmith(dir, [...command, "--html", "page.html", "--json"]);
  const url = pathToFileURL(join(dir, "page.html")).href;
  const page = await browser.newPage({ offline: true, ...options });
  onTestFinished(() => page.close());
  const faults: unknown[] = [];
  page.on("pageerror", (error) => faults.push(error));
  page.on("console", (message) => faults.push(message.text()));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on("request", (r) => r.url() === url || faults.push(r.url()));
  await page.goto(url);
  return { page, faults, rows: JSON.parse(ran.stdout) as any[] };
}

/** What a plot draws, with each point's place in its canvas. */
export function drawn(page: Page, id: string): Promise<any[]> {
  return page.evaluate((canvas) => {
    const chart = (globalThis as any).Chart.getChart(canvas);
    return chart.data.datasets.map((set: any, index: number) => ({
      label: set.label,
      part: set.part,
      style: set.pointStyle,
      width: set.borderWidth,
      colour: set.borderColor,
      ink: chart.options.scales.x.ticks.color,
      values: set.data.map(({ x, y }: any) => [x, y]),
      places: chart
        .getDatasetMeta(index)
        .data.map(({ x, y }: any) => ({ x, y })),
    }));
  }, id);
}

export async function hover(page: Page, id: string, position: any) {
  await page.locator(`#${id}`).hover({ position });
  return page.getByRole("tooltip").innerText();
}

/** The lines and rings over a plot. */
export function marks(page: Page, id: string): Promise<any> {
  return page.evaluate(
    (canvas) => (globalThis as any).Chart.getChart(canvas).marks,
    id,
  );
}

export const PHONE = { viewport: { width: 390, height: 800 }, hasTouch: true };
export const section = (page: Page, title: string) =>
  page.locator("section", {
    has: page.getByRole("heading", { name: title, exact: true }),
  });

/** The cells under a heading. */
export function column(page: Page, title: string, heading: string) {
  return section(page, title)
    .locator(`td[data-label^="${heading}"]`)
    .allInnerTexts();
}
