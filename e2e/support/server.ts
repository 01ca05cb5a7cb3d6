// Each test gets a server of its own, and fails if the page logs an error.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { test as base, expect } from "@playwright/test";

function setting(name: string): string {
  const value = process.env[name];
  if (value === undefined) throw new Error(`${name} is not set. Run these tests with: scripts/test browser`);
  return value;
}

/** One of the synthetic captures that `scripts/test` has written. */
export function capturePath(name: string): string {
  return path.join(setting("CAPTURES"), name);
}

interface Fixtures {
  /** Uploads a synthetic capture, or these events as a JSON trace, and gives its page's address once it is checked. */
  upload: (name: string, events?: object[]) => Promise<string>;
}

export const test = base.extend<Fixtures>({
  baseURL: async ({}, use) => {
    const data = await mkdtemp(path.join(tmpdir(), "tracedock-"));
    const server = spawn(setting("TRACEDOCK"), ["serve", "--listen", "127.0.0.1:0", "--data", data], {
      stdio: ["ignore", "pipe", "inherit"],
    });
    const [line] = (await once(createInterface(server.stdout), "line")) as [string];
    await use(line.slice(line.indexOf("http://")));
    server.kill("SIGKILL");
    await once(server, "exit");
    await rm(data, { recursive: true, force: true });
  },
  page: async ({ page }, use) => {
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => {
      const isFailedRequest = message.text().startsWith("Failed to load resource");
      if (message.type() === "error" && !isFailedRequest) errors.push(message.text());
    });
    await use(page);
    expect(errors).toEqual([]);
  },
  upload: async ({ baseURL }, use) => {
    await use(async (name, events) => {
      const address = new URL(`/api/v1/captures?wait=true&name=${name}`, baseURL);
      const body = events ? JSON.stringify({ traceEvents: events }) : await readFile(capturePath(name));
      const response = await fetch(address, { method: "POST", body });
      return ((await response.json()) as { url: string }).url;
    });
  },
});
