// Measures, and asserts nothing about time: `scripts/bench-viewer`.

import { expect, type Page } from "@playwright/test";
import { drawn, picture, timeline } from "../support/pixels.js";
import { capturePath, test } from "../support/server.js";

const SIZES = [100_000, 100_000_000];
const RUNS = 5;

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;
}

/** The main thread's time for each of a run of pans and zooms. No tile arrives meanwhile. */
async function frameCost(page: Page): Promise<number> {
  await page.route("**/tiles/**", () => undefined);
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable");
  const busy = async (): Promise<number> =>
    (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")?.value ?? NaN;
  const canvas = (): Promise<string> => timeline(page).evaluate((element: HTMLCanvasElement) => element.toDataURL());
  const [before, start, frames] = [await canvas(), await busy(), 60];
  await timeline(page).evaluate(async (element, count) => {
    for (let frame = 0; frame < count; frame++) {
      const move = frame % 2 === 0 ? { deltaX: 12 } : { deltaY: -6, ctrlKey: true };
      element.dispatchEvent(new WheelEvent("wheel", { ...move, clientX: 900, clientY: 300, bubbles: true, cancelable: true }));
      await new Promise(requestAnimationFrame);
    }
  }, frames);
  const cost = (1000 * ((await busy()) - start)) / frames;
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
