import { address } from "./address.js";
import { AreaChart } from "./chart.js";
import { button, clamp, darkScheme, element } from "./dom.js";
import { Gestures } from "./gestures.js";
import { Lanes } from "./lanes.js";

/** @import { Tests } from "./tests.js" */
/** @import { View } from "./view.js" */

/** @type {Record<Mark["kind"], {glyph: string, word: string}>} */
const MARK_STYLES = {
  warning: { glyph: "△", word: "warning" },
  critical: { glyph: "▲", word: "critical" },
  kill: { glyph: "✕", word: "kill" },
  down: { glyph: "■", word: "host down" },
  over: { glyph: "✓", word: "over" },
  change: { glyph: "◆", word: "change" },
  left: { glyph: "▼", word: "" },
};
const KEYS_HINT = "Drag to zoom, shift-drag to pan. Keys: ← → move, + − zoom, 0 shows all";
const TOUCH_HINT = "Slide a finger to read, pinch to zoom";
const LINES_IN_TIP = 4;
const CURSOR_STEPS = 100;

/** Charts and lanes on one axis, with the marks and the cursor across them. */
export class Timeline {
  /** @type {number | null} */
  #cursor = null;
  /** @type {number[] | null} */
  #chosenSpan = null;
  /** @type {(time: number) => void} for a timeline without lanes */
  onPick = () => {};
  /** @type {(time: number) => (Node | string)[]} more lines for the tip */
  describe = () => [];

  /**
   * @param {HTMLElement} heading already in the page; the timeline goes under it
   * @param {Curves} curves
   * @param {View} view
   * @param {object} options
   * @param {number[]} options.heights of the first chart, and of each other
   * @param {Tests} [options.tests] for the lanes
   * @param {AbortSignal} options.signal says that it has left the page
   */
  constructor(heading, curves, view, { heights, tests, signal }) {
    this.marks = curves.marks;
    this.view = view;
    this.lanes = tests && tests.count > 0 ? new Lanes(tests, view) : null;
    const charts = curves.times.length > 0 ? curves.charts : [];
    this.charts = charts.map((chart, i) => {
      const hasAxis = (i === 0 && charts.length > 3) || (i === charts.length - 1 && !this.lanes);
      return new AreaChart(chart, curves, view, heights[Math.min(i, 1)], hasAxis);
    });
    this.parts = [...this.charts, ...(this.lanes ? [this.lanes] : [])];
    this.plot = this.parts[0].plot;

    this.range = element("output", { class: "range" });
    this.showAll = button("Show all", () => view.showAll());
    this.chosen = element("div", { class: "chosen", hidden: "" });
    this.markLayer = element("div", { class: "marks" });
    this.line = element("div", { class: "cursor", hidden: "" });
    this.tip = element("div", { class: "tip", hidden: "" });
    this.spoken = element("div", { class: "unseen", "aria-live": "polite" });
    const keys = `${KEYS_HINT}${this.lanes ? ", Enter opens a test" : ""}.`;
    this.box = element(
      "div",
      { class: "plots", tabindex: "0", role: "application", "aria-label": `${heading.textContent}. ${keys}` },
      ...this.parts.map((part) => part.figure),
      ...[this.chosen, this.markLayer, this.line, this.tip],
    );
    this.box.classList.toggle("marked", this.marks.length > 0);
    const hints = [
      element("p", { class: "hint for-mouse" }, keys),
      element(
        "p",
        { class: "hint for-touch" },
        `${TOUCH_HINT}${this.lanes ? ", tap a test to open it" : ""}.`,
      ),
    ];
    const toolbar = element("div", { class: "bar" });
    heading.replaceWith(toolbar, this.box, ...hints, this.spoken);
    this.#fillToolbar(toolbar, heading);
    this.#listen(toolbar, signal);
    this.draw();
  }

  /** @param {number[] | null} span from and to, to be marked across the charts */
  choose(span) {
    this.#chosenSpan = span;
    this.draw();
  }

