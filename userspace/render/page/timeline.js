import { AreaChart } from "./chart.js";
import { button, element } from "./dom.js";
import { formatLength, formatMoment, formatSize } from "./format.js";
import { Lanes } from "./lanes.js";
import { View } from "./view.js";

const MARK_GLYPHS = { warning: "△", critical: "▲", kill: "✕", down: "■" };
const MARK_WORDS = { warning: "warning", critical: "critical", kill: "kill", down: "host down" };
const KEYS_HINT = "Drag to zoom, shift-drag to pan. Keys: ← → move, + − zoom, 0 shows all.";
const TESTS_IN_TIP = 4;
const CURSOR_STEPS = 100;

/** The charts and the lanes on one time axis, with the marks and the cursor across them. */
export class Timeline {
  /** @type {number | null} */
  #cursor = null;

  /**
   * @param {HTMLElement} section already in the page, since charts take their size from it
   * @param {PageData} data
   */
  constructor(section, data) {
    this.data = data;
    this.view = new View(data);
    this.range = element("output", { id: "range" });
    this.line = element("div", { class: "cursor", hidden: "" });
    this.tip = element("div", { id: "tip", hidden: "" });
    this.spoken = element("div", { class: "unseen", "aria-live": "polite" });
    this.marks = element("div", { class: "marks" });
    this.plots = element("div", {
      id: "plots",
      tabindex: "0",
      role: "application",
      "aria-label": `Timeline. ${KEYS_HINT}`,
    });
    this.plots.classList.toggle("marked", data.marks.length > 0);
    this.showAll = button("Show all", () => this.view.showAll());
    section.append(this.#toolbar(), this.plots, element("p", { class: "hint" }, KEYS_HINT), this.spoken);

    const charts = data.times.length > 0 ? data.charts : [];
    this.charts = charts.map((chart) => new AreaChart(this.plots, chart, data, this.view));
    this.lanes = data.lanes.length > 0 ? new Lanes(this.plots, data, this.view) : null;
    this.plots.append(this.marks, this.line, this.tip);
    this.#listen();
    this.#refresh();
  }

  /** @param {number} test */
  reveal(test) {
    const [start, length] = [this.data.tests.start[test], this.data.tests.length[test]];
    this.view.show(start - length, start + 2 * length);
    this.plots.scrollIntoView({ block: "center" });
    this.plots.focus({ preventScroll: true });
    this.#point(start + length / 2);
  }

  get #graph() {
    return (this.charts[0] ?? this.lanes).graph;
  }

