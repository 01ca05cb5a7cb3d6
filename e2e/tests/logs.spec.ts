import { expect } from "@playwright/test";
import { seriousFaults } from "../support/axe.js";
import { drawn } from "../support/pixels.js";
import { test } from "../support/server.js";
import { clickSlice, linked, openTab } from "../support/viewer.js";

const CURRENT = ".log li[aria-current]";

test("a failed capture in the panel's log leads to its line, and a range to its own", async ({ page, upload }) => {
  await page.goto(`${await upload("panel.txt")}?panel=verdict`);
  await expect(page.getByText("MESA_VK_TRACE=rgp")).toBeVisible();
  await page.getByRole("link", { name: /The capture of orbit.exe/ }).click();
  await expect(page.locator(CURRENT)).toContainText("[RGP] Failed to capture profile.");
  await expect(page.locator(CURRENT)).toBeInViewport();
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    expect(await seriousFaults(page)).toEqual([]);
  }
  await clickSlice(page, "Client", 0);
  await expect(page.locator(CURRENT)).toContainText("connected to client with id 11");
});

test("a kernel leads to the line of its launch, and a line marks its time", async ({ page, upload }) => {
  await page.goto(await upload("opencl.tar"));
  await openTab(page, "Log");
  await expect(page.getByText("Page 1 of 2")).toBeVisible();
  await clickSlice(page, "Queue 1", 0);
  await expect(page.getByRole("button", { name: "Line 603" })).toBeInViewport();
  await expect(page.locator(CURRENT)).toContainText("clEnqueueNDRangeKernel( blur )");

  await page.getByLabel("Search the log").fill("error!");
  await expect(page.getByText("1 of 611 lines")).toBeVisible();
  await page.getByRole("button", { name: "Line 606" }).click();
  expect(await linked(page, "mark")).toBe("200000_200000");
  await page.reload();
  await drawn(page);
  await expect(page.locator(CURRENT)).toContainText("CL_INVALID_WORK_GROUP_SIZE, 1 time");
});

test("a log with no calls takes the place of the timeline", async ({ page, upload }) => {
  await page.goto(`${await upload("opencl.txt")}?panel=verdict`);
  await page.getByRole("link", { name: /NullEnqueue is on/ }).click();
  await expect(page.locator(CURRENT)).toContainText("Control NullEnqueue");
  await expect(page.getByRole("tab", { name: "Verdict" })).toHaveAttribute("aria-selected", "true");
});
