// Jest. jest-circus runs each file through one function, and tells the environment of each event.
"use strict";
const confirm = require("./confirm.cjs");
const marks = require("./marks.cjs");

/** @type {any} */
const Module = require("module");

/** @param {any} block @returns {string[]} */
const titlesOf = (block) => (block.parent ? [...titlesOf(block.parent), block.name] : []);

/**
 * @param {any} event
 * @param {string} file
 */
function follow({ name, test }, file) {
  if (name === "test_start") marks.begin("Jest", test, file, titlesOf(test));
  if (name === "test_done") marks.end(test, test.errors.length ? "failed" : "passed");
  if (name === "test_skip" || name === "test_todo") marks.end(test, "skipped");
  if (name === "run_finish") marks.done();
}

/** @param {any} block @param {string} file */
function keepDoubtful(block, file) {
  block.children = confirm.select(block.children, (child) => marks.nameOf(file, titlesOf(child)));
  for (const child of block.children) {
    if (child.children) keepDoubtful(child, file);
    else child.concurrent = false;
  }
}

/** @param {any} event @param {any} state @param {string} file @param {any} environment */
function repeatDoubtful({ name }, state, file, environment) {
  if (name === "run_start") keepDoubtful(state.rootDescribeBlock, file);
  // Snapshots are numbered by how often their test has taken one.
  if (name === "test_start") environment.global[Symbol.for("$$jest-matchers-object")]?.state.snapshotState?.clear();
}

/** @param {(...all: any[]) => unknown} runFile */
function watched(runFile) {
  return (/** @type {any[]} */ ...all) => {
    const [, , environment, , file] = all;
    if (typeof file !== "string" || !environment?.global) {
      marks.stepAside("Jest");
      return runFile(...all);
    }
    if (confirm.isRepeating && !confirm.hasDoubtsIn(file)) throw new Error("none of its tests is repeated");
    const own = environment.handleTestEvent?.bind(environment);
    environment.handleTestEvent = (/** @type {any} */ event, /** @type {unknown} */ state) => {
      if (confirm.isRepeating) repeatDoubtful(event, state, file, environment);
      follow(event, file);
      return own?.(event, state);
    };
    marks.ready();
    return runFile(...all);
  };
}

const load = Module._load;
Module._load = function (/** @type {string} */ request, /** @type {unknown[]} */ ...rest) {
  const loaded = load.call(this, request, ...rest);
  if (!/jest-circus\/(build\/)?runner(\.js)?$/.test(request)) return loaded;
  if (typeof loaded === "function") return watched(loaded);
  if (typeof loaded?.default === "function") return { __esModule: true, default: watched(loaded.default) };
  marks.stepAside("Jest");
  return loaded;
};
