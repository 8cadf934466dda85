// node holder_search.cjs SNAPSHOT LAST_ID
// Prints the shortest chain of references to most of the objects that are newer than LAST_ID.
// The chain has the names of files, variables and properties, and never a value.
"use strict";
const { readFileSync } = require("fs");
const { basename } = require("path");

const MAX_FIELDS = 32; // an object with more is a dictionary, whose keys are data
const MAX_LINKS = 8;

const { snapshot, nodes, edges, strings } = JSON.parse(readFileSync(process.argv[2], "utf8"));
const oldId = Number(process.argv[3]);
const { node_fields: nodeFields, node_types: [nodeTypes], edge_types: [edgeTypes] } = snapshot.meta;
const count = snapshot.node_count;

/** @param {string} name @returns {(node: number) => number} */
function column(name) {
  const offset = nodeFields.indexOf(name);
  return (node) => nodes[node * nodeFields.length + offset];
}
const [typeId, nameId, idOf, sizeOf, edgeCount] = ["type", "name", "id", "self_size", "edge_count"].map(column);
const typeOf = (/** @type {number} */ node) => nodeTypes[typeId(node)];
const nameOf = (/** @type {number} */ node) => String(strings[nameId(node)]);

// An edge is three numbers: its type, its name or index, and its target.
const edgeType = (/** @type {number} */ edge) => edgeTypes[edges[edge * 3]];
const edgeName = (/** @type {number} */ edge) =>
  ["element", "hidden"].includes(edgeType(edge)) ? "" : String(strings[edges[edge * 3 + 1]]);
const targetOf = (/** @type {number} */ edge) => edges[edge * 3 + 2] / nodeFields.length;

const firstEdge = new Uint32Array(count + 1);
for (let node = 0; node < count; node++) firstEdge[node + 1] = firstEdge[node] + edgeCount(node);

/** @param {number | undefined} node @param {RegExp} name */
function follow(node, name) {
  for (let edge = firstEdge[node ?? count]; edge < firstEdge[(node ?? count) + 1]; edge++) {
    if (name.test(edgeName(edge))) return targetOf(edge);
  }
  return undefined;
}

// Breadth first. V8's own roots, such as its stack and caches, come after the global objects.
const parent = new Int32Array(count).fill(-1);
const reachedBy = new Uint32Array(count);
const order = [(parent[0] = 0)];
const internalRoots = [];
for (let next = 0; next < order.length; next++) {
  const node = order[next];
  for (let edge = firstEdge[node]; edge < firstEdge[node + 1]; edge++) {
    const target = targetOf(edge);
    if (parent[target] >= 0 || edgeType(edge) === "weak" || typeOf(target) === "code") continue;
    [parent[target], reachedBy[target]] = [node, edge];
    if (node === 0 && typeOf(target) === "synthetic") internalRoots.push(target);
    else order.push(target);
  }
  if (next === order.length - 1) order.push(...internalRoots.splice(0));
}

const newBytes = new Float64Array(count);
const heaviestChild = new Int32Array(count).fill(-1);
let lastId = 0;
for (const node of order.slice(1).reverse()) {
  // V8 gives its objects odd numbers. Node's own have even ones, which need not last between snapshots.
  const id = idOf(node);
  if (id % 2) lastId = Math.max(lastId, id);
  if (idOf(id % 2 ? node : parent[node]) > oldId) newBytes[node] += sizeOf(node);
  const above = parent[node];
  newBytes[above] += newBytes[node];
  if (heaviestChild[above] < 0 || newBytes[node] > newBytes[heaviestChild[above]]) heaviestChild[above] = node;
}

// Follows the new bytes until they spread out, and keeps the way to the last old object's reference.
const path = [];
for (let node = heaviestChild[0]; node >= 0 && newBytes[node] >= newBytes[0] / 3; node = heaviestChild[node]) {
  path.push(node);
}
while (path.length > 1 && (idOf(path[path.length - 2]) > oldId || idOf(path[path.length - 2]) % 2 === 0)) path.pop();

/** @param {number} closure */
function scriptOf(closure) {
  const script = follow(follow(closure, /^shared$/), /^script/);
  return script === undefined ? "" : basename(nameOf(script));
}

// A scope has no name, but the functions that close over it know their file.
/** @param {number} scope */
function fileOf(scope) {
  const closure = order.find((node) => typeOf(node) === "closure" && follow(node, /^context$/) === scope);
  return closure === undefined ? "(closure)" : scriptOf(closure);
}

/** @type {string[]} */
let chain = [];
let isCut = false; // at a key that may be data
for (const node of path) {
  const [above, name, type] = [parent[node], edgeName(reachedBy[node]), edgeType(reachedBy[node])];
  const file = name === "exports" ? follow(above, /^filename$/) : undefined;
  const isGlobal = /^global\b/.test(nameOf(above)) && type === "property";
  if (type === "context" || file !== undefined || isGlobal) {
    chain = [isGlobal ? "globalThis" : file === undefined ? fileOf(above) : basename(nameOf(file)), name];
    isCut = false;
  } else if (type === "property") {
    const isNewKey = idOf(node) > oldId && nameOf(above) === "Object";
    isCut ||= isNewKey || edgeCount(above) > MAX_FIELDS || !/^[#$\w]+$/.test(name) || chain.length === MAX_LINKS;
    if (!isCut) chain.push(name);
  }
}
process.stdout.write(JSON.stringify({ lastId, chain: chain.join(" > ") }));
