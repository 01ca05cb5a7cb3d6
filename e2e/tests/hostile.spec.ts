// Every name in this capture holds `<img class=owned>`, quotes and control characters.

import { readFile } from "node:fs/promises";
import { expect, type Page } from "@playwright/test";
import { drawn, timeline } from "../support/pixels.js";
import { capturePath, test } from "../support/server.js";
import { downloaded, openTab, press } from "../support/viewer.js";

const MARKUP = "<img src=x class=owned>";

async function showsItAsText(page: Page): Promise<void> {
  await expect(page.locator("body")).toContainText(MARKUP);
  await expect(page.locator(".owned")).toHaveCount(0);
}

test("a hostile capture stays text on every page and panel, and in a chart's SVG", async ({ page, request }) => {
  const ids: string[] = [];
  await request.post("/api/v1/packs", {
    data: `name = 'p'\ndescription = '${MARKUP}'\n[[rule]]\nid = 'r'\nviolations = 'SELECT id AS slice_id, name FROM slice'\nmessage = 'Found {name}'`,
  });
  for (const file of ["hostile.tar", "hostile-slower.tar"]) {
    const params = { wait: true, name: MARKUP, label: `branch=${MARKUP}` };
    const added = await request.post("/api/v1/captures", { params, data: await readFile(capturePath(file)) });
    ids.push(((await added.json()) as { id: string }).id);
  }
  const [id = "", slower = ""] = ids;
  await request.post(`/api/v1/captures/${id}/comments`, { data: { text: MARKUP, offset: 0 } });
  for (const address of ["/", "/rules", "/trends", `/c/${id}/report`, `/compare?baseline=${id}&candidate=${slower}&ignore_differences=true`]) {
    await page.goto(address);
    await showsItAsText(page);
  }

  await page.goto(`/c/${id}?find=work&sql=SELECT+*+FROM+slice`);
  await drawn(page);
  await timeline(page).focus();
  await press(page, "Enter");
  await openTab(page, "Selection");
  await expect(page.getByRole("tabpanel")).toContainText(MARKUP);
  await timeline(page).hover({ position: { x: 400, y: 60 } });
  for (const tab of await page.getByRole("tab").allInnerTexts()) {
    await openTab(page, tab);
    await showsItAsText(page);
  }

  await page.goto(`/c/${id}?panel=charts`);
  await page.getByRole("tabpanel").getByRole("checkbox").check();
  const svg = await downloaded(page, /as SVG/);
  const parsed = await page.evaluate((text) => {
    const document = new DOMParser().parseFromString(text, "image/svg+xml");
    return { strays: document.querySelectorAll("parsererror, img").length, text: document.documentElement.textContent };
  }, svg);
  expect(parsed).toEqual({ strays: 0, text: expect.stringContaining(MARKUP) });
});
