import { readFileSync } from "node:fs";
import type { Locator, Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import {
  json,
  plan,
  result,
  runFiles,
  standInSweeps,
} from "../../runs/support.js";
import {
  PHONE,
  column,
  drawn,
  hover,
  marks,
  open,
  section,
} from "./browser.js";
import { CHANGES, SEARCHES, WEEK } from "./runs.js";

const tenDigits = (value: number) => Number(value.toPrecision(10));

test.each([1, 30])("draws a line per job and the frontier: %i", async (n) => {
  const { page, faults, rows } = await open(standInSweeps(n));
  const sets = await drawn(page, "throughput");
  const front = sets.pop();
  expect(front.values).toEqual(
    rows
      .filter((row) => row.pareto)
      .map((row) => [row.median_intvty, row.tput_per_gpu].map(tenDigits))
      .sort((a, b) => a[0]! - b[0]!),
  );
  expect(sets.filter(({ style }) => style !== "crossRot")).toHaveLength(n);
  expect((await drawn(page, "ttft")).flatMap((set) => set.values)).toEqual(
    rows
      .filter((r) => r.completed)
      .map((r) => [r.concurrency, tenDigits(r.median_ttft)]),
  );
  expect(await page.locator("#legend button").count()).toBe(n);
  expect(await section(page, "Points").locator("tbody tr").count()).toBe(
    Math.min(100, rows.length),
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
  const loads = Array.from({ length: 101 }, (_, index) => index + 1);
  const { page } = await open(runFiles("a", { loads }));
  const shown = section(page, "Points").locator("tbody tr:not([hidden])");
  await page.getByRole("button", { name: "concurrency" }).click();
  expect(await shown.count()).toBe(100);
  expect(await shown.first().locator("td").nth(2).innerText()).toBe("101");
  await page.getByText("Show all 101 rows").press("Enter");
  expect(await shown.count()).toBe(101);
});

test("gives each workload a frontier of its own", async () => {
  const { page } = await open({
    "a_c8_gpus_1.json": result({ model_id: "small" }),
    "b_c8_gpus_8.json": result({ model_id: "large" }),
  });
  await page.getByText("All 2 workloads").click();
  await page.getByLabel("large").check();
  expect(await drawn(page, "throughput")).toMatchObject([
    { label: "b" },
    { label: "Pareto frontier", values: [[50, 750]] },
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

test("shows a loss against the run before, and each run that did not complete", async () => {
  const { page, faults } = await open(WEEK);
  expect(await page.locator("#news.has-loss").innerText()).toContain(
    "mid: throughput -10.0% at concurrency 8 of short (and 3 more points)",
  );
  const losses = (await drawn(page, "throughput")).find(
    ({ label }) => label === "Losses",
  );
  expect(losses.values.slice(0, 2)).toEqual([
    [50, 3000],
    [50, 2700],
  ]);
  expect((await drawn(page, "ttft")).map(({ label }) => label)).not.toContain(
    "Losses",
  );
  expect(await page.locator("td.loss").allInnerTexts()).toEqual(
    Array(4).fill("-10.0%"),
  );
  expect(await page.locator("#legend").innerText()).toContain(
    "booting running",
  );

  await page.locator("#workload-name").click();
  await page.getByLabel("long: org/model, 2048 in, 128 out").check();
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
    "concurrency",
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

const legend = (page: Page, name: string) =>
  page.locator("#legend button", { hasText: name });
const curveOf = async (page: Page, id: string, label: string, part = "line") =>
  (await drawn(page, id)).find(
    (set) => set.label.startsWith(label) && set.part === part,
  );
const frontierOf = async (page: Page) =>
  (await drawn(page, "throughput")).find(
    ({ label }) => label === "Pareto frontier",
  ).values;

async function saved(page: Page, button: Locator) {
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    button.click(),
  ]);
  return readFileSync(await download.path());
}

describe("a comparison", () => {
  const COMPARE = ["compare", "old", "new"];

  test.each([1280, 390])(
    "opens with the jobs that broke or changed, at %i px",
    async (width) => {
      const { page, faults } = await open(
        CHANGES,
        { viewport: { width, height: 800 } },
        COMPARE,
      );
      const news = page.locator("#news");
      expect(await news.innerText()).toMatch(
        /Broke\s+crashed: .*CUDA out of memory\s+Worse\s+slower: throughput -10.0% at concurrency 8 .*\s+Better\s+faster: throughput \+20.0%/,
      );
      expect(await news.innerText()).not.toContain("level");
      const { y, height } = (await news.boundingBox())!;
      expect(y + height).toBeLessThan(800);
      expect(await column(page, "Old against new", "job")).toEqual(
        ["crashed", "slower", "faster", "level"].flatMap((job) => [job, job]),
      );
      expect(faults).toEqual([]);
    },
  );

  test("names a job that broke before it measured anything", async () => {
    const { page } = await open({
      ...runFiles("20260101-000000-1"),
      "20260102-000000-1/status.json": json({ job: "job", state: "TIMEOUT" }),
    });
    expect(await page.locator("#news.has-loss").innerText()).toMatch(
      /Broke\s+job: its run is TIMEOUT/,
    );
  });

  test("leaves noise neutral", async () => {
    const { page } = await open(CHANGES, {}, [
      "compare",
      "old/level",
      "new/level",
    ]);
    expect(await page.locator("#news h2").innerText()).toBe(
      "Nothing changed beyond the noise",
    );
    expect(await column(page, "Old against new", "throughput")).toEqual([
      "~-1.0%",
      "~-1.0%",
    ]);
    expect(await page.locator(".loss, .gain, .has-loss").count()).toBe(0);
    expect(
      (await drawn(page, "throughput")).map(({ label }) => label),
    ).not.toContain("Losses");
  });

  test.each([[COMPARE], [["report", "."]]])(
    "%j has old, new and the change in a tooltip, and no old run on the frontier",
    async (command) => {
      const { page } = await open(CHANGES, {}, command);
      const line = await curveOf(page, "throughput", "slower (20260102");
      expect(await hover(page, "throughput", line.places[0])).toMatch(
        /worse[^]*old\s+new\s+change\s+throughput \(tokens\/s per GPU\)\s+6000.0\s+5400.0\s+-10.0%/,
      );
      expect(await frontierOf(page)).toEqual(line.values.toReversed());
    },
  );

  test("a later run of one load leaves the job's other points on the frontier", async () => {
    const { page } = await open({
      ...runFiles("20260101-000000-1"),
      ...runFiles("20260102-000000-1", { loads: [8], speeds: [0.9] }),
    });
    expect(
      (await frontierOf(page)).map(([, y]: number[]) => Math.round(y!)),
    ).toEqual([4243, 2700]);
  });
});

test("picks narrow the tables and name the settings that differ, and a link keeps them and the order", async () => {
  const { page, faults } = await open(SEARCHES);
  await legend(page, "chat-tp2").click();
  await legend(page, "chat-tp8").click();
  await section(page, "Points").getByRole("button", { name: "rate" }).click();
  const link = page.url();
  await page.goto("about:blank");
  await page.goto(link);
  expect(await column(page, "Points", "rate")).toEqual(
    "40 25 20 12 10 7.5 6 5 3 1.5".split(" "),
  );
  expect(await page.locator("#settings td").allInnerTexts()).toEqual([
    "aggregated: --tensor-parallel-size",
    "2",
    "8",
  ]);
  await page.getByText("Clear picks").click();
  expect(await column(page, "Points", "rate")).toHaveLength(15);

  await page.goto(
    link.replace(/#.*/, "#pick=gone&points=-gone&workload=9&on=gone&limit=5"),
  );
  expect(await column(page, "Points", "rate")).toHaveLength(15);
  expect(await page.locator("#best").innerText()).toBe("");
  expect(faults).toEqual([]);
});

test("saves the rows that are shown as CSV, unrounded and with no formula", async () => {
  const { page } = await open({
    ...runFiles("a", { job: '=1+1,"x"' }),
    ...runFiles("b", { job: "b" }),
  });
  await legend(page, "=1+1").click();
  const points = section(page, "Points");
  await points.getByRole("button", { name: "concurrency" }).click();
  const lines = String(await saved(page, points.getByText("Save CSV")))
    .trim()
    .split("\n");
  expect(lines).toEqual([
    expect.stringMatching(
      /^job,workload,concurrency,GPUs,throughput \(tokens\/s per GPU\),/,
    ),
    expect.stringMatching(/^"'=1\+1,""x""",short,16,2,4242.640687,/),
    expect.stringMatching(/^"'=1\+1,""x""",short,8,2,3000,/),
  ]);
});

test("saves the plots as a picture, with a legend of what is shown", async () => {
  const { page, faults } = await open(SEARCHES);
  await page.getByLabel("Filter jobs").fill("chat-tp4");
  await page.evaluate(`{
    const { prototype } = CanvasRenderingContext2D, { fillText } = prototype;
    window.texts = [];
    prototype.fillText = function (...args) {
      if (!this.canvas.isConnected) texts.push(args[0]);
      fillText.apply(this, args);
    };
  }`);
  const picture = await saved(page, page.getByText("Save picture"));
  const texts = await page.evaluate<string[]>("texts");
  expect(texts.filter((text) => text.startsWith("chat-"))).toEqual([
    "chat-tp4 · short",
  ]);
  // The rows of pixels that have the job's colour, as shares of the height.
  const rows = await page.evaluate<number[]>(`(async () => {
    const bytes = Uint8Array.from(atob("${picture.toString("base64")}"), (c) => c.charCodeAt(0));
    const image = await createImageBitmap(new Blob([bytes]));
    const { width, height } = image, ctx = new OffscreenCanvas(width, height).getContext("2d");
    ctx.drawImage(image, 0, 0);
    const pixels = new Uint32Array(ctx.getImageData(0, 0, width, height).data.buffer);
    return [pixels.indexOf(0xff006ce0), pixels.lastIndexOf(0xff006ce0)].map((at) => at / width / height);
  })()`);
  expect(rows[0]).toBeGreaterThan(0);
  expect(rows[0]).toBeLessThan(0.4);
  expect(rows[1]).toBeGreaterThan(0.78);
  expect(faults).toEqual([]);
});

test("names the best point within a limit, of those that are ok", async () => {
  const { page } = await open(SEARCHES);
  const best = page.locator("#best");
  const limit = page.getByLabel("Limit", { exact: true });
  await limit.fill("60");
  expect(await best.innerText()).toContain(
    "chat-tp4 · short at 8 requests/s, with 9000.0 tokens/s per GPU and 69.44 tokens/s per user",
  );
  expect(await marks(page, "throughput")).toMatchObject({
    lines: [{}, { value: 60 }],
    rings: [{ y: 9000 }],
  });
  await page.getByLabel("Figure to limit").selectOption("p99_ttft");
  await page.reload();
  expect(await best.innerText()).toMatch(
    /chat-tp4 · short at 20 requests\/s.* s p99 TTFT. It missed its SLO/,
  );
  await limit.fill("0.1");
  expect(await best.innerText()).toContain("No point");
});

test("a job keeps one colour in all its runs and workloads, and under a filter", async () => {
  const { page } = await open({ ...WEEK, ...runFiles("a", { job: "a" }) });
  const colours = async (isMid: boolean) =>
    new Set(
      (await drawn(page, "ttft"))
        .filter(
          ({ part, label }) => part && label.startsWith("mid (") === isMid,
        )
        .map(({ colour }) => colour.slice(0, 7)),
    );
  const own = await colours(true);
  expect(own.size).toBe(1);
  expect(new Set([...own, ...(await colours(false))]).size).toBe(3);
  await page.getByLabel("Filter jobs").fill("mid");
  expect(await colours(true)).toEqual(own);
});

test("says so when the filter leaves nothing", async () => {
  const { page, faults } = await open(WEEK);
  await page.getByLabel("Filter jobs").fill("no such job");
  expect(await page.getByRole("status").innerText()).toContain(
    "No job matches",
  );
  expect(await page.locator("canvas:visible, table:visible").count()).toBe(0);
  await page.getByText("Show all", { exact: true }).click();
  expect(await page.locator("canvas:visible").count()).toBe(2);
  expect(faults).toEqual([]);
});

test("sorts by values that read alike, keeps the headings in view, and scrolls to the top", async () => {
  const loads = Array.from({ length: 80 }, (_, index) => index + 1);
  const { page } = await open(
    Object.fromEntries(
      loads.map((load) => [
        `a_c${load}_gpus_1.json`,
        result({
          max_concurrency: load,
          total_token_throughput: 6000 + load / 1e4,
        }),
      ]),
    ),
  );
  const points = section(page, "Points");
  const heading = points.getByRole("button", { name: "throughput" });
  await points.locator("tr").last().scrollIntoViewIfNeeded();
  const { x, y } = (await heading.boundingBox())!;
  expect(y).toBeGreaterThanOrEqual(0);
  expect(y).toBeLessThan(40);
  await page.mouse.click(x + 5, y + 5);
  expect(new Set(await column(page, "Points", "throughput"))).toEqual(
    new Set(["6000.0"]),
  );
  expect(await column(page, "Points", "concurrency")).toEqual(
    loads.toReversed().map(String),
  );
  expect(
    (await points.locator("tbody tr").first().boundingBox())!.y,
  ).toBeGreaterThan(y);
});

test.each([1280, 390])(
  "the workload menu and the cards' labels are whole at %i px",
  async (width) => {
    const model = {
      name: "an-organisation/a-model-with-a-long-name-235B-A22B-Instruct-2507-FP8",
    };
    const { page } = await open(
      { ...SEARCHES, ...runFiles("a", { plan: { model } }) },
      { viewport: { width, height: 800 } },
    );
    const cut = () =>
      page
        .locator("html, #workloads, #workloads label, #workload-name, td, th")
        .evaluateAll((all) =>
          all
            .filter((box) => box.scrollWidth > box.clientWidth)
            .map((box) => box.outerHTML.slice(0, 99)),
        );
    await page.getByText("All 2 workloads").click();
    expect(await cut()).toEqual([]);
    await page.getByLabel(model.name).check();
    expect(await page.locator("#workload-name").innerText()).toBe(
      `short: ${model.name}, 1024 in, 128 out`,
    );
    expect(await cut()).toEqual([]);
  },
);

test("10,000 points make a small document and few datasets", async () => {
  const loads = Array.from({ length: 20 }, (_, index) => index + 1);
  const runs = Array.from({ length: 500 }, (_, index) =>
    runFiles(`${index}`, {
      job: `job-${index}`,
      loads,
      speeds: [1 + index / 1000],
    }),
  );
  const { page, faults } = await open(Object.assign({}, ...runs), {}, [
    "report",
    ".",
  ]);
  expect(await page.locator("#summary").innerText()).toContain("10,000 points");
  expect(await page.locator("body *").count()).toBeLessThan(5000);
  const sizes = await page.evaluate<number[]>(
    `Chart.getChart("throughput").data.datasets.map(({ data }) => data.filter((dot) => dot.point).length)`,
  );
  expect(sizes.length).toBeLessThan(50);
  expect(sizes.reduce((a, b) => a + b)).toBe(10_000);
  expect(faults).toEqual([]);
});

test("shows steady figures and says so, with each point's verdict on its SLO", async () => {
  const { page } = await open(SEARCHES);
  await legend(page, "chat-tp4").click();
  const cells = (heading: string) => column(page, "Points", heading);
  expect((await cells("throughput"))[0]).toBe("4500.0");
  expect((await cells("uncertainty"))[0]).toBe("±1.2%");
  for (const box of [page.locator("#charts"), section(page, "Points")])
    expect(await box.innerText()).toContain("of the steady part");
  expect(await cells("goodput")).toEqual([
    "4.000",
    "8.000",
    "16.00",
    "10.00",
    "16.00",
  ]);
  expect((await cells("attainment")).slice(2, 4)).toEqual(["99.9%", "50.0%"]);
  expect(await cells("SLO")).toEqual([
    "met",
    "met",
    "met",
    "missed, not surely",
    "missed",
  ]);
  const [hollow, cross] = await Promise.all(
    ["hollow", "cross"].map((part) =>
      curveOf(page, "throughput", "chat-tp4", part),
    ),
  );
  expect([hollow.values[0][1], cross.values[0][1]]).toEqual([22_500, 36_000]);
  expect(await page.locator(".scroll.wide").count()).toBe(0);
  // The overloaded point has the most throughput of all.
  expect((await frontierOf(page))[0]).toEqual(hollow.values[0]);
});

test("choose's page has its ranking, and the target and the winner on the plots", async () => {
  const { page, rows, faults } = await open(SEARCHES, {}, [
    "choose",
    ".",
    "--rate=40",
  ]);
  const cells = (heading: string) =>
    column(page, "The cheapest way to serve 40 requests/s", heading);
  expect((await cells("job")).map((text) => text.split("\n")[0])).toEqual(
    rows.map(({ job }) => job),
  );
  expect(await cells("cost (an hour)")).toEqual(["42.00", "49.00", "56.00"]);
  expect(await page.locator(".answer").innerText()).toContain(
    "not measured together",
  );
  expect(await marks(page, "throughput")).toMatchObject({
    lines: [{ axis: "x", value: 1 / 0.03, text: "SLO: p99 TPOT 30 ms" }],
  });
  expect(await marks(page, "rate")).toMatchObject({
    lines: [{ axis: "y", value: 2 }],
    rings: [{ x: rows[0].requestRate }],
  });
  expect(await page.locator("#ttft").isVisible()).toBe(false);
  expect(faults).toEqual([]);
});
