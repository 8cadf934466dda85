// What page_data.cc writes. Times are microseconds from the start of the timeline.

type Measure = "bytes" | "count" | "percent";

interface Series {
  label: string;
  style: number;
  values: number[];
}

interface Chart {
  title: string;
  measure: Measure;
  capacity: number | null;
  capacityLabel: string;
  /** Stacked, from the bottom up. */
  series: Series[];
}

interface Mark {
  time: number;
  kind: "warning" | "critical" | "kill" | "down";
  label: string;
}

/** A column for each figure; a test is an index into all of them. */
interface Tests {
  name: string[];
  lane: number[];
  start: number[];
  length: number[];
  peakKib: number[];
  keptKib: number[];
  handlesLeft: (number | null)[];
  finished: number[];
  blamed: number[];
}

interface ProcessRow {
  pid: number;
  command: string;
  title: string;
  test: string;
  peakBytes: number;
  peakHandles: number;
  ending: string;
}

interface Origin {
  bytes: number;
  /** Outermost first. */
  frames: { name: string; place: string }[];
}

interface PageData {
  /** Unix seconds, where times are shown on the wall clock. */
  origin: number | null;
  openAt: number | null;
  times: number[];
  charts: Chart[];
  marks: Mark[];
  groups: string[];
  lanes: { group: number; pid: number | null }[];
  tests: Tests;
  processes: ProcessRow[];
  processCount: number;
  origins: Origin[];
}

declare const Dygraph: typeof import("dygraphs").default;
type Graph = import("dygraphs").default;
type GraphOptions = import("dygraphs").dygraphs.Options;

/** What dygraphs hands to a plotter. */
interface PlotEvent {
  dygraph: Graph;
  drawingContext: CanvasRenderingContext2D;
  seriesIndex: number;
  plotArea: { x: number; y: number; w: number; h: number };
  allSeriesPoints: { canvasx: number; canvasy: number }[][];
}
