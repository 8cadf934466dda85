// --confirm. Each process notes its doubtful tests. As the runner's first process exits, it starts the runner
// again to repeat only those, so that no repeat can change the suite's results.
"use strict";
const { appendFileSync, existsSync, readFileSync, rmSync } = require("fs");
const { send } = require("./marker.cjs");

/** @typedef {{ runner: string, name: string, file: string, flags: string[] }} Doubt */

const REPEATS = 6;
const MAX_KEPT_BYTES = 128 << 20;
const MAX_REPEATING_BYTES = 2 ** 31; // what all the repeats in one process may add up to
const NOTES = "LEAKWATCH_NODE_DOUBTS"; // a file with a line for each doubt, and then for each repeated test
const REPEATING = "LEAKWATCH_NODE_REPEATING";
const budgetMs = Number(process.env.LEAKWATCH_CONFIRM) * 1000;
const { memoryUsage, uptime } = process;

let notes = process.env[NOTES];

exports.isWanted = budgetMs > 0;
exports.isRepeating = exports.isWanted && REPEATING in process.env;

/** @param {Doubt | string} entry */
function note(entry) {
  try {
    if (notes) appendFileSync(notes, `${JSON.stringify(entry)}\n`, { mode: 0o600 });
    return notes !== undefined;
  } catch {
    return false;
  }
}

/** @returns {(Doubt | string)[]} */
function readNotes() {
  if (!notes || !existsSync(notes)) return [];
  return readFileSync(notes, "utf8").split("\n").slice(0, -1).map((line) => JSON.parse(line));
}

/** @returns {Doubt[]} */
const readDoubts = () => readNotes().flatMap((entry) => (typeof entry === "string" ? [] : [entry]));

const doubts = exports.isRepeating ? readDoubts() : [];
/** @type {Map<string, number>} */
const repeatsOf = new Map(doubts.map(({ name }) => [name, 0]));

/** @param {string} runner @param {string} name @param {string} file @param {number} keptBytes */
exports.doubt = (runner, name, file, keptBytes) => {
  if (keptBytes > MAX_KEPT_BYTES) send("unrepeated", [name, "it keeps too much memory to repeat safely"]);
  else if (!note({ runner, name, file, flags: process.execArgv }))
    send("unrepeated", [name, `${runner} was not started in a way that can be repeated`]);
};

/** @param {string} file */
exports.hasDoubtsIn = (file) => doubts.some((doubt) => doubt.file === file);

/** @param {string} name */
exports.isRepeated = (name) => repeatsOf.has(name);

/** @param {string} name of a test or a suite @returns {number} how often it is to run while repeating */
exports.runsOf = (name) => {
  if (repeatsOf.has(name)) return REPEATS;
  return doubts.some((doubt) => doubt.name.startsWith(`${name} > `) || name.startsWith(`${doubt.name} > `)) ? 1 : 0;
};

/** @template T @param {T[]} tasks @param {(task: T) => string} nameOf */
exports.select = (tasks, nameOf) => tasks.flatMap((task) => Array(exports.runsOf(nameOf(task))).fill(task));

/** @param {string} name */
exports.countRepeat = (name) => {
  repeatsOf.set(name, (repeatsOf.get(name) ?? 0) + 1);
  if (repeatsOf.get(name) === REPEATS) note(name);
  if (memoryUsage.rss() > MAX_REPEATING_BYTES) process.kill(process.pid, "SIGKILL");
};

/** @param {string[]} words @param {number} timeout @param {string} cwd @param {NodeJS.ProcessEnv} env */
function run(words, timeout, cwd, env) {
  // A group of its own, so that whatever the repeats leave running can be ended.
  const options = { cwd, env, timeout, detached: true, stdio: "ignore", killSignal: "SIGKILL" };
  const { pid } = require("child_process").spawnSync(process.execPath, words, /** @type {object} */ (options));
  try {
    if (pid) process.kill(-pid, "SIGKILL");
  } catch {
    // Nothing was left.
  }
}

/** @param {string} runner makes this process the one that repeats, unless one above it is */
exports.lead = (runner) => {
  if (!exports.isWanted || notes || Reflect.has(process, "permission")) return;
  const unique = `leakwatch-doubts-${require("crypto").randomUUID()}`;
  const file = (notes = process.env[NOTES] = require("path").join(require("os").tmpdir(), unique));
  const [cwd, argv] = [process.cwd(), [...process.argv]];
  const env = { ...process.env, [REPEATING]: "1", CI: "true", NODE_V8_COVERAGE: "" };

  process.on("exit", () => {
    const all = readDoubts();
    const deadlineMs = uptime() * 1000 + budgetMs;
    const leftMs = () => Math.ceil(deadlineMs - uptime() * 1000);
    for (const words of require("./repeat_commands.cjs").commandsFor(runner, argv, all)) {
      const timeout = leftMs();
      if (timeout > 0) run(words, timeout, cwd, env);
    }
    const finished = new Set(readNotes());
    const reason = leftMs() > 0 ? `${runner} did not run it again` : "the time budget ran out";
    for (const { name } of all) if (!finished.has(name)) send("unrepeated", [name, reason]);
    rmSync(file, { force: true });
  });
};

// What a repeat leaves would keep its process alive.
exports.leaveSoon = () => {
  if (exports.isRepeating) setTimeout(() => process.exit(), 100).unref();
};

// The limit holds even if the process that set it is killed.
if (exports.isRepeating) setTimeout(() => process.exit(1), budgetMs).unref();
