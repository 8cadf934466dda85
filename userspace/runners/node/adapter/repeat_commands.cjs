// Node's arguments for starting each runner again, without the flags that write files or never end.
"use strict";

/** @typedef {import("./confirm.cjs").Doubt} Doubt */

/** @param {string[]} words @param {RegExp} flag @param {RegExp} [bare] those of the flags that take no value */
function without(words, flag, bare) {
  let dropping = false;
  return words.filter((word) => {
    if (!word.startsWith("-")) return !dropping;
    const name = word.replace(/^--?|=.*/g, "").replace(/-/g, "").toLowerCase();
    dropping = flag.test(name) && !word.includes("=");
    return !flag.test(name) && !bare?.test(name);
  });
}

/** @param {Doubt[]} doubts */
const filesOf = (doubts) => [...new Set(doubts.map(({ file }) => file))];

/** @type {Record<string, (script: string, words: string[], doubts: Doubt[]) => string[][]>} */
const COMMANDS = {
  "node:test": (_script, _words, doubts) =>
    filesOf(doubts).map((file) => {
      const flags = doubts.find((doubt) => doubt.file === file)?.flags ?? [];
      return [...without(flags, /^test(reporter|shard|rerun)/, /^(test|testupdate.*|.*testcoverage|watch)$/), file];
    }),

  // Its other files fail at once, in the adapter.
  Jest: (script, words) => {
    const flags = /^(reporters|outputfile|testresultsprocessor|maxworkers|w\d*|workeridle.*|bail|b|seed)$/;
    const bare = /^(u|updatesnapshot|(no|collect)?coverage|watch(all)?|ci|i|runinband|forceexit|randomize|onlyfailures|f)$/;
    const quiet = ["--runInBand", "--ci", "--forceExit", "--bail=0", "--coverage=false", "--reporters=summary"];
    return [[...process.execArgv, script, ...without(words, flags, bare), ...quiet]];
  },

  Mocha: (script, words) => {
    const kept = without(words, /^(reporter.*|r?o|jobs|j)$/, /^(bail|b|parallel|p|watch|w)$/);
    return [[...process.execArgv, script, ...kept, "--reporter=dot", "--no-parallel", "--no-bail", "--exit"]];
  },

  Vitest: (script, words, doubts) => {
    const flags = /^(reporter|outputfile.*|coverage\..*|bail|shard|pool|maxworkers)$/;
    const kept = without(words, flags, /^(u|update|coverage|watch|w|run)$/).filter((word) => word !== "run");
    const quiet = ["--reporter=dot", "--coverage.enabled=false", "--pool=forks", "--bail=0"];
    return [[...process.execArgv, script, "run", ...filesOf(doubts), ...kept, ...quiet]];
  },
};

/** @param {string} runner @param {string[]} argv of its first process @param {Doubt[]} doubts */
exports.commandsFor = (runner, [, script, ...words], doubts) => {
  const own = doubts.filter((doubt) => doubt.runner === runner);
  return own.length > 0 ? COMMANDS[runner](script, words, own) : [];
};
