// The tests that are running in this thread.
"use strict";

/** @type {Map<object, string>} by the runner's own object, in the order that they began */
const names = (exports.names = new Map());

exports.hasBegun = /** @type {boolean} */ (false);

/** @returns {string} the innermost test, or "" where tests run side by side */
exports.owner = () => {
  let owner = "";
  for (const name of names.values()) {
    if (owner && !name.startsWith(`${owner} > `)) return "";
    owner = name;
  }
  return owner;
};
