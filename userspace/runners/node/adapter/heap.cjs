// Reads the live heap, so that garbage is not called a leak.
"use strict";
const { getHeapStatistics, setFlagsFromString } = require("v8");
const { runInNewContext } = require("vm");
const { isMainThread } = require("worker_threads");
const { isRepeating } = require("./confirm.cjs");
const { openFileHandles } = require("./handles.cjs");
const { send } = require("./marker.cjs");

const { uptime } = process;
const NOTABLE_BYTES = 512 << 10;
const LARGE_BYTES = 16 << 20;
const COMPILER_BYTES = 256 << 10; // V8 compiles in the background, which moves the heap by up to this much

/** @typedef {{ options: string, keptBytes: number, keptExternalBytes: number }} Reading */

/** @type {(() => void) | undefined} */
let collector;
let liveBytes = 0;
let toldBytes = 0;
let externalBytes = 0;
let grownBytes = 0; // at the previous marker
let secondsWasted = 0; // on collections that found only garbage
let secondsSpent = 0;

function usedBytes() {
  const heap = getHeapStatistics();
  return heap.used_heap_size + heap.external_memory;
}

/** @returns {() => void} */
function findCollector() {
  if (globalThis.gc) return globalThis.gc;
  setFlagsFromString("--expose-gc");
  const found = runInNewContext("gc");
  setFlagsFromString("--no-expose-gc");
  return found;
}

/** @template T @param {() => T} action one that collects garbage */
exports.whileCollecting = (action) => {
  const held = openFileHandles();
  send("collecting");
  try {
    return action();
  } finally {
    send("collected");
    held.length = 0;
  }
};

/**
 * Collects after any notable growth while that is cheap for the suite, and after large growth always.
 * A suite that keeps memory is worth more time than one that only makes garbage.
 * @returns {Reading | undefined}
 */
exports.read = (always = false) => {
  if (!isMainThread) return undefined; // a worker's heap is not the process's
  const earlier = grownBytes;
  grownBytes = Math.max(usedBytes() - liveBytes, 0);
  const started = uptime();
  const isCheap = secondsWasted < 1 + started / 20 && secondsSpent < 3 + started / 4;
  const enough = isCheap ? NOTABLE_BYTES : Math.max(LARGE_BYTES, liveBytes / 8);
  if (collector && grownBytes < enough && !always) return undefined;

  const collect = (collector ??= findCollector());
  exports.whileCollecting(() => {
    collect();
    // Buffers are counted as freed only when the next collection begins.
    if (getHeapStatistics().external_memory - externalBytes >= NOTABLE_BYTES / 8) collect();
  });
  const before = { liveBytes, externalBytes };
  liveBytes = usedBytes();
  externalBytes = getHeapStatistics().external_memory;
  grownBytes = 0;
  const keptBytes = liveBytes - before.liveBytes;
  secondsSpent += uptime() - started;
  if (keptBytes < NOTABLE_BYTES) secondsWasted += uptime() - started;
  // Even a small rise in each repeat is called a leak, so the compiler's are left out.
  if (!isRepeating || Math.abs(keptBytes) >= COMPILER_BYTES) toldBytes += keptBytes;
  return {
    options: `,heap=${toldBytes},earlier=${earlier}`,
    keptBytes,
    keptExternalBytes: externalBytes - before.externalBytes,
  };
};

exports.NOTABLE_BYTES = NOTABLE_BYTES;
