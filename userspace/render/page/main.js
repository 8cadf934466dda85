import { address, linkTo } from "./address.js";
import { RunAxis, TimeAxis } from "./axis.js";
import { processColumns, testColumns } from "./columns.js";
import { element, selectAll } from "./dom.js";
import { Flame } from "./flame.js";
import { formatCount } from "./format.js";
import { Grid, withoutEmptyColumns } from "./grid.js";
import { linkRuns } from "./history.js";
import { Story } from "./story.js";
import { TestView } from "./test_view.js";
import { Tests } from "./tests.js";
import { Timeline } from "./timeline.js";
import { View } from "./view.js";

const main = /** @type {HTMLElement} */ (document.querySelector("main"));

/** @returns {Promise<PageData>} */
async function readData() {
  const { type, text } = /** @type {HTMLScriptElement} */ (document.getElementById("data"));
  if (type === "application/json") return JSON.parse(text);
  const binary = atob(text);
  const packed = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) packed[i] = binary.charCodeAt(i);
  return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/**
 * Returns its heading.
 * @param {string} id
 * @param {string} title
 * @param {string} shortTitle
 * @param {"append" | "prepend"} where
 */
function addSection(id, title, shortTitle = title, where = "append") {
  const heading = element("h2", {}, title);
  main[where](element("section", { id, "data-title": shortTitle }, heading));
  return heading;
}

/** @param {Tests} tests */
function extentOf({ data, count, columns }) {
  let last = Math.max(data.times.at(-1) ?? 0, data.marks.at(-1)?.time ?? 0);
  for (let test = 0; test < count; test++) last = Math.max(last, columns.start[test] + columns.length[test]);
  // An incident's test may have begun long before the first sample, and there is nothing to draw there.
  const first = data.inSteps ? 0 : (data.times[0] ?? 0);
  const opening = Math.max(first, data.openAt ?? 0);
  return { first, opening, last: data.runs.length > 0 ? last : Math.round(last + (last - opening) / 60) };
}

/** @param {Tests} tests */
function addTimeline(tests) {
  const { data } = tests;
  const { signal } = new AbortController();
  const axis = data.runs.length > 0 ? new RunAxis(data.runs) : new TimeAxis(data.origin);
  const heading = addSection(
    "timeline",
    axis instanceof RunAxis ? "Trend" : "Timeline",
    undefined,
    "prepend",
  );
  const view = new View("zoom", axis, extentOf(tests), signal);
  const heights = axis instanceof RunAxis ? [110, 110] : [data.origin !== null ? 200 : 160, 56];
  const timeline = new Timeline(heading, data, view, { heights, tests, signal });
  if (axis instanceof RunAxis) linkRuns(timeline, axis);
  return timeline;
}

/**
 * @param {Tests} tests
 * @param {Timeline} timeline
 */
function addTests(tests, timeline) {
  const rows = [...tests.columns.name.keys()].sort(tests.worstFirst);
  let chosen = tests.chosen;
  const { listing } = new Grid(
    addSection("tests", "Tests"),
    "tests",
    testColumns(tests, timeline.view.axis),
    rows,
    {
      isCurrent: (test) => test === chosen,
    },
  );
  listing.onSearch = () => {
    if (timeline.lanes) timeline.lanes.wanted = listing.wanted;
    timeline.lanes?.draw(timeline.plot.left + timeline.plot.width);
  };
  if (listing.wanted) listing.onSearch();
  address.watch(["test", "test.nth"], () => {
    chosen = tests.chosen;
    listing.refresh();
  });
}

/** @param {Tests} tests */
function addProcesses(tests) {
  const { processes, processCount } = tests.data;
  const part = `: ${formatCount(processes.length)} of ${formatCount(processCount)}`;
  const heading = addSection(
    "processes",
    `Processes${processes.length < processCount ? part : ""}`,
    "Processes",
  );
  const rows = [...processes.keys()];
  new Grid(heading, "processes", withoutEmptyColumns(processColumns(tests), rows), rows);
}

function addContents() {
  const links = selectAll(main, "section[data-title]").map(({ id, dataset }) =>
    linkTo({ section: id }, dataset.title ?? ""),
  );
  if (links.length > 2) main.before(element("nav", { "aria-label": "Sections" }, ...links));
}

/**
 * Brings what a link leads to into sight, and the focus with it.
 * @param {(key: string) => string | null | undefined} valueOf
 */
function goToTarget(valueOf) {
  const finding = valueOf("finding") && `finding-${valueOf("finding")}`;
  const id = valueOf("section") ?? finding ?? (valueOf("test") && "test");
  const target = id ? document.getElementById(id) : null;
  if (!target) return;
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
  const { top } = target.getBoundingClientRect();
  if (id !== "test" || top < 0 || top > 0.6 * innerHeight) target.scrollIntoView();
}

/** @param {PageData} data */
function buildPage(data) {
  document.getElementById("unscripted")?.remove();
  const tests = new Tests(data);
  const story = new Story(main, tests);
  if (data.origins.length > 0)
    new Flame(addSection("taken", "Where the memory was taken", "Flame graph"), tests);
  const timeline = data.times.length > 0 || tests.count > 0 ? addTimeline(tests) : null;
  if (timeline && tests.count > 0) {
    addTests(tests, timeline);
    const section = element("section", { id: "test", "aria-label": "The chosen test" });
    document.getElementById("timeline")?.after(section);
    new TestView(section, tests, story, timeline);
  }
  if (data.processes.length > 0) addProcesses(tests);
  addContents();
  const { title } = document;
  address.watch(["test"], () => (document.title = [address.get("test"), title].filter(Boolean).join(" · ")));
  address.onFollow = (changes) => goToTarget((key) => changes[key]);
  goToTarget((key) => address.get(key));
}

buildPage(await readData());
performance.mark("ready");
