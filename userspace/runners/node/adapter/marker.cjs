// Sends leakwatch's markers. Whatever a test could fake is bound here, before any test runs.
"use strict";
const { existsSync } = require("fs");

const address = process.env.LEAKWATCH_MARKER_SOCKET;
const deliver = address ? require("./socket.cjs").connect(address) : existsSync;

const MAX_NAME_BYTES = 1000;
const MAX_PATH_BYTES = 4000;

/** @typedef {{ name: string, file: string, line: number }} Frame */

/** @param {string} text */
function encode(text) {
  const bytes = Buffer.from(text);
  let fitted = bytes.toString();
  if (bytes.length > MAX_NAME_BYTES) {
    const digest = bytes.reduce((sum, byte) => (Math.imul(sum, 31) + byte) >>> 0, 0);
    fitted = `${bytes.toString("utf8", 0, MAX_NAME_BYTES - 14)}…${digest.toString(16)}`;
  }
  return fitted.replace(/[%\0\n\t]/g, encodeURIComponent);
}

/**
 * @param {string} verb with its options
 * @param {string[]} fields
 * @param {Frame[]} frames the outermost are left off if they do not fit
 */
exports.send = (verb, fields = [], frames = []) => {
  let path = `/dev/null/leakwatch/1/${verb}${frames.length ? ",lang=javascript" : ""}/${fields.map(encode).join("\n")}`;
  for (const { name, file, line } of frames) {
    const longer = `${path}\n${encode(name)}\t${encode(file)}\t${line}`;
    if (Buffer.byteLength(longer) > MAX_PATH_BYTES) break;
    path = longer;
  }
  try {
    deliver(path);
  } catch {
    // Node's permission model may refuse the path, and a watcher may have gone.
  }
};
