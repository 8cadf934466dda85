// Vitest. Each worker defines a global, whose `current` is the test, the suite or the file in hand.
"use strict";
const confirm = require("./confirm.cjs");
const marks = require("./marks.cjs");

const { defineProperty } = Object;

/** @type {Set<any>} */
const running = new Set();

/** @param {any} task @returns {string[]} */
const titlesOf = (task) => (task && !task.filepath ? [...titlesOf(task.suite), task.name] : []);

/** @param {any} suite */
function keepDoubtful(suite) {
  suite.tasks = confirm.select(suite.tasks, (task) => marks.nameOf(task.file.filepath, titlesOf(task)));
  for (const task of suite.tasks) {
    task.concurrent = false;
    if (task.tasks) keepDoubtful(task);
  }
}

/** @type {WeakSet<object>} */
const selectedFiles = new WeakSet();

/** @param {any} task */
function follow(task) {
  for (const test of running) {
    const state = test.result?.state;
    if (task && (!state || state === "run")) continue;
    running.delete(test);
    marks.end(test, state === "pass" ? "passed" : state === "fail" ? "failed" : "skipped");
  }
  if (!task) marks.done();
  if (confirm.isRepeating && task?.type === "test") task.result = undefined;
  if (confirm.isRepeating && task?.filepath && task.tasks.length > 0 && !selectedFiles.has(task)) {
    selectedFiles.add(task);
    keepDoubtful(task);
  }
  if (task?.type === "test" && !running.has(task) && !task.result && ["run", "queued"].includes(task.mode)) {
    running.add(task);
    marks.begin("Vitest", task, task.file?.filepath, titlesOf(task));
  }
}

/** @param {any} worker */
function watch(worker) {
  if (Object.getOwnPropertyDescriptor(worker, "current")?.set) return;
  let current = worker.current;
  defineProperty(worker, "current", {
    configurable: true,
    enumerable: true,
    get: () => current,
    set: (task) => follow((current = task)),
  });
}

Object.defineProperty = new Proxy(defineProperty, {
  apply(define, self, all) {
    if (all[1] === "__vitest_worker__" && all[2]?.value) watch(all[2].value);
    return Reflect.apply(define, self, all);
  },
});
