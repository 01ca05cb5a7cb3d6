// A library of many runs: telling them apart, finding them, and acting on several.

import { copyFile, mkdir } from "node:fs/promises";
import path from "node:path";
import { expect } from "@playwright/test";
import { seriousFaults } from "../support/axe.js";
import { capturePath, test, tracedock } from "../support/server.js";
import { click } from "../support/team.js";
import { slice } from "../support/viewer.js";

test("a pipeline's runs of one name are told apart, and several are compared, labelled, moved and deleted", async ({ page, baseURL, request }, info) => {
  const file = info.outputPath("trace.json");
  for (const [run, branch, digit] of [["before.json", "main", "a"], ["after.json", "fix", "b"]] as const) {
    await copyFile(capturePath(run), file);
    const labels = ["--label", `branch=${branch}`, "--label", `commit=${digit.repeat(40)}`, "--label", "device=A100"];
    await tracedock(["upload", file, "--server", baseURL ?? "", "--compare-with", "branch=main", ...labels], {});
  }
  await request.post("/api/v1/demo");
  await request.post("/api/v1/projects", { data: { name: "archive" } });
  await page.goto("/");
  const rows = page.locator("tbody tr");
  await expect(rows).toHaveText([/synthetic.*errorThe driver returns no counter data/, /fixb{8}A100.*ms.*%.*Regressed/, /maina{8}A100.*ms.*%.*No baseline/]);
  await page.getByLabel("Select trace.json").first().check();
  await page.getByLabel("Select trace.json").last().check();
  expect(await seriousFaults(page)).toEqual([]);

  await page.getByLabel("Selection").getByRole("link", { name: "Compare" }).click();
  await expect(page.locator(".verdict-line")).toContainText(/Regressed.*Baselinetrace.json · a{8}Candidatetrace.json · b{8}/);
  await page.getByRole("link", { name: "trace.json · bbbbbbbb" }).click();
  await expect(page).toHaveTitle("trace.json · bbbbbbbb · tracedock");
  await expect(page.getByRole("banner")).toContainText("bbbbbbbb · fix");

  await page.goto("/?q=trace.json");
  await page.getByLabel("Select all").check();
  await click(page, "Label…");
  await page.getByLabel("Labels").fill("kept=yes\nbranch=");
  await click(page, "Save");
  await expect(rows).toHaveText([/kept=yes(?!.*fixb)/, /kept=yes(?!.*maina)/]);
  await click(page, "Move…");
  await click(page, "Move");
  await expect(rows).toContainText(["archive", "archive"]);
  await click(page, "Delete");
  await page.getByText("Deleted 2 captures.").waitFor();
  await expect(rows).toHaveCount(0);
  await click(page, "Undo");
  await expect(rows).toHaveCount(2);

  for (const width of [700, 390]) {
    await page.setViewportSize({ width, height: 800 });
    await expect(page.getByRole("button", { name: "Delete trace.json" }).first()).toBeInViewport({ ratio: 1 });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
  }
});

test("a folder that is picked or dropped becomes one capture", async ({ page, context, request }, info) => {
  const folder = info.outputPath("job");
  const deep = path.join("é".repeat(60), "rank1.json");
  await mkdir(path.dirname(path.join(folder, deep)), { recursive: true });
  await copyFile(capturePath("before.json"), path.join(folder, "rank0.json"));
  await copyFile(capturePath("after.json"), path.join(folder, deep));
  const pick = (): Promise<void> => page.getByLabel("Choose a folder").setInputFiles(folder);
  const drop = async (): Promise<void> => {
    const browser = await context.newCDPSession(page);
    const data = { items: [], files: [folder], dragOperationsMask: 1 };
    for (const type of ["dragEnter", "dragOver", "drop"] as const) await browser.send("Input.dispatchDragEvent", { type, x: 300, y: 300, data });
  };
  for (const send of [pick, drop]) {
    await page.goto("/");
    await page.getByText("Choose a folder").waitFor();
    await send();
    await expect(page.getByRole("heading", { level: 1 })).toHaveText("job.tar");
    const id = new URL(page.url()).pathname.slice("/c/".length);
    await request.get(`/api/v1/captures/${id}?wait=true`);
    const sources = await request.post(`/api/v1/captures/${id}/query`, { data: { sql: "SELECT path, format FROM source ORDER BY path" } });
    expect(await sources.json()).toMatchObject({ rows: [["rank0.json", "chrome-json"], [deep, "chrome-json"]] });
    await request.delete(`/api/v1/captures/${id}`);
  }
});

test("past a hundred captures, every list leads to the oldest, and Undo stays in view", async ({ page, upload, baseURL }) => {
  const oldest = (await upload("oldest.json", [slice("the oldest", 0, 1)])).split("/").pop() ?? "";
  // These cannot be read, which is quick. They are listed by the library and counted by trends.
  for (let number = 0; number < 100; number++) await fetch(new URL(`/api/v1/captures?name=run-${String(number)}`, baseURL), { method: "POST", body: "noise" });
  await upload("newest.json", [slice("the newest", 0, 2)]);
  await page.goto("/");
  await click(page, "Delete run-1");
  await expect(page.getByRole("button", { name: "Undo" })).toBeInViewport();
  await page.getByLabel("Select newest.json").check();
  await page.getByRole("link", { name: "Older captures" }).click();
  await expect(page.locator("td.name > a:first-child")).toHaveText(["oldest.json"]);
  await page.getByLabel("Select oldest.json").check();
  await expect(page.getByRole("link", { name: "Compare", exact: true })).toHaveAttribute("href", new RegExp(`candidate=\\w+&baseline=${oldest}$`));

  await page.goto("/trends");
  await page.getByRole("link", { name: "Older captures" }).click();
  await page.getByRole("link", { name: "Newest captures" }).waitFor();
  await expect(page.getByRole("link", { name: /^oldest.json · / }).first()).toBeVisible();

  // Lists of ready captures get pages of one, in place of a hundred more imports.
  await page.route(/captures\?status=ready/, (route) => route.continue({ url: `${route.request().url()}&limit=1` }));
  await page.goto("/compare");
  await click(page, "List older captures");
  await page.getByLabel("Baseline oldest.json").check();
  await page.goto(`/rules?new&capture=${oldest}&sql=SELECT+name+FROM+slice`);
  await expect(page.getByLabel("Try it on").locator("option:checked")).toContainText("oldest.json · ");
  await click(page, "Try");
  await expect(page.getByLabel("Trial")).toContainText("name is the oldest.");
});
