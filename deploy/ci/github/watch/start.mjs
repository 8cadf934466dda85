// The action's step: installs leakwatch for this job, and starts an agent unless the host has one.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdtempSync, openSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { installRelease } from "./release.mjs";
import { annotate, asRoot, hasGate, input, run, tell } from "./runner.mjs";

const START_LIMIT_MS = 60_000;

async function hostHasAgent() {
  const socket = connect(process.env.LEAKWATCH_SOCKET || "/run/leakwatch/agent.sock");
  const listens = await once(socket, "connect").then(Boolean, () => false);
  socket.destroy();
  return listens;
}

// sudo drops the variables by which the agent would reach the shared store.
function sharedStoreOption() {
  if (process.getuid() === 0 || !process.env.LEAKWATCH_SHARED_STORE) return [];
  const names = Object.keys(process.env).filter((name) => /^(LEAKWATCH_SHARED_STORE|AWS_\w+|\w+_proxy)$/i.test(name));
  return [`--preserve-env=${names.join(",")}`];
}

// The agent outlives this step, so it must not hold the runner's pipes.
async function startAgent(program, folder) {
  const [socket, logPath] = [join(folder, "socket"), join(folder, "agent.log")];
  const log = openSync(logPath, "w");
  const script = 'echo $$ >"$1/agent.pid"; LEAKWATCH_SOCKET=$1/socket LEAKWATCH_STATE_DIR=$1/agent exec "$0" agent';
  const [first, ...rest] = asRoot(...sharedStoreOption(), "sh", "-c", script, program, folder);
  const agent = spawn(first, rest, { detached: true, stdio: ["ignore", log, log] });
  await once(agent, "spawn");
  agent.unref();
  for (const deadline = Date.now() + START_LIMIT_MS; !existsSync(socket); await sleep(50)) {
    if (agent.exitCode !== null || agent.signalCode) throw new Error(readFileSync(logPath, "utf8"));
    if (Date.now() > deadline) throw new Error("it was not ready within a minute");
  }
  tell("ENV", `LEAKWATCH_SOCKET=${socket}`);
  tell("STATE", `agent_folder=${folder}`);
}

function loadAdapters(program, folder) {
  for (const line of run([program, "env", "--format=plain", `--folder=${folder}/adapters`]).split("\n")) {
    if (line && !line.startsWith("NODE_OPTIONS=")) tell("ENV", line); // GitHub lets no step set that one
  }
}

async function start() {
  const folder = mkdtempSync(join(process.env.RUNNER_TEMP, "leakwatch-"));
  chmodSync(folder, 0o755);
  const program = await installRelease(folder);
  console.log(run([program, "--version"]).trim());
  tell("PATH", dirname(program));
  tell("STATE", `program=${program}`);
  try {
    if (!(await hostHasAgent())) await startAgent(program, folder);
  } catch (error) {
    tell("ENV", `LEAKWATCH_STATE_DIR=${folder}/store`);
    const advice = "Only the commands that you put `leakwatch run --` before are watched, as the agent did not start";
    annotate("warning", `${advice}: ${error.message}`);
    return;
  }
  if (input("adapters") !== "false") loadAdapters(program, folder);
}

try {
  await start();
} catch (error) {
  // A gate that can check nothing must not pass. Any other job goes on unwatched.
  annotate(hasGate() ? "error" : "warning", error.message);
  process.exitCode = hasGate() ? 1 : 0;
}