  #toolbar() {
    const zoomIn = button("+", () => this.view.zoom(2), { "aria-label": "Zoom in" });
    const zoomOut = button("−", () => this.view.zoom(0.5), { "aria-label": "Zoom out" });
    return element(
      "div",
      { class: "bar" },
      element("h2", {}, "Timeline"),
      this.range,
      zoomIn,
      zoomOut,
      this.showAll,
    );
  }

  #listen() {
    this.view.onChange(() => this.#refresh());
    addEventListener("resize", () => this.#redraw());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#redraw());
    this.plots.addEventListener("pointerleave", () => this.#point(null));
    this.plots.addEventListener("blur", () => this.#point(null));
    this.plots.addEventListener("keydown", (event) => this.#press(event));
    this.plots.addEventListener("pointermove", ({ clientX, clientY }) => {
      this.#point(this.#graph.toDataXCoord(clientX - this.plots.getBoundingClientRect().left), clientY);
    });
  }

  #redraw() {
    for (const part of [...this.charts, this.lanes]) part?.graph.resize();
    this.view.show(this.view.from, this.view.to);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { view } = this;
    let cursor = this.#cursor ?? view.from + view.width / 2;
    if (event.key === "ArrowLeft" || event.key === "ArrowRight") {
      const step =
        ((event.key === "ArrowLeft" ? -1 : 1) * (event.shiftKey ? 10 : 1) * view.width) / CURSOR_STEPS;
      cursor = Math.min(view.last, Math.max(view.first, cursor + step));
      if (cursor < view.from || cursor > view.to) view.show(view.from + step, view.to + step);
    } else if (["+", "=", "-"].includes(event.key)) {
      view.zoom(event.key === "-" ? 0.5 : 2, cursor);
    } else if (event.key === "0" || event.key === "Escape") {
      view.showAll();
    } else {
      return;
    }
    event.preventDefault();
    this.#point(cursor);
    const readings = this.charts.map((chart) => chart.read(this.#cursor));
    this.spoken.textContent = [this.tip.innerText, ...readings].join(". ");
  }

  /** @param {number} time */
  #moment(time) {
    return formatMoment(time, this.data.origin, this.view.width / CURSOR_STEPS);
  }

  #refresh() {
    const { from, to, showsAll } = this.view;
    this.range.textContent = `${this.#moment(from)} to ${this.#moment(to)}${this.data.origin === null ? "" : " UTC"}`;
    this.showAll.disabled = showsAll;
    const marks = this.data.marks.filter(({ time }) => time >= from && time <= to);
    this.marks.replaceChildren(...marks.map((mark, i) => this.#markNode(mark, marks[i - 1])));
    this.#point(this.#cursor);
  }

  /**
   * @param {Mark} mark
   * @param {Mark | undefined} previous
   */
  #markNode({ time, kind }, previous) {
    const x = this.#graph.toDomXCoord(time);
    const room = x - (previous ? this.#graph.toDomXCoord(previous.time) : 0);
    const word = room > 16 + 7 * MARK_WORDS[kind].length ? `${MARK_WORDS[kind]} ` : "";
    const node = element("div", { class: `mark ${kind}` }, element("span", {}, word + MARK_GLYPHS[kind]));
    node.style.left = `${x}px`;
    return node;
  }

  /**
   * @param {number | null} time
   * @param {number} clientY
   */
  #point(time, clientY = this.plots.getBoundingClientRect().top + 40) {
    this.#cursor = time !== null && time >= this.view.from && time <= this.view.to ? time : null;
    for (const chart of this.charts) chart.read(this.#cursor);
    this.line.hidden = this.tip.hidden = this.#cursor === null;
    if (this.#cursor === null) return;

    const pixel = this.view.width / this.#graph.getArea().w;
    const cursor = this.#cursor;
    const marks = this.data.marks
      .filter((mark) => Math.abs(mark.time - cursor) < 6 * pixel)
      .slice(0, TESTS_IN_TIP);
    const tests = this.lanes?.testsAt(cursor, pixel, clientY) ?? [];
    this.tip.replaceChildren(
      element("strong", {}, this.#moment(cursor)),
      ...marks.map(({ kind, label }) => element("div", {}, `${MARK_GLYPHS[kind]} ${label}`)),
      ...tests.slice(0, TESTS_IN_TIP).map((test) => this.#testNode(test)),
      tests.length > TESTS_IN_TIP ? `and ${tests.length - TESTS_IN_TIP} more` : "",
    );
    const x = this.#graph.toDomXCoord(cursor);
    const box = this.plots.getBoundingClientRect();
    const left = x > box.width / 2 ? x - 14 - this.tip.offsetWidth : x + 14;
    this.line.style.left = `${x}px`;
    this.tip.style.translate = `${Math.max(0, left)}px ${Math.min(clientY - box.top + 14, box.height - this.tip.offsetHeight - 60)}px`;
  }

  /** @param {number} test */
  #testNode(test) {
    const { name, length, peakKib, keptKib, handlesLeft, finished, blamed } = this.data.tests;
    const facts = [formatLength(length[test]), `peak ${formatSize(peakKib[test] * 1024)}`];
    if (keptKib[test] > 0) facts.push(`kept ${formatSize(keptKib[test] * 1024)}`);
    if (handlesLeft[test]) facts.push(`handles left ${handlesLeft[test]}`);
    if (!finished[test]) facts.push("did not finish");
    const title = element("code", {}, blamed[test] ? `● ${name[test]}` : name[test]);
    return element("div", {}, title, element("small", {}, facts.join(" · ")));
  }
}
