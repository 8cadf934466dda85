import { clamp, element, themeColor } from "./dom.js";
import { formatCount } from "./format.js";
import { Plot } from "./plot.js";

/** @import { Tests } from "./tests.js" */
/** @import { View } from "./view.js" */

const TALLEST_LANE = 22;
const LANES_HEIGHT = 360;
const GROUP_TITLE_HEIGHT = 20;
const MOST_GROUP_TITLES = 16;
const GLYPH_WIDTH = 6.7;

/**
 * @param {string} name
 * @param {number} room in characters
 */
function labelThatFits(name, room) {
  if (room < 6) return "";
  if (name.length <= room) return name;
  const own = name.split("::").at(-1) ?? name;
  if (own.length <= room) return own;
  return room < 16 ? "" : `${own.slice(0, room - 1)}…`;
}

/** The tests as bars, in a lane for each worker. */
export class Lanes {
  /** @type {((test: number) => boolean) | null} the tests that a search brings forward */
  wanted = null;
  /** @type {number | null} */
  chosen = null;

  /**
   * @param {Tests} tests
   * @param {View} view
   */
  constructor(tests, view) {
    const { lanes, groups } = tests.data;
    this.tests = tests;
    this.view = view;
    this.laneHeight = Math.min(TALLEST_LANE, LANES_HEIGHT / lanes.length);
    this.titleHeight = groups.length > 1 && groups.length <= MOST_GROUP_TITLES ? GROUP_TITLE_HEIGHT : 0;
    this.tops = lanes.map(({ group }, lane) => lane * this.laneHeight + (group + 1) * this.titleHeight);
    const height = Math.ceil((this.tops.at(-1) ?? 0) + this.laneHeight) + 2;
    this.plot = new Plot(view, "The tests over time", height, true);

    const total = element("span", { class: "summary" }, formatCount(tests.count));
    const caption = element("figcaption", {}, element("strong", {}, "Tests"), total);
    const entry = (/** @type {string} */ word, /** @type {string} */ glyph) =>
      element("span", { class: "entry" }, element("span", { class: `swatch ${word}` }, glyph), word);
    if (tests.columns.blamed.includes(1)) caption.append(entry("blamed", "●"));
    if (tests.harmed.size > 0) caption.append(entry("harmed", "○"));
    this.figure = element("figure", { class: "lanes" }, caption, this.plot.canvas);
  }

  /** @param {number} clientY */
  laneAt(clientY) {
    const y = clientY - this.plot.canvas.getBoundingClientRect().top;
    return this.tops.findIndex((top) => y >= top && y < top + this.laneHeight);
  }

  /**
   * The test at a moment in each lane, worst first. A narrow one counts from `slack` pixels away.
   * @param {number} time
   * @param {number} slack
   * @param {number} onlyLane or -1
   */
  testsAt(time, slack, onlyLane) {
    const { tests } = this;
    const reach = (slack * this.view.width) / this.plot.width;
    const isUnder = (/** @type {number} */ test) =>
      tests.columns.start[test] <= time && time <= tests.end(test) && tests.columns.length[test] > 2 * reach;
    return (onlyLane < 0 ? [...this.tops.keys()] : [onlyLane])
      .flatMap((lane) => {
        const near = tests.between(lane, time - reach, time + reach).sort(tests.worstFirst);
        const isSliver =
          near.length > 0 && tests.columns.blamed[near[0]] && tests.columns.length[near[0]] < reach;
        return (isSliver ? null : near.find(isUnder)) ?? near.slice(0, 1);
      })
      .sort(tests.worstFirst);
  }

  /** @param {number} width */
  draw(width) {
    const { plot, tests, view, wanted } = this;
    const { lanes, groups } = tests.data;
    plot.clear(width);
    lanes.forEach(({ group, pid }, lane) => {
      const top = this.tops[lane];
      if (pid !== null && this.laneHeight >= 12)
        plot.labelInGutter(plot.left > 60 ? `pid ${pid}` : String(pid), top + this.laneHeight / 2 + 1);
      plot.pen.font = "11px ui-monospace, monospace";
      if (this.titleHeight > 0 && group !== lanes[lane - 1]?.group) {
        plot.pen.fillStyle = themeColor("muted");
        plot.pen.fillText(groups[group], plot.left + 4, top - this.titleHeight / 2 + 1);
      }
      // Later passes cover earlier ones, so a test that matters shows however short it was.
      const visible = tests.between(lane, view.from, view.to);
      const forward = wanted ? visible.filter(wanted) : visible;
      const passes = {
        bar: visible,
        accent: wanted ? forward : [],
        warning: tests.harmed.size > 0 ? forward.filter((test) => tests.harmed.has(test)) : [],
        bad: forward.filter((test) => tests.columns.blamed[test]),
      };
      for (const [fill, shown] of Object.entries(passes)) this.#drawBars(shown, top, fill);
    });
    if (this.chosen !== null) this.#outline(this.chosen);
  }

  /** @param {number} time */
  #xOf(time) {
    const { plot } = this;
    return Math.round(clamp(plot.xOf(time), plot.left, plot.left + plot.width));
  }

  /**
   * @param {number[]} shown tests of one lane, in order
   * @param {number} top
   * @param {string} fill
   */
  #drawBars(shown, top, fill) {
    if (shown.length === 0) return;
    const { tests, laneHeight } = this;
    const { pen } = this.plot;
    const { start, name, blamed } = tests.columns;
    const isPlain = fill === "bar";
    const [fillColor, inkColor] = [themeColor(fill), themeColor(isPlain ? "ink" : "paper")];
    const inset = laneHeight < 8 ? 0 : isPlain ? 3 : 1;
    let covered = -Infinity;
    for (const test of shown) {
      if (tests.end(test) <= covered) continue;
      const left = this.#xOf(start[test]);
      const width = Math.max(this.#xOf(tests.end(test)) - left - 1, isPlain ? 1 : 2);
      covered = this.plot.timeAt(left + width);
      pen.fillStyle = fillColor;
      pen.fillRect(left, top + inset, width, Math.max(1, laneHeight - 2 * inset));
      const glyph = blamed[test] ? "● " : tests.harmed.has(test) ? "○ " : "";
      const label = labelThatFits(name[test], Math.floor((width - 8) / GLYPH_WIDTH) - glyph.length);
      if (label === "" || laneHeight < 18) continue;
      pen.fillStyle = inkColor;
      pen.fillText(glyph + label, left + 4, top + laneHeight / 2 + 1, width - 8);
    }
  }

  /** @param {number} test */
  #outline(test) {
    const { plot, tests } = this;
    const [start, end] = [tests.columns.start[test], tests.end(test)];
    if (end < this.view.from || start > this.view.to) return;
    const left = this.#xOf(start);
    plot.pen.strokeStyle = themeColor("accent");
    plot.pen.lineWidth = 2;
    const top = this.tops[tests.columns.lane[test]];
    plot.pen.strokeRect(left - 1, top + 1, this.#xOf(end) - left + 1, Math.max(2, this.laneHeight - 2));
  }
}
