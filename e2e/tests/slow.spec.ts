// From "it is slow" to the cause. The synthetic program computes in fp32, loads its data slowly, and leaks.

import { expect } from "@playwright/test";
import { seriousFaults } from "../support/axe.js";
import { box, drawn, picture, slicesDrawn } from "../support/pixels.js";
import { test } from "../support/server.js";
import { linked, openTab, press, tableRows } from "../support/viewer.js";

test("the first screen gives the causes, largest gain first, and each leads to its evidence", async ({ page, upload }) => {
  await page.goto(await upload("slow.json"));
  const advice = page.getByRole("list", { name: "Advice" }).getByRole("listitem");
  await expect(advice).toHaveText([/^Saves 1\d\d ms.*in fp32/, /^Saves 12\d ms.*waits for data loading/, /grows by 256 MiB/]);
  await expect(page.getByRole("region", { name: "What bounds the run" })).toContainText(/bound by the GPU's kernels.*Host: loading data 3\d/);
  await expect(page.getByRole("tab").last()).toBeInViewport({ ratio: 1 });

  await advice.first().getByRole("link").click();
  await openTab(page, "Selection");
  await expect(page.getByRole("tabpanel")).toContainText(/aten::addmm.*51.1 TFLOP\/s.*76.5%, bound by compute/);
  await page.getByRole("button", { name: "Analyse this span" }).click();
  await expect(page.getByRole("region", { name: "What bounds the run" })).toContainText("in this area");
});

test("operators have their rates, fold by name, and a point of the roofline leads to its call", async ({ page, upload }) => {
  await page.goto(`${await upload("slow.json")}?panel=operators`);
  expect((await tableRows(page, "operators"))[0]).toMatch(/^aten::addmm\|.*50304.*\|6\|198 ms\|92.1%\|51.1\|.*\|76.5%\|compute$/);
  expect((await tableRows(page, "categories"))[0]).toBe("Matrix products|210 ms|97.7%");
  await page.getByRole("tabpanel").getByRole("button", { name: "By name" }).click();
  await expect.poll(async () => (await tableRows(page, "operators"))[1]).toMatch(/^aten::bmm\|120\|12 ms/);

  await page.getByRole("button", { name: "Roofline" }).click();
  await drawn(page);
  expect(await seriousFaults(page)).toEqual([]);
  const chart = page.getByRole("img", { name: "Chart of Matrix products" });
  const { width, height } = await box(chart);
  await chart.click({ position: { x: width - 150, y: height - 60 } });
  await expect(page.locator("figcaption")).toContainText("aten::addmm");
  await openTab(page, "Selection");
  await expect(page.locator(".event-name")).toHaveText("aten::addmm");
});

test("one key lights the critical path, which the link keeps", async ({ page, upload }) => {
  await page.goto(`${await upload("slow.json")}?panel=path`);
  const plain = await picture(page);
  expect((await slicesDrawn(page, "GPU idle")).length).toBeGreaterThan(0);

  await press(page, "k");
  expect(await linked(page, "path")).toBe("1");
  expect(await slicesDrawn(page, "GPU idle")).toEqual([]);
  expect((await slicesDrawn(page, "Stream 7")).length).toBeGreaterThan(0);
  const lit = await picture(page);
  await page.reload();
  expect(await picture(page)).toBe(lit);

  await page.getByRole("button", { name: "Critical path", pressed: true }).click();
  await expect.poll(() => picture(page)).toBe(plain);
});

test("the critical path is summed by cause and by range, and lists its longest segments", async ({ page, upload }) => {
  await page.goto(`${await upload("slow.json")}?panel=path`);
  expect((await tableRows(page, "causes")).slice(0, 2).map((row) => row.split("|")[0])).toEqual(["Kernels", "Host: loading data"]);
  expect((await tableRows(page, "ranges"))[0]).toMatch(/^head\|198 ms/);
  await page.getByRole("button", { name: "Longest segments" }).click();
  await page.getByRole("table", { name: "segments" }).getByRole("link").first().click();
  await openTab(page, "Selection");
  await expect(page.getByRole("tabpanel")).toContainText(/33 ms.*CategoryMatrix products.*Operatoraten::addmm/);
});

test("among many ranks, the one that came last is named with what it was doing", async ({ page, upload }) => {
  await page.goto(`${await upload("straggler.tar")}?panel=ranks`);
  expect(await tableRows(page, "last ranks")).toEqual([expect.stringMatching(/^Rank 17\|5\|25 ms\|.*\|load_batch\|5.1 ms$/)]);
  expect(await seriousFaults(page)).toEqual([]);
  const chart = page.getByRole("img", { name: "Chart of all ranks" });
  await chart.hover({ position: { x: ((await box(chart)).width * 17.5) / 24, y: 20 } });
  await expect(page.locator("figcaption")).toContainText(/^Rank 17: .*Idle 57/);

  await page.getByRole("button", { name: "Collectives" }).click();
  expect(await tableRows(page, "collectives")).toEqual(["allreduce|0 (24 ranks)|3.81 MiB|120|695 ms|575 ms|120 ms|7.14 GiB/s"]);
  await page.getByRole("link", { name: "allreduce" }).click();
  await openTab(page, "Selection");
  await page.getByRole("row", { name: "Waited for" }).getByRole("link").click();
  await expect(page.getByRole("tabpanel")).toContainText("Last rank17, this one");
});

test("memory has its peak by operator, and who allocates what grows", async ({ page, upload }) => {
  await page.goto(`${await upload("slow.json")}?panel=memory`);
  await expect(page.getByRole("region", { name: "Peak" })).toContainText(/peaks at 2.5 GiB.*grows by 256 MiB in each step.*310 more steps/);
  expect(await tableRows(page, "peak")).toEqual(["aten::addmm|6|1.5 GiB|60.0%", "(before the recording)||1 GiB|40.0%"]);
  expect(await tableRows(page, "growth")).toEqual(["aten::addmm|5|1.25 GiB|256 MiB"]);
  expect(await seriousFaults(page)).toEqual([]);
});

test("a panel whose input is missing says what to record", async ({ page, upload }) => {
  await page.goto(await upload("training.json"));
  for (const [tab, remedy] of Object.entries({ Operators: "record_shapes=True", Ranks: "in one upload", Memory: "profile_memory=True" })) {
    await openTab(page, tab);
    await expect(page.getByRole("tabpanel")).toContainText(remedy);
  }
});
