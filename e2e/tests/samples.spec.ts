import { expect } from "@playwright/test";
import { box, laneY, slicesDrawn, timeline } from "../support/pixels.js";
import { test } from "../support/server.js";
import { clickSlice, drag, trackNames } from "../support/viewer.js";

const GAPS = "GPU idle";

test("a drag over a GPU's gap shows what the CPU ran, top-down and bottom-up", async ({ page, upload }) => {
  await page.goto(`${await upload("report.sqlite")}?panel=flame&t=600000_1900000`);
  const [gap] = await slicesDrawn(page, GAPS);
  if (gap === undefined) throw new Error("no gap is drawn");
  const y = await laneY(page, GAPS);
  await drag(page, timeline(page), [gap.start + 10, y], [gap.end - 10, y]);

  const graph = page.getByRole("group", { name: "Flame graph" });
  const loading = graph.getByRole("button", { name: /^load_batch .*: 3 samples \(75.0%\)/ });
  expect((await box(loading)).width / (await box(graph)).width).toBeCloseTo(0.75, 2);
  await expect(graph.getByRole("button", { name: /cudaDeviceSynchronize/ })).toHaveCount(0);

  await page.getByRole("button", { name: "Samples, bottom-up" }).click();
  await expect(page).toHaveURL(/callers/);
  await page.reload();
  const decoding = graph.getByRole("button", { name: /^decode_jpeg .*: 3 samples/ });
  expect((await box(decoding)).y).toBe((await box(graph)).y);
});

test("a gap leads to its samples, and those to a stack on their thread's track", async ({ page, upload }) => {
  await page.goto(`${await upload("report.sqlite")}?t=600000_1900000`);
  expect(await trackNames(page)).toContain("main 500 · samples");
  await clickSlice(page, GAPS, 0);
  await page.getByRole("button", { name: "What the CPU ran" }).click();
  await page.getByRole("button", { name: /^resize .*: 1 sample / }).click();
  await page.getByRole("link", { name: "Show the first" }).click();
  await page.getByRole("tab", { name: "Selection" }).click();
  await expect(page.getByRole("tabpanel")).toContainText(/Stack, innermost first.*resize.*load_batch.*main/);
});
