import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { expect } from "@playwright/test";
import { Upload } from "tus-js-client";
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

  await expect(page.getByRole("row", { name: "<i>gpa</i>.csv" })).toHaveText(/Synthetic GPU✓Passjust now.*counter-csv · \d+ B/);
  await expect(page.getByRole("row", { name: "notes.txt" })).toContainText("Unreadable");
  await page.getByRole("button", { name: "Delete notes.txt" }).click();
  await expect(page.getByRole("row", { name: "notes.txt" })).toHaveCount(0);
  await page.getByRole("button", { name: "Undo" }).click();
  await expect(page.getByRole("row", { name: "notes.txt" })).toBeVisible();
});

test("a capture is renamed, labelled, starred and found again", async ({ page, upload }) => {
  await Promise.all([upload("gpa.csv"), upload("healthy.pftrace")]);
  await page.goto("/");
  await page.getByRole("button", { name: "Edit gpa.csv" }).click();
  await page.getByLabel("Name").fill("shadows");
  await page.getByLabel("Labels").fill("device=MI300X");
  await page.getByRole("button", { name: "Save" }).click();
  await page.getByRole("button", { name: "Star healthy.pftrace" }).click();

  const names = page.locator("td.name > a:first-child");
  await page.getByLabel("Which captures").selectOption("starred");
  await expect(names).toHaveText(["healthy.pftrace"]);
  await page.goBack();
  await page.getByLabel("Search captures").fill("mi300");
  await expect(names).toHaveText(["shadows"]);
});

test("the browser's upload goes on from where its connection broke", async ({ page }) => {
  const offsets: string[] = [];
  await page.route("**/uploads/*", async (route) => {
    offsets.push(route.request().headers()["upload-offset"] ?? "");
    await (offsets.length === 2 ? route.abort() : route.continue());
  });
  await page.goto("/");
  const buffer = Buffer.from(`[{"ph": "X", "name": "first", "ts": 1, "dur": 2}${" ".repeat(17 << 20)}]`);
  await page.getByLabel("Choose files").setInputFiles({ name: "padded.json", mimeType: "text/plain", buffer });
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("padded.json");
  expect(offsets).toEqual([0, 16 << 20, 16 << 20].map(String));
});

test("tus-js-client resumes an upload that it broke off", async ({ baseURL, request }) => {
  const bytes = await readFile(capturePath("healthy.pftrace"));
  const options = { endpoint: new URL("/api/v1/uploads", baseURL).href, chunkSize: 4000, metadata: { filename: "é.pftrace", "label.by": "tus" } };
  const uploadUrl = await new Promise<string | null>((resolve, onError) => {
    const first: Upload = new Upload(bytes, { ...options, onError, onChunkComplete: () => void first.abort().then(() => { resolve(first.url); }) });
    first.start();
  });
  let sent = 0;
  await new Promise((onSuccess, onError) => {
    new Upload(bytes, { ...options, uploadUrl, onSuccess, onError, onChunkComplete: (size) => (sent += size) }).start();
  });

  const { items } = (await (await request.get("/api/v1/captures")).json()) as { items: object[] };
  expect(items).toMatchObject([{ name: "é.pftrace", labels: { by: "tus" }, sha256: createHash("sha256").update(bytes).digest("hex") }]);
  expect(sent).toBeLessThan(bytes.length);
});

test("an unreadable file says why, and can be downloaded again", async ({ page }) => {
  await page.goto("/");
  await page.getByLabel("Choose files").setInputFiles({ name: "x.db", mimeType: "text/plain", buffer: Buffer.from("noise") });
  await expect(page.getByRole("alert")).toContainText(/x\.db is in no format.*reads Perfetto/);
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download the file" }).click();
  expect(await readFile(await (await download).path(), "utf8")).toBe("noise");
});
