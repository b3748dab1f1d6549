// The manual's examples run, its links lead somewhere, and its diagrams play.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync, readdirSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";

import { marked } from "marked";

import { FOLDER, ROOT, pageTests, seriousViolations } from "../browser/harness.js";
import { CONSUMER } from "../browser/site.js";

const MANUAL = join(ROOT, "dist/manual");
const pages = readdirSync(MANUAL).filter((name) => name.endsWith(".html"));

function blocks(lang) {
  const files = ["README.md", ...readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md")).map((name) => `docs/${name}`)];
  const tokens = files.flatMap((file) => marked.lexer(readFileSync(join(ROOT, file), "utf8")));
  return tokens.filter((token) => token.type === "code" && token.lang === lang).map((token) => token.text);
}

// The examples name the repository's files, and write theirs beside them.
for (const folder of ["assets", "core", "tests"]) {
  if (!existsSync(join(CONSUMER, folder))) symlinkSync(join(ROOT, folder), join(CONSUMER, folder));
}

/** Runs a line of the manual, and returns what it printed. */
function runCommand(line) {
  const env = { ...process.env, PATH: join(ROOT, "target/debug") + delimiter + process.env.PATH };
  const { status, stdout, stderr } = spawnSync("bash", ["-c", line], { cwd: CONSUMER, env, encoding: "utf8", maxBuffer: 1e8 });
  assert.ok(status === 0 || (status === 1 && line.startsWith("barrierscope diagnose")), `${line}\n${stderr}`);
  return stdout;
}

test("every command runs", () => {
  const lines = blocks("sh").flatMap((block) => block.split("\n")).filter((line) => /^(barrierscope|cp) /.test(line));
  assert.ok(lines.length > 10);
  lines.forEach(runCommand);
});

test("every command prints the output that is shown for it", () => {
  const sessions = blocks("console");
  assert.ok(sessions.length >= 4);
  for (const session of sessions) {
    const [command, ...shown] = session.split("\n");
    const printed = runCommand(command.slice("$ ".length));
    // An ellipsis stands for what is left out.
    let position = 0;
    for (const piece of shown.flatMap((line) => line.split("…")).map((text) => text.trim())) {
      position = printed.indexOf(piece, position);
      assert.ok(position >= 0, `${command}\ndoes not print: ${piece}`);
    }
  }
});

test("every script runs", () => {
  const run = (script) => execFileSync("node", ["--input-type=module", "-e", script], { cwd: CONSUMER, encoding: "utf8" });
  assert.match(blocks("js").map(run).join(""), /^Actor 48 .*ALTER TABLE \S+\.users SET PARALLELISM = 6;\n\d+\n/s);
});

test("every link leads to a file and a heading that exist", () => {
  const broken = pages.flatMap((page) =>
    [...readFileSync(join(MANUAL, page), "utf8").matchAll(/<[a-z][^>]* (?:href|src)="(?![a-z]+:)([^"#]*)(?:#([^"]*))?"/g)]
      .filter(([, file, id]) => !existsSync(join(MANUAL, file || page)) || (id && !readFileSync(join(MANUAL, file || page), "utf8").includes(`id="${id}"`)))
      .map(([link]) => `${page}: ${link}`),
  );
  assert.deepEqual(broken, []);
});

test("the navigation lists every page, in four sections", () => {
  const [nav] = readFileSync(join(MANUAL, "index.html"), "utf8").match(/<nav.*<\/nav>/s);
  const all = (pattern) => [...nav.matchAll(pattern)].map(([, found]) => found);
  assert.deepEqual(all(/<strong>(.*?)</g), ["Start", "How-to", "Reference", "Internals"]);
  assert.deepEqual(all(/href="(.*?)"/g).sort(), pages.toSorted());
});

pageTests({ blank: true })("every diagram opens", async (page, { origin }) => {
  let diagrams = 0;
  for (const name of pages) {
    await page.goto(`${origin}${FOLDER}manual/${name}`);
    diagrams += (await page.locator("barrier-scope").evaluateAll((all) => Promise.all(all.map((one) => one.ready)))).length;
    if (name.startsWith("tour-")) assert.deepEqual(await seriousViolations(page), [], name);
  }
  assert.ok(diagrams >= 12, `${diagrams}`);
});
