import { address, linkTo } from "./address.js";
import { processColumns, stateTags, testColumns } from "./columns.js";
import { button, copyOf, element, selectAll } from "./dom.js";
import { SECOND, formatCount, formatLength, formatSize } from "./format.js";
import { Grid, numberColumn, slugOf, textColumn, withoutEmptyColumns } from "./grid.js";
import { curvesOfItsRun, ownCurves } from "./test_curves.js";
import { Timeline } from "./timeline.js";
import { View } from "./view.js";

/** @import { Column } from "./grid.js" */
/** @import { Story } from "./story.js" */
/** @import { Tests } from "./tests.js" */

const FIRST_RELATED_ROWS = 8;
const FINDINGS_SHOWN = 20;

/** All that is known of the test that the address names. */
export class TestView {
  #leaving = new AbortController();

  /**
   * @param {HTMLElement} section
   * @param {Tests} tests
   * @param {Story} story
   * @param {Timeline} timeline of the whole page
   */
  constructor(section, tests, story, timeline) {
    this.section = section;
    this.tests = tests;
    this.story = story;
    this.timeline = timeline;
    this.axis = timeline.view.axis;
    addEventListener("keydown", ({ key, target }) => {
      if (key === "Escape" && !(target instanceof HTMLInputElement) && !section.hidden) this.#close();
    });
    address.watch(["test", "test.nth"], () => this.#show());
  }

  #close() {
    address.follow({ test: null });
  }

