// tape. Its Test is an EventEmitter, whose constructor is known by a property that it assigns.
"use strict";
const { EventEmitter } = require("events");

const PROPERTY = "pendingCount";

/** @type {string[]} a subtest runs before its parent ends */
const titles = [];

/** @param {any} test */
function follow(test) {
  const marks = require("./marks.cjs");
  if (!process.listeners("exit").includes(marks.done)) process.prependListener("exit", marks.done);
  test.once("prerun", () => {
    const depth = titles.push(test.name);
    marks.begin("tape", test, process.argv[1].endsWith("tape") ? undefined : process.argv[1], [...titles]);
    // Ahead of tape's own listener, which starts the next test.
    test.prependOnceListener("end", () => {
      titles.length = Math.min(titles.length, depth - 1);
      marks.end(test, test._skip ? "skipped" : test._ok ? "passed" : "failed");
      marks.doneWhenIdle();
    });
  });
}

Object.defineProperty(EventEmitter.prototype, PROPERTY, {
  configurable: true,
  set(value) {
    Object.defineProperty(this, PROPERTY, { value, configurable: true, enumerable: true, writable: true });
    if (this.assertCount === 0 && typeof this.plan === "function") follow(this);
  },
});
