import { roundStep } from "./axis.js";
import { element, firstIndex, themeColor } from "./dom.js";
import { formatMeasure } from "./format.js";
import { Plot } from "./plot.js";

/** @import { View } from "./view.js" */

// A stroke for each series style, so that bands differ without their colours.
const HATCHES = [
  "",
  "M-2 2 2-2M0 8 8 0M6 10l4-4",
  "M3 4h2",
  "M-2 6l4 4M0 0l8 8M6-2l4 4",
  "M0 4h8",
  "M4 0v8",
  "M0 4h8M4 0v8",
];

/** @param {number} style */
function hatchTile(style) {
  const tile = element("canvas", { width: "8", height: "8" });
  const pen = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
  pen.fillStyle = pen.strokeStyle = themeColor(`series-${style}`);
  pen.globalAlpha = 0.22;
  pen.fillRect(0, 0, 8, 8);
  pen.globalAlpha = 0.4;
  pen.stroke(new Path2D(HATCHES[style]));
  return tile;
}

/**
 * @param {number[]} values
 * @param {number} first
 * @param {number} last
 */
function extremesOf(values, first, last) {
  let [lowest, highest] = [values[first], values[first]];
  for (let i = first; i <= last; i++) {
    lowest = Math.min(lowest, values[i]);
    highest = Math.max(highest, values[i]);
  }
  return { lowest, highest };
}

/** One measure along the axis, as bands under a legend that reads out the cursor. */
export class AreaChart {
  #floor = 0;
  #ceiling = 1;

  /**
   * @param {Chart} chart
   * @param {Curves} curves
   * @param {View} view
   * @param {number} height
   * @param {boolean} hasAxis
   */
  constructor(chart, { times, inSteps }, view, height, hasAxis) {
    this.chart = chart;
    this.times = times;
    this.inSteps = inSteps;
    this.view = view;
    this.plot = new Plot(view, `A chart of ${chart.title.toLowerCase()}`, height, hasAxis);
    let sums = times.map(() => 0);
    this.bands = chart.series.map((series) => {
      const below = chart.overlaid ? null : sums;
      sums = series.values.map((value, i) => (chart.overlaid ? Math.max(value, sums[i]) : value + sums[i]));
      const [swatch, reading] = [element("span", { class: "swatch" }), element("b")];
      return {
        series,
        below,
        top: chart.overlaid ? series.values : sums,
        swatch,
        reading,
        color: "",
        tile: element("canvas"),
      };
    });
    this.totals = sums;
    this.summary = element("span", { class: "summary" });
    this.dot = element("div", { class: "dot", hidden: "" });
    const area = element("div", { class: "area" }, this.plot.canvas, this.dot);
    this.figure = element("figure", {}, this.#legend(), area);
  }

  /**
   * The sample that is drawn at a moment. A step holds backwards, since it is the highest figure since the
   * sample before. On a line it is the nearest.
   * @param {number} time
   */
  sampleAt(time) {
    const { times } = this;
    const next = firstIndex(times.length - 1, (i) => times[i] >= time);
    return !this.inSteps && next > 0 && time - times[next - 1] < times[next] - time ? next - 1 : next;
  }

  /**
   * Shows the values at the cursor, or without one the highest in view. Returns them as words.
   * @param {number | null} time
   */
  read(time) {
    const { chart, view } = this;
    const [first, last] = [this.sampleAt(time ?? view.from), this.sampleAt(time ?? view.to)];
    const reading = (/** @type {number[]} */ values) =>
      (time === null ? `${chart.highest} ` : "") +
      formatMeasure(extremesOf(values, first, last).highest, chart.measure);
    this.summary.textContent = chart.overlaid ? "" : reading(this.totals);
    const several = this.bands.length > 1;
    for (const band of this.bands) band.reading.textContent = several ? reading(band.series.values) : "";
    this.dot.hidden = time === null;
    if (time !== null)
      this.dot.style.translate = `${this.plot.xOf(time)}px ${this.#yOf(this.totals[first])}px`;
    const parts = several ? this.bands.map((band) => `${band.series.label} ${band.reading.textContent}`) : [];
    return [`${chart.title} ${this.summary.textContent}`, ...parts].join(", ");
  }

  /** @param {number} width */
  draw(width) {
    const { chart, plot, times, view } = this;
    const first = Math.max(0, this.sampleAt(view.from) - 1);
    const last = Math.min(times.length - 1, this.sampleAt(view.to) + 1);
    this.#fitValues();
    plot.clear(width);
    this.#drawValueAxis();
    plot.inside(() => {
      const outlines = this.bands.map((band) => {
        const color = themeColor(`series-${band.series.style}`);
        if (band.color !== color) band.swatch.replaceChildren((band.tile = hatchTile(band.series.style)));
        band.color = band.swatch.style.borderColor = color;
        const top = this.#outline(band.top, first, last);
        const bottom = this.#outline(band.below ?? times.map(() => 0), first, last);
        plot.pen.fillStyle = plot.pen.createPattern(band.tile, "repeat") ?? "";
        plot.pen.fill(pathThrough([...top, ...bottom.reverse()]));
        return top;
      });
      // Where a band is empty, the edge of the one below it shows.
      const edges = this.bands.map((band, i) => ({ band, outline: outlines[i] }));
      for (const { band, outline } of chart.overlaid ? edges : edges.reverse()) {
        plot.pen.strokeStyle = band.color;
        plot.pen.lineWidth = 1.5;
        plot.pen.lineJoin = "round";
        plot.pen.stroke(pathThrough(outline));
      }
      if (chart.level !== null) this.#drawLevel(chart.level);
    });
  }

  #legend() {
    const entries = this.bands
      .filter(({ series }) => series.label !== "")
      .map(({ series, swatch, reading }) =>
        element("span", { class: "entry" }, swatch, element("span", {}, series.label), reading),
      );
    const inOrder = this.chart.overlaid ? entries : entries.reverse();
    return element("figcaption", {}, element("strong", {}, this.chart.title), this.summary, ...inOrder);
  }

