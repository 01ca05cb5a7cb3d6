import { expect } from "@playwright/test";
import { colouredRuns, drawn, picture, timeline } from "../support/pixels.js";
import { test } from "../support/server.js";
import { clickSlice, linked, openTab, press, range, slice, trackNames, useTool } from "../support/viewer.js";

test("a link holds the whole view, and a long one is copied short", async ({ page, upload, browser, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.goto(await upload("training.json"));
  const copied = async (): Promise<string> => {
    await drawn(page);
    await page.getByRole("button", { name: "Copy link" }).click();
    await page.getByRole("button", { name: "Copied" }).waitFor();
    return page.evaluate(() => navigator.clipboard.readText());
  };
  await useTool(page, "Stream 7", "Pin");
  await page.getByRole("button", { name: "Ranges 1" }).click();
  await clickSlice(page, "Stream 7", 1);
  await press(page, "f", "s", "r");
  await page.getByRole("searchbox", { name: "Search" }).fill("gemm");
  await openTab(page, "By name");
  const plain = await copied();
  expect([plain, plain.length < 300]).toEqual([page.url(), true]);

  await page.getByRole("searchbox", { name: "Search" }).fill(`/gemm|${"x".repeat(400)}/`);
  const short = await copied();
  expect(short.length).toBeLessThan(100);
  const colleague = await (await browser.newContext()).newPage();
  await colleague.goto(short);
  expect((await picture(colleague)) === (await picture(page))).toBe(true);
  expect([colleague.url(), await colleague.getByRole("tabpanel").innerText()]).toEqual([page.url(), await page.getByRole("tabpanel").innerText()]);
});

test("a link names a picture for a chat program", async ({ page, upload }) => {
  await page.goto(await upload("zero-counters.pftrace"));
  const tag = (name: string): Promise<string | null> => page.locator(`meta[property="og:${name}"]`).getAttribute("content");
  expect([await tag("title"), (await tag("description"))?.slice(0, 5)]).toEqual(["zero-counters.pftrace", "Fail:"]);
  const width = await page.evaluate(async (address) => (await createImageBitmap(await (await fetch(address)).blob())).width, (await tag("image")) ?? "");
  expect(width).toBe(1200);
});

test("comments are pinned by hand and by script, and lead to their place", async ({ page, upload, request }) => {
  const capture = await upload("training.json");
  await request.post(`${capture.replace("/c/", "/api/v1/captures/")}/comments`, { data: { text: "<i>from CI</i>", offset: 8_000_000 } });
  await page.goto(capture);
  await clickSlice(page, "Stream 7", 1);
  await press(page, "c");
  await expect(page.getByRole("textbox", { name: "Comment" })).toBeFocused();
  await page.keyboard.type("Why fp32?\n");
  await expect(page.locator(".comment")).toHaveText(["Why fp32?", "<i>from CI</i>"]);

  await page.goto(capture);
  await drawn(page);
  const flags = await colouredRuns(timeline(page), "row", 14);
  expect(flags).toHaveLength(2);
  await timeline(page).click({ position: { x: (flags[0]?.start ?? 0) + 4, y: 20 } });
  await page.getByRole("link", { name: "400 µs" }).click();
  expect([(await range(page)).span, await linked(page, "sel")]).toEqual([675_000, expect.stringMatching(/\.1400000$/)]);
  page.once("dialog", (dialog) => void dialog.accept());
  await page.getByRole("button", { name: "Delete" }).first().click();
  await expect(page.locator(".comment")).toHaveText(["<i>from CI</i>"]);
});

test("a saved layout fits the next capture by name", async ({ page, upload }) => {
  const run = (pid: number): object[] =>
    ["io", "render", "audio"].flatMap((name, index) => [
      { ph: "M", name: "thread_name", pid, tid: pid + index, args: { name } },
      slice("work", 0, 10, pid + index, pid),
    ]);
  await page.goto(await upload("first.json", run(10)));
  await useTool(page, "audio 12", "Pin");
  await useTool(page, "io 10", "Hide");
  await page.getByRole("button", { name: "Layouts" }).click();
  await page.getByLabel("Name of the layout").fill("Sound first");
  await page.getByLabel("Open captures with it").check();
  await page.getByRole("button", { name: "Save these tracks" }).click();
  await page.getByRole("button", { name: "Apply Sound first" }).waitFor();

  await page.goto(await upload("next.json", run(70)));
  expect(await trackNames(page)).toEqual(["audio 72", "render 71"]);
  for (const [button, count] of [["Reset the tracks", 3], ["Apply Sound first", 2]] as const) {
    await press(page, "l");
    await page.getByRole("button", { name: button }).click();
    expect(await trackNames(page)).toHaveLength(count);
  }
});

test("nothing leaves our host until Open in Perfetto is clicked", async ({ page, upload, context, baseURL }) => {
  const foreign: string[] = [];
  const standIn = `<script>onmessage = ({ data, source }) => data === "PING"
    ? source.postMessage("PONG", "*") : (document.title = data.perfetto.title + " " + (data.perfetto.buffer.byteLength > 500))</script>`;
  await context.route((url) => url.origin !== baseURL, (route) => {
    foreign.push(route.request().url());
    return route.fulfill({ contentType: "text/html", body: standIn });
  });
  await page.goto(await upload("ranges.db"));
  await drawn(page);
  expect(foreign).toEqual([]);

  const opened = context.waitForEvent("page");
  await page.getByRole("button", { name: "Open in Perfetto" }).click();
  await expect(await opened).toHaveTitle("ranges.db true");
  expect(foreign[0]).toBe("https://ui.perfetto.dev/");
});
