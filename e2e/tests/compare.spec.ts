import { expect, type Page } from "@playwright/test";
import { seriousFaults } from "../support/axe.js";
import { drawn } from "../support/pixels.js";
import { test } from "../support/server.js";
import { openTab, press, range, tableRows } from "../support/viewer.js";

async function compare(page: Page, upload: (name: string) => Promise<string>): Promise<void> {
  await upload("before.json");
  await page.goto(await upload("after.json"));
  await page.getByRole("link", { name: "Compare" }).click();
  await page.getByLabel("Baseline before.json").check();
  await page.getByRole("button", { name: "Compare" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toContainText(/Regressed.*Most of that is in mlp \(\+400 µs\)/);
}

async function faultsInBothSchemes(page: Page): Promise<string[]> {
  const inLight = await seriousFaults(page);
  await page.emulateMedia({ colorScheme: "dark" });
  const inDark = await seriousFaults(page);
  await page.emulateMedia({ colorScheme: "light" });
  return [...inLight, ...inDark];
}

test("the first screen names the range and its new kernel, one click from the timeline", async ({ page, upload, context }) => {
  await compare(page, upload);
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.getByRole("button", { name: "Copy the comparison as Markdown" }).click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toMatch(/^\*\*Regressed:\*\*[^]*\| forward › mlp \| GPU time \|[^]*Open in tracedock/);
  await expect(page.getByRole("row", { name: /forward › mlp GPU time.*\+93.0%.*Regressed/ })).toBeInViewport();
  await expect(page.getByRole("row", { name: /gemm_bf16 GPU time.*gone/ })).toBeInViewport();
  expect(await faultsInBothSchemes(page)).toEqual([]);
  await page.getByRole("link", { name: "gemm_fp32", exact: true }).first().click();
  await expect(page.locator(".event-name")).toHaveText("gemm_fp32");
  await page.goBack();

  await page.getByRole("tab", { name: "Flame graph" }).click();
  await page.getByRole("button", { name: /^mlp: 430 µs to 830 µs/ }).click();
  await expect(page.getByRole("group", { name: "Differential" }).getByRole("button")).toHaveText([/forward/, /mlp/, /new gemm_fp32/, /gone gemm_bf16/, /add/]);
  expect(await faultsInBothSchemes(page)).toEqual([]);
});

test("two timelines are aligned, move together, and have a link; counters are overlaid", async ({ page, upload }) => {
  await compare(page, upload);
  await page.getByRole("tab", { name: "Timelines" }).click();
  await page.getByLabel("Align at").selectOption("Step 2");
  const inView = async (): Promise<(string | null)[]> => {
    await drawn(page);
    const links = await page.locator(".side h2 a").evaluateAll((all) => all.map((link) => (link as HTMLAnchorElement).href));
    return links.map((link) => new URL(link).searchParams.get("t"));
  };
  await expect.poll(inView).toEqual(["9000000_13000000", "9000000_13000000"]);

  await press(page, "w");
  const [baseline, candidate] = await inView();
  expect([baseline, (await range(page)).span < 4e6]).toEqual([candidate, true]);
  await page.reload();
  expect(await inView()).toEqual([baseline, candidate]);
  expect(await seriousFaults(page)).toEqual([]);

  await openTab(page, "Counters");
  await expect(page.getByRole("heading", { name: "Power watts +66.7%" })).toBeVisible();
  await expect(page.getByRole("img", { name: "Chart of Baseline, Candidate" })).toBeVisible();
});

test("a trend marks a new level, which leads to its comparison", async ({ page, upload }) => {
  for (const name of ["before", "before", "before", "after", "after"]) await upload(`${name}.json`);
  await page.goto("/trends");
  await page.getByLabel("Add a chart").selectOption("forward › mlp · GPU time");
  const [chart, facts] = [page.getByRole("img", { name: /Chart of forward › mlp/ }), page.getByRole("list", { name: /forward › mlp/ })];
  await chart.click({ position: { x: 100, y: 60 } });
  await expect(facts.getByRole("listitem")).toContainText([/New levelafter.json · .*430 µs → 830 µs/, /Chosenbefore.json · [^→]*430 µs$/]);
  expect(await faultsInBothSchemes(page)).toEqual([]);
  await facts.getByRole("link", { name: "Compare with the one before" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toContainText("Regressed");
});

test("the grid of steps and ranks names the straggler, and leads to a step", async ({ page, upload }) => {
  await page.goto(await upload("ranks.tar"));
  await openTab(page, "Steps");
  await expect(page.getByRole("tabpanel")).toContainText("Rank 2 · rank2.json is a straggler, 600 µs behind");
  expect(await tableRows(page, "Steps of each rank")).toHaveLength(3);
  await page.getByRole("button", { name: "GPU time", exact: true }).click();
  await page.getByRole("button", { name: "1.95 ms" }).click();
  expect(await range(page)).toEqual({ start: 1e6, span: 3.99e6 });
});
