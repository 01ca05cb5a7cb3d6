import { expect, type Page } from "@playwright/test";
import Provider from "oidc-provider";
import { seriousFaults } from "../support/axe.js";
import { listen, proxyTo } from "../support/http.js";
import { slicesDrawn } from "../support/pixels.js";
import { capturePath, test, tracedock } from "../support/server.js";
import { PASSWORD, accept, apiHeaders, click, invite, makeFirstAdmin } from "../support/team.js";

test("from the first admin to a share link that is revoked, behind a proxy with a prefix", async ({ page, browser, serve }) => {
  const proxy = await listen();
  const home = `${proxy.url}/tools/dock`;
  const server = await serve("--public-url", home, "--trust-proxy");
  proxy.server.on("request", proxyTo(server.url, "/tools/dock"));
  await makeFirstAdmin(page, server);

  await page.getByLabel("Name of the token").fill("pipeline");
  await click(page, "Make token");
  const env = { TRACEDOCK_TOKEN: await page.getByLabel("New token").inputValue() };
  const command = ["upload", capturePath("zero-counters.pftrace"), "--server", home, "--label", "branch=main"];
  const { status, stdout } = await tracedock(command, env);
  expect(status).toBe(1);

  await page.getByRole("link", { name: "Library" }).click();
  await expect(page.getByRole("row", { name: "zero-counters" })).toContainText(/game.*main.*Fail/);
  await page.getByRole("link", { name: "zero-counters.pftrace" }).click();
  await click(page, "Share");
  expect(stdout).toContain(page.url().split("?")[0]);
  await click(page, "Make link");
  const link = await page.getByLabel("Share link").inputValue();

  const stranger = await (await browser.newContext()).newPage();
  await stranger.goto(page.url());
  await stranger.getByRole("heading", { name: "Sign in" }).waitFor();
  await stranger.goto(link);
  await expect(stranger.getByText("The driver returns no counter data")).toBeVisible();
  expect((await slicesDrawn(stranger, "Graphics queue")).length).toBeGreaterThan(50);
  await expect(stranger.getByRole("banner").getByText(/Share|Perfetto|Download/)).toHaveCount(0);

  await click(page, "Revoke");
  await page.getByRole("button", { name: "Revoke" }).waitFor({ state: "detached" });
  await stranger.reload();
  await expect(stranger.getByRole("alert")).toContainText("has expired or has been revoked");
});