  // The level is drawn only where it would not flatten the curve.
  #fitValues() {
    const { chart, view } = this;
    const { lowest, highest } = extremesOf(this.totals, this.sampleAt(view.from), this.sampleAt(view.to));
    const level = chart.level !== null && highest > chart.level / 3 ? chart.level : 0;
    this.#floor = 1.12 * Math.min(0, lowest);
    this.#ceiling = 1.12 * Math.max(highest, level, chart.measure === "bytes" ? 2 ** 20 : 4);
  }

  /** @param {number} value */
  #yOf(value) {
    return ((this.#ceiling - value) / (this.#ceiling - this.#floor)) * (this.plot.height - 1);
  }

  #drawValueAxis() {
    const { chart, plot } = this;
    const least = ((this.#ceiling - this.#floor) / plot.height) * (plot.height < 100 ? 18 : 28);
    const step = chart.measure === "bytes" ? 2 ** Math.ceil(Math.log2(least)) : roundStep(least);
    for (let value = Math.ceil(this.#floor / step) * step; value <= this.#ceiling; value += step) {
      plot.rule(this.#yOf(value), value === 0 ? "rule" : "grid");
      const label = formatMeasure(value, chart.measure).replace(/[\d.]+(?= )/, (text) =>
        String(Number(text)),
      );
      if (value !== 0) plot.labelInGutter(label, this.#yOf(value));
    }
  }

  /**
   * The corners of a curve. Of the samples in one pixel, only the extremes and the last are kept.
   * @param {number[]} values
   * @param {number} first
   * @param {number} last
   */
  #outline(values, first, last) {
    const { plot, times } = this;
    const xOf = (/** @type {number} */ i) => Math.min(1e6, Math.max(-1e6, plot.xOf(times[i])));
    /** @type {number[][]} */
    const corners = [];
    let before = first > 0 ? xOf(first - 1) : plot.xOf(this.view.first);
    for (let start = first, end = first; start <= last; start = ++end) {
      while (end < last && xOf(end + 1) - xOf(start) < 1) end++;
      const { lowest, highest } = extremesOf(values, start, end);
      if (this.inSteps) corners.push([before, this.#yOf(values[start])]);
      corners.push([xOf(start), this.#yOf(values[start])]);
      before = xOf(end);
      if (end > start) corners.push(...[highest, lowest, values[end]].map((y) => [before, this.#yOf(y)]));
    }
    return corners;
  }

  /** @param {number} level */
  #drawLevel(level) {
    const { chart, plot } = this;
    const y = this.#yOf(level);
    if (y < 0) return;
    plot.rule(y, "ink", [6, 4]);
    plot.pen.fillStyle = themeColor("ink");
    const text = `${chart.levelLabel} ${formatMeasure(level, chart.measure)}`;
    plot.pen.fillText(text, plot.left + 6, y > 16 ? y - 8 : y + 10);
  }
}

/** @param {number[][]} corners */
function pathThrough(corners) {
  const path = new Path2D();
  for (const [x, y] of corners) path.lineTo(x, y);
  return path;
}
