// The example notebook in JupyterLab. `scripts/release` installs that with the wheel, and provides the folder.

import { expect, test } from "@playwright/test";
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

let jupyter: ChildProcess;

async function startJupyter(): Promise<string> {
  const folder = process.env.NOTEBOOKS ?? "";
  const flags = ["--no-browser", "--ip=127.0.0.1", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"];
  flags.push("--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate");
  if (process.getuid?.() === 0) flags.push("--allow-root");
  const started = spawn(process.env.JUPYTER ?? "", flags, { cwd: folder, env: { HOME: folder, PATH: "/usr/bin:/bin" } });
  jupyter = started;
  for await (const line of createInterface(started.stderr)) {
    const address = /http:\/\/127\.0\.0\.1:\d+\/lab\?token=\w+/.exec(line);
    if (address) {
      started.stderr.resume();
      return address[0];
    }
  }
  throw new Error("JupyterLab did not start");
}

test.afterAll(async () => {
  jupyter.kill();
  await once(jupyter, "exit");
});

test("the notebook shows the summary and a table, and its viewer draws the timeline", async ({ page }, info) => {
  await page.setViewportSize({ width: 1500, height: 2000 });
  await page.goto((await startJupyter()).replace("/lab?", "/lab/tree/tour.ipynb?"));
  await expect(page.getByText("| Idle")).toBeVisible();
  await page.getByRole("menuitem", { name: "Run", exact: true }).click();
  await page.getByText("Run All Cells", { exact: true }).click();

  await expect(page.getByRole("columnheader", { name: "Top operators" })).toBeVisible();
  await expect(page.getByRole("columnheader", { name: "gpu_ns" })).toBeVisible();
  const viewer = page.frameLocator("iframe[title=tracedock]");
  await expect(viewer.locator("body")).toHaveAttribute("data-timeline", "ready");
  const colours = await viewer.locator("canvas").evaluateAll((canvases: HTMLCanvasElement[]) => {
    const [largest] = canvases.sort((a, b) => b.width * b.height - a.width * a.height);
    const pixels = largest?.getContext("2d")?.getImageData(0, 0, largest.width, largest.height);
    return new Set(new Uint32Array(pixels?.data.buffer ?? new ArrayBuffer(0))).size;
  });
  expect(colours, "the slices have colours").toBeGreaterThan(10);
  await page.screenshot({ path: info.outputPath("notebook.png") });
});
