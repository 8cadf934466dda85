// What holds the memory that a test kept, if LEAKWATCH_HELD_BY=1. It takes heap snapshots, which are large.
"use strict";
const { spawnSync } = require("child_process");
const { mkdtempSync, rmSync } = require("fs");
const { tmpdir } = require("os");
const { join } = require("path");
const { writeHeapSnapshot } = require("v8");
const heap = require("./heap.cjs");
const { send } = require("./marker.cjs");

const { execPath } = process;
const MIN_KEPT_BYTES = 1 << 20;
const MAX_HEAP_BYTES = 256 << 20;
const MAX_SNAPSHOTS = 4;
const SEARCH_LIMIT_MS = 30_000;

let snapshots = 0;
let lastId = 0; // V8 numbers objects as a snapshot first sees them

// The search runs in another process, so that it cannot fill the suite's heap.
/** @returns {{ lastId: number, chain: string } | undefined} */
function search() {
  if (++snapshots > MAX_SNAPSHOTS || process.memoryUsage().heapUsed > MAX_HEAP_BYTES) return undefined;
  let folder;
  try {
    const file = join((folder = mkdtempSync(join(tmpdir(), "leakwatch-"))), "heap");
    heap.whileCollecting(() => writeHeapSnapshot(file));
    const words = [join(__dirname, "holder_search.cjs"), file, String(lastId)];
    const found = JSON.parse(spawnSync(execPath, words, { env: {}, timeout: SEARCH_LIMIT_MS }).stdout.toString());
    lastId = found.lastId;
    return found;
  } catch {
    return undefined;
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true });
  }
}

exports.beforeFirstTest = () => void search();

/** @param {string} test @param {number} keptBytes */
exports.afterTest = (test, keptBytes) => {
  const chain = keptBytes >= MIN_KEPT_BYTES && lastId > 0 && search()?.chain;
  if (chain) send(`holder,memory,bytes=${keptBytes}`, [test, chain]);
};
