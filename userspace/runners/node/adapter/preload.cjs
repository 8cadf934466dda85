// Every Node process in a run loads this, so it does as little as it can until a runner shows itself.
"use strict";
const script = process.argv[1] || "";
const { env } = process;

// It may leave all tests to its workers, and still open things in a global set-up.
/** @param {string} runner */
function followFirstProcess(runner) {
  const confirm = require("./confirm.cjs");
  const { send } = require("./marker.cjs");
  if (confirm.isRepeating) return send("ready");
  send("reading");
  process.on("exit", () => require("./running.cjs").hasBegun || send("done"));
  confirm.lead(runner);
}

function load() {
  require("./permission.cjs");
  require("./node_test.cjs");
  if (env.NODE_TEST_CONTEXT) require("./marks.cjs");

  if (/jest|react-scripts|craco|\bnx\b/.test(script) || env.JEST_WORKER_ID) require("./jest.cjs");
  if (/mocha/.test(script)) require("./mocha.cjs");
  if (env.VITEST) require("./vitest.cjs");
  if (/test|spec|tape|\bt\b/i.test(script) || env.TAP) {
    require("./tap.cjs");
    require("./tape.cjs");
  }

  const [, program] = /\/_?(jest|mocha|vitest)(\.m?js)?$/.exec(script) ?? [];
  if (program) followFirstProcess(program[0].toUpperCase() + program.slice(1));
}

// Under the permission model, this file may be the only one of the adapter's that can be read.
if (Reflect.get(process, "permission")?.has("fs.read", `${__dirname}/marks.cjs`) ?? true) load();
