// An installed program serves a viewer that works. `scripts/release` gives the link to a table of dead counters.

import { expect, test } from "@playwright/test";

test("the link of an upload opens the viewer with its verdict and charts", async ({ page }) => {
  await page.goto(process.env.LINK ?? "");
  await expect(page.getByText("dead.csv").first()).toBeVisible();
  await expect(page.getByRole("img", { name: /Chart of GPUBusy/ })).toBeVisible();
  await page.goto(`${process.env.LINK ?? ""}/report`);
  await expect(page.locator(".report")).toContainText("GPUBusy");
});
