import { element } from "./dom.js";
import { SECOND, formatCount, formatLength, formatSize } from "./format.js";
import { numberColumn, textColumn } from "./grid.js";

/** @import { Column } from "./grid.js" */
/** @import { Tests } from "./tests.js" */

/** @param {{word: string, tone: string}[]} states */
export function stateTags(states) {
  return states.map(({ word, tone }) => element("span", { class: `tag ${tone}` }, word));
}

/**
 * @param {Tests} tests
 * @param {Axis} axis
 * @returns {Column[]}
 */
export function testColumns(tests, axis) {
  const { name, start, length, rise, kept, lane } = tests.columns;
  const { figures, groups, groupNoun, lanes } = tests.data;
  /** @type {[string, TestFigure, (value: number) => string][]} */
  const optional = [
    ["Handles left", "handlesLeft", formatCount],
    ["Threads left", "threadsLeft", formatCount],
    ["Processes left", "processesLeft", formatCount],
    ["Containers' peak", "containerPeak", formatSize],
  ];
  const stateOf = (/** @type {number} */ test) =>
    tests.states(test).reduce((all, { word }) => `${all} ${word}`, "");
  return [
    { title: "Test", key: (test) => name[test], show: (test) => [tests.link(test)] },
    { title: "State", key: stateOf, show: (test) => stateTags(tests.states(test)) },
    ...(groups.length > 1 ? [textColumn(groupNoun, (test) => groups[lanes[lane[test]].group], "span")] : []),
    numberColumn(
      "Began",
      (test) => start[test],
      (time) => axis.label(time, SECOND / 10),
    ),
    numberColumn("Took", (test) => length[test], formatLength),
    numberColumn("Rise", (test) => rise[test], formatSize),
    numberColumn("Kept", (test) => kept[test], formatSize),
    ...optional
      .filter(([, figure]) => figures[figure])
      .map(([title, figure, format]) => numberColumn(title, (test) => tests.figure(test, figure), format)),
  ];
}

/**
 * @param {Tests} tests
 * @returns {Column[]}
 */
export function processColumns(tests) {
  const { processes } = tests.data;
  const starterOf = (/** @type {number} */ row) => [processes[row].test].filter((test) => test !== null);
  return [
    textColumn("Command", (row) => processes[row].command, "code"),
    textColumn("Title", (row) => processes[row].title, "code"),
    {
      title: "Started by",
      key: (row) => String(starterOf(row).map((test) => tests.columns.name[test])),
      show: (row) => starterOf(row).map((test) => tests.link(test)),
    },
    numberColumn("Pid", (row) => processes[row].pid, String),
    numberColumn("Peak", (row) => processes[row].peakBytes, formatSize),
    numberColumn("Peak handles", (row) => processes[row].peakHandles, formatCount),
    textColumn("Ending", (row) => processes[row].ending, "span"),
  ];
}
