// Keeps a tab's work across a reload. Inputs, which may be large, go into IndexedDB. The scenario and the view go into
// sessionStorage, which belongs to one tab and can be written as the page closes.

const [STORE, INPUTS, SETUP] = ["inputs", "barrierscope.inputs", "barrierscope.setup"];
/** A tab that is closed leaves its inputs behind, since it may be reopened. Any later visit clears them after this long. */
const KEPT_MS = 7 * 24 * 3600 * 1000;

/** This tab's record. @type {{ key: number, file: unknown } | undefined} */
let held;
/**
 * Nothing tells which records belong to open tabs. So a tab that deletes says so, and the others write theirs again.
 * @type {BroadcastChannel | undefined}
 */
let tabs;
try {
  tabs = new BroadcastChannel("barrierscope");
  tabs.onmessage = () => withStore((store) => held && store.put(held.file, held.key)).catch(() => undefined);
} catch {
  // A browser that refuses this refuses storage too, which is reported when it is first used.
}
/** Writes take effect in the order in which they were asked for. @type {Promise<unknown>} */
let queue = Promise.resolve();

/**
 * @template T
 * @param {(store: IDBObjectStore) => T} use
 * @returns {Promise<T>}
 */
function withStore(use) {
  /** @returns {Promise<T>} */
  const run = () =>
    new Promise((resolve, reject) => {
      const opening = indexedDB.open("barrierscope", 1);
      opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
      opening.onerror = () => reject(opening.error);
      opening.onsuccess = () => {
        const transaction = opening.result.transaction(STORE, "readwrite");
        const result = use(transaction.objectStore(STORE));
        transaction.oncomplete = () => resolve(result);
        transaction.onabort = () => reject(transaction.error);
        opening.result.close();
      };
    });
  const done = queue.then(run);
  queue = done.catch(() => undefined);
  return done;
}

/**
 * A key is the time of writing, with a random fraction.
 * @param {Blob | undefined} file A workspace file, or nothing if no input is open.
 */
export async function keepInputs(file) {
  const [stale, key] = [held?.key, file === undefined ? undefined : Date.now() + Math.random()];
  held = key === undefined ? undefined : { key, file };
  await withStore((store) => {
    if (stale !== undefined) store.delete(stale);
    if (key !== undefined) store.put(file, key);
  });
  if (stale !== undefined) tabs?.postMessage(null);
  if (key === undefined) sessionStorage.removeItem(INPUTS);
  else sessionStorage.setItem(INPUTS, String(key));
}

/** @param {string | undefined} setup A workspace file with no inputs, or nothing if there is no work to keep. */
export function keepSetup(setup) {
  if (setup === undefined) sessionStorage.removeItem(SETUP);
  else sessionStorage.setItem(SETUP, setup);
}

/**
 * @returns {Promise<[setup: string | null, hadInputs: boolean, inputs: Blob | undefined]>}
 */
export async function recall() {
  const [setup, key] = [sessionStorage.getItem(SETUP), sessionStorage.getItem(INPUTS)];
  const reading = await withStore((store) => {
    const reading = key === null ? undefined : store.get(Number(key));
    store.delete(IDBKeyRange.upperBound(Date.now() - KEPT_MS));
    return reading;
  });
  if (reading?.result) held = { key: Number(key), file: reading.result };
  return [setup, key !== null, reading?.result];
}

/** Clears this tab's work, and that of tabs which are closed. */
export async function forget() {
  [INPUTS, SETUP].forEach((key) => sessionStorage.removeItem(key));
  held = undefined;
  await withStore((store) => store.clear());
  tabs?.postMessage(null);
}
