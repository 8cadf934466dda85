// Before 22.17 and 24.2, `node --permission` refuses to start with a preload that it may not read.
// So the adapter is taken out of the environment of any child that is given that flag.
"use strict";
const { join } = require("path");

const OPTION = `--require=${join(__dirname, "preload.cjs")}`;

/** @param {any} owner has the `spawn` that child_process ends in, where no error of its own is made */
function guard(owner) {
  const { spawn } = owner;
  owner.spawn = function (/** @type {{ args?: string[], envPairs?: string[] }} */ options) {
    const isOptions = (/** @type {string} */ pair) => pair.startsWith("NODE_OPTIONS=");
    const words = [...(options.args ?? []), ...(options.envPairs ?? []).filter(isOptions)].join(" ");
    if (/--(experimental-)?permission\b/.test(words) && !/--allow-fs-read[= ]["']?\*/.test(words))
      options.envPairs = options.envPairs?.map((pair) => (isOptions(pair) ? pair.replace(OPTION, "") : pair));
    return spawn.call(this, options);
  };
}

const [major, minor] = process.versions.node.split(".").map(Number);
const isAffected = major >= 20 && (major === 22 ? minor < 17 : major === 24 ? minor < 2 : major < 24);
// process.binding is refused under the permission model, and warns if pending deprecations do.
const warns = /pending.deprecation/i.test(`${process.execArgv} ${process.env.NODE_OPTIONS}`);
if (isAffected && !(Reflect.has(process, "permission")) && !warns && !process.env.NODE_PENDING_DEPRECATION) {
  const binding = Reflect.get(process, "binding");
  guard(binding("spawn_sync"));
  guard(binding("process_wrap").Process.prototype);
}
