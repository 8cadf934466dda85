// Reads the live heap, so that garbage is not called a leak.
"use strict";
const { getHeapStatistics, setFlagsFromString } = require("v8");
const { runInNewContext } = require("vm");
const { isMainThread } = require("worker_threads");
const { isRepeating } = require("./confirm.cjs");
const { openFileHandles } = require("./handles.cjs");
const { send } = require("./marker.cjs");

const { cpuUsage, uptime } = process;
const NOTABLE_BYTES = 512 << 10;
const SPARING_BYTES = 3 << 20; // between scavenges, once they have taken their share of time
const SLOPE_STEP_BYTES = 2 << 20;
const LARGE_BYTES = 16 << 20;
const COMPILER_BYTES = 256 << 10; // V8 compiles in the background, which moves the heap by up to this much

/** @typedef {{ options: string, keptBytes: number, keptExternalBytes: number }} Reading */

/** @type {((options?: object) => void) | undefined} */
let collector;
let liveBytes = 0;
let toldBytes = 0;
let externalBytes = 0;
let grownBytes = 0; // at the previous marker
let scavengedBytes = 0; // after the last collection of either kind
let isFollowingALeak = false; // the last test that was read had kept memory
let isOnASlope = true; // the heap had risen by the end of the last file that was read
let fileBytes = 0; // the live heap at the end of that file
let isBehind = false; // a marker has passed since the last reading

// The CPU time of collections. A full one is wasted unless its test kept memory.
const seconds = { scavenging: 0, spent: 0, wastedOnSuspects: 0, wastedOnOthers: 0 };

function cpuSeconds() {
  const { user, system } = cpuUsage();
  return (user + system) / 1e6;
}

function usedBytes() {
  const heap = getHeapStatistics();
  return heap.used_heap_size + heap.external_memory;
}

/** @returns {(options?: object) => void} */
function findCollector() {
  if (globalThis.gc) return /** @type {any} */ (globalThis.gc);
  setFlagsFromString("--expose-gc");
  const found = runInNewContext("gc");
  setFlagsFromString("--no-expose-gc");
  return found;
}

/** @template T @param {() => T} action one that collects garbage */
function whileCollecting(action) {
  const held = openFileHandles();
  send("collecting");
  try {
    return action();
  } finally {
    send("collected");
    held.length = 0;
  }
}

// Collecting only the young objects takes a hundredth of the time, and removes most of a test's garbage.
function survivingGrowth() {
  const enough = seconds.scavenging < 0.05 + uptime() / 200 ? NOTABLE_BYTES : SPARING_BYTES;
  if (!collector || usedBytes() - scavengedBytes < enough) return 0;
  const started = cpuSeconds();
  whileCollecting(() => collector?.({ type: "minor" }));
  seconds.scavenging += cpuSeconds() - started;
  const before = scavengedBytes;
  scavengedBytes = usedBytes();
  return scavengedBytes - before;
}

/** @param {boolean} isSuspect @param {boolean} endsFile */
function isWorthCollecting(isSuspect, endsFile) {
  if (grownBytes >= Math.max(LARGE_BYTES, liveBytes / 8) && (isSuspect || grownBytes >= liveBytes)) return true;
  if (endsFile && (isFollowingALeak || isOnASlope)) return true;
  if ((grownBytes < NOTABLE_BYTES && !endsFile) || seconds.spent >= 3 + uptime() / 4) return false;
  return isSuspect ? seconds.wastedOnSuspects < 0.4 + uptime() / 50 : seconds.wastedOnOthers < 0.15 + uptime() / 200;
}

/**
 * Collects after notable growth while that is cheap for the suite, and after large growth always. A test
 * whose growth outlives a scavenge is a suspect. It is worth more time, and so is a suite that keeps memory.
 * @param {"begin" | "end" | "done" | "always"} moment
 * @returns {Reading | undefined}
 */
exports.read = (moment) => {
  if (!isMainThread) return undefined; // a worker's heap is not the process's
  const earlier = grownBytes;
  const stepBytes = survivingGrowth();
  const isSuspect = isFollowingALeak || (moment === "end" && stepBytes >= NOTABLE_BYTES);
  grownBytes = Math.max(usedBytes() - liveBytes, 0);
  const isDue = !collector || moment === "always" || isRepeating;
  isBehind = !isDue && !isWorthCollecting(isSuspect, moment === "done");
  if (isBehind) return undefined;

  const started = cpuSeconds();
  const collect = (collector ??= findCollector());
  whileCollecting(() => {
    collect();
    // Buffers are counted as freed only when the next collection begins.
    const matters = isRepeating || usedBytes() - liveBytes >= NOTABLE_BYTES;
    if (matters && getHeapStatistics().external_memory - externalBytes >= NOTABLE_BYTES / 8) collect();
  });
  const before = { liveBytes, externalBytes };
  scavengedBytes = liveBytes = usedBytes();
  externalBytes = getHeapStatistics().external_memory;
  grownBytes = 0;
  const keptBytes = liveBytes - before.liveBytes;
  const took = cpuSeconds() - started;
  const testKept = moment === "end" && keptBytes - earlier >= NOTABLE_BYTES;
  if (moment !== "begin") isFollowingALeak = testKept || (isSuspect && moment === "end" && keptBytes >= NOTABLE_BYTES);
  if (moment === "done") {
    isOnASlope = liveBytes - fileBytes >= SLOPE_STEP_BYTES;
    fileBytes = liveBytes;
  }
  seconds.spent += took;
  if (!testKept) seconds[isSuspect ? "wastedOnSuspects" : "wastedOnOthers"] += took;
  // Even a small rise in each repeat is called a leak, so the compiler's are left out.
  if (!isRepeating || Math.abs(keptBytes) >= COMPILER_BYTES) toldBytes += keptBytes;
  return {
    options: `,heap=${toldBytes},earlier=${earlier}`,
    keptBytes,
    keptExternalBytes: externalBytes - before.externalBytes,
  };
};

exports.isBehind = () => isBehind;
exports.whileCollecting = whileCollecting;
exports.NOTABLE_BYTES = NOTABLE_BYTES;
