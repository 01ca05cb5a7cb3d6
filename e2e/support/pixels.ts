// Reads what is drawn on a canvas.

import type { Locator, Page } from "@playwright/test";

export const LANE_HEIGHT = 18;
/** From the top of a track to the middle of its first lane. */
const FIRST_LANE = 11;
/** Grid lines, text and the ground are grey; data has colour. */
const MIN_COLOUR = 45;

export interface Run {
  start: number;
  end: number;
}

export function timeline(page: Page): Locator {
  return page.locator(".timeline canvas");
}

export async function drawn(page: Page): Promise<void> {
  await page.locator("body[data-timeline=ready]").waitFor();
}

export async function box(locator: Locator): Promise<{ x: number; y: number; width: number; height: number }> {
  const found = await locator.boundingBox();
  if (found === null) throw new Error("the element is not shown");
  return found;
}

/** Where the first track of this name lies on the canvas. */
export async function trackRows(page: Page, name: string): Promise<Run> {
  const track = await box(page.locator(".track", { has: page.getByText(name, { exact: true }) }).first());
  const start = track.y - (await box(timeline(page))).y;
  return { start, end: start + track.height };
}

export async function laneY(page: Page, track: string, lane = 0): Promise<number> {
  return (await trackRows(page, track)).start + FIRST_LANE + lane * LANE_HEIGHT;
}

/** Red, green, blue and opacity of each pixel in a row or column. */
export async function line(canvas: Locator, direction: "row" | "column", at: number): Promise<number[][]> {
  const bytes = await canvas.evaluate(
    (element: HTMLCanvasElement, [isRow, position]) => {
      // Reading a copy leaves the browser drawing the page's own canvas as it did.
      const copy = new OffscreenCanvas(element.width, element.height).getContext("2d");
      copy?.drawImage(element, 0, 0);
      const image = isRow ? copy?.getImageData(0, position, element.width, 1) : copy?.getImageData(position, 0, 1, element.height);
      return Array.from(image?.data ?? []);
    },
    [direction === "row", Math.round(at)] as const,
  );
  return Array.from({ length: bytes.length / 4 }, (_, index) => bytes.slice(4 * index, 4 * index + 4));
}

/** The stretches of a row or column of pixels that have colour. */
export async function colouredRuns(canvas: Locator, direction: "row" | "column", at: number): Promise<Run[]> {
  const runs: Run[] = [];
  (await line(canvas, direction, at)).forEach(([red = 0, green = 0, blue = 0], index) => {
    if (Math.max(red, green, blue) - Math.min(red, green, blue) < MIN_COLOUR) return;
    const last = runs.at(-1);
    if (last?.end === index) last.end += 1;
    else runs.push({ start: index, end: index + 1 });
  });
  return runs;
}

/** The slices of a lane, read just under their labels. */
export async function slicesDrawn(page: Page, track: string, lane = 0): Promise<Run[]> {
  await drawn(page);
  return colouredRuns(timeline(page), "row", (await laneY(page, track, lane)) + 8);
}

/** How many pixels of a row are nearly black, as text and the selection's frame are. */
export async function darkPixels(canvas: Locator, y: number): Promise<number> {
  return (await line(canvas, "row", y)).filter((pixel) => Math.max(...pixel.slice(0, 3)) < 110).length;
}

export async function picture(page: Page): Promise<string> {
  await drawn(page);
  return timeline(page).evaluate((canvas: HTMLCanvasElement) => canvas.toDataURL());
}
