import { expect, type Page } from "@playwright/test";
import { colouredRuns, drawn, picture, box, timeline } from "../support/pixels.js";
import { test } from "../support/server.js";
import { clickSlice, drag, linked, press, tableRows, trackNames } from "../support/viewer.js";

async function openRanks(page: Page): Promise<string[]> {
  await drawn(page);
  return page.locator(".rank[aria-expanded=true] strong").allInnerTexts();
}

test("ranks are in order and folded to a row each, and open for a click, evidence or a link", async ({ page, upload }) => {
  await page.goto(await upload("shuffled.tar"));
  await expect(page.locator(".rank strong")).toHaveText(["Rank 0", "Rank 2", "Rank 10"]);

  const capture = await upload("job.tar");
  await page.goto(capture);
  expect(await trackNames(page)).toEqual([]);
  const middleOf = async (rank: number): Promise<number> => (await box(page.locator(".rank").nth(rank))).y - (await box(timeline(page))).y + 19;
  const busy = async (rank: number): Promise<number> =>
    (await colouredRuns(timeline(page), "row", await middleOf(rank))).reduce((sum, run) => sum + run.end - run.start, 0);
  expect(await busy(2)).toBeLessThan((await busy(1)) / 2);

  await page.getByRole("link", { name: "Show it" }).first().click();
  expect(await openRanks(page)).toEqual(["Rank 2"]);
  await press(page, "Escape");
  expect(await openRanks(page)).toEqual(["Rank 2"]);

  await page.goto(capture);
  await page.getByRole("button", { name: "Rank 1" }).click();
  expect((await trackNames(page)).filter((name) => name.startsWith("Stream"))).toEqual(["Stream 7", "Stream 7 ranges"]);
  await clickSlice(page, "Stream 7", 0);
  const shown = await picture(page);
  // Release 0.1.0 had no ranks to open.
  await page.goto(`${capture}?v=2&sel=${(await linked(page, "sel")) ?? ""}&panel=selection`);
  expect((await picture(page)) === shown).toBe(true);
  await page.getByRole("button", { name: "Rank 1" }).click();
  expect(await openRanks(page)).toEqual([]);

  await page.goto(`${capture}?panel=names&show=kernel`);
  await drawn(page);
  const count = async (): Promise<number> => Number((await tableRows(page, "names"))[0]?.split("|")[2]);
  const ofAll = await count();
  await drag(page, timeline(page), [1, await middleOf(1)], [(await box(timeline(page))).width - 1, await middleOf(1)]);
  expect([await count(), await openRanks(page)]).toEqual([ofAll / 4, []]);

  await page.goto(`${capture}?filter=rank+3+annotations`);
  expect(await trackNames(page)).toContain("Stream 7 annotations");
});

test("steps have the numbers of their markers, in the panel and in a comparison", async ({ page, upload }) => {
  const capture = await upload("slow.json");
  await page.goto(`${capture}?panel=steps`);
  await expect(page.getByRole("columnheader")).toHaveText(["Step", "6", "7", "8", "9", "10", "11"]);
  const [baseline, candidate] = [capture, await upload("job.tar")].map((url) => url.split("/").at(-1) ?? "");
  await page.goto(`/compare?baseline=${baseline ?? ""}&candidate=${candidate ?? ""}&view=timelines`);
  await expect(page.getByLabel("Align at").getByRole("option").first()).toHaveText(/^Steps? 6/);
});
