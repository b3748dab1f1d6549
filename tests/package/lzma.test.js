// The decoder of the small module gives back what the build compressed.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { unpack } from "../../web/js/lzma.js";
import { ROOT, fixture } from "../browser/harness.js";

const squeeze = (input) => execFileSync(join(ROOT, "target/debug/squeeze"), { input, maxBuffer: 1e8 });

test("code, text, noise and runs come back whole", () => {
  const files = [join(ROOT, "dist/app_bg.wasm"), fixture("incidents/adtech/input/diagnose.txt"), join(ROOT, "assets/examples/large/export.json.gz")];
  for (const plain of [...files.map((file) => readFileSync(file).subarray(0, 600_000)), Buffer.alloc(70_000, 7), Buffer.from("a")]) {
    assert.ok(plain.equals(unpack(squeeze(plain))));
  }
});

test("a file that is cut off, or is something else, is refused", () => {
  const packed = squeeze(readFileSync(fixture("incidents/adtech/input/diagnose.txt")));
  assert.throws(() => unpack(packed.subarray(0, packed.length - 9)), /cut off/);
  assert.throws(() => unpack(Buffer.from("<!doctype html>")), /damaged/);
});
