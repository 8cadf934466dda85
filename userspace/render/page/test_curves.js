import { clamp, firstIndex } from "./dom.js";

/** @import { Tests } from "./tests.js" */

/** A step that is known to the microsecond is still drawn this part of the test wide. */
const THINNEST_STEP = 1 / 200;
const MOST_STEPS_OF_ROW = 16;
const CONTAINER_STYLES = [3, 4, 5, 6];

/**
 * When a test opened the handles that it left. Those of one row are spread from its first to its last.
 * @param {Leftover[]} leftovers
 */
function openings(leftovers) {
  return leftovers.flatMap(({ kind, count, first, last }) => {
    if (kind !== "handles" || first === null || last === null) return [];
    const steps = Math.min(count, MOST_STEPS_OF_ROW);
    return Array.from({ length: steps }, (_, i) => ({
      time: Math.round(first + ((last - first) * i) / Math.max(1, steps - 1)),
      count: Math.round((count * (i + 1)) / steps) - Math.round((count * i) / steps),
    }));
  });
}

/**
 * @param {PageData["containers"]} containers
 * @param {number[]} times
 * @returns {Chart}
 */
function containerChart(containers, times) {
  const series = containers.map(({ name, points }, i) => ({
    label: i < CONTAINER_STYLES.length ? name : "",
    style: CONTAINER_STYLES[i] ?? 0,
    values: times.map((time) => points[firstIndex(points.length, (at) => points[at][0] >= time)]?.[1] ?? 0),
  }));
  return {
    title: "Containers",
    measure: "bytes",
    highest: "peak",
    level: null,
    levelLabel: "",
    overlaid: false,
    series,
  };
}

/**
 * A test's samples, from where it began to where it ended. Each holds from the one before it.
 * @param {Tests} tests
 * @param {number} test
 * @param {number} margin
 */
function samplesOf(tests, test, margin) {
  const samples = (tests.data.points[test] ?? []).map(([time, bytes, handles]) => ({ time, bytes, handles }));
  // The probes report each step, so until the first report the test was where it began.
  if (samples.length > 0) samples.unshift({ time: samples[0].time - margin, bytes: 0, handles: 0 });
  const handles = Math.min(tests.figure(test, "endHandles"), samples.at(-1)?.handles ?? 0);
  samples.push({ time: tests.end(test), bytes: tests.figure(test, "endBytes"), handles });
  // The rise is exact and the steps are not. It came within a step of the highest of them.
  samples.reduce((a, b) => (b.bytes >= a.bytes ? b : a)).bytes = tests.columns.rise[test];
  return samples;
}

/**
 * @param {string} title
 * @param {Measure} measure
 * @param {number} style
 * @param {number[]} values
 * @param {string} levelLabel
 * @param {number} level
 * @returns {Chart}
 */
function riseChart(title, measure, style, values, levelLabel, level) {
  const series = [{ label: "above where the test began", style, values }];
  return {
    title,
    measure,
    highest: "rise",
    level: level > 0 ? level : null,
    levelLabel,
    overlaid: false,
    series,
  };
}

/**
 * A test of a run: its memory and its handles, above where they began.
 * @param {Tests} tests
 * @param {number} test
 * @param {Leftover[]} leftovers
 * @returns {Curves}
 */
export function ownCurves(tests, test, leftovers) {
  const [start, end] = [tests.columns.start[test], tests.end(test)];
  const margin = Math.max(1, Math.round((end - start) * THINNEST_STEP));
  const inside = (/** @type {number} */ time) => clamp(time, start, Math.max(start, end - margin));
  const samples = samplesOf(tests, test, margin).map((sample) => ({ ...sample, time: inside(sample.time) }));
  const opened = openings(leftovers).map(({ time, count }) => ({ time: inside(time), count }));
  const leftBefore = (/** @type {number} */ time) =>
    opened.reduce((sum, each) => sum + (each.time < time ? each.count : 0), 0);
  const containers = tests.data.containers.filter((container) => container.test === test);
  const ofContainers = containers.flatMap(({ points }) => points.map(([time]) => inside(time)));
  const moments = new Set([...[...samples, ...opened].map(({ time }) => time), ...ofContainers]);
  const times = [...moments].sort((a, b) => a - b);

  const endHandles = tests.figure(test, "endHandles");
  const [bytes, handles] = /** @type {number[][]} */ ([[], []]);
  for (const time of times) {
    const next = samples[firstIndex(samples.length - 1, (i) => samples[i].time >= time)];
    const here = [next, ...samples.filter((sample) => sample.time === time)];
    bytes.push(Math.max(...here.map((sample) => sample.bytes)));
    // Samples are coarse, but the moments of the handles that were left are exact.
    const yetToOpen = next === samples.at(-1) ? 0 : leftBefore(next.time) - leftBefore(time);
    const sampled = Math.max(...here.map((sample) => sample.handles)) - yetToOpen;
    handles.push(Math.max(sampled, Math.min(leftBefore(time), endHandles)));
  }
  times.push(end);
  bytes.push(tests.figure(test, "endBytes"));
  handles.push(endHandles);

  const charts = [
    riseChart("Memory", "bytes", 1, bytes, "kept", tests.columns.kept[test]),
    riseChart("Handles", "count", 2, handles, "left", tests.figure(test, "handlesLeft")),
    ...(containers.length > 0 ? [containerChart(containers, times)] : []),
  ];
  /** @type {Mark[]} */
  const marks = leftovers.flatMap(({ first, word, what }) =>
    first === null ? [] : [{ time: clamp(first, start, end), kind: "left", word, label: `left: ${what}` }],
  );
  return { times, inSteps: true, charts, marks: marks.sort((a, b) => a.time - b.time) };
}

/**
 * A test of an incident has no samples of its own. These are its run's, with the marks of that time.
 * @param {Tests} tests
 * @param {number} test
 * @returns {Curves}
 */
export function curvesOfItsRun(tests, test) {
  const { data } = tests;
  const { group } = data.lanes[tests.columns.lane[test]];
  const charts = data.charts
    .map((chart) => ({ ...chart, level: null, series: chart.series.filter((band) => band.group === group) }))
    .filter(({ series }) => series.length > 0);
  return { times: data.times, inSteps: data.inSteps, charts, marks: data.marks };
}