test("an invited viewer signs in, arrives at the link that they opened, and can change nothing", async ({ page, browser, serve }) => {
  const server = await serve("--trust-proxy");
  await makeFirstAdmin(page, server);
  await page.getByRole("link", { name: "Captures" }).click();
  await click(page, "Open the synthetic demo");
  await page.waitForURL(/\/c\//);
  const capture = `${page.url().split("?")[0] ?? ""}?v=2&panel=sql`;
  const guest = await accept(browser, await invite(page, server, "guest", "viewer"));
  await expect(guest.getByRole("row", { name: "synthetic" })).toBeVisible();
  await expect(guest.getByRole("button", { name: /Delete|Edit/ }).or(guest.getByText("Choose files"))).toHaveCount(0);
  await guest.getByRole("link", { name: "guest" }).click();
  await click(guest, "Sign out");
  await guest.waitForURL(/sign-in/);
  await guest.goto(capture);
  await guest.getByLabel("Name").fill("guest");
  await guest.getByLabel("Password").fill("a wrong guess");
  await click(guest, "Sign in");
  await expect(guest.getByText("The name or the password is wrong.")).toBeVisible();
  await guest.getByLabel("Password").fill(PASSWORD);
  await click(guest, "Sign in");
  await expect(guest.getByRole("tab", { name: "SQL", selected: true })).toBeVisible();
});

async function makeToken(page: Page, name: string, owner: string): Promise<string> {
  await page.reload();
  await page.getByLabel("Name of the token").fill(name);
  await page.getByLabel("Owner").selectOption(owner);
  await page.getByLabel("Scope").selectOption("read");
  await click(page, "Make token");
  return page.getByLabel("New token").inputValue();
}

test("making someone a viewer asks first, and changes nothing if declined", async ({ page, serve }) => {
  const server = await serve("--trust-proxy");
  await makeFirstAdmin(page, server);
  await invite(page, server, "dev", "member");
  const role = page.getByRole("listitem").filter({ hasText: "dev" }).getByLabel("Role");
  page.once("dialog", (question) => void question.dismiss());
  await role.selectOption("viewer");
  await expect(role).toHaveValue("member");

  page.once("dialog", (question) => void question.accept());
  await Promise.all([page.waitForResponse(/members\/dev/), role.selectOption("viewer")]);
  await page.reload();
  await expect(role).toHaveValue("viewer");
});

test("a person is invited, leaves and comes back, with their old secrets dead and their work still there", async ({ page, browser, serve }) => {
  const server = await serve("--trust-proxy");
  await makeFirstAdmin(page, server);
  const dev = await accept(browser, await invite(page, server, "dev", "admin"));
  await click(dev, "Open the synthetic demo");
  await dev.waitForURL(/\/c\//);
  const capture = dev.url().split("?")[0] ?? "";
  const api = capture.replace("/c/", "/api/v1/captures/");
  await dev.request.post(`${api}/comments`, { data: { text: "The counters are dead", offset: 0 }, headers: apiHeaders(server) });
  await click(dev, "Share");
  await click(dev, "Make link");
  const link = await dev.getByLabel("Share link").inputValue();
  await dev.goto(`${server.url}/projects/game`);
  const tokens = [await makeToken(dev, "laptop", "me"), await makeToken(dev, "nightly", "project")];
  const statuses = (): Promise<number[]> => Promise.all(tokens.map(async (token) => (await fetch(api, { headers: { Authorization: `Bearer ${token}` } })).status));
  expect(await statuses()).toEqual([200, 200]);

  await page.goto(`${server.url}/admin`);
  const entry = page.getByRole("listitem").filter({ hasText: "dev" });
  await entry.getByRole("button", { name: "Password link" }).click();
  const passwordLink = await page.getByLabel("Invitation").inputValue();
  await entry.getByRole("button", { name: "Disable" }).click();
  await expect(page.getByRole("dialog").getByRole("listitem")).toHaveText(["1 session", "1 share link", "1 password link", "The token “laptop”"]);
  await expect(page.getByRole("dialog")).toContainText("“nightly”, which keeps working");
  await click(page, "Disable dev");
  await entry.getByRole("button", { name: "Enable" }).click();
  await entry.getByRole("button", { name: "Disable" }).waitFor();

  expect(await statuses()).toEqual([401, 200]);
  await dev.goto(link);
  await expect(dev.getByRole("alert")).toContainText("has expired or has been revoked");
  await dev.goto(passwordLink);
  await dev.getByLabel("Password").fill(PASSWORD);
  await click(dev, "Continue");
  await expect(dev.getByRole("alert")).toContainText("This link has been used");
  await dev.goto(`${capture}?v=2&panel=comments`);
  await dev.getByLabel("Name").fill("dev");
  await dev.getByLabel("Password").fill(PASSWORD);
  await click(dev, "Sign in");
  await expect(dev.getByRole("tabpanel")).toContainText(/The counters are dead.*dev/);

  await page.goto(`${server.url}/projects/game`);
  await click(page, "Remove");
  await click(page, "Remove dev");
  await page.getByRole("button", { name: "Remove", exact: true }).waitFor({ state: "detached" });
  await dev.reload();
  await expect(dev.getByRole("alert")).toContainText("no such capture");
  await page.getByLabel("Search the log").fill("synthetic upload");
  await expect(page.getByRole("table", { name: "Audit log" }).getByRole("row")).toHaveText([/When/, /dev.*capture.upload.*synthetic/]);
});

async function drop(page: Page, name: string): Promise<void> {
  const dataTransfer = await page.evaluateHandle((name) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(["Frame,GPUTime\n0,5\n"], name));
    return transfer;
  }, name);
  await page.getByRole("main").dispatchEvent("drop", { dataTransfer });
}

