// Finds the browser. Run as a program, it prints the path, or fails if there is none.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const ON_MACOS = ["Chromium", "Google Chrome"].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);

export function chromiumPath() {
  const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)));
  const found = process.env.CHROMIUM ?? [...onPath, ...ON_MACOS].find(existsSync);
  if (!found) throw new Error("No Chromium or Chrome was found. Install one, or set CHROMIUM to its path.");
  return found;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.log(chromiumPath());
