// node:test. Its public hooks would start a run in a process that has none, and its events come late.
// So this waits for the first Test to be made, which is an AsyncResource, and wraps two of its methods.
"use strict";
const { AsyncResource } = require("async_hooks");

// Only a Test's constructor assigns this.
const PROPERTY = "runOnlySubtests";

/** @param {any} test @returns {string[]} */
const titlesOf = (test) => (test.parent ? [...titlesOf(test.parent), test.name] : []);

/** @param {any} Test */
function wrap(Test) {
  const marks = require("./marks.cjs");
  const { run, postRun } = Test.prototype;
  if (typeof run !== "function" || typeof postRun !== "function") return marks.stepAside("node:test");

  // Suites, hooks and whole files are subclasses.
  Test.prototype.run = function (/** @type {unknown[]} */ ...rest) {
    if (this.constructor === Test && this.parent) marks.begin("node:test", this, process.argv[1], titlesOf(this));
    return run.apply(this, rest);
  };
  Test.prototype.postRun = function (/** @type {unknown[]} */ ...rest) {
    marks.end(this, this.skipped ? "skipped" : this.passed ? "passed" : "failed");
    return postRun.apply(this, rest);
  };
  marks.ready();
  process.prependListener("exit", marks.done);
}

Object.defineProperty(AsyncResource.prototype, PROPERTY, {
  configurable: true,
  set(value) {
    Reflect.deleteProperty(AsyncResource.prototype, PROPERTY);
    this[PROPERTY] = value;
    if (this.constructor.name === "Test") wrap(this.constructor);
  },
});
