// node:test. Its public hooks would start a run in a process that has none, and its events come late.
// So this waits for the first Test to be made, which is an AsyncResource, and follows two of its methods.
"use strict";
const { AsyncResource } = require("async_hooks");

// Only a Test's constructor assigns this.
const PROPERTY = "runOnlySubtests";

/** @param {any} test @returns {string[]} */
const titlesOf = (test) => (test.parent ? [...titlesOf(test.parent), test.name] : []);

/** @param {any} Test */
function repeatDoubtful(Test) {
  const { nameOf } = require("./marks.cjs");
  const { leaveSoon, runsOf } = require("./confirm.cjs");
  const { createSubtest } = Test.prototype;
  Test.prototype.createSubtest = function (/** @type {any} */ Type, /** @type {unknown[]} */ ...rest) {
    let test = createSubtest.call(this, Type, ...rest);
    const runs = Type === Test ? runsOf(nameOf(process.argv[1], titlesOf(test))) : 1;
    if (runs === 0) Object.assign(test, { fn() {}, skipped: true });
    for (let made = 1; made < runs; made++) {
      this.concurrency = 1;
      if (this.reportedType !== "suite") test.start(); // a suite starts its own
      test = createSubtest.call(this, Type, ...rest);
    }
    return test;
  };
  const { postRun } = Test.prototype;
  Test.prototype.postRun = function (/** @type {unknown[]} */ ...rest) {
    postRun.apply(this, rest);
    if (this.parent && !this.parent.parent && this.parent.activeSubtests === 0) leaveSoon();
  };
}

/** @param {any} Test */
function follow(Test) {
  const marks = require("./marks.cjs");
  const confirm = require("./confirm.cjs");
  const { beforeMethod } = require("./stacks.cjs");
  const { run, postRun } = Test.prototype;
  if (typeof run !== "function" || typeof postRun !== "function") return marks.stepAside("node:test");

  if (confirm.isRepeating) repeatDoubtful(Test);
  /** @type {any} */
  let lastHook;
  const isInHook = () => Boolean(lastHook) && !lastHook.passed && !lastHook.error;
  // Suites, hooks and whole files are subclasses.
  beforeMethod(Test.prototype, "run", (test) => {
    if (test.constructor.name === "TestHook") lastHook = test;
    if (test.constructor === Test && test.parent) marks.begin("node:test", test, process.argv[1], titlesOf(test));
  });
  beforeMethod(Test.prototype, "postRun", (test) => {
    marks.end(test, test.skipped ? "skipped" : test.passed ? "passed" : "failed");
    if (test.parent && !test.parent.parent) marks.doneWhenIdle(isInHook);
  });
  marks.ready();
  process.prependListener("exit", marks.done);
  confirm.lead("node:test");
}

Object.defineProperty(AsyncResource.prototype, PROPERTY, {
  configurable: true,
  set(value) {
    Reflect.deleteProperty(AsyncResource.prototype, PROPERTY);
    this[PROPERTY] = value;
    if (this.constructor.name === "Test") follow(this.constructor);
  },
});
