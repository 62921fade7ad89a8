import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium, type Browser, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import {
  bareRun,
  json,
  plan,
  result,
  runFiles,
  standInSweeps,
} from "../../runs/support.js";
import { rigsmith, tempProject, type Files } from "../../support/project.js";
import { findTool, tool } from "../rig/tools.js";

let browser: Browser;

beforeAll(async () => {
  const executablePath = findTool("google-chrome") ?? tool("chromium");
  browser = await chromium.launch({ executablePath });
});
afterAll(() => browser.close());

/** Opens a report with no network. `faults` collects errors, dialogs and requests for anything else. */
async function open(files: Files, options = {}) {
  const dir = tempProject(files);
  const ran = rigsmith(dir, ["report", ".", "--html", "page.html", "--json"]);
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
function drawn(page: Page, id: string): Promise<any[]> {
  return page.evaluate((canvas) => {
    const chart = (globalThis as any).Chart.getChart(canvas);
    return chart.data.datasets.map((set: any, index: number) => ({
      label: set.label,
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

async function hover(page: Page, id: string, position: any) {
  await page.locator(`#${id}`).hover({ position });
  return page.getByRole("tooltip").innerText();
}

test.each([1, 5, 30])("draws a line per job and the front: %i", async (n) => {
  const { page, faults, rows } = await open(standInSweeps(n));
  const sets = await drawn(page, "throughput");
  const front = sets.pop();
  expect(front.values).toEqual(
    rows
      .filter((row) => row.pareto)
      .map((row) => [row.median_intvty, row.tput_per_gpu])
      .sort((a, b) => a[0] - b[0]),
  );
  expect(sets.filter(({ style }) => style !== "crossRot")).toHaveLength(n);
  expect((await drawn(page, "ttft")).flatMap((set) => set.values)).toEqual(
    rows.filter((r) => r.completed).map((r) => [r.concurrency, r.median_ttft]),
  );
  expect(await page.locator("#legend button").count()).toBe(n);
  expect(await section(page, "Points").locator("tbody tr").count()).toBe(
    rows.length,
  );
  expect(faults).toEqual([]);
});

test("shows a partial point as a cross, with its details on hover", async () => {
  const { page, rows } = await open(standInSweeps(5));
  const row = rows.find(({ status }) => status === "partial");
  for (const id of ["throughput", "ttft"]) {
    const cross = (await drawn(page, id)).find((s) => s.style === "crossRot");
    const details = await hover(page, id, cross.places[0]);
    expect(details).toContain(row.job);
    expect(details).toContain("partial: 2048 of 2560 requests completed");
    expect(details).toContain(row.tput_per_gpu.toFixed(1));
  }
  expect(await page.locator("tr.failed").innerText()).toContain("no request");
});

test("filters, picks and sorts", async () => {
  const { page, faults } = await open(standInSweeps(30));
  await page.getByLabel("Filter jobs").fill("2p1d tp8");
  await page.getByLabel("Log throughput").check();
  const shown = section(page, "Points").locator("tbody tr:visible");
  expect(await shown.count()).toBe(7);
  await page.locator("#legend button:visible").click();
  await page.getByRole("button", { name: "conc" }).click();
  await expect
    .poll(() => drawn(page, "ttft"), { timeout: 60_000 })
    .toMatchObject([{ label: "stand-in-2p1d-tp8", width: 3 }]);
  const first = shown.locator("td").nth(2);
  expect(await first.innerText()).toBe("256");
  expect(faults).toEqual([]);
});

test("a long table shows the first rows of its order, and the rest when asked", async () => {
  const loads = Array.from({ length: 501 }, (_, index) => index + 1);
  const { page } = await open(runFiles("a", { loads }));
  const shown = section(page, "Points").locator("tbody tr:not([hidden])");
  await page.getByText("conc", { exact: true }).click();
  expect(await shown.count()).toBe(500);
  expect(await shown.first().locator("td").nth(2).innerText()).toBe("501");
  await page.getByText("Show all 501 rows").press("Enter");
  expect(await shown.count()).toBe(501);
});

test("gives each workload a front of its own", async () => {
  const { page } = await open({
    "a_c8_gpus_1.json": result({ model_id: "small" }),
    "b_c8_gpus_8.json": result({ model_id: "large" }),
  });
  await page.getByLabel("Workload").selectOption({ label: "large" });
  expect(await drawn(page, "throughput")).toMatchObject([
    { label: "b" },
    { label: "Pareto front", values: [[50, 750]] },
  ]);
});

test("keeps names as text", async () => {
  const name = `</script><img src=x onerror=alert(1)>"'&amp;<!--<script>$&`;
  const { page, faults } = await open({
    "plan.json": plan({ aggregated: 2 }, { name, model: { name } }),
    "status.json": json({
      state: "FAILED",
      cause: { reason: name, logTail: name },
    }),
    "a.json": result(),
    "<img src=y>.json": "{",
  });
  const [line] = await drawn(page, "throughput");
  expect(await hover(page, "throughput", line.places[0])).toContain(name);
  expect(await page.locator("#legend").innerText()).toBe(name);
  expect(await page.locator("pre").textContent()).toBe(name);
  expect(await page.locator("td").first().innerText()).toBe(name);
  expect(await page.locator("img").count()).toBe(0);
  expect(faults).toEqual([]);
});

test("opens when no point has anything to plot", async () => {
  const { page, faults } = await open({ "a.json": result({ completed: 0 }) });
  expect(await page.locator("header p").innerText()).toContain("1 failed");
  expect(faults).toEqual([]);
});

const cause = {
  program: "vllm-decode-0",
  reason: "CUDA out of memory",
  log: "/a/logs/vllm-decode-0.log",
  logTail: "loading\ntorch.OutOfMemoryError",
};
const workloads = ["short", "long"];
const WEEK = {
  ...runFiles("mid/20260101-000000-1", {
    job: "mid",
    workloads,
    speeds: [1, 1.01, 0.99],
  }),
  ...runFiles("mid/20260102-000000-1", {
    job: "mid",
    workloads,
    speeds: [0.9, 0.91, 0.89],
  }),
  ...runFiles("b", {
    job: "mid-curve-with-a-rather-long-name-max-num-seqs-128",
    speeds: [1.3],
  }),
  ...bareRun("c", {
    job: "broken",
    workloads,
    status: { state: "FAILED", cause },
  }),
  ...bareRun("d", {
    job: "booting",
    status: { state: "RUNNING", phase: "boot" },
  }),
  "e/status.json": json({ job: "nameless", state: "TIMEOUT" }),
};
const PHONE = { viewport: { width: 390, height: 800 }, hasTouch: true };
const section = (page: Page, title: string) =>
  page.locator("section", {
    has: page.getByRole("heading", { name: title, exact: true }),
  });

test("shows a loss against the run before, and each run that did not complete", async () => {
  const { page, faults } = await open(WEEK);
  expect(await page.locator(".verdict.has-loss").innerText()).toContain(
    "4 worse. The greatest loss is 10.0%",
  );
  const losses = (await drawn(page, "throughput")).find(
    ({ label }) => label === "Losses",
  );
  expect(losses.values.slice(0, 2)).toEqual([
    [50, 3000],
    [50, 2700],
  ]);
  expect(await page.locator("td.loss").allInnerTexts()).toEqual(
    Array(4).fill("-10.0%"),
  );
  expect(await page.locator("#legend").innerText()).toContain(
    "booting running",
  );

  await page
    .getByLabel("Workload")
    .selectOption({ label: "long: org/model, 2048 in, 128 out" });
  await page.getByText("The end of the log").press("Enter");
  const ends = await section(page, "Runs that did not complete").innerText();
  expect(ends).toMatch(
    /CUDA out of memory[^]*c\/logs\/vllm-decode-0.log[^]*OutOfMemoryError[^]*nameless/,
  );
  expect(ends).not.toContain("booting");
  expect(faults).toEqual([]);
});

test("shows a job alone by its whole name, counts what is shown, and keeps that after Back", async () => {
  const { page } = await open(WEEK);
  await page.getByLabel("Filter jobs").fill("mid");
  await page.goto("about:blank");
  await page.goBack();
  expect(await page.getByLabel("Filter jobs").inputValue()).toBe("mid");
  expect(await page.locator("#summary").innerText()).toMatch(
    /^1 job · 8 points/,
  );
  expect((await drawn(page, "ttft")).filter(({ style }) => style)).toHaveLength(
    4,
  );
});

test.each([1280, 390])("cuts off nothing at %i px", async (width) => {
  const { page } = await open(
    { ...WEEK, ...standInSweeps(30) },
    { viewport: { width, height: 800 } },
  );
  const overflows = await page
    .locator("html, .scroll, #legend")
    .evaluateAll((all) => all.map((box) => box.scrollWidth - box.clientWidth));
  expect(Math.max(...overflows)).toBe(0);
  expect(
    await page
      .locator("#legend")
      .evaluate((box) => box.scrollHeight - box.clientHeight),
  ).toBe(0);
});

test("a tooltip comes with a tap or an arrow key, and goes with a tap elsewhere or Escape", async () => {
  const { page } = await open(standInSweeps(1), PHONE);
  const [line] = await drawn(page, "throughput");
  const isShown = () => page.getByRole("tooltip").isVisible();
  await page.locator("#throughput").tap({ position: line.places[2] });
  expect(await isShown()).toBe(true);
  await page.locator("h1").tap();
  expect(await isShown()).toBe(false);
  await page.locator("#ttft").press("ArrowRight");
  expect(await isShown()).toBe(true);
  await page.keyboard.press("Escape");
  expect(await isShown()).toBe(false);

  await page.getByRole("button", { name: "conc" }).press("Enter");
  expect(await page.locator("th[aria-sort=descending]").innerText()).toBe(
    "conc",
  );
});

test("the plots follow the theme, and are light on paper", async () => {
  const { page } = await open(standInSweeps(1));
  const colours = async () =>
    (await drawn(page, "ttft")).map(({ colour, ink }) => [colour, ink])[0];
  const light = await colours();
  await page.emulateMedia({ colorScheme: "dark" });
  await expect
    .poll(colours, { timeout: 60_000 })
    .toEqual(["#5fa0f7ff", "#9aa4b1"]);
  await page.evaluate("dispatchEvent(new Event('beforeprint'))");
  expect(await colours()).toEqual(light);
  expect((await page.locator("#ttft").boundingBox())!.width).toBe(660);
});
