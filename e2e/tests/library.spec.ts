import { readFile } from "node:fs/promises";
import { expect } from "@playwright/test";
import { slicesDrawn } from "../support/pixels.js";
import { capturePath, test } from "../support/server.js";

test("an empty library offers a synthetic demo with a failed rule", async ({ page }) => {
  await page.goto("/");
  await page.getByRole("button", { name: "Open the synthetic demo" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toContainText("synthetic");
  await expect(page.getByText("The driver returns no counter data")).toBeVisible();
  expect((await slicesDrawn(page, "Graphics queue")).length).toBeGreaterThan(50);
});

test("dropped files are listed with their format, size, verdict and age, and can be deleted", async ({ page }) => {
  await page.goto("/");
  await page.getByText("No captures yet").waitFor();
  const table = await readFile(capturePath("gpa.csv"), "utf8");
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "<i>gpa</i>.csv"));
    transfer.items.add(new File(["Dear diary"], "notes.txt"));
    return transfer;
  }, table);
  await page.dispatchEvent("body", "drop", { dataTransfer });

  await expect(page.getByRole("row", { name: "<i>gpa</i>.csv" })).toHaveText(/counter-csv\d+ B✓Passjust now/);
  await expect(page.getByRole("row", { name: "notes.txt" })).toContainText("Unreadable");
  page.on("dialog", (dialog) => void dialog.accept());
  await page.getByRole("button", { name: "Delete notes.txt" }).click();
  await expect(page.getByRole("row", { name: "notes.txt" })).toHaveCount(0);
});

test("an unreadable file says why, and can be downloaded again", async ({ page }) => {
  await page.goto("/");
  await page.getByLabel("Choose files").setInputFiles({ name: "x.db", mimeType: "text/plain", buffer: Buffer.from("noise") });
  await expect(page.getByRole("alert")).toContainText(/x\.db is in no format.*reads Perfetto/);
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download the file" }).click();
  expect(await readFile(await (await download).path(), "utf8")).toBe("noise");
});
