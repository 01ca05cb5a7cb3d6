import { readFile } from "node:fs/promises";
import { expect } from "@playwright/test";
import { darkPixels, drawn, laneY, timeline } from "../support/pixels.js";
import { test } from "../support/server.js";

const PACK = `name = "budget"
[[rule]]
id = "quick-reduce"
violations = "SELECT id AS slice_id, name, dur FROM slice WHERE name = 'reduce_kernel' AND dur > 4e5"
message = "{name} took {dur}."
`;

test("a rule is written, tried, saved and rerun, and its evidence leads to the event", async ({ page, upload }) => {
  const capture = await upload("ranges.db");
  await page.goto("/rules");
  await page.getByRole("link", { name: "New pack" }).click();
  await page.getByLabel("Text of the pack").fill(PACK.replace("dur >", "length >"));
  await page.getByRole("button", { name: "Try", exact: true }).click();
  await expect(page.getByRole("alert")).toContainText("no such column: length");
  await expect(page.locator(".line-numbers .invalid")).toHaveText("4");

  await page.getByLabel("Text of the pack").fill(PACK);
  await page.getByRole("button", { name: "Try", exact: true }).click();
  await expect(page.getByLabel("Trial")).toContainText("0 of 1 check passed");
  await page.getByRole("link", { name: "reduce_kernel took" }).first().click();
  await drawn(page);
  await page.goBack();
  await expect(page.getByLabel("Text of the pack")).toHaveValue(PACK);
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByLabel("Run budget by default")).toBeChecked();
  await page.getByRole("button", { name: "Rerun on old captures" }).click();
  await expect(page.getByText("Checking 1 capture again.")).toBeVisible();

  await page.goto(`${capture}?panel=verdict`);
  await page.getByRole("link", { name: "reduce_kernel took 450 µs. (And 3 more like it.)" }).click();
  await drawn(page);
  expect(await darkPixels(timeline(page), (await laneY(page, "Queue 1")) + 8)).toBeGreaterThan(500);
  await page.getByRole("tab", { name: "Selection" }).click();
  await expect(page.getByRole("tabpanel")).toContainText(/reduce_kernel.*Start520 µs/);
});

test("a pack is imported, gets a second version, and is exported", async ({ page }) => {
  await page.goto("/rules");
  await page.getByLabel("Import").setInputFiles({ name: "budget.toml", mimeType: "text/plain", buffer: Buffer.from(PACK) });
  await page.getByRole("button", { name: "Save" }).click();
  await page.getByLabel("Version").waitFor();
  await expect(page).toHaveURL(/rules\/budget$/);
  await page.getByLabel("Text of the pack").fill(PACK.replace("4e5", "5e5"));
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByText("Saved as version 2")).toBeVisible();

  await page.getByLabel("Version").selectOption("1");
  await expect(page.getByLabel("Text of the pack")).toHaveValue(PACK);
  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: "Export" }).click();
  expect(await readFile(await (await download).path(), "utf8")).toBe(PACK);
});

test("the console sorts, downloads, links rows and saves a query as a rule", async ({ page, upload }) => {
  await page.goto(`${await upload("ranges.db")}?panel=sql`);
  await expect(page.getByLabel("Tables")).toContainText("slice_summary");
  const sql = "SELECT min(id) AS slice_id, name FROM slice WHERE kind = 'kernel' GROUP BY 2";
  await page.getByRole("textbox", { name: "SQL" }).fill(sql);
  await page.keyboard.press("Control+Enter");
  await page.getByRole("button", { name: "name", exact: true }).dblclick();
  await expect(page.locator(".rows tbody tr")).toHaveText([/reduce_kernel/, /gemm_kernel/]);

  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download CSV" }).click();
  expect(await readFile(await (await download).path(), "utf8")).toMatch(/^slice_id,name\n\d+,gemm_kernel\n\d+,reduce_kernel\n$/);
  await page.getByRole("link", { name: "Show" }).first().click();
  await expect(page).toHaveURL(/sel=\w+\.0\.1000520000/);

  await page.getByRole("link", { name: "Save as rule" }).click();
  await page.getByRole("button", { name: "Try", exact: true }).click();
  await expect(page.getByLabel("Trial")).toContainText("(And 1 more like it.)");
});
