// A site that has installed the npm package, for tests of embeds. scripts/test installs it under target/.

import { join } from "node:path";

import { ROOT, pageTests, serveFolder } from "./harness.js";

export const CONSUMER = join(ROOT, "target/consumer");
export const PACKAGE = "/docs/v2/vendor/";
export const SCRIPT = `<script type="module" src="vendor/barrierscope.js"></script>`;
export const STRICT = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; connect-src 'self'; img-src 'self'; frame-src 'self'";

const TYPES = { html: "text/html; charset=utf-8", js: "text/javascript", svg: "image/svg+xml" };

/** As `pageTests`, but each test starts by calling `visit` with a page's body and any other files of its folder. */
export function siteTests() {
  let [files, policy] = [{}, STRICT];
  const vendor = serveFolder(join(CONSUMER, "node_modules/barrierscope/dist"), PACKAGE);
  const handler = (request, response) => {
    const name = request.url.slice("/docs/v2/".length);
    if (request.url === "/favicon.ico") return response.writeHead(204).end();
    if (!(name in files)) return vendor(request, response);
    const csp = name.endsWith(".html") && policy ? { "content-security-policy": policy } : {};
    return response.writeHead(200, { "content-type": TYPES[name.split(".").pop()] ?? "text/plain", ...csp }).end(files[name]);
  };
  const test = pageTests({ handler, blank: true });
  return (name, body, options) =>
    test(name, (page, opened) => {
      const visit = (html, others = {}, wanted = STRICT) => {
        [files, policy] = [{ "page.html": `<!doctype html><html lang="en"><title>Docs</title><main><h1>Docs</h1>${html}</main>`, ...others }, wanted];
        return page.goto(`${opened.origin}/docs/v2/page.html`);
      };
      return body(page, visit, opened);
    }, options);
}

/** Waits until every diagram has opened, and gives the first. */
export async function diagram(page) {
  await page.locator("barrier-scope .frame").first().waitFor();
  await page.locator("barrier-scope").evaluateAll((all) => Promise.all(all.map((one) => one.ready)));
  return page.locator("barrier-scope").first();
}
