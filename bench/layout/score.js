// Scores a drawing: `boxes` by node, as `{x, y, w, h}` from the top left, and `lines` by edge, as lists of `[x, y]`.

const leans = ([ax, ay], [bx, by], [x, y]) => (bx - ax) * (y - ay) > (by - ay) * (x - ax);
const parts = (one, other) => leans(one.from, one.to, other.from) !== leans(one.from, one.to, other.to);
const cross = (one, other) => parts(one, other) && parts(other, one);

function piece(from, to) {
  const [left, right] = from[0] < to[0] ? [from[0], to[0]] : [to[0], from[0]];
  const [top, bottom] = from[1] < to[1] ? [from[1], to[1]] : [to[1], from[1]];
  return { from, to, left, right, top, bottom };
}

/** Whether a piece of a line has corners of a box on both its sides. */
function cuts({ from, to }, { left, right, top, bottom }) {
  const sides = [left, right].flatMap((x) => [top, bottom].map((y) => leans(from, to, [x, y])));
  return sides.includes(true) && sides.includes(false);
}

/** Calls `meet` with each two items whose extents touch. */
function eachNear(items, meet) {
  items.sort((a, b) => a.top - b.top);
  items.forEach((item, position) => {
    for (let next = position + 1; items[next]?.top <= item.bottom; next++) {
      if (items[next].left <= item.right && item.left <= items[next].right) meet(item, items[next]);
    }
  });
}

/**
 * `crossings` counts pairs of edges that cross and have no end in common. `faults` counts boxes that overlap, and
 * lines through a box that is not one of their ends. `area` is in pixels.
 */
export function score({ edges }, { boxes, lines }) {
  const items = [
    ...lines.flatMap((points, edge) => points.slice(1).map((to, at) => ({ edge, ...piece(points[at], to) }))),
    ...boxes.map(({ x, y, w, h }, node) => ({ node, ...piece([x, y], [x + w, y + h]) })),
  ];
  const crossed = new Set();
  let faults = 0;
  eachNear(items, (...pair) => {
    const [one, other] = pair.sort((a, b) => (a.edge ?? edges.length) - (b.edge ?? edges.length));
    if ("node" in one) faults++;
    else if ("node" in other) faults += !edges[one.edge].includes(other.node) && cuts(one, other);
    else if (cross(one, other) && !edges[one.edge].some((end) => edges[other.edge].includes(end))) crossed.add(`${one.edge} ${other.edge}`);
  });
  const span = (low, high) =>
    items.reduce((most, item) => Math.max(most, item[high]), -Infinity) - items.reduce((least, item) => Math.min(least, item[low]), Infinity);
  return { crossings: crossed.size, faults, area: span("left", "right") * span("top", "bottom") };
}
