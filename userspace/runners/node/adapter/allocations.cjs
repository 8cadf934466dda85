// Where the memory that a test kept was allocated. V8 samples objects, and forgets those that it collects.
"use strict";
const { send } = require("./marker.cjs");
const running = require("./running.cjs");
const stacks = require("./stacks.cjs");

/** @typedef {import("./marker.cjs").Frame} Frame */
/** @typedef {{ bytes: number, frames: Frame[] }} Site */

const SAMPLING_BYTES = 256 << 10;
const LARGE_BUFFER_BYTES = 64 << 10;
const MAX_BUFFERS = 256;
const MAX_SITES = 3;

/** @type {import("inspector").Session | undefined} */
let session;
/** @type {{ bytes: number, trace: import("./stacks.cjs").Trace }[]} */
let buffers = [];
let bufferBytes = 0;

/** @param {string} method @param {object} parameters @returns {any} a session in this thread answers at once */
function ask(method, parameters = {}) {
  let answer;
  session?.post(`HeapProfiler.${method}`, parameters, (_, result) => (answer = result));
  return answer;
}

// A sample has the line where its function starts, in the code that V8 was given.
const isTransformed = () =>
  process.sourceMapsEnabled || (Error.prepareStackTrace?.name ?? "ErrorPrepareStackTrace") !== "ErrorPrepareStackTrace";

/** @param {any} node of the profile's call tree @param {Frame[]} callers @returns {Site[]} */
function sitesBelow({ callFrame, selfSize, children }, callers) {
  const { functionName, url, lineNumber } = callFrame;
  const frames = [{ name: stacks.plainName(functionName || "<anonymous>"), file: stacks.pathOf(url), line: isTransformed() ? 0 : lineNumber + 1 }, ...callers];
  const below = children.flatMap((/** @type {any} */ child) => sitesBelow(child, frames));
  return selfSize > 0 ? [{ bytes: selfSize, frames: stacks.trimmed(frames) }, ...below] : below;
}

// A Buffer's bytes are outside the heap, and a weak reference would keep it to the end of the turn. So
// the test's Buffers are named only if most of them must have been kept.
/** @param {number} keptBytes @returns {Site[]} */
function bufferSites(keptBytes) {
  /** @type {Map<string, Site>} */
  const sites = new Map();
  for (const { bytes, trace } of bufferBytes <= 1.5 * keptBytes ? buffers : []) {
    const frames = stacks.framesOf(trace);
    const key = JSON.stringify(frames);
    sites.set(key, { frames, bytes: bytes + (sites.get(key)?.bytes ?? 0) });
  }
  return [...sites.values()];
}

/**
 * Names what is alive of the allocations since the previous reading, and starts afresh.
 * @param {import("./heap.cjs").Reading} reading
 * @param {string} [test] given if it kept enough to be worth naming
 */
exports.afterReading = (reading, test) => {
  // A profile costs another collection. But to drop it renumbers objects, and holders.cjs needs their numbers.
  const profile = ask(test === undefined && !process.env.LEAKWATCH_HELD_BY ? "disable" : "stopSampling")?.profile;
  if (test !== undefined) {
    const sites = [...(profile ? sitesBelow(profile.head, []) : []), ...bufferSites(reading.keptExternalBytes)];
    const largest = sites
      .filter(({ bytes, frames }) => frames.length > 0 && bytes >= reading.keptBytes / 10)
      .sort((a, b) => b.bytes - a.bytes);
    for (const { bytes, frames } of largest.slice(0, MAX_SITES)) send(`origin,memory,bytes=${bytes}`, [test], frames);
  }
  buffers = [];
  bufferBytes = 0;
  ask("startSampling", { samplingInterval: SAMPLING_BYTES });
};

/** @param {Buffer} buffer */
function noteBuffer({ length }) {
  if (length < LARGE_BUFFER_BYTES || running.names.size === 0) return;
  bufferBytes += length;
  if (buffers.length < MAX_BUFFERS) buffers.push({ bytes: length, trace: stacks.capture() });
}

exports.watch = () => {
  for (const name of ["alloc", "allocUnsafe"]) stacks.observe(Buffer, name, noteBuffer);
  // Neither a build without the inspector nor the permission model allows a session.
  if (!process.features.inspector || Reflect.has(process, "permission")) return;
  session = new (require("inspector").Session)();
  session.connect();
};
