// Reads a crate's source as far as is needed to tell which file uses which.

import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/**
 * @typedef {object} Module
 * @property {string} file
 * @property {string} source
 * @property {string} code The source without its comments and literals.
 * @property {Module | undefined} parent
 * @property {Map<string, Module>} children
 * @property {Set<string>} defined The names of its own items.
 * @property {Use[]} uses
 */

/** @typedef {{ path: string[], name: string, isExport: boolean }} Use One leaf of a `use`. A glob has the name `*`. */

const NOT_CODE = /\/\/.*|r(#+)"[^]*?"\1|"(?:\\[^]|[^"\\])*"|'(?:\\.|[^'\\])'/g;
const ITEM = /\b(?:struct|enum|trait|type|const|static|fn|macro_rules!)\s+(\w+)|^\s*(\w+) for [\w:]+ \{/gm;

/**
 * The leaves of a use tree such as `a::{b, c::{self, D as E}}`.
 * @param {string} tree
 * @returns {{ path: string[], name: string }[]}
 */
function leaves(tree) {
  const group = /([\w:]*)\{([^{}]*)\}/;
  let flat = tree.replace(/\s+as\s+/g, "=").replace(/\s/g, "");
  while (group.test(flat)) flat = flat.replace(group, (_, stem, list) => list.split(",").filter(Boolean).map((/** @type {string} */ leaf) => stem + leaf).join(","));
  return flat.split(",").map((leaf) => {
    const [whole = "", alias] = leaf.split("=");
    const path = whole.replace(/::self$/, "").split("::");
    return { path, name: alias ?? path.at(-1) ?? "" };
  });
}

/**
 * A module and, within it, all those below.
 * @param {string} file
 * @param {Module} [parent]
 * @returns {Module}
 */
export function readModule(file, parent) {
  const source = readFileSync(file, "utf8");
  const code = source.replace(NOT_CODE, "");
  const uses = [...code.matchAll(/^\s*(pub(?:\(\w+\))? )?use ([^;]+);/gm)].flatMap(([, visible, tree = ""]) =>
    leaves(tree).map((leaf) => ({ ...leaf, isExport: visible !== undefined })),
  );
  const defined = new Set([...code.matchAll(ITEM)].map(([, name, shape]) => name ?? shape ?? ""));
  /** @type {Module} */
  const module = { file, source, code, parent, children: new Map(), defined, uses };
  const folder = /^(lib|main|mod)\.rs$/.test(basename(file)) ? dirname(file) : file.replace(/\.rs$/, "");
  for (const [, name = ""] of code.matchAll(/\bmod (\w+);/g)) {
    const child = [join(folder, `${name}.rs`), join(folder, name, "mod.rs")].find((path) => existsSync(path));
    if (child) module.children.set(name, readModule(child, module));
  }
  return module;
}

/**
 * @param {Module} module
 * @returns {Module[]}
 */
export const withDescendants = (module) => [module, ...[...module.children.values()].flatMap(withDescendants)];

/**
 * The module that `path` names, or that defines the item it names. Nothing if that is in another crate.
 * @param {Module} from
 * @param {string[]} path
 * @param {Set<string>} [tried]
 * @returns {{ module: Module, isItem: boolean } | undefined}
 */
function resolve(from, path, tried = new Set()) {
  const [first, ...rest] = path;
  if (first === undefined || first === "*") return { module: from, isItem: false };
  const attempt = `${from.file} ${path.join("::")}`;
  if (tried.has(attempt)) return undefined;
  tried.add(attempt);
  if (first === "crate") return resolve(from.parent ?? from, from.parent ? path : rest, tried);
  const next = first === "self" ? from : first === "super" ? from.parent : from.children.get(first);
  const named = from.uses.find(({ name, path }) => name === first && path[0] !== first);
  if (next && (rest.length > 0 || !named)) return resolve(next, rest, tried);
  if (named) return resolve(from, [...named.path, ...rest], tried);
  if (from.defined.has(first)) return { module: from, isItem: true };
  const isOwn = (/** @type {string} */ start) => ["crate", "self", "super"].includes(start) || from.children.has(start);
  const globs = from.uses.filter(({ name, path: [start = ""] }) => name === "*" && isOwn(start));
  return globs.map((glob) => resolve(from, [...glob.path.slice(0, -1), ...path], tried)).find((found) => found?.isItem);
}

/**
 * The other files whose items a module's code names, each with those names. Handing an item on with `pub use` is no use of it.
 * @param {Module} module
 * @returns {Map<Module, Set<string>>}
 */
export function dependencies(module) {
  const body = module.code.replace(/^\s*(pub(\(\w+\))? )?(use [^;]+|mod \w+);/gm, "");
  const paths = new Set([...body.matchAll(/(?<![\w.:])(?:\w+(?:::\w+)+|[A-Z]\w*|\w+(?=!?\())/g)].map(([path]) => path));
  const imported = module.uses.filter(({ isExport, name }) => !isExport && name !== "*").map(({ name }) => name);
  const used = new Map();
  for (const path of [...paths, ...imported]) {
    const found = module.defined.has(path) ? undefined : resolve(module, path.split("::"));
    if (found?.isItem && found.module !== module) used.set(found.module, (used.get(found.module) ?? new Set()).add(path));
  }
  return used;
}
