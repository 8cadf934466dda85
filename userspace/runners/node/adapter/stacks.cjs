// Stacks that are cheap to take, and are formatted only for what turns out to be left.
"use strict";
const { fileURLToPath } = require("url");

/** @typedef {import("./marker.cjs").Frame} Frame */
/** @typedef {{ stack?: unknown }} Trace */

const { captureStackTrace } = Error;
const DEPTH = 24;
const FRAME = /^\s+at (?:async )?(?:(.+?) \()?(.+?):(\d+):\d+\)?$/;
const RUNNERS = /\/node_modules\/(@?jest\b|mocha\/|@?vitest\b|@tapjs\/|libtap\/|tape\/|jsdom\/|happy-dom\/|tsx\/)/;

/** @returns {Trace} */
exports.capture = () => {
  /** @type {Trace} */
  const trace = {};
  const limit = Error.stackTraceLimit;
  Reflect.set(Error, "stackTraceLimit", DEPTH);
  captureStackTrace(trace);
  Reflect.set(Error, "stackTraceLimit", limit);
  // Until it is formatted, a trace holds each frame's receiver. A suite that exposes gc() may check those.
  return globalThis.gc ? { stack: textOf(trace) } : trace;
};

// Goes through the runner's own formatter, which knows its source maps.
/** @param {Trace} trace */
function textOf(trace) {
  try {
    return String(trace.stack);
  } catch {
    return "";
  }
}

/** @param {string} file a path or a URL */
exports.pathOf = (file) => (file.startsWith("file:///") ? fileURLToPath(file) : file);

/** @param {Frame[]} frames @returns {Frame[]} from the first that is not Node's or the adapter's */
exports.trimmed = (frames) => {
  const outside = frames.filter(({ file }) => file && !file.startsWith(__dirname));
  const first = outside.findIndex(({ file }) => !file.startsWith("node:"));
  return first < 0 ? [] : outside.slice(first);
};

// V8 writes "Object.f" for a module's function, and source maps can make that "Object.callee [as f]".
/** @param {string} name */
exports.plainName = (name) => /\[as (.+)\]$/.exec(name)?.[1] ?? name.replace(/^(Object|exports|Module)\./, "");

/** @param {Trace} trace @returns {Frame[]} */
exports.allFramesOf = (trace) =>
  textOf(trace)
    .split("\n")
    .flatMap((text) => {
      const [, name = "<anonymous>", file, line] = FRAME.exec(text) ?? [];
      return file ? [{ name: exports.plainName(name), file: exports.pathOf(file), line: Number(line) }] : [];
    });

/** @param {Trace} trace */
exports.framesOf = (trace) => exports.trimmed(exports.allFramesOf(trace));

/** @param {Frame} frame */
exports.isRunners = (frame) => RUNNERS.test(frame.file);

/**
 * Tells `observer` of each call of a built-in function that returns. The stack of an error that the
 * function throws is as it would have been.
 * @param {any} owner
 * @param {string} name
 * @param {(result: any, args: any[]) => void} observer
 */
exports.observe = (owner, name, observer) => {
  const apply = (/** @type {Function} */ target, /** @type {unknown} */ self, /** @type {any[]} */ args) => {
    const limit = Error.stackTraceLimit;
    let result;
    try {
      Reflect.set(Error, "stackTraceLimit", limit && limit + 1);
      result = Reflect.apply(target, self, args);
    } catch (error) {
      if (error instanceof Error && typeof error.stack === "string") {
        const lines = error.stack.split("\n");
        Reflect.set(error, "stack", lines.filter((line) => !line.includes(__filename)).join("\n"));
      }
      throw error;
    } finally {
      Reflect.set(Error, "stackTraceLimit", limit);
    }
    observer(result, args);
    return result;
  };
  Reflect.set(owner, name, new Proxy(owner[name], { apply }));
};

/**
 * Tells `observer` of each object whose method is looked up. Unlike a wrapper, this is on no test's stack.
 * @param {object} prototype
 * @param {string} name
 * @param {(self: any) => void} observer
 * @returns {() => void} undoes it
 */
exports.beforeMethod = (prototype, name, observer) => {
  const original = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(prototype, name));
  Object.defineProperty(prototype, name, {
    configurable: true,
    get() {
      observer(this);
      return original.value;
    },
    set(value) {
      Object.defineProperty(this, name, { ...original, value });
    },
  });
  return () => void Object.defineProperty(prototype, name, original);
};