  #show() {
    const { section, tests, timeline } = this;
    const test = tests.chosen;
    this.#leaving.abort();
    this.#leaving = new AbortController();
    if (timeline.lanes) timeline.lanes.chosen = test;
    timeline.choose(test === null ? null : [tests.columns.start[test], tests.end(test)]);
    section.hidden = address.get("test") === null;
    section.replaceChildren(this.#header(test));
    if (test === null) return void section.append(element("p", {}, "This page has no such test."));

    const leftovers = tests.data.leftovers.filter((row) => row.test === test);
    section.append(this.#facts(test));
    this.#addCharts(test, leftovers);
    this.#addFindings(test);
    this.#addLeftovers(test, leftovers);
    this.#addMentions(test);
    this.#addRelatives(test);
  }

  /** @param {number | null} test */
  #header(test) {
    const { tests } = this;
    const title = element("h2", {}, element("code", {}, address.get("test") ?? ""));
    const buttons = element("span", { class: "buttons" });
    if (test !== null) {
      title.append(" ", ...stateTags(tests.states(test)));
      const lane = tests.byLane[tests.columns.lane[test]];
      const place = lane.indexOf(test);
      if (place > 0) buttons.append(tests.link(lane[place - 1], "← Previous"));
      if (place + 1 < lane.length) buttons.append(tests.link(lane[place + 1], "Next →"));
      buttons.append(button("Zoom to it", () => this.#zoomTo(test)));
    }
    buttons.append(button("Close", () => this.#close()));
    return element("div", { class: "bar" }, title, buttons);
  }

  /** @param {number} test */
  #zoomTo(test) {
    const [start, length] = [this.tests.columns.start[test], this.tests.columns.length[test]];
    this.timeline.view.show(start - length, start + 2 * length);
    this.timeline.box.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} test */
  #facts(test) {
    const { tests, axis } = this;
    const { start, length, rise, kept, pid, lane } = tests.columns;
    const { groups, groupNoun, lanes } = tests.data;
    const known = (/** @type {TestFigure} */ figure, format = formatCount) =>
      tests.figure(test, figure) > 0 && format(tests.figure(test, figure));
    const parent = tests.figure(test, "parent") - 1;
    const facts = {
      Rise: formatSize(rise[test]),
      Kept: formatSize(kept[test]),
      "Containers' peak": known("containerPeak", formatSize),
      "Handles opened": known("handlesOpened"),
      "Handles left": known("handlesLeft"),
      "Threads started": known("threadsStarted"),
      "Threads left": known("threadsLeft"),
      "Processes started": known("processesStarted"),
      "Processes left": known("processesLeft"),
      Began: axis.label(start[test], SECOND / 1000) + axis.zone,
      Took: formatLength(length[test]),
      CPU: known("cpu", formatLength),
      Pid: String(pid[test]),
      [groupNoun]: groups.length > 1 && groups[lanes[lane[test]].group],
      Inside: parent >= 0 && tests.link(parent),
    };
    const nodes = Object.entries(facts).flatMap(([label, value]) =>
      value ? [element("div", {}, element("dt", {}, label), element("dd", {}, value))] : [],
    );
    return element("dl", {}, ...nodes);
  }

  /**
   * @param {string} title
   * @param {Node[]} content
   */
  #addPart(title, ...content) {
    const heading = element("h3", {}, title);
    this.section.append(element("div", { class: "part", "data-part": slugOf(title) }, heading, ...content));
    return heading;
  }

  /**
   * @param {string} title
   * @param {Column[]} columns
   * @param {number[]} rows
   */
  #addGrid(title, columns, rows) {
    if (rows.length === 0) return;
    new Grid(this.#addPart(title), `test.${slugOf(title)}`, withoutEmptyColumns(columns, rows), rows, {
      signal: this.#leaving.signal,
      first: FIRST_RELATED_ROWS,
    });
  }

  /**
   * @param {number} test
   * @param {Leftover[]} leftovers
   */
  #addCharts(test, leftovers) {
    const { tests } = this;
    const { signal } = this.#leaving;
    const hasOwn = tests.data.hasTestSamples;
    const curves = hasOwn ? ownCurves(tests, test, leftovers) : curvesOfItsRun(tests, test);
    if (curves.charts.length === 0 || curves.times.length === 0) return;
    // An incident's kill comes just after the last that is known of its victim.
    const after = hasOwn ? 0 : Math.round(tests.columns.length[test] / 30);
    const extent = { first: tests.columns.start[test], last: tests.end(test) + after };
    const heading = this.#addPart(hasOwn ? "Its memory and handles" : "Its run meanwhile");
    const view = new View("test.zoom", this.axis, extent, signal);
    new Timeline(heading, curves, view, { heights: [130, 70], signal });
  }

  /**
   * @param {number} test
   * @param {Leftover[]} rows
   */
  #addLeftovers(test, rows) {
    const step = this.tests.columns.length[test] / 1000;
    /** @param {number} row */
    const taken = (row) => {
      const labels = [rows[row].first, rows[row].last].map((time) =>
        time === null ? "" : this.axis.label(time, step),
      );
      return [[...new Set(labels)].join(" to ")].filter(Boolean);
    };
    const columns = [
      textColumn("What", (row) => rows[row].what, "code"),
      textColumn("Kind", (row) => rows[row].kind, "span"),
      textColumn("Then", (row) => rows[row].fate, "span"),
      numberColumn("Count", (row) => rows[row].count, formatCount),
      numberColumn("Size", (row) => rows[row].bytes, formatSize),
      {
        title: "Taken at",
        numeric: true,
        key: (/** @type {number} */ row) => rows[row].first ?? 0,
        show: taken,
      },
    ];
    this.#addGrid("What it left", columns, [...rows.keys()]);
  }

  /** @param {number} test */
  #addFindings(test) {
    const { findings } = this.tests.data;
    const roles = /** @type {const} */ ({ "Its findings": "culprits", "What harmed it": "victims" });
    for (const [title, role] of Object.entries(roles)) {
      const own = [...findings.keys()].filter((index) => findings[index][role].includes(test));
      const nodes = own.map((index, place) => {
        const article = this.story.findings[index];
        if (article && place < FINDINGS_SHOWN) return copyOf(article);
        const { headline } = findings[index];
        return element("p", {}, article ? linkTo({ finding: String(index + 1) }, headline) : headline);
      });
      if (nodes.length > 0) this.#addPart(title, ...nodes);
    }
  }

  /**
   * Each row and each stack of the page that names the test.
   * @param {number} test
   */
  #addMentions(test) {
    const namesIt = (/** @type {HTMLElement} */ node) => node.querySelector(`[data-test="${test}"]`);
    for (const { title, table, columns } of this.story.tables) {
      const rows = selectAll(table, "tbody tr").flatMap((row, index) => (namesIt(row) ? [index] : []));
      this.#addGrid(title, columns, rows);
    }
    const stacks = this.story.stacks.filter(namesIt).map(copyOf);
    stacks[0]?.setAttribute("open", "");
    if (stacks.length > 0) this.#addPart("Its stacks", ...stacks);
  }

  /** @param {number} test */
  #addRelatives(test) {
    const { tests } = this;
    const { processes, lanes } = tests.data;
    const columns = testColumns(tests, this.axis);
    const started = [...processes.keys()].filter((row) => processes[row].test === test);
    const ofProcesses = processColumns(tests).filter(({ title }) => title !== "Started by");
    this.#addGrid("Processes that it started", ofProcesses, started);

    const [from, to] = [tests.columns.start[test], tests.end(test)];
    const groupOf = (/** @type {number} */ each) => lanes[tests.columns.lane[each]].group;
    const atOnce = [...lanes.keys()]
      .flatMap((lane) => tests.between(lane, from, to))
      .filter((other) => other !== test && tests.columns.lane[other] !== tests.columns.lane[test])
      .filter((other) => tests.data.groupsShareHost || groupOf(other) === groupOf(test))
      .sort(tests.worstFirst);
    /** @type {(inner: number, outer: number) => boolean} */
    const isInside = (inner, outer) => {
      // A parent always began earlier, so it has a lower index.
      while (inner > outer) inner = tests.figure(inner, "parent") - 1;
      return inner === outer;
    };
    const inside = atOnce.filter((other) => isInside(other, test));
    const beside = atOnce.filter((other) => !isInside(other, test) && !isInside(test, other));
    const again = tests.named(tests.columns.name[test]).filter((other) => other !== test);
    this.#addGrid("Tests inside it", columns, inside);
    this.#addGrid("What ran beside it", columns, beside);
    this.#addGrid("Its other attempts", columns, again);
  }
}
