import { expect, type Page } from "@playwright/test";
import Provider from "oidc-provider";
import { seriousFaults } from "../support/axe.js";
import { listen, proxyTo } from "../support/http.js";
import { slicesDrawn } from "../support/pixels.js";
import { capturePath, test, tracedock, type Server } from "../support/server.js";

const PASSWORD = "long enough to pass";

async function click(page: Page, name: string): Promise<void> {
  await page.getByRole("button", { name, exact: true }).click();
}

async function makeFirstAdmin(page: Page, server: Server): Promise<void> {
  await expect.poll(server.log).toContain("#ticket=");
  await page.goto(/http:\S+#ticket=\S+/.exec(server.log())?.[0] ?? "");
  await page.getByLabel("Name").fill("root");
  await page.getByLabel("Password").fill(PASSWORD);
  await click(page, "Continue");
  await page.getByLabel("Name of the project").fill("game");
  await click(page, "Make project");
  await page.getByRole("heading", { name: "game" }).waitFor();
}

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
  await page.goto(`${server.url}/admin`);
  await page.getByLabel("Name of the account").fill("guest");
  await click(page, "Add account");
  const invitation = await page.getByLabel("Invitation").inputValue();
  await page.goto(`${server.url}/projects/game`);
  await page.getByLabel("Account to add").fill("guest");
  await page.getByLabel("Role to give").selectOption("viewer");
  await click(page, "Add");

  const guest = await (await browser.newContext()).newPage();
  await guest.goto(invitation);
  await guest.getByLabel("Password").fill(PASSWORD);
  await click(guest, "Continue");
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

test("single sign-on makes an account with no rights, even under the name of an admin", async ({ page, serve }) => {
  const issuer = await listen();
  const client = { client_id: "tracedock", client_secret: "a secret: 100%" };
  const server = await serve("--oidc-issuer", issuer.url, "--oidc-client-id", client.client_id, "--oidc-client-secret", client.client_secret);
  const provider = new Provider(issuer.url, {
    clients: [{ ...client, redirect_uris: [`${server.url}/oidc/callback`] }],
    pkce: { required: () => true },
    claims: { profile: ["preferred_username"] },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, preferred_username: sub }) }),
  });
  const answer = provider.callback();
  issuer.server.on("request", (request, response) => void answer(request, response));
  // The provider's own pages ask for a font from elsewhere.
  await page.route((url) => url.hostname !== "127.0.0.1", (route) => route.abort());
  await makeFirstAdmin(page, server);
  await page.context().clearCookies();

  await page.goto(`${server.url}/projects`);
  await page.getByRole("link", { name: "Use single sign-on" }).click();
  await page.getByPlaceholder("Enter any login").fill("root");
  await page.getByPlaceholder("and password").fill("any");
  await click(page, "Sign-in");
  const callback = page.waitForRequest(/oidc\/callback/);
  await click(page, "Continue");

  await expect(page.getByText("You are in no project yet")).toBeVisible();
  await expect(page.getByRole("link", { name: /^root.+/ })).toBeVisible();
  await page.goto((await callback).url());
  await expect(page.getByText("The single sign-on failed")).toBeVisible();
});

test("no page of a team has a serious fault of accessibility", async ({ page, serve }) => {
  const [server, faults] = [await serve("--trust-proxy"), [] as string[]];
  await makeFirstAdmin(page, server);
  for (const address of ["/projects", "/projects/game", "/account", "/admin", "/sign-in", "/welcome"]) {
    await page.goto(server.url + address, { waitUntil: "networkidle" });
    for (const colorScheme of ["light", "dark"] as const) {
      await page.emulateMedia({ colorScheme });
      faults.push(...(await seriousFaults(page)));
    }
  }
  expect(faults).toEqual([]);
});
