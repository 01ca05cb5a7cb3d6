import { expect } from "@playwright/test";
import { box, colouredRuns, darkPixels, drawn, laneY, picture, slicesDrawn, timeline } from "../support/pixels.js";
import { test } from "../support/server.js";
import { clickSlice, drag, linked, press, range, trackNames } from "../support/viewer.js";

const QUEUE = "Stream 7";
const CAPTURE_NS = 15_990_000;

test("the minimap shows the work, and chooses what is in view", async ({ page, upload }) => {
  await page.goto(await upload("training.json"));
  await drawn(page);
  const minimap = page.getByRole("img", { name: "Minimap" });
  const { width } = await box(minimap);
  expect((await colouredRuns(minimap, "row", 10)).length).toBeGreaterThanOrEqual(4);

  await drag(page, minimap, [width / 4, 10], [width / 2, 10]);
  const chosen = await range(page);
  expect(chosen.span / CAPTURE_NS).toBeCloseTo(0.25, 2);
  await drag(page, minimap, [width / 3, 10], [width / 3 + width / 4, 10]);
  const moved = await range(page);
  expect(moved.span).toBe(chosen.span);
  expect((moved.start - chosen.start) / CAPTURE_NS).toBeCloseTo(0.25, 2);
  await page.goBack();
  await page.goForward();
  expect(await range(page)).toEqual(moved);
});

test("two fingers zoom", async ({ page, upload, context }) => {
  await page.goto(await upload("training.json"));
  await drawn(page);
  const screen = await context.newCDPSession(page);
  const fingers = (apart: number): { x: number; y: number; id: number }[] => [-1, 1].map((side) => ({ x: 700 + side * apart, y: 300, id: side + 1 }));
  await screen.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: fingers(50) });
  await screen.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: fingers(200) });
  await screen.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await expect.poll(async () => Math.round(CAPTURE_NS / (await range(page)).span)).toBe(4);
});

test("keys follow a kernel to its launch, its operator and its range and back, and frame both ends", async ({ page, upload }) => {
  await page.goto(await upload("training.json"));
  const name = page.locator(".event-name");
  await clickSlice(page, QUEUE, 1);
  await expect(name).toHaveText("gemm_fp32<float, Tile<128, 64>>");
  await press(page, "[");
  await expect(name).toHaveText("cudaLaunchKernel");
  await press(page, "[");
  await expect(name).toHaveText("aten::mm");
  await press(page, "[");
  await expect(name).toHaveText("mlp");
  await press(page, "]", "]", "]");
  await expect(name).toContainText("gemm_fp32");

  await press(page, "Shift+F");
  expect(await range(page)).toEqual({ start: 1_212_500, span: 765_000 });
  // The arrow and its delay cross the heading between the GPU and the host, where nothing else is drawn.
  const heading = await box(page.getByRole("button", { name: "Process 10" }));
  const y = heading.y + 10 - (await box(timeline(page))).y;
  expect(await darkPixels(timeline(page), y)).toBeGreaterThan(0);
  await press(page, "Escape");
  expect(await darkPixels(timeline(page), y)).toBe(0);
});

test("arrows walk the slices, and F, M and R frame, mark and analyse one", async ({ page, upload }) => {
  await page.goto(await upload("training.json"));
  await clickSlice(page, "main 1", 0);
  await press(page, "ArrowRight", "ArrowRight", "ArrowLeft", "ArrowDown", "ArrowRight");
  await expect(page.getByRole("tabpanel")).toContainText(/^mlp.*Start4.32 ms/);
  await press(page, "f", "m", "r");
  const mlp = { start: 5_320_000, span: 300_000 };
  expect([await range(page, "mark"), await range(page, "area"), (await range(page)).span]).toEqual([mlp, mlp, 450_000]);
  await press(page, "ArrowUp", "f");
  expect((await range(page)).span).toBe(5_985_000);
});

