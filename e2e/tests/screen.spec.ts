// The first screen, the tabs, and what is copied from them.

import { expect, type Page } from "@playwright/test";
import { seriousFaults } from "../support/axe.js";
import { box, drawn, timeline } from "../support/pixels.js";
import { test } from "../support/server.js";
import { downloaded, openTab, slice, tableRows } from "../support/viewer.js";

async function copied(page: Page, subject: string): Promise<string> {
  await drawn(page);
  const button = page.getByRole("button", { name: `Copy ${subject} as Markdown` }).first();
  await button.click();
  await expect(button).toHaveText("Copied");
  return page.evaluate(() => navigator.clipboard.readText());
}

test("a sound capture of a slow run passes, and says apart where the time goes", async ({ page, upload }) => {
  await page.goto(await upload("slow.json"));
  await expect(page.getByRole("banner")).toContainText(/PassCould be 1\d\d ms faster/);
  await expect(page.getByRole("region", { name: "Verdict" })).toHaveText(/^Can it be trusted\?✓Pass.*Details$/);
  const time = page.getByRole("region", { name: "Time", exact: true });
  await expect(time).toContainText(/^Where does the time go\?5\d.\d ms a step6 steps in/);
  expect((await tableRows(page, "leading operators"))[0]).toBe("aten::addmm|6|198 ms|92.1%");
  for (const part of [time.getByRole("img"), time.getByText("Saves").first(), time.getByText("Top kernels"), page.getByText("W S zoom")]) {
    await expect(part).toBeInViewport({ ratio: 1 });
  }
  await page.goto(`${page.url()}?area=1100000_5000000`);
  await expect(page.getByRole("region", { name: "Devices" })).toContainText(/H100.*0.0% busy/);
});

test("the panel takes the room that few rows leave, and a tab without data says what to record", async ({ page, upload }) => {
  await page.goto(await upload("plain.json", [slice("work", 0, 10)]));
  await drawn(page);
  expect([(await box(timeline(page))).height, (await box(page.getByRole("tabpanel"))).height > 400]).toEqual([224, true]);

  await expect(page.getByRole("tab", { name: "Ranges" })).toHaveCount(0);
  await page.getByLabel("Panels without data").selectOption("Ranges");
  await drawn(page);
  await page.reload();
  await expect(page.getByRole("tabpanel", { name: "Ranges" })).toContainText("NVTX or ROCTx");
  await expect(page.getByRole("tab", { selected: true })).toHaveText("Ranges");
  expect(await seriousFaults(page)).toEqual([]);
});

test("a table, a chart and a finding are copied as Markdown, with their text escaped and their link", async ({ page, upload, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.goto(`${await upload("markup.json", [slice("<b>a|b</b> [x](y) @all", 0, 1500)])}?v=2&panel=names`);
  const table = (await copied(page, "names")).split("\n");
  expect(table[0]).toBe("| Name | Kind | Count | Total | Self | Mean | Median | p95 | Max |");
  expect(table[2]).toContain(String.raw`| &#60;b&#62;a\|b&#60;/b&#62; \[x\](y) &#64;all | other | 1 | 1.5 ms |`);
  expect(table[4]).toBe(`[Open in tracedock](${page.url()})`);

  await page.goto(await upload("gpa.csv"));
  expect(await copied(page, "the chart")).toContain("| GPUTime | 0 | 1 µs |\n| GPUTime | 1 | 4 µs |\n| GPUTime | 2 | 2 µs |");

  await page.goto(await upload("slow.json"));
  const finding = await copied(page, "the finding");
  expect(finding).toMatch(/^\*\*advice, saves 1\d\d ms:\*\* .*fp32.*\n\n\*\*Try:\*\* /);
  await page.goto(/\((http\S+)\)\n$/.exec(finding)?.[1] ?? "");
  await openTab(page, "Selection");
  await expect(page.locator(".event-name")).toHaveText("aten::addmm");
});

test("names that begin alike keep what differs, in a table and beside a track", async ({ page, upload }) => {
  const names = ["add", "mul"].map((word) => `${"shared_prefix_".repeat(15)}${word}`);
  const events = names.flatMap((name, index) => [slice(name, 0, 10, index + 1), { ph: "M", name: "thread_name", pid: 1, tid: index + 1, args: { name } }]);
  await page.goto(`${await upload("alike.json", events)}?panel=names`);
  for (const word of ["add", "mul"]) {
    await expect(page.locator("td.name").getByText(word, { exact: true })).toBeInViewport({ ratio: 0.95 });
    await expect(page.locator(".track").getByText(new RegExp(`^${word} \\d$`))).toBeInViewport({ ratio: 0.95 });
  }
});

test("an overlay's values stay in sight beside long names, and bytes tick at round sizes", async ({ page, upload }) => {
  const samples = ["one", "two"].flatMap((word) =>
    [0, 50, 100].map((ts) => ({ ph: "C", name: `${"a long name ".repeat(6)}${word}`, pid: 1, ts, args: { value: 7 } })),
  );
  await page.goto(`${await upload("counters.json", samples)}?panel=charts`);
  await drawn(page);
  for (const tick of await page.getByRole("tabpanel").getByRole("checkbox").all()) await tick.check();
  await drawn(page);
  await page.getByRole("img", { name: /^Chart of/ }).hover();
  const values = page.locator("figcaption .note");
  await expect(values).toHaveText(/: 7, 7$/);
  expect(await values.evaluate((note) => note.scrollWidth <= note.clientWidth)).toBe(true);
  await expect(values).toBeInViewport({ ratio: 1 });

  await page.goto(`${await upload("slow.json")}?panel=charts&charts=allocated`);
  await drawn(page);
  expect((await downloaded(page, /as SVG/)).match(/[\d.]+ GiB/g)).toEqual(["1 GiB", "2 GiB"]);
});

test("the capture's page fits 700 and 390 pixels", async ({ page, upload }) => {
  await page.goto(await upload("slow.json"));
  for (const width of [700, 390]) {
    await page.setViewportSize({ width, height: 800 });
    for (const tab of await page.getByRole("tab").allInnerTexts()) {
      await openTab(page, tab);
      expect([tab, await page.evaluate(() => document.documentElement.scrollWidth)]).toEqual([tab, width]);
    }
    await openTab(page, "Overview");
    expect(await page.getByRole("tabpanel").evaluate((panel) => panel.scrollWidth - panel.clientWidth)).toBe(0);
    await expect(timeline(page)).toBeInViewport({ ratio: 0.99 });
  }
});
