import { expect } from "@playwright/test";
import { box, colouredRuns, drawn, laneY, slicesDrawn, timeline, trackRows } from "../support/pixels.js";
import { test } from "../support/server.js";
import { clickSlice, drag, openTab, slice, tableRows, trackNames, useTool } from "../support/viewer.js";

test("the first view has markers, then the GPU by its name, with the markers projected onto it", async ({ page, upload }) => {
  await page.goto(await upload("training.json"));
  expect((await trackNames(page)).slice(0, 5)).toEqual(["main 1", "GPU idle", "Stream 7", "Stream 7 ranges", "main 1"]);
  await expect(page.getByRole("button", { name: "GPU 0 · Synthetic GPU" })).toBeVisible();
  const [kernels, projected] = [await slicesDrawn(page, "Stream 7"), await slicesDrawn(page, "Stream 7 ranges", 1)];
  expect(projected.slice(0, 2).map(({ start }) => start)).toEqual(kernels.slice(0, 2).map(({ start }) => start));
});

test("quiet tracks start folded, but not one that a rule failed on", async ({ page, upload }) => {
  const busy = Array.from({ length: 200 }, (_, index) => slice("work", 100 * index, 90));
  const quiet = Array.from({ length: 12 }, (_, index) => slice("tick", 5, 1, index + 2));
  const unended = { ph: "B", name: "stuck", ts: 19_989, pid: 1, tid: 99 };
  await page.goto(await upload("quiet.json", [...busy, ...quiet, unended]));
  await expect.poll(() => trackNames(page)).toEqual(["Thread 1", "Thread 99"]);
  await page.getByRole("button", { name: "12 quiet tracks" }).click();
  expect(await trackNames(page)).toHaveLength(14);
});

test("a folded group shows when it was active", async ({ page, upload }) => {
  await page.goto(await upload("bursts.json", [slice("a", 0, 10), slice("b", 40, 10, 2), slice("c", 90, 10)]));
  await page.getByRole("button", { name: "Process 1" }).click();
  expect(await trackNames(page)).toEqual([]);
  const { width } = await box(timeline(page));
  expect((await colouredRuns(timeline(page), "row", 44)).map(({ start }) => Math.round((100 * start) / width))).toEqual([0, 40, 90]);
});

test("tracks are pinned, moved, resized, hidden and filtered", async ({ page, upload }) => {
  await page.goto(await upload("four.json", [1, 2, 3, 4].map((tid) => slice("work", 0, 10, tid))));
  const numbers = async (): Promise<string> => (await trackNames(page)).map((name) => name.at(-1)).join("");
  await useTool(page, "Thread 3", "Pin");
  await useTool(page, "Thread 1", "Move down");
  expect(await numbers()).toBe("3214");
  await page.getByText("Thread 4").dragTo(page.getByText("Thread 2"));
  expect(await numbers()).toBe("3421");

  await drag(page, page.locator(".track", { hasText: "Thread 2" }), [40, 21], [40, 71]);
  const { start, end } = await trackRows(page, "Thread 2");
  expect([end - start, (await colouredRuns(timeline(page), "column", 500)).some((run) => run.end - run.start === 67)]).toEqual([73, true]);
  await useTool(page, "Thread 4", "Hide");
  await page.reload();
  expect(await numbers()).toBe("321");
  await page.getByRole("button", { name: "Show 1 hidden" }).click();
  await page.getByLabel("Filter tracks").fill("thread 4");
  expect(await numbers()).toBe("34");
});

test("of 10,000 tracks only those in view are in the page, and a pinned one stays", async ({ page, upload }) => {
  await page.goto(await upload("many.json", Array.from({ length: 10_000 }, (_, tid) => slice("work", tid, 5000, tid + 1))));
  await useTool(page, "Thread 2", "Pin");
  await page.getByRole("group", { name: "Tracks" }).evaluate((scroller) => { scroller.scrollTo(0, scroller.scrollHeight); });
  await expect(page.getByText("Thread 10000")).toBeInViewport();
  expect((await trackNames(page)).length).toBeLessThan(50);
  const [[pinned], [last]] = [await slicesDrawn(page, "Thread 2"), await slicesDrawn(page, "Thread 10000")];
  expect([pinned?.start, last?.end]).toEqual([0, (await box(timeline(page))).width]);
});

test("instants and slices that never ended look unlike the others", async ({ page, upload }) => {
  const others = [{ ph: "i", name: "ping", ts: 50, pid: 1, tid: 2 }, { ph: "B", name: "stuck", ts: 50, pid: 1, tid: 3 }];
  await page.goto(await upload("kinds.json", [slice("work", 0, 100), ...others]));
  await drawn(page);
  const y = await laneY(page, "Thread 2");
  const widths = await Promise.all([y - 8, y + 6].map(async (at) => (await colouredRuns(timeline(page), "row", at)).map((run) => run.end - run.start)));
  expect(widths[0]?.[0]).toBeGreaterThan(4);
  expect(widths[1]).toEqual([1]);

  await timeline(page).hover({ position: { x: 800, y: await laneY(page, "Thread 3") } });
  await expect(page.getByRole("tooltip")).toHaveText("never ended stuck");
  const shades = await timeline(page).evaluate(
    (canvas: HTMLCanvasElement, at) => new Set(new Uint32Array(canvas.getContext("2d")?.getImageData(850, at, 40, 1).data.buffer ?? new ArrayBuffer(0))).size,
    (await laneY(page, "Thread 3")) + 6,
  );
  expect(shades).toBeGreaterThan(1);
});

test("the pointer reads each counter's value", async ({ page, upload }) => {
  await page.goto(`${await upload("training.json")}?filter=process+gpu`);
  await drawn(page);
  await timeline(page).hover({ position: { x: 80, y: await laneY(page, "GPU load") } });
  await expect(page.getByRole("tooltip")).toHaveText("90 GPU load");
  await expect(page.locator(".reading")).toHaveText(["370"]);
});

test("a CPU's track shows which thread ran", async ({ page, upload }) => {
  await page.goto(await upload("scheduling.pftrace"));
  expect(await slicesDrawn(page, "CPU 0")).toHaveLength(10);
  await clickSlice(page, "CPU 0", 1);
  await expect(page.getByRole("tabpanel")).toContainText(/^audio.*Duration1 ms/);
  await openTab(page, "By name");
  expect((await tableRows(page, "names"))[0]).toMatch(/\|sched\|5\|5 ms/);
});

test("a statement's result is pinned as a track, of slices or of values", async ({ page, upload }) => {
  await page.goto(`${await upload("training.json")}?panel=sql`);
  const pin = async (sql: string): Promise<void> => {
    await page.getByRole("textbox", { name: "SQL" }).fill(sql);
    await page.getByRole("button", { name: "Pin as track" }).click();
  };
  const [slow, lengths] = ["SELECT ts, dur, name FROM slice WHERE kind = 'kernel' AND dur > 6e5", "SELECT ts, dur AS value FROM step"];
  await pin("SELECT name FROM slice");
  await expect(page.getByRole("alert")).toContainText("needs a ts");
  await pin(slow);
  await pin(lengths);
  await expect(page).toHaveURL(/result=.*result=/);
  await page.reload();
  expect((await trackNames(page)).slice(0, 2).sort()).toEqual([lengths, slow]);
  expect(await slicesDrawn(page, slow)).toHaveLength(2);
  await clickSlice(page, slow, 1);
  await expect(page.getByRole("tabpanel")).toContainText(/gemm_fp32.*Duration750 µs/);
  await useTool(page, slow, "Unpin");
  expect(await trackNames(page)).not.toContain(slow);
});
