import { defineConfig } from "@playwright/test";
import type { Options } from "./support/server.js";

export default defineConfig<Options>({
  testDir: process.env.SUITE ?? "tests",
  timeout: 120_000,
  expect: { timeout: 30_000 },
  workers: 2,
  forbidOnly: true,
  reporter: "list",
  use: {
    viewport: { width: 1280, height: 800 },
    screenshot: "only-on-failure",
    launchOptions: { executablePath: process.env.CHROMIUM },
  },
  // `scripts/test` provides what the last two require, and then sets these variables.
  projects: [
    { name: "chromium", testIgnore: "firefox.spec.ts" },
    ...(process.env.FIREFOX === undefined ? [] : [{ name: "firefox", testMatch: "firefox.spec.ts" }]),
    ...(process.env.TRACEDOCK_TEST_S3 === undefined ? [] : [{ name: "postgres-s3", testMatch: ["library.spec.ts", "rules.spec.ts"], grepInvert: /demo|console|unreadable/, use: { hasSharedStorage: true } }]),
  ],
});
