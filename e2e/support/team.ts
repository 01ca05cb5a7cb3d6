// Sets up a server's accounts as its admin would.

import { expect, type Browser, type Page } from "@playwright/test";
import type { Server } from "./server.js";

export const PASSWORD = "long enough to pass";

export async function click(page: Page, name: string): Promise<void> {
  await page.getByRole("button", { name, exact: true }).click();
}

/** Playwright does not send a request again if the server has just closed an idle connection, so none is kept. */
export function apiHeaders(server: Server): Record<string, string> {
  return { Origin: server.url, Connection: "close" };
}

export async function makeFirstAdmin(page: Page, server: Server): Promise<void> {
  await expect.poll(server.log).toContain("#ticket=");
  await page.goto(/http:\S+#ticket=\S+/.exec(server.log())?.[0] ?? "");
  await page.getByLabel("Name").fill("root");
  await page.getByLabel("Password").fill(PASSWORD);
  await click(page, "Continue");
  await page.getByLabel("Name of the project").fill("game");
  await click(page, "Make project");
  await page.getByRole("heading", { name: "game" }).waitFor();
}

export async function invite(page: Page, server: Server, name: string, role: string): Promise<string> {
  await page.goto(`${server.url}/admin`);
  await page.getByLabel("Name of the account").fill(name);
  await click(page, "Add account");
  const invitation = await page.getByLabel("Invitation").inputValue();
  await page.goto(`${server.url}/projects/game`);
  await page.getByLabel("Account to add").fill(name);
  await page.getByLabel("Role to give").selectOption(role);
  await click(page, "Add");
  await page.getByRole("listitem").filter({ hasText: name }).waitFor();
  return invitation;
}

export async function accept(browser: Browser, invitation: string): Promise<Page> {
  const page = await (await browser.newContext()).newPage();
  await page.goto(invitation);
  await page.getByLabel("Password").fill(PASSWORD);
  await click(page, "Continue");
  await page.getByRole("heading", { name: "Library" }).waitFor();
  return page;
}
