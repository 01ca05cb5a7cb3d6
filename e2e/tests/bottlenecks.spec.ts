// What limits a kernel, a draw or a frame: on the first screen, or one click from it.

import { expect } from "@playwright/test";
import { seriousFaults } from "../support/axe.js";
import { box, drawn, laneY, line, timeline } from "../support/pixels.js";
import { test } from "../support/server.js";
import { openTab, tableRows } from "../support/viewer.js";

test("is this kernel bound by memory or compute?", async ({ page, upload }) => {
  await page.goto(await upload("passes.tar"));
  const overview = page.getByRole("tabpanel");
  expect(await tableRows(page, "leading kernels")).toEqual([
    "chase|1|2 ms|1.98 ms|Neither|0%|1%",
    "gemm|1|1 ms|294 µs|Compute|60%|10%",
    "triad|1|1 ms|58.8 µs|Memory|0.8%|80%",
  ]);
  await expect(overview).toContainText("Its grid fills 12% of the GPU");
  await expect(overview).not.toContainText(/Why is the GPU idle|% busy/);

  await page.getByRole("button", { name: "What bounds each kernel?" }).click();
  await drawn(page);
  const chart = await box(page.getByRole("img", { name: /^Chart of/ }));
  await page.mouse.click(chart.x + 0.8 * chart.width, chart.y + 12);
  await expect(page.getByRole("region", { name: "What bounds it" })).toContainText("gemm is bound by compute: it reaches 60% of the compute peak (784 TFLOP/s)");
  expect(await seriousFaults(page)).toEqual([]);
  await openTab(page, "Selection");
  await expect(page.getByRole("tabpanel")).toContainText(/gemm.*BoundCompute.*L2 hits25%/);
});

test("counters open on the key ones, and a derived counter stays with the project", async ({ page, upload }) => {
  await page.goto(`${await upload("passes.tar")}?panel=charts`);
  const sections = (await tableRows(page, "counters")).filter((row) => row.endsWith(")||"));
  expect(sections).toEqual(["Key counters (5)||", "L2 cache (4)||", "Waves and instructions (SQ) (2)||", "Constant (15)||"]);
  await expect(page.getByRole("figure").first()).toContainText(/SQ_WAVES.*Wavefronts sent to the sequencers/);
  await expect(page.getByRole("figure")).toHaveCount(5);

  await page.getByRole("button", { name: "Derived counters" }).click();
  await page.getByLabel("Name").fill("Hit rate");
  await page.getByLabel("Unit").fill("%");
  await page.getByLabel("Formula").fill("100 * TCC_HIT_sum / (TCC_HIT_sum + TCC_MISS_sum");
  await page.getByRole("button", { name: "Add", exact: true }).click();
  await expect(page.getByRole("alert")).toContainText("“)” is missing at its end");
  await page.getByLabel("Formula").fill("100 * TCC_HIT_sum / (TCC_HIT_sum + TCC_MISS_sum)");
  await page.getByRole("button", { name: "Add", exact: true }).click();
  await expect(page.getByRole("button", { name: "Remove Hit rate" })).toBeVisible();

  await page.reload();
  await expect(page.getByRole("figure").first()).toContainText(/Hit rate.*always 25%/);
});

test("which draws cost most, and why?", async ({ page, upload }) => {
  await page.goto(await upload("draws.csv"));
  await expect(page.getByRole("region", { name: "The frame's time" })).toContainText(/A frame takes 2 ms in 4 draws.*Pixel shader 60.0%.*Texture unit 25.0%/);
  expect((await tableRows(page, "leading draws"))[0]).toBe("Sample 1|1.2 ms|60.0%|Pixel shader|PSBusy 84%, VsGsBusy 15%, TexUnitBusy 41%");

  await page.getByRole("button", { name: "All draws" }).click();
  await page.getByRole("link", { name: "Sample 2" }).click();
  await openTab(page, "Selection");
  await expect(page.getByRole("tabpanel")).toContainText("Limited byTexture unit (TexUnitBusy 88%, PSBusy 95%)");
});

test("which frames were late, and why?", async ({ page, upload }) => {
  await page.goto(await upload("jank.pftrace"));
  await expect(page.getByRole("group", { name: "Frame times" })).toContainText(/3 of 40 frames late.*p50 7.2 ms/);
  expect((await tableRows(page, "worst frames"))[0]).toBe("110|30 ms|App Deadline Missed|26 ms|2 ms");

  await page.getByRole("link", { name: "110" }).click();
  const frame = page.getByRole("group", { name: "The frame" });
  await expect(frame).toContainText("The main thread took 26 ms, 24 ms of it in inflate, and waited 10 ms for a CPU.");
  await expect(frame).toContainText(/Running 12 msRunnable 10 msSleeping 4 ms.*Render thread.*GPU stages.*2 msRender.*% Shaders Busy40/);
  expect(await tableRows(page, "causes of late frames")).toEqual(["SurfaceFlinger CPU Deadline Missed|2", "App Deadline Missed|1"]);
  expect(await seriousFaults(page)).toEqual([]);

  await drawn(page);
  const row = await line(timeline(page), "row", (await laneY(page, "Actual Timeline")) + 4);
  expect(row.filter(([red = 0, green = 0]) => red > 2 * green).length).toBeGreaterThan(100);
});
