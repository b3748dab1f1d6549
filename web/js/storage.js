// Stores cases in IndexedDB: a small entry for each, and its inputs apart, since they may be large. Whatever is given to
// this module has already passed the engine's allow-list. web/app/src/cases/storage.rs binds it.

/**
 * @typedef {object} Entry What the page stores of a case, but for its inputs.
 * @property {string} title
 * @property {string} size
 * @property {[health: string, sentence: string] | null} verdict
 * @property {string} setup A workspace file with no inputs.
 * @property {string | null} key Names the present form of its inputs, if it has any.
 * @property {number} changed When the user last changed it, in Unix milliseconds.
 *
 * @typedef {Entry & { id: string, writer: string, stamp: number }} Stored
 * `writer` is the slot that last changed it, and `stamp` counts the changes.
 *
 * @typedef {{ id: string, writer: string, stamp: number }} Claim What a writer knows of the case that it writes.
 */

/** A release that stores cases in another way raises the version, and migrates them. Version 1 is read at the end. */
const [DATABASE, VERSION] = ["barrierscope.cases", 2];
const [ENTRIES, INPUTS] = ["entries", "inputs"];
/** In localStorage, before a writer: the entry that a closing page had no time to store. */
const UNSTORED = `barrierscope.${VERSION}.unstored.`;
/** In sessionStorage, before the name of the page: what this tab shows. */
const SHOWN = `barrierscope.${VERSION}.shown.`;

/** Cases that the browser would not store. They last as long as the page. @type {Map<string, [Stored, Blob | undefined]>} */
const refused = new Map();
/** Work takes effect in the order in which it was asked for. @type {Promise<unknown>} */
let queue = Promise.resolve();
/** @type {Promise<IDBDatabase> | undefined} */
let connection;

/**
 * For storage that a browser may forbid, where the page can do without.
 * @template T
 * @param {() => T} use
 */
function attempt(use) {
  try {
    return use();
  } catch {
    return undefined;
  }
}

const tabs = attempt(() => new BroadcastChannel(DATABASE));

export const newKey = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

/** @type {<T>(request: IDBRequest<T>) => Promise<T>} */
const answer = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** @type {(transaction: IDBTransaction) => Promise<unknown>} */
const end = (transaction) =>
  new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error ?? new Error("the browser gave up the write"));
  });

async function connect() {
  const opening = indexedDB.open(DATABASE, VERSION);
  opening.onupgradeneeded = () => [ENTRIES, INPUTS].forEach((name) => opening.result.createObjectStore(name));
  const database = await answer(opening);
  database.onclose = database.onversionchange = () => {
    database.close();
    connection = undefined;
  };
  return database;
}

/**
 * Runs one transaction, which takes effect whole or not at all.
 * @template T
 * @param {IDBTransactionMode} mode
 * @param {(entries: IDBObjectStore, inputs: IDBObjectStore) => Promise<T>} use
 * @returns {Promise<T>}
 */
function transact(mode, use) {
  const done = queue.then(async () => {
    const transaction = (await (connection ??= connect())).transaction([ENTRIES, INPUTS], mode);
    const using = use(transaction.objectStore(ENTRIES), transaction.objectStore(INPUTS));
    using.catch(() => attempt(() => transaction.abort()));
    const [result] = await Promise.all([using, end(transaction)]);
    if (mode === "readwrite") tabs?.postMessage(null);
    return result;
  });
  queue = done.catch(() => undefined);
  return done;
}

/**
 * Writes a case. If someone else has changed it since `claim`, their work stays: a change goes into a copy, and a mere
 * move of the view is dropped.
 * @param {IDBObjectStore} entries
 * @param {IDBObjectStore} inputs
 * @param {Claim} claim
 * @param {Entry} entry
 * @param {Blob | undefined} file
 * @param {boolean} isChange
 * @returns {Promise<Claim>}
 */
async function write(entries, inputs, claim, entry, file, isChange) {
  /** @type {Stored | undefined} */
  const stored = await answer(entries.get(claim.id));
  const isOvertaken = stored !== undefined && stored.writer !== claim.writer && stored.stamp !== claim.stamp;
  if (!isChange) {
    if (stored && !isOvertaken) entries.put({ ...stored, setup: entry.setup }, claim.id);
    return claim;
  }
  const next = { id: isOvertaken ? newKey() : claim.id, writer: claim.writer, stamp: (stored?.stamp ?? claim.stamp) + 1 };
  if (file === undefined) inputs.delete(next.id);
  else if (isOvertaken || stored?.key !== entry.key) inputs.put(file, next.id);
  entries.put({ ...entry, ...next }, next.id);
  return next;
}

let askedToPersist = false;

/** One writer's hold on a case. */
export class Slot {
  /**
   * @param {string} id
   * @param {number} stamp That of the entry which the writer has read, or 0 for a new case.
   */
  constructor(id, stamp) {
    /** @type {Claim} */
    this.claim = { id, writer: newKey(), stamp };
    /** Changes that have been asked for and are not stored. */
    this.owed = 0;
  }

  get id() {
    return this.claim.id;
  }

  /**
   * Gives whether the case had to become a copy, which has another id.
   * @param {Entry} entry
   * @param {Blob | undefined} file
   * @param {boolean} isChange Whether more than the view has changed.
   */
  async save(entry, file, isChange) {
    const changes = isChange || refused.has(this.id);
    this.owed += Number(changes);
    try {
      const claim = await transact("readwrite", (entries, inputs) => write(entries, inputs, this.claim, entry, file, changes));
      const isCopy = claim.id !== this.id;
      if (changes) refused.delete(this.id);
      this.claim = claim;
      if (!askedToPersist) navigator.storage?.persist?.().catch(() => undefined);
      askedToPersist = true;
      return isCopy;
    } catch (error) {
      if (changes) refused.set(this.id, [{ ...entry, ...this.claim }, file]);
      throw error;
    } finally {
      this.owed -= Number(changes);
    }
  }

