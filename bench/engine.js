// The engine's stages, timed in Chromium through `probe`.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename, extname, join } from "node:path";

import { ROOT, launch } from "../tests/browser/harness.js";
import { FORMATS, LARGE, USUAL, WORK, input } from "./clusters.js";
import { atLeast, atMost, figure, line, median, megabytes, ms, table } from "./report.js";

const TYPES = { ".js": "text/javascript", ".wasm": "application/wasm" };
/** An isolated page has a finer clock. */
const ISOLATED = { "cross-origin-opener-policy": "same-origin", "cross-origin-embedder-policy": "require-corp" };

function handler({ url }, response) {
  const type = TYPES[extname(url)];
  const folder = url === "/measure.js" ? join(ROOT, "bench/probe") : join(WORK, "probe");
  response.writeHead(200, { "content-type": type ?? "text/html", ...ISOLATED });
  response.end(type ? readFileSync(join(folder, basename(url))) : "<input type=file multiple>");
}

/** Calls a function of `probe/measure.js` in a new page, on the files of one format. */
async function measure(site, fragments, format, name, argument) {
  const { page, origin } = await site.open();
  await page.goto(origin);
  await page.locator("input").setInputFiles(input(fragments, format).files);
  const result = await page.evaluate(async ([name, argument]) => (await import("/measure.js"))[name](argument), [name, argument]);
  await page.context().close();
  return result;
}

async function importing(measure) {
  const costs = {};
  table("Import", "Size", "Barrierscope", "The browser", "Ratio", "Target");
  for (const format of Object.keys(FORMATS)) {
    const isJson = format !== "Diagnose report";
    const [browser, most] = [await measure(USUAL, format, "baseline", isJson), isJson ? 3 : 10];
    const { Import } = (costs[format] = await measure(USUAL, format, "stages", 5));
    assert.equal(Import.result, USUAL);
    line(format, megabytes(input(USUAL, format).bytes), ms(Import.time), ms(browser), atMost(Import.time / browser, most), most);
  }
  return costs;
}

async function growth(measure, costs) {
  table("Stage", "Usual size", "Ten times", "Growth in time (15)", "Growth in memory (11)");
  for (const format of Object.keys(FORMATS)) {
    const large = await measure(LARGE, format, "stages", 2);
    assert.deepEqual([large.Import.result, large.Layout.result], [LARGE, LARGE]);
    for (const [stage, usual] of Object.entries(costs[format])) {
      const both = [usual, large[stage]].map(({ time, bytes }) => `${ms(time)}, ${megabytes(bytes)}`);
      line(`${format}: ${stage.toLowerCase()}`, ...both, atMost(large[stage].time / usual.time, 15), atMost(large[stage].bytes / usual.bytes, 11));
    }
  }
}

async function simulation(measure) {
  table("An hour at the usual size", "Times real time (200)", "Simulating 30 s", "Slowest seek", "Ratio (1)");
  for (const scenario of ["steady", "congested"]) {
    const { reached, slices, seeks } = await measure(USUAL, "Export", "hour", scenario);
    assert.equal(reached, 3_600_000);
    const [all, slowest] = [slices.reduce((sum, time) => sum + time), Math.max(...seeks)];
    line(scenario, atLeast(reached / all, 200), ms(median(slices)), ms(slowest), atMost(slowest / median(slices), 1));
  }
}

async function steadiness(measure) {
  table("Memory at the usual size", "MB");
  const list = (sizes) => sizes.map((bytes) => figure(bytes / 1e6)).join(", ");
  line("The heap, every ten minutes of an hour's playback", list(await measure(USUAL, "Export", "playback")));
  const sizes = await measure(USUAL, "Export", "loads", 100);
  line("The module's memory after 1, 2, 10, 50 and 100 loads", list([1, 2, 10, 50, 100].map((count) => sizes[count - 1])));
}

export async function engine() {
  const site = await launch({ handler, blank: true });
  const inSite = (...request) => measure(site, ...request);
  try {
    await growth(inSite, await importing(inSite));
    await simulation(inSite);
    await steadiness(inSite);
  } finally {
    await site.close();
  }
}
