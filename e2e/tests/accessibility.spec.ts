import { expect } from "@playwright/test";
import { seriousFaults } from "../support/axe.js";
import { drawn } from "../support/pixels.js";
import { test } from "../support/server.js";
import { clickSlice, openTab, press } from "../support/viewer.js";

for (const colorScheme of ["light", "dark"] as const) {
  test(`no page has a serious fault of accessibility in ${colorScheme}`, async ({ page, upload }) => {
    await page.emulateMedia({ colorScheme });
    const [failed, table, faults] = [await upload("zero-counters.pftrace"), await upload("gpa.csv"), [] as string[]];
    const views = [failed, `${failed}?panel=verdict`, `${failed}?panel=sql&sql=SELECT+1`, ...["bars", "table", "scatter"].map((mode) => `${table}?as=${mode}`)];
    for (const address of ["/", "/rules", "/rules/gpa", `${failed}/report`, ...views]) {
      await page.goto(address);
      await (views.includes(address) ? drawn(page) : page.locator("table, textarea, .report").first().waitFor());
      faults.push(...(await seriousFaults(page)));
    }
    expect(faults).toEqual([]);
  });

  test(`no panel or dialog has a serious fault of accessibility in ${colorScheme}`, async ({ page, upload }) => {
    test.slow();
    await page.emulateMedia({ colorScheme });
    await page.goto(await upload("training.json"));
    await clickSlice(page, "main 1", 0);
    await press(page, "r");
    const faults: string[] = [];
    for (const tab of await page.getByRole("tab").allInnerTexts()) {
      await openTab(page, tab);
      faults.push(...(await seriousFaults(page)));
    }
    for (const key of ["?", "Control+k", "l"]) {
      await press(page, key);
      await page.getByRole("dialog").waitFor();
      faults.push(...(await seriousFaults(page)));
      await press(page, "Escape");
      await page.getByRole("dialog").waitFor({ state: "detached" });
    }
    expect(faults).toEqual([]);
  });
}

test("the report fits a phone", async ({ page, upload }) => {
  await page.setViewportSize({ width: 360, height: 740 });
  await page.goto(`${await upload("zero-counters.pftrace")}/report`);
  await expect(page.locator(".cause h2")).toBeInViewport({ ratio: 1 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});
