// Measures, and asserts nothing about time: `scripts/bench-viewer`.

import { expect, type Page } from "@playwright/test";
import { drawn, picture, timeline } from "../support/pixels.js";
import { capturePath, test } from "../support/server.js";
import { slice } from "../support/viewer.js";

const SIZES = [100_000, 100_000_000];
const TRACK_COUNTS = [100, 10_000];
const RUNS = 5;

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;
}

/** Gives a clock of the time for which the page's main thread has worked, in milliseconds. */
async function busyClock(page: Page): Promise<() => Promise<number>> {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable");
  return async () => 1000 * ((await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")?.value ?? NaN);
}

/** The main thread's time for each of a run of pans and zooms. No tile arrives meanwhile. */
async function frameCost(page: Page): Promise<number> {
  await page.route("**/tiles/**", () => undefined);
  const busy = await busyClock(page);
  const canvas = (): Promise<string> => timeline(page).evaluate((element: HTMLCanvasElement) => element.toDataURL());
  const [before, start, frames] = [await canvas(), await busy(), 60];
  await timeline(page).evaluate(async (element, count) => {
    for (let frame = 0; frame < count; frame++) {
      const move = frame % 2 === 0 ? { deltaX: 12 } : { deltaY: -6, ctrlKey: true };
      element.dispatchEvent(new WheelEvent("wheel", { ...move, clientX: 900, clientY: 300, bubbles: true, cancelable: true }));
      await new Promise(requestAnimationFrame);
    }
  }, frames);
  const cost = ((await busy()) - start) / frames;
  expect((await canvas()) === before).toBe(false);
  return cost;
}

test("a link and a frame, by the size of the capture", async ({ serve, browser }) => {
  test.setTimeout(900_000);
  console.log("| Slices | Link opens in | Transfers | A frame, with the network held up |\n|---|---|---|---|");
  for (const size of SIZES) {
    const { url } = await serve(capturePath(`${String(size)}.pftrace`));
    const listed = async (): Promise<{ status: string; url: string } | undefined> =>
      ((await (await fetch(new URL("/api/v1/captures", url))).json()) as { items: { status: string; url: string }[] }).items[0];
    await expect.poll(async () => (await listed())?.status, { timeout: 600_000 }).toBe("ready");
    const link = (await listed())?.url ?? "";
    const [waits, transfers, frames]: [number[], number[], number[]] = [[], [], []];
    for (let run = 0; run < RUNS; run++) {
      const page = await (await browser.newContext({ viewport: { width: 1920, height: 1080 } })).newPage();
      const sizes: Promise<number>[] = [];
      page.on("requestfinished", (request) => sizes.push(request.sizes().then((own) => own.responseBodySize + own.responseHeadersSize)));
      const start = performance.now();
      await page.goto(link);
      await drawn(page);
      waits.push(performance.now() - start);
      transfers.push((await Promise.all(sizes)).reduce((sum, own) => sum + own));
      expect((await picture(page)).length).toBeGreaterThan(20_000);
      frames.push(await frameCost(page));
      await page.context().close();
    }
    const cells = [size.toLocaleString("en"), `${median(waits).toFixed(0)} ms`, `${(median(transfers) / 1e6).toFixed(2)} MB`, `${median(frames).toFixed(1)} ms`];
    console.log(`| ${cells.join(" | ")} |`);
  }
});

test("scrolling, by the number of tracks", async ({ upload, browser }) => {
  test.setTimeout(600_000);
  const [frames, stepPx] = [60, 24];
  console.log("| Tracks | Link opens in | A frame of scrolling | A jump to the end, until drawn |\n|---|---|---|---|");
  for (const count of TRACK_COUNTS) {
    const events = Array.from({ length: 10 * count }, (_, index) => slice("work", 100 * (index % 10) + (index % 7), 80, 1 + Math.floor(index / 10)));
    const link = await upload(`${String(count)}-tracks.json`, events);
    const [waits, costs, jumps]: [number[], number[], number[]] = [[], [], []];
    for (let run = 0; run < RUNS; run++) {
      const page = await (await browser.newContext({ viewport: { width: 1920, height: 1080 } })).newPage();
      const tracks = page.getByRole("group", { name: "Tracks" });
      const opening = performance.now();
      await page.goto(link);
      await drawn(page);
      waits.push(performance.now() - opening);

      const busy = await busyClock(page);
      const start = await busy();
      await tracks.evaluate(async (scroller, [frameCount, step]) => {
        for (let frame = 0; frame < frameCount; frame++) {
          scroller.scrollBy(0, step);
          await new Promise(requestAnimationFrame);
        }
      }, [frames, stepPx] as const);
      costs.push(((await busy()) - start) / frames);
      await drawn(page);
      await expect(page.getByText("Thread 1", { exact: true })).toHaveCount(0);

      const jumping = performance.now();
      await tracks.evaluate(async (scroller) => {
        scroller.scrollTo(0, scroller.scrollHeight);
        do await new Promise(requestAnimationFrame);
        while (document.body.dataset.timeline !== "ready");
      });
      jumps.push(performance.now() - jumping);
      await expect(page.getByText(`Thread ${String(count)}`, { exact: true })).toBeInViewport();
      await page.context().close();
    }
    const cells = [count.toLocaleString("en"), `${median(waits).toFixed(0)} ms`, `${median(costs).toFixed(1)} ms`, `${median(jumps).toFixed(0)} ms`];
    console.log(`| ${cells.join(" | ")} |`);
  }
});
