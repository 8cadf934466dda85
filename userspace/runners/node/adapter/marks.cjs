// Marks tests for leakwatch, with the size of the live heap, so that garbage is not called a leak.
// Whatever a test could fake is bound here, before any test runs.
"use strict";
const { existsSync, writeSync } = require("fs");
const { relative } = require("path");
const { getHeapStatistics, setFlagsFromString } = require("v8");
const { runInNewContext } = require("vm");
const { isMainThread } = require("worker_threads");

const { uptime } = process;
const folder = process.cwd();
const STACK_FLAG = "  --trace-sigint"; // the two spaces tell it from a user's own
const MAX_NAME_BYTES = 1000;
const NOTABLE_BYTES = 512 << 10;
const LARGE_BYTES = 16 << 20;

/** @param {string} name */
function fit(name) {
  const bytes = Buffer.from(name);
  if (bytes.length <= MAX_NAME_BYTES) return bytes.toString();
  const digest = bytes.reduce((sum, byte) => (Math.imul(sum, 31) + byte) >>> 0, 0);
  return `${bytes.toString("utf8", 0, MAX_NAME_BYTES - 14)}…${digest.toString(16)}`;
}

/** @param {string} verb */
function mark(verb, name = "") {
  try {
    existsSync(`/dev/null/leakwatch/1/${verb}/${fit(name).replace(/%/g, "%25").replace(/\0/g, "%00")}`);
  } catch {
    // Node's permission model may refuse the path.
  }
}

function usedBytes() {
  const heap = getHeapStatistics();
  return heap.used_heap_size + heap.external_memory;
}

/** @returns {() => void} */
function findCollector() {
  if (globalThis.gc) return globalThis.gc;
  setFlagsFromString("--expose-gc");
  const collector = runInNewContext("gc");
  setFlagsFromString("--no-expose-gc");
  return collector;
}

/** @type {(() => void) | undefined} */
let collect;
let liveBytes = 0;
let grownBytes = 0; // at the previous marker
let secondsSpent = 0;

// Collects after any notable growth while that is cheap for the suite, and after large growth always.
function heapOptions(always = false) {
  if (!isMainThread) return ""; // a worker's heap is not the process's
  const earlier = grownBytes;
  grownBytes = Math.max(usedBytes() - liveBytes, 0);
  const started = uptime();
  const enough = secondsSpent < 1 + started / 20 ? NOTABLE_BYTES : Math.max(LARGE_BYTES, liveBytes / 8);
  if (collect && grownBytes < enough && !always) return "";

  collect = collect || findCollector();
  mark("collecting");
  collect();
  // Buffers are counted as freed only when the next collection begins.
  if (usedBytes() - liveBytes >= NOTABLE_BYTES) collect();
  mark("collected");
  liveBytes = usedBytes();
  grownBytes = 0;
  secondsSpent += uptime() - started;
  return `,heap=${liveBytes},earlier=${earlier}`;
}

/** @type {Map<object, string>} */
const running = new Map();

/**
 * @param {string} runner
 * @param {object} test the runner's own object
 * @param {string | undefined} file
 * @param {string[]} titles of the suites around it, and its own
 */
exports.begin = (runner, test, file, titles) => {
  const name = (file ? [relative(folder, file), ...titles] : titles).join(" > ");
  running.set(test, name);
  // Under a guard, this flag lets the agent ask for a stack. A test may not expect it of its own children.
  const options = process.env.NODE_OPTIONS;
  if (options?.endsWith(STACK_FLAG)) process.env.NODE_OPTIONS = options.slice(0, -STACK_FLAG.length);
  mark(`begin,runner=${runner},${isMainThread ? "parallel" : "thread"}${heapOptions()}`, name);
};

/**
 * @param {object} test
 * @param {"passed" | "failed" | "skipped"} outcome
 */
exports.end = (test, outcome) => {
  const name = running.get(test);
  if (running.delete(test)) mark(`end,outcome=${outcome}${heapOptions()}`, name);
};

exports.ready = () => mark("ready");

exports.done = () => {
  if (running.size === 0) mark(`done${collect ? heapOptions(true) : ""}`);
};

/** @param {string} runner */
exports.stepAside = (runner) => {
  writeSync(2, `leakwatch: this version of ${runner} is not known, so its tests are not told apart\n`);
};
