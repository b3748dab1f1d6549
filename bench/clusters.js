// The generated input, which `tests/synthetic` writes into `target/bench`.

import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { ROOT } from "../tests/browser/harness.js";

export const WORK = join(ROOT, "target/bench");
const SYNTHESIZE = join(ROOT, "target/release/synthesize");

/** In fragments. */
export const [USUAL, LARGE] = [1_000, 10_000];
export const FORMATS = { Export: "export.json", "Diagnose report": "diagnose.txt", "Dashboard JSON": "api" };

/** The files of one format of a cluster, and their size together. */
export function input(fragments, format) {
  const folder = join(WORK, `${fragments}`);
  const stamp = join(folder, "written");
  if (!existsSync(stamp) || statSync(stamp).mtimeMs < statSync(SYNTHESIZE).mtimeMs) {
    writeFileSync(stamp, execFileSync(SYNTHESIZE, [folder, `${fragments}`]));
  }
  const path = join(folder, FORMATS[format]);
  const files = statSync(path).isDirectory() ? readdirSync(path).map((name) => join(path, name)) : [path];
  return { files, bytes: files.reduce((sum, file) => sum + statSync(file).size, 0) };
}

/** `{nodes: [{job, w, h}], edges: [[from, to]]}` */
export const graph = (fragments, seed) => JSON.parse(execFileSync(SYNTHESIZE, ["--graph", `${fragments}`, `${seed}`]));
