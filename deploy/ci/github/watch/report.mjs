// The action's post step: reports on the job's runs, and stops the agent that start.mjs began.
import { spawnSync } from "node:child_process";

import { annotate, asRoot, hasGate, input, run } from "./runner.mjs";

const { STATE_program: program, STATE_agent_folder: agentFolder } = process.env;

// The store is root's, so the runner could not clean it away. Its spool may have a last upload.
const STOP_AGENT = `
  kill "$(cat "$0/agent.pid")" || exit
  for _ in $(seq 300); do [ -S "$0/socket" ] && sleep 0.1; done
  for _ in $(seq 20); do ls "$0"/agent/spool/*/*_* >/dev/null 2>&1 && sleep 0.1; done
  rm -rf "$0/agent"`;

if (program) {
  const flags = ["fail-on", "baseline", "min-tests"].filter(input).map((name) => `--${name}=${input(name)}`);
  const { status } = spawnSync(program, ["job", ...flags], { stdio: "inherit", timeout: 300_000 });
  process.exitCode = hasGate() ? (status ?? 1) : 0;
}
try {
  if (agentFolder) run(asRoot("sh", "-c", STOP_AGENT, agentFolder));
} catch (error) {
  annotate("warning", `the agent could not be stopped: ${error.message}`);
}
