// Links that hold only a scenario, a view and a time. Doing these here keeps JSON and deflate out of the small module.
// core/workspace defines the format, and reads every other link.

/** @typedef {{ scenario: string, view?: { name?: string, at?: number } }} Simple */

/** Deflate shrinks by at most a thousand times, so this bounds the memory that a link can take. */
const LONGEST = 30_000;

/** @type {(data: BlobPart, stream: CompressionStream | DecompressionStream) => Response} */
const through = (data, stream) => new Response(new Blob([data]).stream().pipeThrough(stream));

/** @param {Simple} workspace */
export async function writeLink(workspace) {
  const packed = await through(JSON.stringify({ barrierscope: 1, ...workspace }), new CompressionStream("deflate-raw")).arrayBuffer();
  const letters = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
  return `#bs1=${letters.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

/**
 * Gives nothing for any other text, a link that holds more, or one that is damaged.
 * @param {string} text
 * @returns {Promise<Simple | undefined>}
 */
export async function readLink(text) {
  const letters = text.length <= LONGEST && /^\S*#bs1=([\w-]+)\s*$/.exec(text)?.[1];
  if (!letters) return undefined;
  try {
    const packed = Uint8Array.from(atob(letters.replaceAll("-", "+").replaceAll("_", "/")), (byte) => byte.charCodeAt(0));
    const { barrierscope, scenario, view: { name, at, ...moreView } = {}, ...more } = await through(packed, new DecompressionStream("deflate-raw")).json();
    const isSimple = barrierscope === 1 && typeof scenario === "string" && Object.keys({ ...more, ...moreView }).length === 0;
    return isSimple ? { scenario, view: { name: name && String(name), at } } : undefined;
  } catch {
    return undefined;
  }
}
