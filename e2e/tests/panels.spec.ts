import { expect } from "@playwright/test";
import { box, colouredRuns, drawn, laneY, slicesDrawn, timeline } from "../support/pixels.js";
import { test } from "../support/server.js";
import { clickSlice, downloaded, drag, linked, openTab, press, range, slice, tableRows } from "../support/viewer.js";

const GEMM = "gemm_fp32<float, Tile<128, 64>>";

test("the overview comes first, for the whole capture or an area", async ({ page, upload }) => {
  await page.goto(await upload("training.json"));
  await expect(page.getByRole("tabpanel", { name: "Overview" })).toContainText(/checks passed.*16 ms.*Synthetic GPU37.5% busy/);
  expect((await tableRows(page, "top"))[0]).toBe(`${GEMM}|4|2.4 ms|40.0%`);

  await clickSlice(page, "main 1", 0);
  await page.getByRole("button", { name: "Analyse this span" }).click();
  await expect(page.getByRole("tabpanel", { name: "Overview" })).toContainText(/3.99 ms.*33.8% busy/);
  expect((await tableRows(page, "top"))[0]).toBe("gemm_backward|1|600 µs|44.4%");
});

test("the longest gap names its cause, and leads to its place in the lane of gaps", async ({ page, upload }) => {
  await page.goto(await upload("training.json"));
  await page.getByRole("button", { name: "Why is the GPU idle?" }).click();
  const gaps = await tableRows(page, "gaps");
  expect(gaps[0]).toMatch(/^2.1\d ms\|The profiler's own work\|Activity Buffer Request\|/);
  expect(gaps[1]).toContain("|Late launch|load_batch|");

  await page.getByRole("table", { name: "gaps" }).getByRole("link").first().click();
  await press(page, "Escape");
  const widest = Math.max(...(await slicesDrawn(page, "GPU idle")).map((run) => run.end - run.start));
  expect(widest / (await box(timeline(page))).width).toBeCloseTo(2 / 3, 1);
});

test("a range has its host, GPU and backward time, and its kernels", async ({ page, upload }) => {
  await page.goto(`${await upload("training.json")}?panel=ranges`);
  expect((await tableRows(page, "ranges")).slice(1)).toEqual([
    "attention|4|1.2 ms|800 µs|800 µs|",
    "mlp|4|1.2 ms|4.8 ms|2.4 ms|2.4 ms",
    "(unattributed)|||400 µs|400 µs|",
  ]);
  await page.getByRole("link", { name: "mlp", exact: true }).click();
  await drawn(page);
  await page.reload();
  expect(await tableRows(page, "kernels")).toEqual([`${GEMM}|4|2.4 ms||50.0%`, "gemm_backward|4|2.4 ms|2.4 ms|50.0%"]);
});

test("the table by name is sorted and walked by keyboard, and narrowed to a dragged area", async ({ page, upload }) => {
  await page.goto(`${await upload("training.json")}?panel=names`);
  await page.getByRole("button", { name: "Kernels" }).click();
  await drawn(page);
  await page.getByRole("button", { name: "Max" }).focus();
  await press(page, "Enter");
  expect((await tableRows(page, "names"))[0]).toBe(`${GEMM}|kernel|4|2.4 ms|2.4 ms|600 µs|600 µs|750 µs|750 µs|`);
  await expect(page.getByRole("img", { name: "Durations from 450 µs to 750 µs" })).toBeVisible();
  await press(page, "ArrowDown", "ArrowDown", "Enter");
  expect((await range(page)).span).toBe(900_000);

  await press(page, "0");
  await page.getByRole("button", { name: "All", exact: true }).last().click();
  const y = await laneY(page, "Stream 7");
  await drag(page, timeline(page), [1, y], [200, y]);
  expect((await tableRows(page, "names")).map((row) => row.split("|")[2])).toEqual(["1", "1", "1", "1"]);
  await page.getByRole("button", { name: "Widen to all tracks" }).click();
  expect((await tableRows(page, "names")).length).toBeGreaterThan(8);
});

test("a table's CSV is exact, and safe in a spreadsheet", async ({ page, upload }) => {
  await page.goto(`${await upload("formula.json", [slice('=HYPERLINK("x")', 0, 1234.567)])}?panel=names`);
  const [header, row] = (await downloaded(page, "Download names as CSV")).split("\n");
  expect(header).toContain("Name,Kind,Count,Total (ns),Self (ns),Mean (ns),Median (ns),p95 (ns),Max (ns)");
  expect(row).toContain(`"'=HYPERLINK(""x"")",other,1,1234567,`);
});

test("the flame graph zooms to a block, which leads to the timeline", async ({ page, upload }) => {
  await page.goto(`${await upload("training.json")}?panel=flame`);
  const [graph, mlp] = [page.getByRole("group", { name: "Flame graph" }), page.getByRole("button", { name: "mlp: 4.8 ms" })];
  const share = async (): Promise<number> => (await box(mlp)).width / (await box(graph)).width;
  expect(await share()).toBeCloseTo(0.8, 2);
  await mlp.click();
  await expect.poll(share).toBeCloseTo(1, 2);
  await page.getByRole("link", { name: "Show the longest" }).click();
  expect((await range(page)).span).toBe(450_000);
  await page.getByRole("button", { name: "Slices as they nest" }).click();
  await expect(page.getByRole("button", { name: "aten::mm: 800 µs" })).toBeVisible();
});

test("without markers, the flame graph has the GPU's work too", async ({ page, upload }) => {
  const events = [
    { ph: "X", cat: "cuda_runtime", name: "cudaLaunchKernel", pid: 1, tid: 1, ts: 0, dur: 10, args: { correlation: 1 } },
    { ph: "X", cat: "kernel", name: "gemm", pid: 0, tid: 7, ts: 20, dur: 90, args: { correlation: 1 } },
  ];
  await page.goto(`${await upload("unmarked.json", events)}?panel=flame`);
  await expect(page.getByRole("button", { name: "gemm: 90 µs (90.0%)" })).toBeVisible();
});

test("a kernel's details have its shape, latency and statistics, and its long name leaves room for them", async ({ page, upload }) => {
  await page.goto(await upload("training.json"));
  const panel = page.getByRole("tabpanel");
  await clickSlice(page, "Stream 7", 1);
  await expect(panel).toContainText(/Launch latency60 µs.*Grid128 × 2 × 1.*Block256 × 1 × 1.*Among 4 of its name.*Number 4 by length, 0.75 × the median/);
  await page.getByRole("button", { name: "Whole name" }).click();
  expect((await page.locator(".event-name").innerText()).length).toBeGreaterThan(500);
  await expect(panel.getByText("450 µs", { exact: true })).toBeInViewport({ ratio: 1 });
  await clickSlice(page, "main 1", 1, 1);
  await expect(panel).toContainText(/Self time100 µs.*GPU work that it launched450 µs, and 600 µs in its backward pass/);
});

test("a name that cannot be shortened does not push the numbers off a laptop's screen", async ({ page, upload }) => {
  await page.goto(`${await upload("long.json", [slice("k".repeat(500), 0, 7)])}?panel=names`);
  await expect(page.getByRole("img", { name: "Durations from" })).toBeInViewport({ ratio: 1 });
  expect((await box(page.locator("td.name"))).width).toBeGreaterThan(400);
});

test("counters have time-weighted means over the view, and are overlaid and downloaded", async ({ page, upload }) => {
  await page.goto(`${await upload("training.json")}?panel=charts&t=1000000_3000000`);
  expect((await tableRows(page, "counters"))[0]).toMatch(/^GPU load\|76\|20\|90\|2\|\+\d+%$/);
  await press(page, "0");
  expect((await tableRows(page, "counters"))[0]).toMatch(/^GPU load\|38\|0\|90\|/);

  for (const name of ["GPU load", "GPU power"]) await page.getByRole("checkbox", { name }).check();
  await drawn(page);
  expect(await colouredRuns(page.getByRole("img", { name: "Chart of GPU load, GPU power" }), "column", 120)).toHaveLength(2);
  const svg = await downloaded(page, /as SVG/);
  expect([svg.match(/<polyline[^>]*stroke-width="2"/g)?.length, svg.includes("GPU power")]).toEqual([2, true]);
});

test("counters by draw are sorted in a table with bars, and plotted against each other", async ({ page, upload }) => {
  await page.goto(await upload("gpa.csv"));
  await page.getByRole("button", { name: "Table" }).click();
  await page.getByRole("table", { name: "draws" }).getByRole("button", { name: "GPUTime" }).click();
  expect((await tableRows(page, /^draws$/)).map((row) => row.split("|")[2])).toEqual(["4 µs", "2 µs", "1 µs"]);
  await expect(page.getByRole("table", { name: /^draws$/ }).getByRole("cell", { name: "2 µs" })).toHaveCSS("--share", "50.0%");

  await page.getByRole("button", { name: "Scatter" }).click();
  const chart = page.getByRole("img", { name: "Chart of GPUBusy against GPUTime" });
  await chart.click({ position: { x: (await box(chart)).width - 60, y: 40 } });
  expect(await linked(page, "sample")).toBe("1");
});

test("a panel whose request fails says so, and tries again", async ({ page, upload }) => {
  await page.goto(await upload("training.json"));
  await drawn(page);
  await page.route("**/ask", (route) => route.abort());
  await openTab(page, "Ranges");
  await expect(page.getByRole("alert")).toContainText("cannot be reached");
  await page.unroute("**/ask");
  await page.getByRole("button", { name: "Retry" }).click();
  await expect(page.getByRole("link", { name: "mlp", exact: true })).toBeVisible();
});
