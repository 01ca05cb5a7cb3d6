// Nothing is done twice, lost, overwritten or shown as saved without being so.

import { expect, type Page, type Route } from "@playwright/test";
import { box } from "../support/pixels.js";
import { test } from "../support/server.js";
import { PASSWORD, accept, apiHeaders, click, invite, makeFirstAdmin } from "../support/team.js";
import { clickSlice, openTab, slice } from "../support/viewer.js";

const apiOf = (capture: string): string => capture.replace("/c/", "/api/v1/captures/");
const pack = (max: number): string => `name = "budget"\n[[rule]]\nid = "r"\nvalue = "SELECT 5"\nmax = ${String(max)}\n`;
const fresh = { Connection: "close" };

/** The second click comes after the server has answered the first. */
async function slowDoubleClick(page: Page, name: string, answered: () => Promise<void>): Promise<void> {
  const button = page.getByRole("button", { name, exact: true });
  await button.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await box(button);
  await page.mouse.click(x + width / 2, y + height / 2);
  await answered();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
}

/** Collects the method of each request that changes something at such an address. */
function changesTo(page: Page, address: RegExp): string[] {
  const methods: string[] = [];
  page.on("request", (request) => {
    if (request.method() !== "GET" && address.test(request.url())) methods.push(request.method());
  });
  return methods;
}

test("a second click on Delete or Add comment does nothing", async ({ page, upload }) => {
  const capture = await upload("training.json");
  await upload("newer.json", [slice("work", 0, 1)]);
  const changes = changesTo(page, /captures\/\w+(\/comments|\/restore)?$/);
  await page.goto("/");
  await slowDoubleClick(page, "Delete newer.json", () => page.getByRole("row", { name: "newer.json" }).waitFor({ state: "detached" }));
  await click(page, "Undo");
  await expect(page.locator("td.name > a:first-child")).toHaveText(["newer.json", "training.json"]);

  await page.goto(`${capture}?panel=comments`);
  await page.getByRole("textbox", { name: "Comment" }).fill("Once");
  const held: Route[] = [];
  await page.route("**/comments", (route) => (route.request().method() === "POST" ? void held.push(route) : route.continue()));
  await click(page, "Add comment");
  await click(page, "Add comment");
  await expect.poll(() => held.length).toBe(1);
  await held[0]?.continue();
  await expect(page.locator(".comment")).toHaveText(["Once"]);
  expect(changes).toEqual(["DELETE", "POST", "POST"]);
});

test("a comment, a statement and a capture's new name outlast clicks elsewhere and a reload", async ({ page, upload }) => {
  await page.goto(`${await upload("training.json")}?panel=comments`);
  const comment = page.getByRole("textbox", { name: "Comment" });
  const sql = page.getByRole("textbox", { name: "SQL" });
  await comment.fill("Half a thought");
  await clickSlice(page, "main 1", 0);
  await openTab(page, "SQL");
  await sql.fill("SELECT half");
  await openTab(page, "Comments");
  await page.reload();
  await expect(comment).toHaveValue("Half a thought");
  await openTab(page, "SQL");
  await expect(sql).toHaveValue("SELECT half");

  await page.goto("/");
  await click(page, "Edit training.json");
  const name = page.getByRole("dialog").getByLabel("Name");
  await name.fill("renamed");
  await name.hover();
  await page.mouse.down();
  await page.mouse.move(5, 5);
  await page.mouse.up();
  await name.press("End");
  await page.mouse.click(5, 5);
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await click(page, "Edit training.json");
  await expect(name).toHaveValue("renamed");
});

