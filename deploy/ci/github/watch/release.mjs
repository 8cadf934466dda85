// Fetches a release's tarball, checks it, and unpacks it.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { machine } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { input, run } from "./runner.mjs";

const ATTEMPTS = 3;

async function read(place) {
  if (!/^https?:\/\//.test(place)) return readFileSync(place);
  for (let attempt = 1; ; attempt++) {
    let lasting = false;
    try {
      const reply = await fetch(place, { signal: AbortSignal.timeout(120_000) });
      if (reply.ok) return Buffer.from(await reply.arrayBuffer());
      lasting = reply.status < 500;
      throw new Error(`status ${reply.status}`);
    } catch (error) {
      const cause = error.cause?.message ?? error.message;
      if (lasting || attempt === ATTEMPTS) throw new Error(`cannot download ${place}: ${cause}`);
    }
    await sleep(1000 * attempt);
  }
}

function ownRelease() {
  const { GITHUB_SERVER_URL: server, GITHUB_ACTION_REPOSITORY: repository, GITHUB_ACTION_REF: tag } = process.env;
  if (!repository || !tag) throw new Error("this copy of the action has no release of its own: set `release`");
  return `${server}/${repository}/releases/download/${tag}`;
}

async function listedChecksum(folder, name) {
  const rows = String(await read(`${folder}/SHA256SUMS`)).split("\n");
  const row = rows.find((line) => line.endsWith(`  ${name}`));
  if (!row) throw new Error(`${folder}/SHA256SUMS does not list ${name}`);
  return row.split(" ")[0];
}

// Returns the path of the program.
export async function installRelease(folder) {
  const release = (input("release") || ownRelease()).replace(/\/+$/, "");
  let expected = input("sha256").toLowerCase();
  // The program is about to run as root.
  if (!expected && release.startsWith("http://") && !["127.0.0.1", "localhost"].includes(new URL(release).hostname)) {
    throw new Error("a release that comes by plain HTTP needs `sha256`");
  }
  const name = `leakwatch-${machine()}.tar.gz`;
  const isTarball = /\.tar\.gz(\?|$)/.test(release);
  if (!isTarball) expected ||= await listedChecksum(release, name);
  const tarball = await read(isTarball ? release : `${release}/${name}`);
  const found = createHash("sha256").update(tarball).digest("hex");
  if (expected && found !== expected) throw new Error(`the release's checksum is ${found}, not ${expected}`);

  writeFileSync(join(folder, name), tarball);
  run(["tar", "-xzf", join(folder, name), "-C", folder]);
  return join(folder, "leakwatch/bin/leakwatch");
}