  draw() {
    const { view } = this;
    const width = this.box.clientWidth;
    for (const part of this.parts) part.draw(width);
    this.range.textContent = `${this.#moment(view.from + 1)} to ${this.#moment(view.to)}${view.axis.zone}`;
    this.showAll.setAttribute("aria-disabled", String(view.showsAll));
    this.#placeMarks();
    this.#placeChosen();
    this.#point(this.#cursor);
  }

  /**
   * @param {HTMLElement} toolbar
   * @param {HTMLElement} heading
   */
  #fillToolbar(toolbar, heading) {
    const zoomIn = button("+", () => this.view.zoom(2), { "aria-label": "Zoom in" });
    const zoomOut = button("−", () => this.view.zoom(0.5), { "aria-label": "Zoom out" });
    toolbar.append(heading, this.range, element("span", { class: "buttons" }, zoomIn, zoomOut, this.showAll));
  }

  /**
   * @param {HTMLElement} toolbar
   * @param {AbortSignal} signal
   */
  #listen(toolbar, signal) {
    this.view.onChange = () => this.draw();
    addEventListener("resize", () => this.draw(), { signal });
    darkScheme.addEventListener("change", () => this.draw(), { signal });
    this.box.addEventListener("blur", () => this.#point(null));
    for (const node of [this.box, toolbar]) node.addEventListener("keydown", (event) => this.#press(event));
    // With the focus nowhere, the keys go to the timeline that the mouse is over.
    const pressOver = (/** @type {KeyboardEvent} */ event) =>
      event.target === document.body && this.box.matches(":hover") && this.#press(event);
    addEventListener("keydown", pressOver, { signal });
    new Gestures(this.box, this.plot, {
      point: (time, event) => this.#point(time, event),
      pick: (time, event) => this.#pick(time, event),
    });
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { view } = this;
    let cursor = this.#cursor ?? view.from + view.width / 2;
    if (event.key === "ArrowLeft" || event.key === "ArrowRight") {
      const stride = Math.max(view.width / CURSOR_STEPS, view.axis.leastStep) * (event.shiftKey ? 10 : 1);
      const step = event.key === "ArrowLeft" ? -stride : stride;
      cursor = clamp(cursor + step, view.first, view.last);
      if (cursor < view.from || cursor > view.to) view.show(view.from + step, view.to + step);
    } else if (["+", "=", "-"].includes(event.key)) {
      view.zoom(event.key === "-" ? 0.5 : 2, cursor);
    } else if (event.key === "0") {
      view.showAll();
    } else if (event.key === "Enter" && event.target === this.box) {
      return this.#pick(cursor);
    } else {
      return;
    }
    event.preventDefault();
    const readings = this.#point(cursor);
    this.spoken.textContent = [this.tip.innerText, ...readings].join(". ");
  }

  /**
   * @param {number} time
   * @param {PointerEvent} [event]
   */
  #testsAt(time, event) {
    const lane = event && this.lanes ? this.lanes.laneAt(event.clientY) : -1;
    return this.lanes?.testsAt(time, event?.pointerType === "touch" ? 12 : 3, lane) ?? [];
  }

  /**
   * @param {number} time
   * @param {PointerEvent} [event]
   */
  #pick(time, event) {
    if (time < this.view.from || time > this.view.to) return;
    if (!this.lanes) return this.onPick(time);
    const [test] = this.#testsAt(time, event);
    if (test === undefined || (event && this.lanes.laneAt(event.clientY) < 0)) return;
    this.#point(null);
    address.follow(this.lanes.tests.addressOf(test));
  }

  /** @param {number} time */
  #moment(time) {
    return this.view.axis.label(time, this.view.width / CURSOR_STEPS);
  }

  // A label lies to the left of its line, and has its word only where there is room for it.
  #placeMarks() {
    const { plot, view } = this;
    const nodes = [];
    let [lastLine, lastLabel] = [0, 0];
    for (const { time, kind, word = MARK_STYLES[kind].word } of this.marks) {
      const x = plot.xOf(time);
      const isGrave = kind === "kill" || kind === "down";
      if (time < view.from || time > view.to || (x - lastLine < 2 && kind === "left")) continue;
      const { glyph } = MARK_STYLES[kind];
      let label = x - lastLabel > 20 + 7.5 * word.length ? `${word} ${glyph}` : glyph;
      // The end of the trouble often follows a kill at once, so its label lies to the right.
      if (kind === "over") label = plot.left + plot.width - x > 56 ? `${glyph} ${word}` : "";
      else if (x - lastLabel < 9 && !isGrave) label = "";
      const node = element("div", { class: `mark ${kind}` }, element("span", {}, label));
      node.style.left = `${x}px`;
      nodes.push(node);
      lastLine = x;
      if (label) lastLabel = x;
    }
    this.markLayer.replaceChildren(...nodes);
  }

  #placeChosen() {
    const { plot, view } = this;
    const span = this.#chosenSpan;
    this.chosen.hidden = !span || span[1] < view.from || span[0] > view.to;
    if (!span) return;
    const [left, right] = span.map((time) => plot.xOf(clamp(time, view.from, view.to)));
    this.chosen.style.left = `${left}px`;
    this.chosen.style.width = `${right - left}px`;
  }

  /**
   * Moves the cursor, and returns what the charts read there.
   * @param {number | null} time
   * @param {PointerEvent} [event]
   */
  #point(time, event) {
    const { view, plot } = this;
    const cursor = (this.#cursor = time !== null && time >= view.from && time <= view.to ? time : null);
    const readings = this.charts.map((chart) => chart.read(cursor));
    this.line.hidden = this.tip.hidden = cursor === null;
    if (cursor === null) return readings;

    const isInLane = event && this.lanes && this.lanes.laneAt(event.clientY) >= 0;
    const tests = this.#testsAt(cursor, event);
    this.box.classList.toggle("over-test", Boolean(isInLane) && tests.length > 0);
    this.#fillTip(cursor, tests);
    const x = plot.xOf(cursor);
    const box = this.box.getBoundingClientRect();
    const { offsetWidth, offsetHeight } = this.tip;
    const left = clamp(x > box.width / 2 ? x - 14 - offsetWidth : x + 14, 0, box.width - offsetWidth);
    // A finger hides what is below it.
    const y = event ? event.clientY - box.top : 40;
    const isAbove = isInLane || event?.pointerType === "touch";
    const top = isAbove ? y - 24 - offsetHeight : Math.min(y + 14, box.height - offsetHeight);
    this.line.style.left = `${x}px`;
    this.tip.style.translate = `${left}px ${top}px`;
    return readings;
  }

  /**
   * @param {number} cursor
   * @param {number[]} tests
   */
  #fillTip(cursor, tests) {
    const reach = (6 * this.view.width) / this.plot.width;
    const marks = this.marks.filter(({ time }) => Math.abs(time - cursor) < reach);
    const all = this.lanes?.tests;
    const testLine = (/** @type {number} */ test) => [
      element("code", {}, all?.columns.name[test] ?? ""),
      element("small", {}, all?.summary(test) ?? ""),
    ];
    const lines = [
      ...this.describe(cursor).map((line) => [line]),
      ...marks.slice(0, LINES_IN_TIP).map(({ kind, label }) => [`${MARK_STYLES[kind].glyph} ${label}`]),
      ...tests.slice(0, LINES_IN_TIP).map(testLine),
    ];
    const unlisted = Math.max(0, marks.length - LINES_IN_TIP) + Math.max(0, tests.length - LINES_IN_TIP);
    if (unlisted > 0) lines.push([`and ${unlisted} more`]);
    const title = element("strong", {}, this.#moment(cursor));
    this.tip.replaceChildren(title, ...lines.map((line) => element("div", {}, ...line)));
  }
}
