// Serves the built page on loopback and opens it in Chromium.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join, normalize } from "node:path";
import { after, before, test } from "node:test";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

import { chromiumPath } from "./chromium.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
// Not the root, so that every test also shows that the page works from a sub-path.
const FOLDER = "/tools/barrierscope/";
const TYPES = { ".css": "text/css", ".html": "text/html", ".js": "text/javascript", ".svg": "image/svg+xml", ".wasm": "application/wasm" };

export const fixture = (path) => join(ROOT, "tests/fixtures", path);

/** The files of a fixture folder whose names match. */
export const fixtures = (folder, pattern = /./) =>
  readdirSync(fixture(folder)).filter((name) => pattern.test(name)).map((name) => join(fixture(folder), name));

/** Starts a server on loopback, and gives its origin and a way to stop it. */
export async function serve(handler) {
  const server = createServer(handler);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => server.close().closeAllConnections();
  return { origin: `http://127.0.0.1:${server.address().port}`, close };
}

async function serveDist(request, response) {
  const name = request.url === FOLDER ? "index.html" : normalize(request.url).slice(FOLDER.length);
  const body = request.url.startsWith(FOLDER) && (await readFile(join(ROOT, "dist", name)).catch(() => null));
  response.writeHead(body ? 200 : 404, { "content-type": TYPES[extname(name)] ?? "text/plain" }).end(body || "");
}

/** The built page and a browser to open it in. */
export async function launch() {
  const site = await serve(serveDist);
  const browser = await chromium.launch({ executablePath: chromiumPath(), args: ["--disable-gpu", "--disable-quic"] });
  return {
    /** Opens the page. `problems` gathers console errors, and requests to origins other than those in `allowed`. */
    async open(options = {}) {
      const context = await browser.newContext({ viewport: { width: 1600, height: 960 }, ...options });
      const [problems, allowed] = [[], new Set([site.origin])];
      context.on("request", (request) => allowed.has(new URL(request.url()).origin) || problems.push(`request to ${request.url()}`));
      context.on("console", (message) => message.type() === "error" && problems.push(`console: ${message.text()}`));
      context.on("weberror", (error) => problems.push(`exception: ${error.error()}`));
      const page = await context.newPage();
      page.setDefaultTimeout(Number(process.env.BROWSER_TIMEOUT_MS ?? 60_000));
      await page.goto(site.origin + FOLDER);
      await page.locator(".caption:not(:empty)").waitFor();
      return { page, problems, allowed };
    },
    async close() {
      await browser.close();
      site.close();
    },
  };
}

/** Gives a file's tests one browser. Each test gets a fresh page, and fails on any of its `problems`. */
export function pageTests() {
  let app;
  before(async () => (app = await launch()));
  after(() => app.close());
  return (name, body, options) =>
    test(name, async () => {
      const opened = await app.open(options);
      try {
        await body(opened.page, opened);
        assert.deepEqual(opened.problems, []);
      } finally {
        await opened.page.context().close();
      }
    });
}

export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const section = (page, name) => page.getByRole("region", { name, exact: typeof name === "string" });

/** The value of the panel row with this label. */
export const row = (scope, label) =>
  scope.locator(`.row:has(> .label:text-is(${JSON.stringify(label)})) > .value`);

/** Waits until the element's text matches. */
export const shows = (locator, text) => locator.filter({ hasText: text }).first().waitFor();

export const upload = (page, files) => page.locator("input[type=file]").setInputFiles(files);

export const paste = (page, text) =>
  page.evaluate((text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  }, text);

/** Pauses at this time of the run. */
export async function seek(page, ms) {
  await page.getByRole("slider", { name: "Time" }).fill(String(ms));
  await page.locator(`.app[data-drawn="${ms}"]`).waitFor();
}
