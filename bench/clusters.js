// The generated input, which `tests/synthetic` writes into `target/bench`.

import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { ROOT } from "../tests/browser/harness.js";

export const WORK = join(ROOT, "target/bench");
const SYNTHESIZE = join(ROOT, "target/release/synthesize");

/** In fragments. */
export const [USUAL, LARGE] = [1_000, 10_000];
export const FORMATS = { Export: "export.json", "Diagnose report": "diagnose.txt", "Dashboard JSON": "api" };

/** The files of one format of a cluster, their size, and the fragment that is stuck. `shape` is a size or a name. */
export function input(shape, format) {
  const folder = join(WORK, `${shape}`);
  const stamp = join(folder, "written");
  if (!existsSync(stamp) || statSync(stamp).mtimeMs < statSync(SYNTHESIZE).mtimeMs) {
    writeFileSync(stamp, execFileSync(SYNTHESIZE, [folder, `${shape}`]));
  }
  const path = join(folder, FORMATS[format]);
  const files = statSync(path).isDirectory() ? readdirSync(path).map((name) => join(path, name)) : [path];
  const stuck = Number(readFileSync(stamp, "utf8").match(/\d+/));
  return { files, stuck, bytes: files.reduce((sum, file) => sum + statSync(file).size, 0) };
}

/** `{nodes: [{job, w, h}], edges: [[from, to]]}` */
export const graph = (fragments, seed) => JSON.parse(execFileSync(SYNTHESIZE, ["--graph", `${fragments}`, `${seed}`]));
