import { element, firstIndex, themeColor } from "./dom.js";
import { formatCount } from "./format.js";
import { AXIS_HEIGHT, linkedGraph } from "./graph.js";

/** @import { View } from "./view.js" */

const TALLEST_LANE = 22;
const LANES_HEIGHT = 360;
const GROUP_TITLE_HEIGHT = 20;
const GLYPH_WIDTH = 6.7;

/**
 * @param {string} name
 * @param {number} room in characters
 */
function labelThatFits(name, room) {
  if (name.length <= room) return name;
  const own = name.split("::").at(-1) ?? name;
  if (own.length <= room) return own;
  return room < 16 ? "" : `${own.slice(0, room - 1)}…`;
}

/** The tests as bars, in a lane for each worker. */
export class Lanes {
  /** @type {((test: number) => boolean) | null} */
  #wanted = null;

  /**
   * @param {HTMLElement} parent
   * @param {PageData} data
   * @param {View} view
   */
  constructor(parent, data, view) {
    const { tests, lanes, groups } = data;
    this.data = data;
    this.view = view;
    this.laneHeight = Math.min(TALLEST_LANE, LANES_HEIGHT / lanes.length);
    this.titleHeight = groups.length > 1 && groups.length <= 12 ? GROUP_TITLE_HEIGHT : 0;
    this.tops = lanes.map(({ group }, lane) => lane * this.laneHeight + (group + 1) * this.titleHeight);
    /** @type {number[][]} */
    this.byLane = lanes.map(() => []);
    tests.lane.forEach((lane, test) => this.byLane[lane].push(test));
    for (const lane of this.byLane) lane.sort((a, b) => tests.start[a] - tests.start[b]);

    const height = Math.ceil((this.tops.at(-1) ?? 0) + this.laneHeight) + 2;
    this.box = element("div", { class: "plot lanes", role: "img", "aria-label": "Tests over time" });
    this.box.style.height = `${height + AXIS_HEIGHT}px`;
    const total = element("span", { class: "summary" }, formatCount(tests.name.length));
    const blamed = element(
      "span",
      { class: "entry" },
      element("span", { class: "swatch blamed" }, "●"),
      "blamed",
    );
    const caption = element("figcaption", {}, element("strong", {}, "Tests"), total);
    if (tests.blamed.includes(1)) caption.append(blamed);
    parent.append(element("figure", {}, caption, this.box));
    this.graph = linkedGraph(this.box, view, {
      rows: [view.first, view.last].map((time) => [time, 0]),
      origin: data.origin,
      labelsTime: true,
      ceiling: () => 1,
      valueTicks: () => [],
      draw: (event) => this.#draw(event),
    });
    if (this.laneHeight >= 12) this.box.append(...lanes.map(({ pid }, lane) => this.#label(pid, lane)));
  }

  /** @param {((test: number) => boolean) | null} wanted the tests to bring forward, or null for all */
  highlight(wanted) {
    this.#wanted = wanted;
    this.graph.updateOptions({});
  }

  /**
   * The tests that ran within `slack` of a moment: in the lane at `clientY` if there is one, else in all.
   * @param {number} time
   * @param {number} slack
   * @param {number} clientY
   */
  testsAt(time, slack, clientY) {
    const y = clientY - this.box.getBoundingClientRect().top;
    const pointed = this.tops.findIndex((top) => y >= top && y < top + this.laneHeight);
    const { blamed, peakKib } = this.data.tests;
    const byInterest = (/** @type {number} */ a, /** @type {number} */ b) =>
      blamed[b] - blamed[a] || peakKib[b] - peakKib[a];
    return (pointed < 0 ? this.byLane : [this.byLane[pointed]])
      .flatMap((lane) =>
        this.#between(lane, time - slack, time + slack)
          .sort(byInterest)
          .slice(0, 1),
      )
      .sort(byInterest);
  }

  /**
   * @param {number[]} lane
   * @param {number} from
   * @param {number} to
   */
  #between(lane, from, to) {
    const { start, length } = this.data.tests;
    return lane.slice(
      firstIndex(lane.length, (i) => start[lane[i]] + length[lane[i]] >= from),
      firstIndex(lane.length, (i) => start[lane[i]] > to),
    );
  }

  /**
   * @param {number | null} pid
   * @param {number} lane
   */
  #label(pid, lane) {
    const label = element("div", { class: "lane-label" }, pid === null ? "" : `pid ${pid}`);
    label.style.top = `${this.tops[lane]}px`;
    label.style.lineHeight = `${this.laneHeight}px`;
    return label;
  }

  /** @param {PlotEvent} event */
  #draw({ drawingContext: pen, plotArea }) {
    const { tests, lanes, groups } = this.data;
    const wanted = this.#wanted ?? (() => true);
    pen.font = "11px ui-monospace, monospace";
    pen.textBaseline = "middle";
    this.byLane.forEach((lane, index) => {
      const { group } = lanes[index];
      if (this.titleHeight > 0 && group !== lanes[index - 1]?.group) {
        pen.fillStyle = themeColor("muted");
        pen.fillText(groups[group], plotArea.x + 4, this.tops[index] - this.titleHeight / 2 + 1);
      }
      // Later passes cover earlier ones, so a test that matters shows however short it was.
      const visible = this.#between(lane, this.view.from, this.view.to);
      const blamed = visible.filter((test) => tests.blamed[test] && wanted(test));
      this.#drawBars(pen, plotArea, visible, "bar", "ink");
      if (this.#wanted) this.#drawBars(pen, plotArea, visible.filter(wanted), "accent", "paper");
      this.#drawBars(pen, plotArea, blamed, "bad", "paper");
    });
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {PlotEvent["plotArea"]} area
   * @param {number[]} shown tests of one lane, in order
   * @param {string} fill
   * @param {string} ink
   */
  #drawBars(pen, area, shown, fill, ink) {
    if (shown.length === 0) return;
    const { start, length, name, lane, blamed } = this.data.tests;
    const [fillColor, inkColor] = [themeColor(fill), themeColor(ink)];
    const toX = (/** @type {number} */ time) =>
      area.x + Math.round(Math.min(1, Math.max(0, (time - this.view.from) / this.view.width)) * area.w);
    const inset = this.laneHeight < 8 ? 0 : fill === "bar" ? 3 : 1;
    const top = this.tops[lane[shown[0]]];
    let covered = 0;
    for (const test of shown) {
      const left = toX(start[test]);
      const width = Math.max(toX(start[test] + length[test]) - left - 1, fill === "bar" ? 1 : 2);
      if (left + width <= covered) continue;
      covered = left + width;
      pen.fillStyle = fillColor;
      pen.fillRect(left, top + inset, width, Math.max(1, this.laneHeight - 2 * inset));
      const room = Math.floor((width - 8) / GLYPH_WIDTH) - (blamed[test] ? 2 : 0);
      const label = labelThatFits(name[test], room);
      if (label === "" || this.laneHeight < 18) continue;
      pen.fillStyle = inkColor;
      pen.fillText(blamed[test] ? `● ${label}` : label, left + 4, top + this.laneHeight / 2 + 1, width - 8);
    }
  }
}