test("a pack's draft outlasts its evidence, and replaces nobody's version unasked", async ({ page, upload, request }) => {
  await upload("ranges.db");
  const text = page.getByLabel("Text of the pack");
  const withEvidence = `${pack(9)}[[rule]]\nid = "e"\nviolations = "SELECT id AS slice_id FROM slice LIMIT 1"\nmessage = "Look here"\n`;
  const followEvidence = async (): Promise<void> => {
    await click(page, "Try");
    await page.getByRole("link", { name: "Look here" }).click();
    await page.waitForURL(/\/c\//);
    await page.goBack();
  };
  await page.goto("/rules");
  await page.getByLabel("Import").setInputFiles({ name: "budget.toml", mimeType: "text/plain", buffer: Buffer.from(withEvidence) });
  await followEvidence();
  await expect(text).toHaveValue(withEvidence);
  await click(page, "Save");
  await page.getByLabel("Version").waitFor();
  await text.fill(pack(8));
  await click(page, "Save");
  await page.getByText("Saved as version 2").waitFor();
  await text.fill(withEvidence);
  await followEvidence();
  await expect(text).toHaveValue(withEvidence);

  await request.put("/api/v1/packs/budget", { data: pack(7), headers: fresh });
  await click(page, "Save");
  await expect(page.getByRole("alert")).toContainText("Someone has saved version 3");
  await click(page, "Show theirs");
  await expect(text).toHaveValue(pack(7));
  await page.goBack();
  await page.getByText("changes to version 2, and version 3 has been saved since").waitFor();
  await click(page, "Save");
  await click(page, "Replace theirs with mine");
  await page.getByText("Saved as version 4").waitFor();
  await page.getByLabel("Version").selectOption("1");
  await page.getByLabel("Version").selectOption("2");
  await expect(text).toHaveValue(pack(8));
});

test("a capture, a layout and a saved rule are not overwritten unasked", async ({ page, upload, request }) => {
  const capture = await upload("ranges.db");
  await page.goto("/");
  await click(page, "Edit ranges.db");
  await page.getByLabel("Labels").fill("by=me");
  await request.patch(apiOf(capture), { data: { name: "theirs" }, headers: fresh });
  await click(page, "Save");
  await expect(page.getByRole("alert")).toContainText("now named theirs");
  await click(page, "Save my changes anyway");
  await expect(page.locator("td.name")).toContainText("theirsby=me");

  await request.put("/api/v1/projects/default/layouts/ours", { data: { tracks: {} }, headers: fresh });
  await page.goto(capture);
  await click(page, "Layouts");
  await page.getByLabel("Name of the layout").fill("ours");
  await page.getByLabel("Open captures with it").check();
  await click(page, "Save these tracks");
  await expect(page.getByRole("alert")).toContainText("already is a layout named ours");
  await click(page, "Replace it");
  const layout = page.getByRole("dialog").getByRole("listitem");
  await expect(layout).toContainText("oursdefault");
  await click(page, "Delete ours");
  await expect(layout).toHaveCount(0);
  await click(page, "Undo");
  await expect(layout).toContainText("oursdefault");

  for (const name of ["my-rules", "my-rules-2"]) {
    await page.goto(`${capture}?panel=sql`);
    await page.getByRole("textbox", { name: "SQL" }).fill("SELECT name, sum(dur) AS total_dur FROM slice WHERE name = 'reduce_kernel'");
    await page.getByRole("link", { name: "Save as rule" }).click();
    await click(page, "Try");
    await expect(page.getByLabel("Trial")).toContainText("name is reduce_kernel, total_dur is 1.8 ms.");
    await click(page, "Save");
    await expect(page.getByLabel(`Run ${name} by default`)).toBeChecked();
  }
});

test("an open capture follows its verdict, and tells another pack's report from it", async ({ page, upload, request }) => {
  await request.post("/api/v1/packs", { data: pack(4), headers: fresh });
  const capture = await upload("ranges.db");
  await page.goto(`${capture}?panel=verdict`);
  await page.getByText("checks passed").waitFor();
  await request.post(`${apiOf(capture)}/check`, { data: { rules: ["budget"] }, headers: fresh });
  await page.getByText("0 of 1 check passed").waitFor();
  await expect(page.locator(".top-bar .badge")).toContainText("Fail");

  for (const address of [`${capture}/report?rules=integrity`, `${capture}?v=2&panel=verdict&pack=integrity`]) {
    await page.goto(address);
    await expect(page.locator(".preview")).toContainText(/integrity.*in this view only.*verdict is .Fail/);
    await click(page, "Show the verdict");
    await page.getByText("0 of 1 check passed").waitFor();
  }

  await request.delete("/api/v1/packs/budget", { headers: fresh });
  await page.goto(`${capture}?panel=verdict`);
  await page.getByText("used the pack budget, which has been deleted").waitFor();
  await click(page, "Check again");
  await click(page, "Check with the packs that apply");
  await expect(page.locator(".top-bar .badge")).toContainText(/Pass|Warning/);
});

test("a refused tick, upload or threshold leaves the page usable", async ({ page, upload }) => {
  const refuse = { status: 403, json: { title: "Forbidden", status: 403, detail: "Not today." } };
  await page.route(/projects\/default\/packs|\/uploads/, (route) => route.fulfill(refuse));
  await page.goto("/rules");
  await page.getByLabel("Run gpa by default").click();
  await expect(page.getByRole("alert")).toBeInViewport();
  await expect(page.getByLabel("Run gpa by default")).toBeChecked();

  await page.goto("/");
  await page.getByLabel("Choose files").setInputFiles({ name: "x.json", mimeType: "text/plain", buffer: Buffer.from("[]") });
  await expect(page.getByRole("alert")).toContainText("Not today.");
  await click(page, "Dismiss");
  await expect(page.getByRole("alert")).toHaveCount(0);

  const [before, after] = [await upload("before.json"), await upload("after.json")].map((address) => address.split("/").pop());
  await page.goto(`/compare?baseline=${before ?? ""}&candidate=${after ?? ""}`);
  const threshold = page.getByLabel("Threshold");
  await threshold.fill("five");
  await threshold.press("Enter");
  await expect(page.getByRole("alert")).toContainText("five");
  await expect(page.getByRole("heading", { level: 1 })).toContainText("Regressed");
  await page.reload();
  await threshold.fill("500");
  await threshold.press("Enter");
  await expect(page.getByRole("heading", { level: 1 })).toContainText("Unchanged");
});

test("in a team, secrets are made once and in view, roles hold, and a draft outlasts its session", async ({ page, browser, serve }) => {
  const server = await serve("--trust-proxy");
  const api = `${server.url}/api/v1`;
  const headers = apiHeaders(server);
  await makeFirstAdmin(page, server);
  const changes = changesTo(page, /\/(tokens|shares)$/);
  await page.getByLabel("Name of the token").fill("pipeline");
  await page.getByRole("button", { name: "Make token" }).dblclick();
  await page.getByLabel("New token").waitFor();

  const guest = await accept(browser, await invite(page, server, "guest", "viewer"));
  const role = page.getByRole("listitem").filter({ hasText: "guest" }).getByLabel("Role");
  await page.getByLabel("Account to add").fill("Guest");
  await page.getByLabel("Role to give").selectOption("admin");
  await click(page, "Add");
  await expect(page.getByRole("alert")).toContainText("guest already has the role viewer");
  await page.route("**/members/guest", (route) => route.abort());
  await role.selectOption("member");
  await expect(page.getByRole("alert")).toContainText("cannot be reached");
  await expect(role).toHaveValue("viewer");

  for (let number = 0; number < 20; number++) await page.request.post(`${api}/accounts`, { data: { name: `user${String(number)}` }, headers });
  await page.setViewportSize({ width: 1280, height: 400 });
  await page.goto(`${server.url}/admin`);
  await page.getByText("user19").first().waitFor();
  await page.getByLabel("Name of the account").fill("aaron");
  await click(page, "Add account");
  await expect(page.getByLabel("Invitation")).toBeInViewport();

  const add = async (data: object | string): Promise<string> =>
    ((await (await page.request.post(`${api}/captures?project=game&wait=true`, { data, headers })).json()) as { url: string }).url;
  const capture = await add({ traceEvents: [slice("work", 0, 5)] });
  await page.request.put(`${api}/projects/game/layouts/ours`, { data: { tracks: {} }, headers });
  await guest.goto(capture);
  await click(guest, "Layouts");
  await expect(guest.getByRole("dialog").getByRole("button")).toHaveText(["Reset the tracks", "Apply", "✕"]);
  await guest.goto(await add("noise"));
  await guest.getByText("Download the file").waitFor();
  await expect(guest.getByRole("button", { name: "Import again" })).toHaveCount(0);
  await guest.goto(`${server.url}/projects/game`);
  await expect(guest.getByLabel("Scope").getByRole("option")).toHaveText(["Read"]);

  await page.setViewportSize({ width: 1280, height: 800 });
  await page.goto(`${capture}?panel=comments`);
  await click(page, "Share");
  await slowDoubleClick(page, "Make link", () => page.getByLabel("Share link").waitFor());
  await click(page, "Close");
  await page.getByRole("textbox", { name: "Comment" }).fill("Before lunch");
  await page.context().clearCookies();
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "Sign in" }).waitFor();
  await page.getByLabel("Name").fill("root");
  await page.getByLabel("Password").fill(PASSWORD);
  await click(page, "Sign in");
  await expect(page.getByRole("textbox", { name: "Comment" })).toHaveValue("Before lunch");
  expect(changes).toEqual(["POST", "POST"]);
});

