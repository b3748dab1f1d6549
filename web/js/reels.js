// Opens an element's content in the smallest wasm module that can play it. Each module is loaded once for a page.

import { readLink, writeLink } from "./links.js";
import { unpack } from "./lzma.js";

/** @import { Reel, Staging } from "./player.js" */

/**
 * Remembers what `load` gives, unless it fails.
 * @template T
 * @param {() => Promise<T>} load
 * @returns {() => Promise<T>}
 */
function once(load) {
  /** @type {Promise<T> | undefined} */
  let loading;
  return () =>
    (loading ??= load().catch((error) => {
      loading = undefined;
      throw new Error(`Barrierscope could not be loaded: ${describe(error)}`);
    }));
}

const player = once(async () => {
  const [module, packed] = await Promise.all([import("./player.js"), download(new URL("./player.bin", import.meta.url).href)]);
  // A quick build leaves the module as it is, and a wasm module begins with a zero.
  await module.default({ module_or_path: packed[0] === 0 ? packed : unpack(packed) });
  return module;
});

/** Importers and checks, which a scenario does not need. */
export const engine = once(async () => {
  const module = await import("./engine.js");
  const address = new URL("./engine_bg.wasm", import.meta.url);
  // Node cannot fetch a file. The name is a variable so that bundlers leave it alone.
  const files = "node:fs/promises";
  const onDisk = address.protocol === "file:" && (await import(/* @vite-ignore */ /* webpackIgnore: true */ files));
  await module.default({ module_or_path: onDisk ? await onDisk.readFile(address) : address });
  return module;
});

/** @param {unknown} error */
export const describe = (error) => (error instanceof Error ? error.message : String(error));

/**
 * @typedef {object} Opened
 * @property {Reel} reel
 * @property {(at: number) => Promise<string>} link The link to a moment, from its `#` on.
 */

/**
 * @param {string} text What the element holds.
 * @param {string | null} src
 * @param {Staging} staging
 * @param {AbortSignal} signal
 * @returns {Promise<Opened>}
 */
export async function openReel(text, src, staging, signal) {
  const inline = dedent(text);
  if (!inline && !src) throw new Error("This diagram is empty: give it a scenario, a dump, or a src.");
  const files = src ? [{ name: src, data: await download(src, signal) }] : [];
  if (inline) files.push({ name: "The element's text", data: new TextEncoder().encode(inline) });
  const small = files.length === 1 ? await openSmall(files[0].data, staging) : undefined;
  if (small) return small;
  const reel = (await engine()).play(files, staging);
  return { reel, link: async (at) => reel.link(at) ?? "" };
}

/**
 * @param {Uint8Array} data
 * @param {Staging} staging
 * @returns {Promise<Opened | undefined>}
 */
async function openSmall(data, staging) {
  const text = new TextDecoder().decode(data);
  const linked = await readLink(text);
  // JSON, gzip, zip or another link: the small module need not be loaded to learn that it will not do.
  if (!linked && /^(\s*[[{]|.\uFFFD|PK|\S*#bs\d)/s.test(text.slice(0, 4096))) return undefined;
  const [scenario, view] = [linked?.scenario ?? text, staging.view || linked?.view?.name || "graph"];
  const start = staging.start || `${linked?.view?.at ?? 0}ms`;
  const reel = (await player()).play(new TextEncoder().encode(scenario), { ...staging, view, start });
  return reel && { reel, link: (at) => writeLink({ scenario, view: { name: view.trim().toLowerCase(), at } }) };
}

/**
 * @param {string} src
 * @param {AbortSignal} [signal]
 */
async function download(src, signal) {
  try {
    const response = await fetch(src, { signal });
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  } catch (error) {
    throw new Error(`${src} could not be loaded: ${describe(error)}`, { cause: error });
  }
}

/**
 * Removes the page's indentation, and the line break after the opening tag, so that line 1 is the first that is written.
 * @param {string} text
 */
function dedent(text) {
  const lines = text.replace(/^[ \t]*\r?\n/, "").trimEnd().split("\n");
  const indent = lines.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), Infinity);
  return lines.map((line) => line.slice(indent)).join("\n");
}
