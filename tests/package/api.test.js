// The installed npm package in Node: its API, its types and its command.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { test } from "node:test";

import { PARTS } from "../../web/js/offline.js";
import { ROOT, fixture } from "../browser/harness.js";
import { CONSUMER } from "../browser/site.js";

const DIST = join(CONSUMER, "node_modules/barrierscope/dist");
const { diagnose, parse, place, render, simulate } = await import(join(DIST, "api.js"));

const MIXED = join(ROOT, "assets/examples/mixed/export.json.gz");
const named = (path) => ({ name: path, data: readFileSync(path) });
const command = (...args) => spawnSync(join(ROOT, "target/debug/barrierscope"), [...args, "--json"], { encoding: "utf8", maxBuffer: 1e8 }).stdout;

test("each function gives what the command prints", async () => {
  const [report, scenario] = [fixture("incidents/adtech/input/diagnose.txt"), "AT 1s CREATE MATERIALIZED VIEW v FROM users; RUN 3s;"];
  assert.deepEqual(await parse(named(MIXED)), JSON.parse(command("inspect", MIXED)));
  assert.deepEqual(await diagnose(named(report)), JSON.parse(command("diagnose", report)));
  assert.deepEqual(
    await place(named(MIXED), { workers: [{ id: 1, parallelism: 4 }, { id: 9, parallelism: 3 }], jobs: [{ job: "users", parallelism: 5 }] }),
    JSON.parse(command("place", MIXED, "--workers", "1:4,9:3", "--job", "users", "--parallelism", "5")),
  );
  const events = command("simulate", MIXED, "--scenario", scenario, "--seed", "7").trim().split("\n").map((line) => JSON.parse(line));
  assert.deepEqual(await simulate([named(MIXED), scenario], { seed: 7 }), events);
  const { svg, warnings, ...geometry } = await render(new Blob([readFileSync(MIXED)]));
  assert.deepEqual([geometry, warnings], [JSON.parse(command("render", MIXED)), []]);
  assert.match(svg, /^<svg.*>enriched</s);
});

test("epochs are exact", async () => {
  const { prev } = (await simulate("CREATE TABLE t; RUN 2s;")).find((event) => event.ev === "inject");
  assert.equal(typeof prev, "string");
  assert.ok(BigInt(prev) > 2n ** 53n && BigInt(prev) % 65536n === 0n);
});

test("a mistake rejects with its cause, and the next call works", async () => {
  await assert.rejects(parse([named(MIXED), { name: "b.txt", data: "hello" }]), /^Error: b\.txt/);
  await assert.rejects(parse({ jobs: [] }), /should be a string, bytes or a Blob/);
  await assert.rejects(diagnose("CREATE TABLE t;"), /no dump or plan/);
  await assert.rejects(simulate([], { scenario: "AT 1s FLUHS;" }), /line 1.*FLUSH/s);
  await assert.rejects(simulate("RUN 1s;", { sead: 1 }), /unknown field `sead`/);
  await assert.rejects(place(named(MIXED), { jobs: [{ job: "users", parallelism: 999 }] }), /RisingWave would reject/);
  await assert.rejects(render("RUN 1s;", { view: "plan" }), /no view "plan"/);
  assert.equal((await parse(named(MIXED))).workers.length, 3);
});

test("the types accept right calls and refuse wrong ones", () => {
  writeFileSync(join(CONSUMER, "check.ts"), `
    import { diagnose, parse, render } from "barrierscope";
    import type { BarrierScope } from "barrierscope/element";
    export const id: number | null = (await parse("")).fragments[0].id;
    export const severity: string = (await diagnose(new Blob())).findings[0].severity;
    export const seek = (element: BarrierScope) => element.seek(element.duration);
    // @ts-expect-error
    await render("", { view: "plan" });
    // @ts-expect-error
    (await parse("")).nothing;`);
  const flags = ["--ignoreConfig", "--noEmit", "--strict", "--module", "nodenext", "--target", "es2023", "check.ts"];
  const { status, stdout } = spawnSync(join(ROOT, "node_modules/.bin/tsc"), flags, { cwd: CONSUMER, encoding: "utf8" });
  assert.equal(status, 0, stdout);
});

test("the element can be imported where there is no DOM", () => {
  const script = 'console.log((await import("barrierscope/element")).BarrierScope.name)';
  assert.equal(execFileSync("node", ["--input-type=module", "-e", script], { cwd: CONSUMER, encoding: "utf8" }), "BarrierScope\n");
});

test("the command serves the app on loopback, and refuses a bad port", async (t) => {
  const bin = join(CONSUMER, "node_modules/.bin/barrierscope");
  const server = spawn(bin, ["--port", "0"]);
  t.after(() => server.kill());
  const [address] = String(await once(server.stdout, "data")).match(/http:\/\/127\.0\.0\.1:\d+\//);
  const get = (path) => fetch(address + path);
  assert.match(await (await get("")).text(), /<title>Barrierscope/);
  assert.match(await (await get("manual")).text(), /<title>Overview/);
  assert.equal((await get("app_bg.wasm")).headers.get("content-type"), "application/wasm");
  assert.equal((await get("..%2fpackage.json")).status, 404);
  assert.equal(spawnSync(bin, ["--port", "x"]).status, 2);
});

test("the one-file app has every style and example", () => {
  const all = readdirSync(DIST, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const needed = all.map((entry) => relative(DIST, join(entry.parentPath, entry.name))).filter((name) => /^(examples\/|\w+\.css$)/.test(name));
  assert.ok(needed.length > 10);
  assert.deepEqual(needed.filter((name) => !PARTS.includes(name)), []);
});