test("a comment's draft keeps its place, and an edit overwrites no other unasked", async ({ page, upload }) => {
  const capture = await upload("training.json");
  await page.goto(`${capture}?panel=comments`);
  await clickSlice(page, "main 1", 0);
  await openTab(page, "Comments");
  const place = page.locator("label[for=comment]");
  await expect(place).toContainText(/^On /);
  const pinned = await place.innerText();
  await page.getByRole("textbox", { name: "Comment" }).fill("First");
  await page.goto(`${capture}?panel=comments`);
  await expect(place).toHaveText(pinned);
  await click(page, "Add comment");

  await page.getByRole("tabpanel").getByRole("button", { name: "Edit" }).click();
  await page.getByRole("textbox", { name: "Text of the comment" }).fill("Mine");
  const { items } = (await (await page.request.get(`${apiOf(capture)}/comments`, { headers: fresh })).json()) as { items: { id: string }[] };
  await page.request.put(`${apiOf(capture)}/comments/${items[0]?.id ?? ""}`, { data: { text: "Theirs" }, headers: fresh });
  await click(page, "Save");
  await expect(page.getByRole("tabpanel")).toContainText("Meanwhile it was changed to: Theirs");
  await click(page, "Save mine anyway");
  await expect(page.locator("p.comment")).toHaveText(["Mine"]);
});

test("an imported pack's draft is listed, and a second import asks before it replaces it", async ({ page }) => {
  const file = { name: "b.toml", mimeType: "text/plain", buffer: Buffer.from(pack(1)) };
  const text = page.getByLabel("Text of the pack");
  await page.goto("/rules");
  await page.getByLabel("Import").setInputFiles(file);
  await expect(text).toHaveValue(pack(1));
  await text.fill(pack(2));

  await page.goto("/rules");
  await page.getByRole("list", { name: "Drafts" }).getByRole("link", { name: "b.toml" }).click();
  await expect(text).toHaveValue(pack(2));
  const asked = page.waitForEvent("dialog").then((dialog) => dialog.dismiss());
  await page.getByLabel("Import").setInputFiles(file);
  await asked;
  await expect(text).toHaveValue(pack(2));
});
