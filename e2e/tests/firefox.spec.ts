// A stock Firefox, driven by Puppeteer over WebDriver BiDi. Playwright requires a Firefox of its own.

import { expect } from "@playwright/test";
import { launch, type Browser, type Page } from "puppeteer-core";
import { capturePath, setting, test } from "../support/server.js";

const PASSWORD = "long enough to pass";

async function newPage(browser: Browser, errors: string[]): Promise<Page> {
  const page = await (await browser.createBrowserContext()).newPage();
  page.on("pageerror", (error) => errors.push(String(error)));
  await page.setViewport({ width: 1280, height: 800 });
  return page;
}

async function submit(page: Page, name: string): Promise<void> {
  await page.locator("input[autocomplete=username]").fill(name);
  await page.locator("input[type=password]").fill(PASSWORD);
  await page.keyboard.press("Enter");
}

/** A digest of the pixels. A PNG would not do, since Firefox marks each against fingerprinting. */
async function picture(page: Page): Promise<string> {
  await page.waitForSelector("body[data-timeline=ready] .timeline canvas");
  return page.$eval(".timeline canvas", async (canvas) => {
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    if (copy === null) throw new Error("the canvas cannot be read");
    copy.drawImage(canvas, 0, 0);
    return new Uint8Array(await crypto.subtle.digest("SHA-256", copy.getImageData(0, 0, canvas.width, canvas.height).data)).join();
  });
}

/** The middle of each slice that is drawn in a track's first lane, on the page. */
async function slices(page: Page, track: string): Promise<{ x: number; y: number }[]> {
  await picture(page);
  return page.$eval(".timeline canvas", (canvas, name) => {
    const label = Array.from(document.querySelectorAll(".track")).find((own) => own.textContent === name);
    const [{ left, top }, y] = [canvas.getBoundingClientRect(), (label?.getBoundingClientRect().top ?? NaN) + 19];
    const copy = new OffscreenCanvas(canvas.width, 1).getContext("2d");
    copy?.drawImage(canvas, 0, -Math.round(y - top));
    const bytes = Array.from(copy?.getImageData(0, 0, canvas.width, 1).data ?? []);
    const marks = Array.from({ length: canvas.width }, (_, x) => {
      const channels = bytes.slice(4 * x, 4 * x + 3);
      return Math.max(...channels) - Math.min(...channels) < 45 ? " " : "x";
    });
    return Array.from(marks.join("").matchAll(/x+/g), (run) => ({ x: left + run.index + run[0].length / 2, y }));
  }, track);
}

test("in Firefox, an admin uploads a capture, selects a kernel, and signs in elsewhere to the same pixels", async ({ serve }) => {
  const server = await serve("--trust-proxy");
  const browser = await launch({ browser: "firefox", executablePath: setting("FIREFOX"), timeout: 90_000 });
  const errors: string[] = [];
  try {
    const page = await newPage(browser, errors);
    await expect.poll(server.log).toContain("#ticket=");
    await page.goto(/http:\S+#ticket=\S+/.exec(server.log())?.[0] ?? "");
    await submit(page, "root");
    await page.locator("input[aria-label='Name of the project']").fill("game");
    await page.keyboard.press("Enter");
    await page.locator("a::-p-text(Captures)").click();
    await (await page.waitForSelector("input[type=file]"))?.uploadFile(capturePath("ranges.db"));
    await page.waitForSelector(".top-bar .badge.pass");
    expect(await slices(page, "Queue 1")).toHaveLength(8);

    await page.keyboard.press("w");
    await page.waitForFunction(() => location.search.includes("t="));
    const kernels = await slices(page, "Queue 1");
    expect(kernels.length).toBeLessThan(8);
    await page.mouse.click(kernels[1]?.x ?? NaN, kernels[1]?.y ?? NaN);
    await page.waitForFunction(() => location.search.includes("sel="));
    const shown = await picture(page);
    expect(await page.$eval(".event-name", (name) => name.textContent)).toMatch(/_kernel$/);

    const colleague = await newPage(browser, errors);
    await colleague.goto(await page.evaluate(() => location.href));
    await submit(colleague, "root");
    expect(await picture(colleague)).toBe(shown);
    expect(errors).toEqual([]);
  } finally {
    await browser.close();
  }
});
