// One engine's first layout in a process: `once.js ENGINE`, with a graph as input. Loading the engine is not timed.

import { readFileSync } from "node:fs";

import { ENGINES } from "./engines.js";

const graph = JSON.parse(readFileSync(0, "utf8"));
const layOut = await ENGINES[process.argv[2]]();
const [before, began] = [process.cpuUsage(), performance.now()];
const read = await layOut(graph);
const [elapsed, { user, system }] = [performance.now() - began, process.cpuUsage(before)];
console.log(JSON.stringify({ elapsed, cpu: (user + system) / 1000, ...read() }));
