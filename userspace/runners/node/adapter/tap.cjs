// node-tap. Each of its tests makes an AsyncResource, a TapWrap, and at once runs something in its scope.
"use strict";
const { AsyncResource } = require("async_hooks");
const { beforeMethod } = require("./stacks.cjs");

const MAX_OTHER_CALLS = 100; // tap makes its root test as it loads

/** @param {any} parent @param {string[]} titles */
function followSubtests(parent, titles) {
  parent.on("subtestStart", (/** @type {any} */ subtest) => {
    const test = subtest.hook?.test; // since version 18, the subtest is a proxy for it
    if (test?.constructor.name !== "Test") return; // a file that tap's runner starts, or a stream
    const marks = require("./marks.cjs");
    if (!process.listeners("exit").includes(marks.done)) process.prependListener("exit", marks.done);
    marks.begin("tap", test, process.argv[1], [...titles, test.name]);
    followSubtests(test, [...titles, test.name]);
    test.on("end", () => {
      marks.end(test, test.options.skip ? "skipped" : test.passing() ? "passed" : "failed");
      marks.doneWhenIdle();
    });
  });
}

let calls = 0;
const stop = beforeMethod(AsyncResource.prototype, "runInAsyncScope", (resource) => {
  const isTaps = resource.constructor.name === "TapWrap" && typeof resource.test?.on === "function";
  if (isTaps || ++calls === MAX_OTHER_CALLS) stop();
  if (!isTaps) return;
  require("./marks.cjs");
  followSubtests(resource.test, []);
});
