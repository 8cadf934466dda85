// Carries markers to a watcher in basic mode, which has no probes to hear them. See docs/basic-mode.md.
// A marker must be answered before the test goes on, so the socket's descriptor is used directly.
"use strict";
const { readlinkSync, readSync, writeSync } = require("fs");
const { Socket } = require("net");
const { wait } = Atomics;

const PATIENCE_MS = 10_000;
const FIRST_NAP_MS = 0.05;
const LONGEST_NAP_MS = 5;

function ownThreadId() {
  try {
    return Number(readlinkSync("/proc/thread-self").split("/").pop());
  } catch {
    return 0;
  }
}

/**
 * Connecting to a Unix socket is done by the time that this returns, though Node says so later.
 * @param {string} address
 * @returns {(path: string) => void}
 */
exports.connect = (address) => {
  const socket = new Socket().on("error", () => {});
  const tid = ownThreadId();
  const answer = new Uint8Array(1);
  const nap = new Int32Array(new SharedArrayBuffer(4));
  let isHeard = true;
  try {
    socket.connect(address).unref();
  } catch {
    isHeard = false;
  }

  /** @param {number} fd */
  function awaitAnswer(fd) {
    for (let waited = 0, pause = FIRST_NAP_MS; waited < PATIENCE_MS; pause = Math.min(2 * pause, LONGEST_NAP_MS)) {
      wait(nap, 0, 0, pause);
      waited += pause;
      try {
        return readSync(fd, answer, 0, 1, null) === 1;
      } catch (error) {
        if (/** @type {{ code?: string }} */ (error).code !== "EAGAIN") return false;
      }
    }
    return false;
  }

  return (path) => {
    const fd = Reflect.get(socket, "_handle")?.fd ?? -1;
    if (!isHeard || fd < 0) return;
    isHeard = false; // unless all goes well
    writeSync(fd, `${tid} ${fd} ${path}\0`);
    isHeard = awaitAnswer(fd);
    if (!isHeard) socket.destroy();
  };
};
