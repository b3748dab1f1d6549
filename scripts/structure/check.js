// Fails if the core's files use each other in a cycle, a public item has no comment, or two public types share a name.
// Cargo already refuses a cycle between crates. With arguments it checks only the crates whose folders they name.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";

import { dependencies, readModule, withDescendants } from "./modules.js";

/** @typedef {import("./modules.js").Module} Module */

/**
 * The shortest cycle through each file that lies on one, each cycle once.
 * @param {Module[]} modules
 */
function cycles(modules) {
  const graph = new Map(modules.map((module) => [module, dependencies(module)]));
  const found = new Map();
  for (const start of modules) {
    const [routes, seen] = [[[start]], new Set()];
    for (const route of routes) {
      const next = [...(graph.get(route.at(-1) ?? start)?.keys() ?? [])];
      if (next.includes(start)) {
        const step = (/** @type {Module} */ from, /** @type {number} */ at) =>
          `${from.file} uses ${[...(graph.get(from)?.get(route[at + 1] ?? start) ?? [])].slice(0, 4).join(", ")} of`;
        found.set(route.map(({ file }) => file).sort().join(), `a cycle: ${route.map(step).join(" ")} the first`);
        break;
      }
      routes.push(...next.filter((module) => !seen.has(module) && seen.add(module)).map((module) => [...route, module]));
    }
  }
  return [...found.values()];
}

/** @param {Module} module */
function uncommented({ file, source }) {
  const lines = source.split("\n");
  return lines.flatMap((line, at) => {
    const [, name] = /^\s*pub (?:const fn|fn|struct|enum|trait|type|const|static) (\w+)/.exec(line) ?? [];
    const above = name && lines.slice(0, at).findLast((line) => !/^\s*(#\[|\)\]|[\w(), ="]+,?$)/.test(line) || line === "");
    return name && !above?.trimStart().startsWith("///") ? [`${file}:${at + 1}: ${name} does not say what it is`] : [];
  });
}

/** @param {Module[]} modules */
function namesakes(modules) {
  /** @type {Map<string, string[]>} */
  const files = new Map();
  for (const { file, code } of modules) {
    for (const [, name = ""] of code.matchAll(/^\s*pub (?:struct|enum|trait) (\w+)/gm)) files.set(name, [...(files.get(name) ?? []), file]);
  }
  // The facade's `Cluster` is a released name, and the model's is RisingWave's word.
  files.set("Cluster", (files.get("Cluster") ?? []).filter((file) => file !== join("core", "src", "facade.rs")));
  return [...files].filter(([, files]) => files.length > 1).map(([name, files]) => `${name} names a type in each of ${files.join(", ")}`);
}

const folders = ["core", ...readdirSync("core").map((name) => join("core", name))];
const crates = folders.map((folder) => join(folder, "src/lib.rs")).filter((root) => existsSync(root));
const modules = crates.map((root) => withDescendants(readModule(root)));
const wanted = process.argv.slice(2);
const faults = [...modules.flatMap(cycles), ...modules.flat().flatMap(uncommented), ...namesakes(modules.flat())].filter(
  (fault) => wanted.length === 0 || wanted.some((folder) => fault.includes(folder)),
);
faults.forEach((fault) => console.error(fault));
process.exitCode = faults.length > 0 ? 1 : 0;
