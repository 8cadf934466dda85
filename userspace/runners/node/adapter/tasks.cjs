// Timers, watchers, workers and ports that outlive their test and would keep the process alive.
// The kernel sees none of them.
"use strict";
const { createHook } = require("async_hooks");
const { basename } = require("path");
const { promiseHooks = /** @type {any} */ ({}) } = require("v8");
const { send } = require("./marker.cjs");
const running = require("./running.cjs");
const stacks = require("./stacks.cjs");

const { uptime } = process;
const SETTLE_MS = 1000; // a timer that fires this soon after the tests is only finishing their work
const POLLING_ROUNDS = 3; // a timer that has been set anew this often is an interval
const MAX_TRACKED = 1000;
const MAX_TRACES_IN_A_TEST = 5000;
const CALLS = new Map([
  ["Timeout", "setTimeout"],
  ["FSEVENTWRAP", "fs.watch"],
  ["STATWATCHER", "fs.watchFile"],
  ["WORKER", "Worker"],
  ["MESSAGEPORT", "MessagePort"],
]);

/**
 * @typedef {object} Task
 * @property {any} resource
 * @property {string} call
 * @property {string} test
 * @property {import("./stacks.cjs").Trace} trace
 * @property {number} dueMs
 * @property {number} rounds
 * @property {number} [id] once it has been reported
 */

/** @type {Task[]} made by tests that are running */
let fresh = [];
/** @type {Set<Task>} made by tests that have ended */
const outliving = new Set();
let traces = 0;
let lastId = 0;
let lastTestEndedMs = 0;

const nowMs = () => uptime() * 1000;

/** @param {Task} task */
const isAlive = ({ resource }) => !resource._destroyed && resource.hasRef?.() === true;

/** @param {Task} task */
const isOneShot = (task) => task.call === "setTimeout" && task.rounds < POLLING_ROUNDS;

// Clearing a timer sets its delay to -1. One that is firing now is not yet destroyed.
/** @param {Task} task */
const hasFired = (task) => task.call === "setTimeout" && task.resource._idleTimeout >= 0 && task.dueMs <= nowMs() + 2;

/** @param {import("./stacks.cjs").Trace} trace */
const placeOf = (trace) => JSON.stringify(stacks.framesOf(trace)[0]);

// A polling loop sets each timer as the last one fires, during whichever test is running by then.
/** @param {any} timer @param {import("./stacks.cjs").Trace} trace */
function continuesLoop(timer, trace) {
  for (const task of outliving) {
    if (!task.test || task.resource._idleTimeout !== timer._idleTimeout || !hasFired(task)) continue;
    if (nowMs() - task.dueMs > SETTLE_MS || placeOf(task.trace) !== placeOf(trace)) continue;
    Object.assign(task, { resource: timer, dueMs: nowMs() + timer._idleTimeout, rounds: task.rounds + 1 });
    return true;
  }
  return false;
}

/** @param {number} _id @param {string} type @param {number} _trigger @param {any} resource */
function init(_id, type, _trigger, resource) {
  let call = CALLS.get(type);
  if (!call || (running.names.size === 0 && outliving.size === 0) || ++traces > MAX_TRACES_IN_A_TEST) return;
  if (call === "setTimeout" && resource._repeat) call = "setInterval";
  const trace = stacks.capture();
  if ((call === "setTimeout" && continuesLoop(resource, trace)) || running.names.size === 0) return;
  if (fresh.length % 64 === 0) fresh = fresh.filter((task) => !task.resource._destroyed);
  if (fresh.length < MAX_TRACKED)
    fresh.push({ resource, call, test: running.owner(), trace, dueMs: nowMs() + resource._idleTimeout, rounds: 0 });
}

/** @param {Task} task */
function isSuites(task) {
  const frames = stacks.allFramesOf(task.trace);
  if (task.call === "MessagePort" && frames.some(({ name }) => name === "new Worker")) return false;
  const [creator] = stacks.trimmed(frames);
  return creator !== undefined && !stacks.isRunners(creator);
}

/** @param {Task} task */
function report(task) {
  const frames = stacks.framesOf(task.trace);
  const call = task.rounds >= POLLING_ROUNDS ? "setTimeout loop" : task.call;
  const type = call.startsWith("set") ? "timer" : "handle";
  task.id = ++lastId;
  send(`left,type=${type},id=${task.id}`, [task.test, `${call} in ${basename(frames[0].file)}`], frames);
}

// Reports what will last, at once, in case the process hangs. Takes back what has ended since.
function review() {
  for (const task of outliving) {
    const lasts = !isOneShot(task) || task.dueMs > lastTestEndedMs + SETTLE_MS;
    if (isAlive(task) && lasts) {
      if (task.id === undefined) report(task);
      continue;
    }
    if (isAlive(task)) continue;
    outliving.delete(task);
    const heldUpExit = hasFired(task) && task.dueMs > lastTestEndedMs + SETTLE_MS;
    if (task.id !== undefined && !heldUpExit) send(`gone,id=${task.id}${hasFired(task) ? ",late" : ""}`);
  }
}

/**
 * @param {string} test one that is about to end, or "" once tests that ran side by side have all ended
 * @returns {boolean} whether it left anything
 */
exports.afterTest = (test) => {
  lastTestEndedMs = nowMs();
  traces = 0;
  const left = fresh.filter((task) => task.test === test && isAlive(task) && isSuites(task));
  fresh = fresh.filter((task) => task.test !== test);
  for (const task of left.slice(0, MAX_TRACKED - outliving.size)) outliving.add(task);
  review();
  return left.some((task) => task.id !== undefined);
};

exports.review = review;

// Enabling a hook also tags every promise, which slows them and shows when one is printed or compared.
// Only recent versions of Node have the option against that.
exports.watch = () => {
  const { createHook: own } = promiseHooks;
  const tagsPromises = Object.getOwnPropertySymbols(Promise.resolve()).length > 0;
  if (!tagsPromises) promiseHooks.createHook = () => () => {};
  createHook(/** @type {any} */ ({ init, trackPromises: false })).enable();
  promiseHooks.createHook = own;
};
