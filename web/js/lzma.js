// Unpacks the small module, which LZMA makes a quarter smaller than gzip does. Browsers have no decoder for it, and a
// library's would cost much of the gain. This one reads only what scripts/site/squeeze writes: a known length, four bits
// of context for a literal, and none from the position.

const [SETTINGS, HEADER] = [4, 13];
/** A probability has 11 bits, and starts even. */
const [CERTAIN, EVEN] = [2048, 1024];
/** The states from here on follow a match rather than a literal. */
const AFTER_MATCH = 7;

/** @param {number} count */
const odds = (count) => new Uint16Array(count).fill(EVEN);

/** @param {Uint8Array} packed */
export function unpack(packed) {
  if (packed[0] !== SETTINGS) throw new Error("its module is damaged");
  const header = new DataView(packed.buffer, packed.byteOffset);
  const plain = new Uint8Array(header.getUint32(5, true));
  let [range, code, read] = [0xffffffff, header.getUint32(HEADER + 1), HEADER + 5];

  const refill = () => {
    if (range >= 1 << 24) return;
    range *= 256;
    code = code * 256 + packed[read++];
  };
  /** @type {(model: Uint16Array, at: number) => number} */
  const bit = (model, at) => {
    const bound = (range >>> 11) * model[at];
    const value = code < bound ? 0 : 1;
    if (value) {
      range -= bound;
      code -= bound;
    } else range = bound;
    model[at] += value ? -(model[at] >> 5) : (CERTAIN - model[at]) >> 5;
    refill();
    return value;
  };
  const evenBit = () => {
    range >>>= 1;
    const value = code < range ? 0 : 1;
    code -= value * range;
    refill();
    return value;
  };
  /** A number whose every bit depends on those before it. @type {(model: Uint16Array, base: number, bits: number, lowFirst?: boolean) => number} */
  const tree = (model, base, bits, lowFirst = false) => {
    let node = 1;
    let reversed = 0;
    for (let place = 0; place < bits; place++) {
      node = node * 2 + bit(model, base + node);
      reversed |= (node & 1) << place;
    }
    return lowFirst ? reversed : node - (1 << bits);
  };
  /** A match's length, less two. @param {Uint16Array} model */
  const length = (model) => (!bit(model, 0) ? tree(model, 8, 3) : !bit(model, 1) ? 8 + tree(model, 16, 3) : 16 + tree(model, 24, 8));

  const [isMatch, isRepeat, isOlder, isLong, isPastSecond, isFourth] = Array.from({ length: 6 }, () => odds(12));
  const [literals, slots, near, aligned, newLengths, oldLengths] = [0x300 << 4, 256, 128, 16, 280, 280].map(odds);
  /** Less one. @param {number} span */
  const distance = (span) => {
    const slot = tree(slots, Math.min(span, 3) * 64, 6);
    if (slot < 4) return slot;
    const bits = (slot >> 1) - 1;
    const least = (2 | (slot & 1)) << bits;
    if (slot < 14) return least + tree(near, least - slot, bits, true);
    let middle = 0;
    for (let place = 4; place < bits; place++) middle = middle * 2 + evenBit();
    return least + middle * 16 + tree(aligned, 0, 4, true);
  };

  const recent = [0, 0, 0, 0];
  for (let [written, state] = [0, 0]; written < plain.length && read <= packed.length; ) {
    if (!bit(isMatch, state)) {
      const base = ((plain[written - 1] ?? 0) >> 4) * 0x300;
      // After a match, the byte that would have continued it is context for as long as the bits agree.
      let [node, expected] = [1, state < AFTER_MATCH ? -1 : plain[written - recent[0] - 1]];
      for (let place = 7; place >= 0; place--) {
        const hint = expected < 0 ? -1 : (expected >> place) & 1;
        node = node * 2 + bit(literals, base + (hint + 1) * 256 + node);
        if ((node & 1) !== hint) expected = -1;
      }
      plain[written++] = node;
      state = Math.max(0, state - (state < 10 ? 3 : 6));
      continue;
    }
    let count = 1;
    if (!bit(isRepeat, state)) {
      count = length(newLengths) + 2;
      recent.pop();
      recent.unshift(distance(count - 2));
      state = state < AFTER_MATCH ? 7 : 10;
    } else {
      const which = !bit(isOlder, state) ? 0 : !bit(isPastSecond, state) ? 1 : 2 + bit(isFourth, state);
      const isOneByte = which === 0 && !bit(isLong, state);
      if (which) recent.unshift(...recent.splice(which, 1));
      if (!isOneByte) count = length(oldLengths) + 2;
      state = state >= AFTER_MATCH ? 11 : isOneByte ? 9 : 8;
    }
    for (; count > 0; count--, written++) plain[written] = plain[written - recent[0] - 1];
  }
  if (read > packed.length) throw new Error("its module is cut off");
  return plain;
}
