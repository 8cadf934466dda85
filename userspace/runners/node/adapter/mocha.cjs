// Mocha. Its Runner is an EventEmitter, and "start" is the first thing that it says.
"use strict";
const { EventEmitter } = require("events");
const confirm = require("./confirm.cjs");
const marks = require("./marks.cjs");

const { emit } = EventEmitter.prototype;

/** @type {any} */
let current;

// "test end" comes before the afterEach hooks, so a test ends with whatever follows those.
/**
 * @param {string | symbol} event
 * @param {any} subject
 */
function follow(event, subject) {
  const isOuterHook = event === "hook" && /^"(before|after) all"/.test(subject.title);
  if (current && (isOuterHook || ["test", "suite", "suite end", "end"].includes(String(event)))) {
    marks.end(current, current.pending ? "skipped" : current.state === "passed" ? "passed" : "failed");
    current = undefined;
  }
  if (event === "start") marks.ready();
  if (event === "test") marks.begin("Mocha", (current = subject), subject.file, subject.titlePath());
  if (event === "end") marks.done();
}

/** @param {any} suite */
function keepDoubtful(suite) {
  suite.tests = confirm.select(suite.tests, (test) => marks.nameOf(test.file, test.titlePath()));
  suite.suites.forEach(keepDoubtful);
}

/** @this {any} @param {string | symbol} event @param {any[]} rest */
function emitAndFollow(event, ...rest) {
  follow(event, rest[0]);
  return emit.call(this, event, ...rest);
}

/** @this {any} @param {string | symbol} event @param {any[]} rest */
EventEmitter.prototype.emit = function (event, ...rest) {
  if (event !== "start" || this.constructor.name !== "Runner" || typeof this.runSuite !== "function") {
    return emit.call(this, event, ...rest);
  }
  EventEmitter.prototype.emit = emit;
  if (confirm.isRepeating) keepDoubtful(this.suite);
  this.constructor.prototype.emit = emitAndFollow;
  return this.emit(event, ...rest);
};
