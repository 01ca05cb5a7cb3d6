// Things that a user does in the viewer.

import { readFile } from "node:fs/promises";
import type { Locator, Page } from "@playwright/test";
import { box, drawn, laneY, slicesDrawn, timeline } from "./pixels.js";

/** A key of the link, once the link has caught up with the view. */
export async function linked(page: Page, key: string): Promise<string | null> {
  await drawn(page);
  return new URL(page.url()).searchParams.get(key);
}

export async function range(page: Page, key = "t"): Promise<{ start: number; span: number }> {
  const [start = NaN, end = NaN] = ((await linked(page, key)) ?? "").split("_").map(Number);
  return { start, span: end - start };
}

export async function openTab(page: Page, name: string): Promise<void> {
  await page.getByRole("tab", { name }).click();
  await drawn(page);
}

export async function press(page: Page, ...keys: string[]): Promise<void> {
  for (const key of keys) await page.keyboard.press(key);
  await drawn(page);
}

export async function clickSlice(page: Page, track: string, index: number, lane = 0): Promise<void> {
  const slice = (await slicesDrawn(page, track, lane))[index];
  if (slice === undefined) throw new Error(`${track} shows no slice number ${String(index)}`);
  await timeline(page).click({ position: { x: slice.start + 4, y: await laneY(page, track, lane) } });
  await drawn(page);
}

/** Between two places on an element. */
export async function drag(page: Page, on: Locator, from: [number, number], to: [number, number]): Promise<void> {
  const { x, y } = await box(on);
  await page.mouse.move(x + from[0], y + from[1]);
  await page.mouse.down();
  await page.mouse.move(x + to[0], y + to[1], { steps: 4 });
  await page.mouse.up();
  await drawn(page);
}

/** From the top. */
export async function trackNames(page: Page): Promise<string[]> {
  await drawn(page);
  return page.locator(".row .track .text").allInnerTexts();
}

export async function useTool(page: Page, track: string, tool: string): Promise<void> {
  const row = page.locator(".row", { has: page.getByText(track, { exact: true }) }).first();
  await row.hover({ position: { x: 30, y: 8 } });
  await row.getByRole("button", { name: tool, exact: true }).click();
  await drawn(page);
}

/** Each row's cells, joined by bars. */
export async function tableRows(page: Page, name: string | RegExp): Promise<string[]> {
  await drawn(page);
  const rows = page.getByRole("table", { name }).locator("tbody tr");
  return rows.evaluateAll((all) => all.map((row) => Array.from(row.children, (cell) => cell.textContent).join("|")));
}

export async function downloaded(page: Page, button: string | RegExp): Promise<string> {
  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: button }).click();
  return readFile(await (await download).path(), "utf8");
}

/** One slice of a JSON trace, in microseconds. */
export function slice(name: string, ts: number, dur: number, tid = 1, pid = 1): object {
  return { ph: "X", name, ts, dur, tid, pid };
}
