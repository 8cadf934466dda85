// Every Node process in a run loads this, so it does as little as it can until a runner shows itself.
"use strict";
const script = process.argv[1] || "";

require("./node_test.cjs");
if (/jest|react-scripts|craco|\bnx\b/.test(script) || process.env.JEST_WORKER_ID) require("./jest.cjs");
if (/mocha/.test(script)) require("./mocha.cjs");
if (process.env.VITEST) require("./vitest.cjs");
