// The engine gives the same answers in wasm, whose pointers have 32 bits, as it does natively.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import * as wasm from "../../target/wasm-probe/barrierscope_wasm_probe.js";
import { ROOT, fixture } from "../browser/harness.js";

wasm.initSync({ module: readFileSync(join(ROOT, "target/wasm-probe/barrierscope_wasm_probe_bg.wasm")) });

const vectors = (name) => readFileSync(fixture(`vectors/${name}`), "utf8").trim().split("\n").map((line) => JSON.parse(line));
const place = (request) => JSON.parse(wasm.template(JSON.stringify(request))).actors;

/** Checks each vector that succeeds with `check`, and that each other fails in the same words. */
function checkAll(name, release, check) {
  const cases = vectors(name);
  assert.equal(cases.length, 150);
  for (const vector of cases) {
    const request = { ...vector, release };
    if (vector.error) assert.throws(() => place(request), { message: vector.error }, vector.name);
    else check(request);
  }
}

/** Each vnode's owning actor, as little-endian 32-bit numbers. */
function owners(actors, count) {
  const owners = new Uint32Array(count);
  actors.forEach(({ vnodes }, index) => {
    for (const [first, last = first] of vnodes.split(",").map((run) => run.split("-").map(Number))) owners.fill(index, first, last + 1);
  });
  return new Uint8Array(owners.buffer);
}

test("today's placement vectors hold in wasm", () => {
  checkAll("placement.jsonl", undefined, (vector) => {
    const actors = place(vector);
    const columns = (actor, index) => [actor.worker_id, actor.vnode_count, actor.vnodes].slice(0, vector.actors[index].length);
    assert.deepEqual(actors.map(columns), vector.actors, vector.name);
    if (vector.owners_xxh64) assert.equal(wasm.xxh64(owners(actors, vector.vnode_count)), vector.owners_xxh64, vector.name);
  });
});

test("the v2.1 placement vectors hold in wasm", () => {
  checkAll("placement-slots.jsonl", "2.1", (vector) => {
    const expected = vector.actors.map(([worker, , first, last]) => [worker, first === last ? `${first}` : `${first}-${last}`]);
    assert.deepEqual(place(vector).map((actor) => [actor.worker_id, actor.vnodes]), expected, vector.name);
    assert.equal(place({ ...vector, distribution: "single" })[0].worker_id, vector.singleton_worker, vector.name);
  });
});

function assertSameEvents(file, scenario, seed) {
  const command = ["simulate", ...(file ? [file] : []), "--scenario", "-", "--seed", `${seed}`, "--json"];
  const native = execFileSync(join(ROOT, "target/debug/barrierscope"), command, { input: scenario, maxBuffer: 1 << 28, encoding: "utf8" });
  const events = wasm.simulate(file ? readFileSync(file) : new Uint8Array(), scenario, seed);
  assert.ok(events.length > 0);
  assert.deepEqual(events, native.trimEnd().split("\n"), scenario);
}

test("random runs give the same events natively and in wasm", () => {
  for (let seed = 0; seed < 25; seed++) assertSameEvents(null, wasm.random_scenario(seed), seed);
});

test("so does a run on a real cluster", () => {
  const scenario = "AT 1s CREATE MATERIALIZED VIEW v FROM users JOIN narrow; AT 6s KILL WORKER 2; AT 9s RESTART WORKER 2; RUN 30s;";
  assertSameEvents(join(ROOT, "assets/examples/mixed/export.json.gz"), scenario, 7);
});
