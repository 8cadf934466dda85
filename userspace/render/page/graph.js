import { themeColor } from "./dom.js";
import { SECOND, formatMoment } from "./format.js";

/** @import { View } from "./view.js" */

export const AXIS_HEIGHT = 22;
const TICK_STEPS = [
  0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800,
];

/**
 * @param {number} from
 * @param {number} to
 * @param {number} pixels
 * @param {number | null} origin
 */
function timeTicks(from, to, pixels, origin) {
  const least = ((to - from) / Math.max(pixels, 100)) * 100;
  const step =
    SECOND * (TICK_STEPS.find((s) => s * SECOND >= least) ?? 3600 * Math.ceil(least / SECOND / 3600));
  const phase = ((origin ?? 0) * SECOND) % step;
  const ticks = [];
  for (let time = Math.ceil((from + phase) / step) * step - phase; time <= to; time += step) {
    ticks.push({ v: time, label: formatMoment(time, origin, step) });
  }
  return ticks;
}

/**
 * A dygraph that follows the view, and moves it when it is dragged or double-clicked.
 * @param {HTMLElement} box
 * @param {View} view
 * @param {object} plot
 * @param {number[][]} plot.rows a time, then a value for each series
 * @param {number | null} plot.origin
 * @param {boolean} plot.labelsTime
 * @param {() => number} plot.ceiling the top of the value axis, for the present view
 * @param {(ceiling: number) => {v: number, label: string}[]} plot.valueTicks
 * @param {(event: PlotEvent) => void} plot.draw
 */
export function linkedGraph(box, view, { rows, origin, labelsTime, ceiling, valueTicks, draw }) {
  /** @returns {GraphOptions} */
  const present = () => ({
    dateWindow: [view.from, view.to],
    valueRange: [0, ceiling()],
    gridLineColor: themeColor("grid"),
    axisLineColor: themeColor("rule"),
  });
  let dragged = false;
  const graph = new Dygraph(box, rows, {
    ...present(),
    labels: rows[0].map((_, column) => `column ${column}`),
    stackedGraph: true,
    legend: "never",
    highlightCircleSize: 0,
    drawHighlightPointCallback: () => {},
    axisLabelFontSize: 11,
    gridLineWidth: 1,
    rightGap: 0,
    xAxisHeight: AXIS_HEIGHT,
    axes: {
      x: {
        drawAxis: labelsTime,
        axisLabelWidth: 90,
        ticker: (from, to, pixels) => timeTicks(from, to, pixels, origin),
      },
      y: { axisLabelWidth: 72, ticker: (_, top) => valueTicks(top) },
    },
    plotter: (/** @type {PlotEvent} */ event) => event.seriesIndex === 0 && draw(event),
    // Zooming and panning both end in a redraw, which is where the other charts learn of them.
    drawCallback: (drawn) => dragged && follow(drawn),
  });

  /** @param {Readonly<Graph>} drawn */
  function follow(drawn) {
    const [from, to] = drawn.xAxisRange();
    if (from !== view.from || to !== view.to || drawn.yAxisRange()[1] !== ceiling()) {
      queueMicrotask(() => view.show(from, to));
    }
  }

  box.addEventListener("pointerdown", () => (dragged = true));
  box.addEventListener("pointerleave", (event) => (dragged &&= event.buttons !== 0));
  box.addEventListener("dblclick", (event) => (event.stopPropagation(), view.showAll()), { capture: true });
  view.onChange(() => {
    const wasDragged = dragged;
    dragged = false;
    graph.updateOptions(present());
    dragged = wasDragged;
  });
  return graph;
}