  /**
   * As `save`, for a page that is closing and cannot wait. The next page to start finishes the work.
   * @param {Entry} entry
   * @param {boolean} isChange
   */
  leave(entry, isChange) {
    const unstored = JSON.stringify([this.claim, entry, isChange || this.owed > 0]);
    attempt(() => localStorage.setItem(UNSTORED + this.claim.writer, unstored));
  }

  /** The page has not closed after all. */
  stay() {
    attempt(() => localStorage.removeItem(UNSTORED + this.claim.writer));
  }
}

/**
 * Stores what closing pages have left.
 * @param {string} page
 */
export async function catchUp(page) {
  for (const name of attempt(() => Object.keys(localStorage)) ?? []) {
    if (!name.startsWith(UNSTORED)) continue;
    let taken = /** @type {string | null} */ (null);
    await transact("readwrite", async (entries, inputs) => {
      // Once a request is answered, no other tab is in such a transaction.
      await answer(entries.count());
      taken = localStorage.getItem(name);
      localStorage.removeItem(name);
      if (taken === null) return;
      /** @type {[Claim, Entry, boolean]} */
      const [claim, entry, isChange] = JSON.parse(taken);
      const [stored, file] = [await answer(entries.get(claim.id)), await answer(inputs.get(claim.id))];
      if (entry.key !== null && file === undefined) return;
      const { key, size, verdict } = entry.key === null ? entry : stored;
      const { id } = await write(entries, inputs, claim, { ...entry, key, size, verdict }, entry.key === null ? undefined : file, isChange);
      if (shown(page) === claim.id) show(page, id);
    }).catch((error) => {
      if (taken !== null) localStorage.setItem(name, taken);
      throw error;
    });
  }
}

/**
 * Every case, the last changed first.
 * @returns {Promise<Stored[]>}
 */
export async function list() {
  /** @type {Stored[]} */
  const stored = await transact("readonly", (entries) => answer(entries.getAll())).catch(() => []);
  const all = [...stored.filter(({ id }) => !refused.has(id)), ...Array.from(refused.values(), ([entry]) => entry)];
  return all.sort((one, other) => other.changed - one.changed);
}

/**
 * @param {string} id
 * @returns {Promise<[Stored | undefined, Blob | undefined]>}
 */
export async function load(id) {
  await queue;
  return refused.get(id) ?? transact("readonly", async (entries, inputs) => [await answer(entries.get(id)), await answer(inputs.get(id))]);
}

/** @param {string} id */
export async function remove(id) {
  await queue;
  const wasRefused = refused.delete(id);
  const removal = transact("readwrite", async (...stores) => stores.forEach((store) => store.delete(id)));
  await (wasRefused ? removal.catch(() => undefined) : removal);
}

/** Whether closing the page would lose a case. */
export const hasRefused = () => refused.size > 0;

/** Whether the browser has promised not to clear the storage by itself. */
export const isPersistent = async () => (await navigator.storage?.persisted?.().catch(() => false)) ?? false;

/** @param {() => void} listener Called when another tab has stored or deleted a case. */
export function watch(listener) {
  tabs?.addEventListener("message", () => listener());
}

/** @type {(page: string) => string | undefined} */
export const shown = (page) => attempt(() => sessionStorage.getItem(SHOWN + page)) ?? undefined;

/** @type {(page: string, what: string) => void} */
export const show = (page, what) => attempt(() => sessionStorage.setItem(SHOWN + page, what));

// Version 1 had the inputs of each tab in a database of their own, under the time of writing. The tab's sessionStorage
// had that key and the rest of its work.
const [OLD_DATABASE, OLD_KEY, OLD_SETUP] = ["barrierscope", "barrierscope.inputs", "barrierscope.setup"];

/**
 * @template T
 * @param {(store: IDBObjectStore) => Promise<T>} use
 */
async function withOldStore(use) {
  if (!(await indexedDB.databases()).some(({ name }) => name === OLD_DATABASE)) return undefined;
  const database = await answer(indexedDB.open(OLD_DATABASE));
  const transaction = database.transaction(INPUTS, "readwrite");
  const [result] = await Promise.all([use(transaction.objectStore(INPUTS)), end(transaction)]).finally(() => database.close());
  return result;
}

/**
 * What version 1 has left. This tab's own work comes first, and only it has a setup.
 * @returns {Promise<[key: number | undefined, setup: string | undefined, file: Blob | undefined][]>}
 */
export async function oldWork() {
  const [keys, files] = (await withOldStore((store) => Promise.all([answer(store.getAllKeys()), answer(store.getAll())]))) ?? [[], []];
  const [setup, stated] = [sessionStorage.getItem(OLD_SETUP), sessionStorage.getItem(OLD_KEY)];
  const own = setup === null || stated === null ? undefined : Number(stated);
  /** @type {Awaited<ReturnType<typeof oldWork>>} */
  const others = keys.map((key, position) => [Number(key), undefined, files[position]]);
  if (setup === null) return others;
  return [[own, setup, others.find(([key]) => key === own)?.[2]], ...others.filter(([key]) => key !== own)];
}

/**
 * Removes old work that has become a case.
 * @param {number | undefined} key
 * @param {boolean} isOwn
 */
export async function removeOldWork(key, isOwn) {
  if (key !== undefined) await withOldStore((store) => answer(store.delete(key)));
  if (isOwn) [OLD_KEY, OLD_SETUP].forEach((name) => sessionStorage.removeItem(name));
}
