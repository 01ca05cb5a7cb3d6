import { expect } from "@playwright/test";
import { box, darkPixels, drawn, laneY, picture, slicesDrawn, timeline } from "../support/pixels.js";
import { test } from "../support/server.js";
import { range } from "../support/viewer.js";

const THREAD = "main 500";

test("ranges are labelled and nested, above their kernels", async ({ page, upload }) => {
  await page.goto(await upload("ranges.db"));
  const [steps, passes, kernels] = [await slicesDrawn(page, THREAD), await slicesDrawn(page, THREAD, 1), await slicesDrawn(page, "Queue 1")];
  expect([steps.length, passes.length, kernels.length]).toEqual([4, 8, 8]);
  kernels.forEach((kernel, index) => {
    expect(kernel.start).toBeGreaterThan(passes[index]?.start ?? NaN);
    expect(kernel.end).toBeLessThan(steps[index >> 1]?.end ?? NaN);
  });
  expect(await laneY(page, THREAD, 1)).toBeLessThan(await laneY(page, "Queue 1"));
  expect(await darkPixels(timeline(page), await laneY(page, THREAD, 1))).toBeGreaterThan(30);
});

test("keys, the wheel and dragging zoom and pan, and Back returns", async ({ page, upload }) => {
  await page.goto(await upload("ranges.db"));
  const whole = await picture(page);
  for (const key of "www") await page.keyboard.press(key);
  const zoomed = await range(page);
  expect((await slicesDrawn(page, "Queue 1")).length).toBeLessThan(5);

  await page.keyboard.press("d");
  const panned = await range(page);
  expect([panned.span, panned.start > zoomed.start]).toEqual([zoomed.span, true]);

  const { x, y, width } = await box(timeline(page));
  await page.mouse.move(x + 300, y + 100);
  await page.keyboard.down("Shift");
  await page.mouse.down();
  await page.mouse.move(x + 400, y + 100, { steps: 3 });
  await page.mouse.up();
  await page.keyboard.up("Shift");
  expect((await range(page)).start).toBeCloseTo(panned.start - (100 * panned.span) / width, -1);

  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -200);
  await page.keyboard.up("Control");
  await expect.poll(async () => Math.round(panned.span / (await range(page)).span)).toBe(2);

  while (page.url().includes("?")) await page.goBack();
  await expect.poll(async () => (await picture(page)) === whole).toBe(true);
});

test("a click selects a kernel, and the link draws the same pixels in another browser", async ({ page, upload, browser }) => {
  await page.goto(await upload("ranges.db"));
  await drawn(page);
  await page.keyboard.press("w");
  const [kernel, y] = [(await slicesDrawn(page, "Queue 1"))[1], await laneY(page, "Queue 1")];
  await timeline(page).click({ position: { x: (kernel?.start ?? 0) + 20, y } });

  await expect(page.getByRole("tabpanel")).toContainText(/_kernel.*Duration450 µs.*Launched byhipLaunchKernel.*grid_size_x1024/);
  const shown = await picture(page);
  expect(await darkPixels(timeline(page), y - 8)).toBeGreaterThan(100);

  const colleague = await (await browser.newContext()).newPage();
  await colleague.goto(page.url());
  expect((await picture(colleague)) === shown).toBe(true);
  expect(await colleague.getByRole("tabpanel").innerText()).toBe(await page.getByRole("tabpanel").innerText());
});

test("a link into millions of slices opens with under 2 MB, viewer included", async ({ page, upload, browser }) => {
  await page.goto(await upload("large.pftrace"));
  await drawn(page);
  await timeline(page).hover();
  await page.mouse.wheel(0, 700);
  await expect(page).toHaveURL(/top=/);
  for (const key of "wwww") await page.keyboard.press(key);
  const shown = await picture(page);

  const colleague = await (await browser.newContext()).newPage();
  const sizes: Promise<number>[] = [];
  colleague.on("requestfinished", (request) => sizes.push(request.sizes().then((size) => size.responseBodySize + size.responseHeadersSize)));
  await colleague.goto(page.url());

  expect((await picture(colleague)) === shown).toBe(true);
  expect(shown.length).toBeGreaterThan(50_000);
  const total = (await Promise.all(sizes)).reduce((sum, size) => sum + size);
  console.log(`The link transferred ${total.toLocaleString("en")} bytes.`);
  expect(total).toBeLessThan(2_000_000);
});

test("tiles that fail to load show a message and a retry, and a damaged link the whole capture", async ({ page, upload }) => {
  await page.route("**/tiles/**", (route) => route.abort());
  await page.goto(`${await upload("ranges.db")}?t=oops`);
  await expect(page.getByRole("alert")).toHaveText([/link is damaged/, /cannot be reached/]);
  await page.unroute("**/tiles/**");
  await page.getByRole("button", { name: "Retry" }).click();
  expect(await slicesDrawn(page, "Queue 1")).toHaveLength(8);
});
