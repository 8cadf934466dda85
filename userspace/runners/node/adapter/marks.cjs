// What happens at the boundaries of a test, whichever runner has it.
"use strict";
const { writeSync } = require("fs");
const { relative } = require("path");
const { clearTimeout, setTimeout } = require("timers");
const { isMainThread } = require("worker_threads");
const allocations = require("./allocations.cjs");
const confirm = require("./confirm.cjs");
const handles = require("./handles.cjs");
const heap = require("./heap.cjs");
const { send } = require("./marker.cjs");
const running = require("./running.cjs");
const tasks = require("./tasks.cjs");

const STACK_FLAG = "  --trace-sigint"; // the two spaces tell it from a user's own
const SETTLE_MS = 200;
const IDLE_MS = 500;
const folder = process.cwd();
const wantsHolders = process.env.LEAKWATCH_HELD_BY === "1" && isMainThread && !confirm.isRepeating;
const holders = wantsHolders ? require("./holders.cjs") : undefined;

/** @type {Map<object, { runner: string, file?: string, descriptors: number }>} for --confirm */
const starts = new Map();

// Now, since a test file may keep its own reference to a function of `fs` as it loads.
handles.watch();

/** @param {string | undefined} file @param {string[]} titles of the suites around a test, and its own */
const nameOf = (exports.nameOf = (file, titles) => (file ? [relative(folder, file), ...titles] : titles).join(" > "));

const isExiting = () => Boolean(Reflect.get(process, "_exiting"));

function beforeFirstTest() {
  running.hasBegun = true;
  // Under a guard, this flag lets the agent ask for a stack. A test may not expect it of its own children.
  const options = process.env.NODE_OPTIONS;
  if (options?.endsWith(STACK_FLAG)) process.env.NODE_OPTIONS = options.slice(0, -STACK_FLAG.length);
  tasks.watch();
  if (isMainThread && !confirm.isRepeating) allocations.watch();
  holders?.beforeFirstTest();
}

/** @param {Parameters<typeof heap.read>[0]} moment @param {string} [test] one that is ending */
function readHeap(moment, test) {
  const reading = heap.read(moment);
  const keeper = reading && reading.keptBytes >= heap.NOTABLE_BYTES ? test : undefined;
  if (reading) allocations.afterReading(reading, keeper);
  return { options: reading?.options ?? "", keptBytes: keeper === undefined ? 0 : (reading?.keptBytes ?? 0) };
}

/**
 * @param {string} runner
 * @param {object} test the runner's own object
 * @param {string | undefined} file
 * @param {string[]} titles
 */
exports.begin = (runner, test, file, titles) => {
  const name = nameOf(file, titles);
  if (running.names.has(test) || (confirm.isRepeating && !confirm.isRepeated(name))) return;
  if (!running.hasBegun) beforeFirstTest();
  stopSettling();
  tasks.review();
  if (confirm.isWanted) starts.set(test, { runner, file, descriptors: handles.countOpen() });
  const scope = confirm.isRepeating ? "repeat" : isMainThread ? "parallel" : "thread";
  send(`begin,runner=${runner},${scope}${readHeap("begin").options}`, [name]);
  running.names.set(test, name);
};

/**
 * @param {object} test
 * @param {"passed" | "failed" | "skipped"} outcome
 */
exports.end = (test, outcome) => {
  const name = running.names.get(test);
  if (name === undefined) return;
  running.names.delete(test);
  handles.afterTest();
  const leftTasks = tasks.afterTest(name);
  const { options, keptBytes } = readHeap("end", name);
  send(`end,outcome=${outcome}${confirm.isRepeating ? ",repeat" : ""}${options}`, [name]);
  if (running.names.size === 0) tasks.afterTest("");
  holders?.afterTest(name, keptBytes);

  const start = starts.get(test);
  starts.delete(test);
  if (confirm.isRepeating) confirm.countRepeat(name);
  else if (start?.file && (leftTasks || keptBytes > 0 || handles.countOpen() > start.descriptors))
    confirm.doubt(start.runner, name, start.file, keptBytes);
};

exports.ready = () => send("ready");

/** @type {NodeJS.Timeout | undefined} */
let settling;

function stopSettling() {
  clearTimeout(settling);
  if (settling) process.off("exit", settled);
  settling = undefined;
}

function settled() {
  stopSettling();
  if (isExiting()) handles.finishClosing();
  tasks.review();
  send(`done${isExiting() && heap.isBehind() ? readHeap("always").options : ""}`);
}

// Says so again a moment later, since what the last test has begun to close is still open.
exports.done = () => {
  if (running.names.size > 0 || confirm.isRepeating) return;
  stopSettling();
  if (isExiting()) handles.finishClosing();
  tasks.review();
  send(`done${running.hasBegun ? readHeap(isExiting() ? "always" : "done").options : ""}`);
  if (isExiting() || !running.hasBegun) return;
  settling = setTimeout(settled, SETTLE_MS).unref();
  process.prependListener("exit", settled);
};

// For a runner that says nothing between its last test and its exit. The timer fires only if it lingers.
/** @param {() => boolean} isInHook */
function doneWhenIdle(isInHook = () => false) {
  if (running.names.size > 0 || confirm.isRepeating) return;
  stopSettling();
  settling = setTimeout(() => (isInHook() ? doneWhenIdle(isInHook) : settled()), IDLE_MS).unref();
}
exports.doneWhenIdle = doneWhenIdle;

/** @param {string} runner */
exports.stepAside = (runner) => {
  writeSync(2, `leakwatch: this version of ${runner} is not known, so its tests are not told apart\n`);
};
