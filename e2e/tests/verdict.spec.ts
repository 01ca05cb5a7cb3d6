import { expect, type Page } from "@playwright/test";
import { box, colouredRuns, drawn, timeline, trackRows } from "../support/pixels.js";
import { capturePath, test } from "../support/server.js";
import { openTab } from "../support/viewer.js";

async function checkWithLegacyPack(page: Page, name: string): Promise<void> {
  await page.goto("/");
  await page.getByLabel("Choose files").setInputFiles(capturePath(name));
  await page.getByText("checks passed").waitFor();
  await openTab(page, "Verdict");
  await page.getByLabel("Check with").selectOption("agi-adreno-legacy");
}

/** At several times, how far above the bottom of its track a counter's line is. */
async function lineHeights(page: Page, track: string): Promise<number[]> {
  await drawn(page);
  const rows = await trackRows(page, track);
  const heightAt = async (x: number): Promise<number> => {
    const runs = await colouredRuns(timeline(page), "column", x);
    return rows.end - (runs.find(({ start }) => start >= rows.start && start < rows.end)?.start ?? NaN);
  };
  return Promise.all([250, 400, 550, 700].map(heightAt));
}

test("dead counters fail seven of nine checks, and a click on one shows its flat line", async ({ page }) => {
  await checkWithLegacyPack(page, "zero-counters.pftrace");
  await expect(page.getByText("2 of 9 checks passed")).toBeVisible();
  await expect(page.locator(".cause .result")).toHaveCount(7);
  await expect(page.locator(".cause .remedy")).toContainText("/sys/class/kgsl/kgsl-3d0/perfcounter");

  await page.getByRole("link", { name: "Textures / Fragment is 0" }).click();

  await expect(page.locator(".track.highlighted")).toHaveText("Textures / Fragmentalways 0");
  const heights = await lineHeights(page, "Textures / Fragment");
  expect(new Set(heights).size).toBe(1);
  expect(heights[0]).toBeLessThan(8);
  await page.keyboard.press("n");
  await expect(page.locator(".track.highlighted")).toContainText("% Time Shading Fragments");
  await page.getByRole("button", { name: "Previous evidence" }).click();
  await expect(page.getByText("Evidence 5 of 7")).toBeVisible();
});

test("the healthy capture passes nine of nine, and its counters move", async ({ page }) => {
  await checkWithLegacyPack(page, "healthy.pftrace");
  await expect(page.getByText("9 of 9 checks passed")).toBeVisible();
  const heights = await lineHeights(page, "% Shaders Busy");
  expect(Math.min(...heights)).toBeGreaterThan(25);
  expect(new Set(heights).size).toBeGreaterThan(1);
});

test("a GPA table is charted by draw, and a bar can be selected", async ({ page, upload }) => {
  await page.goto(await upload("gpa.csv"));
  await drawn(page);
  const chart = page.getByRole("img", { name: "Chart of GPUTime" });
  const middles = (await colouredRuns(chart, "row", 110)).map(({ start, end }) => (start + end) / 2);
  const bars = await Promise.all(middles.map((x) => colouredRuns(chart, "column", x)));
  const heights = bars.map(([bar]) => (bar ? bar.end - bar.start : 0));
  expect(heights.map((height) => Math.round(height / Math.min(...heights)))).toEqual([1, 4, 2]);

  await chart.click({ position: { x: middles[1] ?? 0, y: (await box(chart)).height / 2 } });
  await expect(page.getByRole("tabpanel")).toContainText(/Frame 0, Sample 1.*4,000 ns/);
});

test("the report page leads to the evidence", async ({ page, upload }) => {
  await page.goto(`${await upload("zero-counters.pftrace")}/report`);
  await expect(page.locator(".result").first()).toContainText("error");
  await page.getByRole("link", { name: "GPU % Utilization is 0" }).click();
  await expect(page.locator(".track.highlighted")).toContainText("GPU % Utilization");
});

test("a chosen pack changes the capture's verdict only when that is asked for", async ({ page, upload }) => {
  await page.goto(await upload("zero-counters.pftrace"));
  await openTab(page, "Verdict");
  await page.getByLabel("Check with").selectOption("integrity");
  await expect(page).toHaveURL(/pack=integrity/);
  await expect(page.locator(".panel .toolbar .badge")).toContainText("Pass");
  await expect(page.locator(".top-bar .badge")).toContainText("Fail");
  await page.getByRole("button", { name: "Keep as the verdict" }).click();
  await expect(page.locator(".top-bar .badge")).toContainText("Pass");
  await page.getByRole("button", { name: "Use all that apply" }).click();
  await expect(page.locator(".top-bar .badge")).toContainText("Fail");
});