test("a file and a pack go to the project that the page shows", async ({ page, browser, serve }) => {
  const server = await serve("--trust-proxy");
  await makeFirstAdmin(page, server);
  await drop(page, "on-game.csv");
  await page.waitForURL(/\/c\//);
  const dev = await accept(browser, await invite(page, server, "dev", "admin"));
  await expect(dev.getByRole("row", { name: "on-game.csv" })).toBeVisible();

  await dev.getByRole("link", { name: "Rules" }).click();
  await dev.getByRole("link", { name: "New pack" }).click();
  await click(dev, "Save");
  await expect(dev.getByLabel("Run my-rules by default")).toBeChecked();
  await expect(dev.getByRole("listitem").filter({ hasText: "my-rules" })).toContainText("own");
  await page.goto(`${server.url}/rules`);
  await page.getByLabel("Run integrity by default").waitFor();
  await expect(page.getByText("my-rules")).toHaveCount(0);

  await page.request.put(`${server.url}/api/v1/projects/default/members/dev`, { data: { role: "viewer" }, headers: apiHeaders(server) });
  await dev.goto(`${server.url}/?project=default`, { waitUntil: "networkidle" });
  await expect(dev.getByText("Choose files")).toHaveCount(0);
  await drop(dev, "on-default.csv");
  await expect(dev.getByRole("alert")).toContainText('You may not upload to the project "default"');
});

test("a capture is moved, and its old project is renamed and deleted", async ({ page, serve }) => {
  const server = await serve("--trust-proxy");
  await makeFirstAdmin(page, server);
  await page.getByLabel("New name").fill("engine");
  await click(page, "Rename project");
  await page.getByRole("heading", { name: "engine" }).waitFor();
  await drop(page, "run.csv");
  await page.waitForURL(/\/c\//);
  await page.goto(`${server.url}/?project=engine`);
  await click(page, "Edit run.csv");
  await page.getByLabel("Project of the capture").selectOption("default");
  await click(page, "Save");
  await page.getByRole("heading", { name: "No captures yet" }).waitFor();

  await page.goto(`${server.url}/projects/engine`);
  page.once("dialog", (question) => void question.accept());
  await click(page, "Delete project");
  await expect(page.getByRole("listitem")).toHaveText([/default/]);
});

test("the token list tells an expired token, a lost project and a maker who is gone", async ({ page, browser, serve }) => {
  const server = await serve("--trust-proxy");
  await makeFirstAdmin(page, server);
  const dev = await accept(browser, await invite(page, server, "dev", "admin"));
  const headers = apiHeaders(server);
  const tokens = [{ name: "stale", days: 0 }, { name: "laptop" }, { name: "nightly", project: "game", belongs_to_project: true }];
  for (const token of tokens) await dev.request.post(`${server.url}/api/v1/tokens`, { data: { scope: "read", ...token }, headers });
  await page.request.delete(`${server.url}/api/v1/projects/game/members/dev`, { headers });

  await dev.goto(`${server.url}/account`);
  await expect(dev.getByRole("listitem").filter({ hasText: "stale" })).toContainText("expired");
  await expect(dev.getByText("stale")).toHaveCSS("text-decoration-line", "line-through");
  await expect(dev.getByText("laptop")).toHaveCSS("text-decoration-line", "none");
  await expect(dev.getByRole("listitem").filter({ hasText: "laptop" })).toContainText("all projects but game");

  const nightly = page.getByRole("listitem").filter({ hasText: "nightly" });
  await page.reload();
  await expect(nightly).toContainText("made by dev");
  await page.request.delete(`${server.url}/api/v1/accounts/dev`, { headers });
  await page.reload();
  await expect(nightly).toContainText("made by an account that is now deleted");
});

test("keeping a pack names who would lose it, and a moved capture names the pack that it left", async ({ page, serve }) => {
  const server = await serve("--trust-proxy");
  await makeFirstAdmin(page, server);
  const api = `${server.url}/api/v1`;
  const headers = apiHeaders(server);
  await page.request.post(`${api}/packs`, { data: "name = 'budget'\n[[rule]]\nid = 'r'\nvalue = 'SELECT 5'\nmax = 4", headers });
  for (const project of ["default", "game"]) await page.request.put(`${api}/projects/${project}/packs/budget`, { data: { enabled: true }, headers });
  await page.goto(`${server.url}/rules/budget?project=game`);
  let question = "";
  page.once("dialog", (dialog) => {
    question = dialog.message();
    void dialog.accept();
  });
  await click(page, "Keep to this project");
  await page.getByRole("button", { name: "Share with all projects" }).waitFor();
  expect(question).toContain("would lose it: default.");

  const name = "a-capture-with-a-name-that-is-as-long-as-those-that-pipelines-give.json";
  const data = { traceEvents: [{ ph: "X", name: "work", pid: 1, tid: 1, ts: 1, dur: 5 }] };
  const upload = await page.request.post(`${api}/captures?project=game&wait=true&name=${name}&label=branch=feature/a-long-name-for-a-branch&label=device=AMD Instinct MI300X`, { data, headers });
  const { id, url } = (await upload.json()) as { id: string; url: string };
  await page.request.post(`${api}/captures/${id}/move`, { data: { project: "default" }, headers });
  await page.setViewportSize({ width: 1000, height: 700 });
  await page.goto(`${url}?v=2&panel=verdict`);
  await expect(page.getByText("packs that do not run here: budget.")).toBeVisible();
  expect(await page.getByRole("banner").evaluate((bar) => [bar.scrollWidth - bar.clientWidth, bar.scrollHeight - bar.clientHeight])).toEqual([0, 0]);
  expect((await page.getByRole("heading", { name }).boundingBox())?.width).toBeGreaterThanOrEqual(140);
  await click(page, "Check with this project's packs");
  await expect(page.getByRole("banner")).toContainText("Pass");
});

test("single sign-on makes an account with just its group's role, even under the name of an admin", async ({ page, serve }) => {
  const issuer = await listen();
  const client = { client_id: "tracedock", client_secret: "a secret: 100%" };
  const server = await serve("--oidc-issuer", issuer.url, "--oidc-client-id", client.client_id, "--oidc-client-secret", client.client_secret, "--oidc-scope", "groups");
  const provider = new Provider(issuer.url, {
    clients: [{ ...client, redirect_uris: [`${server.url}/oidc/callback`] }],
    pkce: { required: () => true },
    claims: { profile: ["preferred_username"], groups: ["groups"] },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, preferred_username: sub, groups: ["staff"] }) }),
  });
  const answer = provider.callback();
  issuer.server.on("request", (request, response) => void answer(request, response));
  // The provider's own pages ask for a font from elsewhere.
  await page.route((url) => url.hostname !== "127.0.0.1", (route) => route.abort());
  await makeFirstAdmin(page, server);
  await page.getByLabel("Group to add").fill("staff");
  await page.getByLabel("Role of the group").selectOption("viewer");
  await click(page, "Add group");
  await page.getByRole("listitem").filter({ hasText: "staff" }).waitFor();
  await page.context().clearCookies();

  await page.goto(`${server.url}/projects`);
  await page.getByRole("link", { name: "Use single sign-on" }).click();
  await page.getByPlaceholder("Enter any login").fill("root");
  await page.getByPlaceholder("and password").fill("any");
  await click(page, "Sign-in");
  const callback = page.waitForRequest(/oidc\/callback/);
  await click(page, "Continue");

  await expect(page.getByRole("listitem")).toHaveText([/game.*viewer/]);
  await expect(page.getByRole("link", { name: /^root.+/ })).toBeVisible();
  await page.goto((await callback).url());
  await expect(page.getByText("The single sign-on failed")).toBeVisible();
});

test("no page of a team has a serious fault of accessibility, or is wider than a phone", async ({ page, serve }) => {
  const [server, faults] = [await serve("--trust-proxy"), [] as string[]];
  await makeFirstAdmin(page, server);
  await page.setViewportSize({ width: 390, height: 800 });
  for (const address of ["/projects", "/projects/game", "/account", "/admin", "/sign-in", "/welcome"]) {
    await page.goto(server.url + address, { waitUntil: "networkidle" });
    for (const colorScheme of ["light", "dark"] as const) {
      await page.emulateMedia({ colorScheme });
      faults.push(...(await seriousFaults(page)));
    }
    if ((await page.evaluate(() => document.documentElement.scrollWidth)) > 390) faults.push(`${address} is too wide`);
  }
  expect(faults).toEqual([]);
});
