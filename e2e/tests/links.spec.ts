// What a link and a layout hold, and how Back steps through views.

import { expect, type Page } from "@playwright/test";
import { box, drawn } from "../support/pixels.js";
import { test } from "../support/server.js";
import { openTab, press, slice, tableRows, trackNames, useTool } from "../support/viewer.js";

test("a link holds a table's order and the flame graph's zoom, and Back skips no view", async ({ page, upload }) => {
  await page.goto(`${await upload("training.json")}?panel=names&show=kernel`);
  const first = async (): Promise<string | undefined> => (await tableRows(page, "names"))[0]?.split("|")[0];
  const byTotal = await first();
  await page.getByRole("button", { name: "Name", exact: true }).click();
  expect(await first()).toBe("accumulate");
  await page.goBack();
  await expect.poll(first).toBe(byTotal);
  await page.goForward();
  await page.reload();
  expect(await first()).toBe("accumulate");

  await openTab(page, "Flame graph");
  const mlp = page.getByRole("button", { name: "mlp: 4.8 ms" });
  await mlp.click();
  await drawn(page);
  await page.reload();
  expect((await box(mlp)).width).toBe((await box(page.getByRole("group", { name: "Flame graph" }))).width);

  // With the clock held, every change comes as quickly as those of one gesture.
  await page.clock.setFixedTime(Date.now());
  const selected = page.getByRole("tab", { selected: true });
  for (const tab of ["Steps", "Ranges", "About"]) await openTab(page, tab);
  for (const tab of ["Ranges", "Steps"]) {
    await page.goBack();
    await expect(selected).toHaveText(tab);
  }
  await press(page, "w");
  await press(page, "w");
  await page.goBack();
  await expect(page).toHaveURL((url) => url.searchParams.get("panel") === "steps" && !url.searchParams.has("t"));
});

function run(gpus: number[], tids: number[]): object[] {
  const kernels = gpus.map((gpu) => ({ ph: "X", cat: "kernel", name: "gemm", pid: gpu, tid: 7, ts: 0, dur: 10, args: { device: gpu, stream: 7 } }));
  const threads = tids.flatMap((tid, index) => [
    { ph: "M", name: "thread_name", pid: 500, tid, args: { name: `THREAD ${String(index)} (${String(tid)})` } },
    slice("work", 0, 10, tid, 500),
  ]);
  return [...kernels, ...threads];
}

async function saveAsDefault(page: Page): Promise<void> {
  await page.getByRole("button", { name: "Layouts" }).click();
  await page.getByLabel("Name of the layout").fill("Mine");
  await page.getByLabel("Open captures with it").check();
  await page.getByRole("button", { name: "Save these tracks" }).click();
  await page.getByRole("button", { name: "Apply Mine" }).waitFor();
}

test("a layout tells a GPU's number from a thread's id, and the plain view has a link beside a default layout", async ({ page, upload }) => {
  await page.goto(await upload("first.json", run([0, 1], [11800, 11801])));
  await useTool(page, "GPU 1", "Hide");
  await useTool(page, "THREAD 1 (11801) 11801", "Pin");
  await saveAsDefault(page);

  await page.goto(await upload("next.json", run([0], [901, 900])));
  expect(await trackNames(page)).toEqual(["THREAD 1 (900) 900", "Stream 7", "THREAD 0 (901) 901"]);
  await press(page, "l");
  await page.getByRole("button", { name: "Reset the tracks" }).click();
  await drawn(page);
  await page.reload();
  expect((await trackNames(page))[0]).toBe("Stream 7");
});