test("the ruler snaps to edges, and times can be typed", async ({ page, upload }) => {
  await page.goto(await upload("training.json"));
  const [[first, second], y] = [await slicesDrawn(page, QUEUE), await laneY(page, QUEUE)];
  await drag(page, timeline(page), [(first?.end ?? 0) - 3, y], [(second?.end ?? 0) + 3, y]);
  expect(await range(page, "area")).toEqual({ start: 1_250_000, span: 600_000 });
  await expect(page.getByText("Area of 600 µs")).toBeVisible();

  await press(page, "t");
  await page.keyboard.type("4 ms + 250us\n");
  expect(await range(page)).toEqual({ start: 5_000_000, span: 250_000 });
  await page.getByLabel("Time in view").fill("soon");
  await press(page, "Enter");
  await expect(page.getByRole("alert")).toContainText("such as");
});

test("a search counts, lights and visits its matches", async ({ page, upload }) => {
  await page.goto(await upload("training.json"));
  await press(page, "Escape");
  await press(page, "/");
  await page.keyboard.type("/^attention$/");
  const count = page.getByRole("status", { name: "Matches" });
  await expect(count).toHaveText("8 matches");
  expect(await slicesDrawn(page, QUEUE)).toHaveLength(4);

  await press(page, "Enter", "Enter", "Enter", "Shift+Enter");
  await expect(count).toHaveText("2 of 8");
  await expect(page.getByRole("tabpanel")).toContainText(/attention.*Stream 7/);
  for (const [text, matches] of Object.entries({ "correlation=1020": "2 matches", "128": "16 matches", "block=128": "0 matches" })) {
    await page.getByRole("searchbox", { name: "Search" }).fill(text);
    await expect(count).toHaveText(matches);
  }
  await page.getByRole("searchbox", { name: "Search" }).fill("correlation=1340");
  expect(await slicesDrawn(page, QUEUE)).toHaveLength(1);
  await page.getByRole("searchbox", { name: "Search" }).fill("/(/");
  await expect(page.getByRole("alert")).toContainText("unclosed group");
});

test("a lone match among crowded slices is lit when zoomed out", async ({ page, upload }) => {
  const events = Array.from({ length: 50_000 }, (_, ts) => ({ ph: "X", name: ts === 25_000 ? "needle" : "hay", ts, dur: 0.5, pid: 1, tid: 1 }));
  await page.goto(`${await upload("hay.json", events)}?find=needle`);
  const [lit, { width }] = [await slicesDrawn(page, "Thread 1"), await box(timeline(page))];
  expect(lit.map(({ start }) => Math.round((100 * start) / width))).toEqual([50]);
});

test("the palette runs commands and finds tracks, and the sheet lists the keys", async ({ page, upload }) => {
  await page.goto(await upload("training.json"));
  await drawn(page);
  const run = async (text: string): Promise<void> => {
    await press(page, "Control+k");
    await page.getByRole("combobox", { name: "Command" }).fill(text);
    await press(page, "Enter");
  };
  await run("fold all");
  await expect.poll(() => trackNames(page)).toEqual([]);
  await run("autograd");
  await expect(page.locator(".track.highlighted")).toHaveText("autograd 2");
  await run("panel idle");
  await expect.poll(() => linked(page, "panel")).toBe("idle");
  await press(page, "?");
  await expect(page.getByRole("dialog", { name: "Keys" })).toContainText("Frame both ends of the selection's flowShift+F");
});

test("the canvas has a pixel for each of a dense screen's", async ({ upload, browser }) => {
  const page = await (await browser.newContext({ deviceScaleFactor: 2, viewport: { width: 1283, height: 800 } })).newPage();
  await page.goto(await upload("training.json"));
  expect((await picture(page)).length).toBeGreaterThan(20_000);
  const pixels = await timeline(page).evaluate((canvas: HTMLCanvasElement) => [canvas.width, canvas.height]);
  const { width, height } = await box(timeline(page));
  expect(pixels).toEqual([2 * width, 2 * height]);
});
