// Each test gets a server of its own, and fails if the page logs an error.

import { execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { test as base, expect } from "@playwright/test";

export function setting(name: string): string {
  const value = process.env[name];
  if (value === undefined) throw new Error(`${name} is not set. Run these tests with: scripts/test browser`);
  return value;
}

/** One of the synthetic captures that `scripts/test` has written. */
export function capturePath(name: string): string {
  return path.join(setting("CAPTURES"), name);
}

export interface Server {
  url: string;
  log: () => string;
}

/** Runs the program as a pipeline would. */
export async function tracedock(parameters: string[], env: Record<string, string>): Promise<{ status: number; stdout: string }> {
  const program = spawn(setting("TRACEDOCK"), parameters, { env, stdio: ["ignore", "pipe", "inherit"] });
  const [stdout, exit] = await Promise.all([text(program.stdout), once(program, "exit")]);
  return { status: exit[0] as number, stdout };
}

/** The variables that give a server a new PostgreSQL database and a place in S3. */
async function sharedStorage(): Promise<Record<string, string>> {
  const name = `browser_${randomBytes(8).toString("hex")}`;
  const postgres = setting("TRACEDOCK_TEST_POSTGRES");
  await promisify(execFile)(setting("TRACEDOCK_TEST_PSQL"), ["--command", `CREATE DATABASE ${name}`, postgres]);
  return {
    TRACEDOCK_DATABASE: `${postgres}&dbname=${name}`,
    TRACEDOCK_STORE: `s3://captures/${name}`,
    AWS_ENDPOINT: setting("TRACEDOCK_TEST_S3"),
    AWS_ACCESS_KEY_ID: "tracedock-test",
    AWS_SECRET_ACCESS_KEY: "tracedock-test",
    NO_PROXY: "127.0.0.1",
  };
}

export interface Options {
  /** Whether servers run on PostgreSQL and S3, in place of SQLite and a folder. */
  hasSharedStorage: boolean;
}

interface Fixtures {
  /** Starts a server with these flags, until the test ends. */
  serve: (...flags: string[]) => Promise<Server>;
  /** Uploads a synthetic capture, or these events as a JSON trace, and gives its page's address once it is checked. */
  upload: (name: string, events?: object[]) => Promise<string>;
}

export const test = base.extend<Options & Fixtures>({
  hasSharedStorage: [false, { option: true }],
  serve: async ({ hasSharedStorage }, use, info) => {
    const stops: (() => Promise<void>)[] = [];
    let log = "";
    await use(async (...flags) => {
      const data = await mkdtemp(path.join(tmpdir(), "tracedock-"));
      const env = { ...process.env, ...(hasSharedStorage ? await sharedStorage() : {}) };
      const server = spawn(setting("TRACEDOCK"), ["serve", "--listen", "127.0.0.1:0", "--data", data, ...flags], { env });
      const exit = once(server, "exit");
      server.stderr.on("data", (bytes: Buffer) => (log += bytes.toString()));
      stops.push(async () => {
        server.kill("SIGKILL");
        await exit;
        await rm(data, { recursive: true, force: true });
      });
      const [line] = (await once(createInterface(server.stdout), "line")) as [string];
      return { url: /http:\S+/.exec(line)?.[0] ?? "", log: () => log };
    });
    for (const stop of stops) await stop();
    await info.attach("The server's log", { body: log });
  },
  baseURL: async ({ serve }, use) => {
    await use((await serve()).url);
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
