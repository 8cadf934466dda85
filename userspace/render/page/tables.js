import { button, element } from "./dom.js";
import { SECOND, formatCount, formatLength, formatMoment, formatSize } from "./format.js";
import { Grid } from "./grid.js";

/** @import { Column } from "./grid.js" */
/** @import { Timeline } from "./timeline.js" */

/**
 * @param {string} title
 * @param {(row: number) => number} key
 * @param {(value: number) => string} format
 * @returns {Column}
 */
function numberColumn(title, key, format) {
  const show = (/** @type {number} */ row) => [
    element("span", key(row) === 0 ? { class: "zero" } : {}, format(key(row))),
  ];
  return { title, numeric: true, key, show };
}

/**
 * @param {string} title
 * @param {(row: number) => string} key
 * @param {"code" | "span"} tag
 * @returns {Column}
 */
function textColumn(title, key, tag) {
  return { title, key, show: (row) => [element(tag, {}, key(row))] };
}

/**
 * @param {HTMLElement} heading
 * @param {PageData} data
 * @param {Timeline} timeline
 */
export function listTests(heading, { tests, origin }, timeline) {
  const { name, start, length, peakKib, keptKib, handlesLeft, finished, blamed } = tests;
  const link = (/** @type {number} */ test) =>
    button(element("code", {}, name[test]), () => timeline.reveal(test), {
      class: "link",
      title: "Show on the timeline",
    });
  const state = (/** @type {number} */ test) =>
    [blamed[test] ? "● blamed" : "", finished[test] ? "" : "unfinished"].filter(Boolean).join(", ");
  /** @type {Column[]} */
  const columns = [
    { title: "Test", key: (test) => name[test], show: (test) => [link(test)] },
    textColumn("State", state, "span"),
    numberColumn(
      "Began",
      (test) => start[test],
      (time) => formatMoment(time, origin, SECOND / 10),
    ),
    numberColumn("Took", (test) => length[test], formatLength),
    numberColumn("Peak", (test) => peakKib[test] * 1024, formatSize),
    numberColumn("Kept", (test) => keptKib[test] * 1024, formatSize),
  ];
  if (handlesLeft[0] !== null)
    columns.push(numberColumn("Handles left", (test) => handlesLeft[test] ?? 0, formatCount));
  const worstFirst = [...name.keys()].sort(
    (a, b) => blamed[b] - blamed[a] || peakKib[b] + keptKib[b] - peakKib[a] - keptKib[a],
  );
  new Grid(heading, columns, worstFirst).onSearch = (wanted) => timeline.lanes?.highlight(wanted);
}

/**
 * @param {HTMLElement} heading
 * @param {ProcessRow[]} processes
 */
export function listProcesses(heading, processes) {
  const columns = [
    numberColumn("Pid", (row) => processes[row].pid, String),
    textColumn("Command", (row) => processes[row].command, "code"),
    textColumn("Title", (row) => processes[row].title, "code"),
    textColumn("Started by", (row) => processes[row].test, "code"),
    numberColumn("Peak", (row) => processes[row].peakBytes, formatSize),
    numberColumn("Handles", (row) => processes[row].peakHandles, formatCount),
    textColumn("Ending", (row) => processes[row].ending, "span"),
  ];
  const filled = columns.filter(({ key }) => processes.some((_, row) => key(row) !== ""));
  new Grid(heading, filled, [...processes.keys()]);
}
