import { element, firstIndex, themeColor } from "./dom.js";
import { formatMeasure } from "./format.js";
import { AXIS_HEIGHT, linkedGraph } from "./graph.js";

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
export function hatchTile(style) {
  const tile = element("canvas", { width: "8", height: "8" });
  const pen = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
  pen.fillStyle = themeColor("paper");
  pen.fillRect(0, 0, 8, 8);
  pen.fillStyle = pen.strokeStyle = themeColor(`series-${style}`);
  pen.globalAlpha = 0.28;
  pen.fillRect(0, 0, 8, 8);
  pen.globalAlpha = 0.6;
  pen.stroke(new Path2D(HATCHES[style]));
  return tile;
}

/**
 * @param {number} ceiling
 * @param {Measure} measure
 * @param {number} most how many there is room for
 */
function roundTicks(ceiling, measure, most) {
  const least = Math.max(1, ceiling / most);
  const decade = 10 ** Math.floor(Math.log10(least));
  const decimalStep = [1, 2, 5, 10].map((n) => n * decade).find((step) => step >= least) ?? decade;
  const step = measure === "bytes" ? 2 ** Math.ceil(Math.log2(least)) : decimalStep;
  return Array.from({ length: Math.floor(ceiling / step) }, (_, i) => ({
    v: (i + 1) * step,
    label: formatMeasure((i + 1) * step, measure),
  }));
}

/** One measure over time, as stacked bands under a legend that reads out the cursor. */
export class AreaChart {
  /**
   * @param {HTMLElement} parent
   * @param {Chart} chart
   * @param {PageData} data
   * @param {View} view
   */
  constructor(parent, chart, data, view) {
    this.chart = chart;
    this.data = data;
    this.view = view;
    this.topDown = chart.series.toReversed();
    this.totals = data.times.map((_, i) => chart.series.reduce((sum, series) => sum + series.values[i], 0));
    this.swatches = this.topDown.map(() => element("span", { class: "swatch" }));
    this.readings = this.topDown.map(() => element("b"));
    this.summary = element("span", { class: "summary" });

    const isFirst = chart === data.charts[0];
    const box = element("div", { class: "plot", role: "img", "aria-label": `${chart.title} over time` });
    box.style.height = `${isFirst ? 210 + AXIS_HEIGHT : 58}px`;
    parent.append(element("figure", {}, this.#legend(), box));
    this.graph = linkedGraph(box, view, {
      rows: data.times.map((time, i) => [time, ...this.topDown.map((series) => series.values[i])]),
      origin: data.origin,
      labelsTime: isFirst,
      ceiling: () => this.#ceiling(),
      valueTicks: (ceiling) => roundTicks(ceiling, chart.measure, isFirst ? 6 : 2.8),
      draw: (event) => this.#draw(event),
    });
  }

  /** @param {number | null} time where the cursor is, if anywhere */
  read(time) {
    const { times } = this.data;
    const at = time === null ? times.length : firstIndex(times.length, (i) => times[i] >= time);
    const format = (/** @type {number} */ value) => formatMeasure(value, this.chart.measure);
    const known = at < times.length;
    this.summary.textContent = known ? format(this.totals[at]) : `peak ${format(this.#peak())}`;
    this.topDown.forEach(({ values }, i) => (this.readings[i].textContent = known ? format(values[at]) : ""));
    return `${this.chart.title} ${this.summary.textContent}`;
  }

  #legend() {
    const entries = this.topDown.map(({ label }, i) =>
      element("span", { class: "entry" }, this.swatches[i], label, this.readings[i]),
    );
    const needed = entries.length > 1 || this.topDown[0].style === 0 || this.data.origin !== null;
    return element(
      "figcaption",
      {},
      element("strong", {}, this.chart.title),
      this.summary,
      ...(needed ? entries : []),
    );
  }

  #peak() {
    const { times } = this.data;
    const first = firstIndex(times.length, (i) => times[i] >= this.view.from);
    const last = firstIndex(times.length, (i) => times[i] >= this.view.to);
    return this.totals.slice(first, last + 1).reduce((a, b) => Math.max(a, b), 0);
  }

  // The capacity is drawn only where it would not flatten the curve.
  #ceiling() {
    const peak = this.#peak();
    const capacity = this.chart.capacity ?? 0;
    const least = this.chart.measure === "bytes" ? 2 ** 20 : 4;
    return 1.12 * Math.max(peak, peak > capacity / 3 ? capacity : 0, least);
  }

  /** @param {PlotEvent} event */
  #draw({ drawingContext: pen, allSeriesPoints, plotArea, dygraph }) {
    const floor = plotArea.y + plotArea.h;
    // A run's point is the highest since the point before, so it holds backwards.
    const inSteps = this.data.origin === null;
    allSeriesPoints.forEach((points, i) => {
      if (points.length === 0) return;
      const edge = new Path2D();
      const left = inSteps ? plotArea.x : points[0].canvasx;
      let x = left;
      for (const point of points) {
        if (inSteps) edge.lineTo(x, point.canvasy);
        edge.lineTo((x = point.canvasx), point.canvasy);
      }
      const band = new Path2D(edge);
      band.lineTo(x, floor);
      band.lineTo(left, floor);
      const tile = hatchTile(this.topDown[i].style);
      pen.fillStyle = pen.createPattern(tile, "repeat") ?? "";
      pen.fill(band);
      pen.strokeStyle = this.swatches[i].style.borderColor = themeColor(`series-${this.topDown[i].style}`);
      pen.lineWidth = 1.5;
      pen.lineJoin = "round";
      pen.stroke(edge);
      this.swatches[i].replaceChildren(tile);
    });
    if (this.chart.capacity) this.#drawCapacity(pen, plotArea, dygraph.toDomYCoord(this.chart.capacity));
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {PlotEvent["plotArea"]} area
   * @param {number} y
   */
  #drawCapacity(pen, area, y) {
    if (y < area.y) return;
    pen.strokeStyle = pen.fillStyle = themeColor("ink");
    pen.lineWidth = 1;
    pen.setLineDash([6, 4]);
    pen.stroke(new Path2D(`M${area.x} ${Math.round(y) + 0.5}h${area.w}`));
    pen.setLineDash([]);
    pen.font = "11px system-ui, sans-serif";
    pen.fillText(
      `${this.chart.capacityLabel}: ${formatMeasure(this.chart.capacity ?? 0, "bytes")}`,
      area.x + 6,
      y + 14,
    );
  }
}
