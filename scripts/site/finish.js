// Adds to dist/ what Trunk does not build: the one-file app, the manual, and the npm package's types and schemas.

import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { onePage } from "../../web/js/offline.js";
import { buildManual } from "./manual.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const DIST = join(ROOT, "dist");

writeFileSync(join(DIST, "barrierscope.html"), await onePage(async (name) => new Blob([readFileSync(join(DIST, name))])));
buildManual(ROOT, join(DIST, "manual"));

// The types keep the repository's layout, since that is how they import one another.
const types = join(DIST, "types");
execFileSync(join(ROOT, "node_modules/.bin/tsc"), ["--project", "web/tsconfig.types.json", "--outDir", types], { cwd: ROOT, stdio: "inherit" });
cpSync(join(ROOT, "schemas/types.d.ts"), join(types, "schemas/types.d.ts"));
for (const name of ["engine.d.ts", "player.d.ts"]) {
  cpSync(join(DIST, name), join(types, "web/js", name));
  rmSync(join(DIST, name));
}
