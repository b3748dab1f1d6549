// The benchmark's tables.

/** Three significant digits. */
export const figure = (value) => Number(value.toPrecision(3)).toLocaleString("en", { maximumFractionDigits: 2 });
export const ms = (value) => `${figure(value)} ms`;
export const megabytes = (bytes) => `${figure(bytes / 1e6)} MB`;

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** A figure against its target, in bold if it misses. */
const judged = (text, isMet) => (isMet ? text : `**${text}, missed**`);
export const atMost = (value, most, show = figure) => judged(show(value), value <= most);
export const atLeast = (value, least) => judged(figure(value), value >= least);

export const line = (...cells) => console.log(`| ${cells.join(" | ")} |`);

export function table(...headings) {
  console.log();
  line(...headings);
  console.log(`${"|---".repeat(headings.length)}|`);
}
