// Mocha. Its Runner is an EventEmitter, and "start" is the first thing that it says.
"use strict";
const { EventEmitter } = require("events");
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
  this.constructor.prototype.emit = emitAndFollow;
  return this.emit(event, ...rest);
};
