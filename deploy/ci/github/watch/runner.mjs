// How an action talks to GitHub's runner: by variables, files and lines of output.
import { spawnSync } from "node:child_process";
import { appendFileSync } from "node:fs";

export const input = (name) => (process.env[`INPUT_${name.toUpperCase()}`] ?? "").trim();

export const hasGate = () => Boolean(input("fail-on") || input("baseline"));

// `file` is ENV or PATH, for the steps that follow, or STATE, for the post step.
export function tell(file, line) {
  if (/[\r\n]/.test(line)) throw new Error(`a line break cannot be passed on: ${JSON.stringify(line)}`);
  appendFileSync(process.env[`GITHUB_${file}`], `${line}\n`);
}

export function annotate(level, text) {
  console.log(`::${level} title=leakwatch::${text.trim().replace(/[%\r\n]/g, encodeURIComponent)}`);
}

export const asRoot = (...command) => (process.getuid() === 0 ? command : ["sudo", "-n", ...command]);

// Returns what the command printed, or throws.
export function run([program, ...words]) {
  const ended = spawnSync(program, words, { encoding: "utf8", timeout: 120_000 });
  if (ended.status !== 0) throw new Error(`${program} failed: ${ended.error?.message ?? ended.stderr}`);
  return ended.stdout;
}
