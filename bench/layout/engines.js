// Each layout engine, by name. Loading one gives a function that lays a graph out from left to right. That in turn
// gives a function that reads the drawing, so that reading is not timed.

import { readFileSync } from "node:fs";

const [NODE_GAP, LAYER_GAP] = [30, 60];
const POINTS_PER_INCH = 72;
const PROBE = new URL("../../target/bench/probe/", import.meta.url);

const pair = ({ x, y }) => [x, y];
const around = ([x, y], { w, h }) => ({ x: x - w / 2, y: y - h / 2, w, h });

async function barrierscope() {
  const probe = await import(new URL("barrierscope_bench_probe.js", PROBE));
  probe.initSync({ module: readFileSync(new URL("barrierscope_bench_probe_bg.wasm", PROBE)) });
  return ({ nodes, edges }) => {
    const drawing = new probe.Drawing(nodes.flatMap(({ job, w, h }) => [job, w, h]), edges.flat());
    const points = (flat) => Array.from({ length: flat.length / 2 }, (_, at) => [flat[2 * at], flat[2 * at + 1]]);
    return () => ({
      boxes: nodes.map((_, node) => drawing.node(node)).map(([x, y, w, h]) => ({ x, y, w, h })),
      lines: edges.map((_, edge) => points(drawing.route(edge))),
    });
  };
}

async function dagre(name) {
  const { graphlib, layout } = (await import(name)).default;
  return ({ nodes, edges }) => {
    const graph = new graphlib.Graph().setGraph({ rankdir: "LR", nodesep: NODE_GAP, ranksep: LAYER_GAP });
    nodes.forEach(({ w, h }, node) => graph.setNode(`n${node}`, { width: w, height: h }));
    edges.forEach(([from, to]) => graph.setEdge(`n${from}`, `n${to}`, {}));
    layout(graph);
    return () => ({
      boxes: nodes.map((size, node) => around(pair(graph.node(`n${node}`)), size)),
      lines: edges.map(([from, to]) => graph.edge(`n${from}`, `n${to}`).points.map(pair)),
    });
  };
}

async function elk() {
  const engine = new (await import("elkjs/lib/elk.bundled.js")).default();
  const layoutOptions = { algorithm: "layered", "elk.direction": "RIGHT", "spacing.nodeNode": NODE_GAP, "spacing.nodeNodeBetweenLayers": LAYER_GAP };
  return async ({ nodes, edges }) => {
    const children = nodes.map(({ w, h }, node) => ({ id: `n${node}`, width: w, height: h }));
    const links = edges.map(([from, to], edge) => ({ id: `e${edge}`, sources: [`n${from}`], targets: [`n${to}`] }));
    const drawn = await engine.layout({ id: "graph", layoutOptions, children, edges: links });
    const points = ({ startPoint, bendPoints = [], endPoint }) => [startPoint, ...bendPoints, endPoint].map(pair);
    return () => ({
      boxes: drawn.children.map(({ x, y, width, height }) => ({ x, y, w: width, h: height })),
      lines: drawn.edges.map(({ sections }) => points(sections[0])),
    });
  };
}

function dot({ nodes, edges }, boxesJobs) {
  const inches = (pixels) => pixels / POINTS_PER_INCH;
  const jobs = [];
  if (boxesJobs) nodes.forEach(({ job }, node) => (jobs[job] ??= []).push(`n${node}`));
  const statements = [
    `graph [rankdir=LR splines=polyline nodesep=${inches(NODE_GAP)} ranksep=${inches(LAYER_GAP)}]`,
    'node [shape=box fixedsize=true label=""]',
    "edge [arrowhead=none]",
    ...nodes.map(({ w, h }, node) => `n${node} [width=${inches(w)} height=${inches(h)}]`),
    ...jobs.map((members, job) => `subgraph cluster_${job} { ${members.join(" ")} }`),
    ...edges.map(([from, to], edge) => `n${from} -> n${to} [id=${edge}]`),
  ];
  return `digraph {\n${statements.join("\n")}\n}`;
}

async function graphviz(boxesJobs) {
  const engine = await (await import("@hpcc-js/wasm-graphviz")).Graphviz.load();
  return (graph) => {
    const json = engine.layout(dot(graph, boxesJobs), "json0", "dot");
    return () => {
      const { objects, edges } = JSON.parse(json);
      const point = (text) => text.split(",").map(Number);
      const places = new Map(objects.map(({ name, pos }) => [name, pos]));
      // A polyline comes as Bézier curves, each with two control points between its ends.
      const corners = ({ pos }) => pos.split(" ").filter((_, at) => at % 3 === 0).map(point);
      return {
        boxes: graph.nodes.map((size, node) => around(point(places.get(`n${node}`)), size)),
        lines: edges.toSorted((a, b) => a.id - b.id).map(corners),
      };
    };
  };
}

export const ENGINES = {
  Barrierscope: barrierscope,
  Graphviz: () => graphviz(false),
  "Graphviz with job boxes": () => graphviz(true),
  dagre: () => dagre("@dagrejs/dagre"),
  "dagre 0.8.5": () => dagre("dagre"),
  ELK: elk,
};
