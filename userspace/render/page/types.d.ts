// What page_data.cc writes. Times are microseconds from the start of the timeline.

type Measure = "bytes" | "count" | "percent";

interface Series {
  label: string;
  style: number;
  /** The run whose band it is, as an index into `groups`. */
  group?: number | null;
  values: number[];
}

interface Chart {
  title: string;
  measure: Measure;
  /** What its highest value is called: "peak" for a total, "rise" for a change. */
  highest: string;
  /** A dashed line, such as the size of the RAM. */
  level: number | null;
  levelLabel: string;
  /** The series lie over one another. Otherwise they are stacked, from the bottom up. */
  overlaid: boolean;
  series: Series[];
}

interface Mark {
  time: number;
  kind: "warning" | "critical" | "kill" | "down" | "over" | "change" | "left";
  /** In place of the kind's own. */
  word?: string;
  label: string;
}

interface Curves {
  times: number[];
  /** Each value is the highest since the one before. Otherwise it is a sample of its moment. */
  inSteps: boolean;
  charts: Chart[];
  marks: Mark[];
}

/** A column for each figure; a test is an index into all of them. */
interface TestColumns {
  name: string[];
  /** Which of those with its name it is, from 1. */
  nth: number[];
  lane: number[];
  pid: number[];
  start: number[];
  length: number[];
  rise: number[];
  kept: number[];
  finished: number[];
  blamed: number[];
  /** An index into `outcomes`. */
  outcome: number[];
}

/** `parent` is a test's index plus one. The ends count from where the test began. */
type TestFigure =
  | "parent"
  | "endBytes"
  | "endHandles"
  | "handlesOpened"
  | "handlesLeft"
  | "threadsStarted"
  | "threadsLeft"
  | "processesStarted"
  | "processesLeft"
  | "containerPeak"
  | "cpu";

interface Leftover {
  test: number;
  kind: string;
  /** For its mark. */
  word: string;
  what: string;
  fate: string;
  count: number;
  bytes: number;
  first: number | null;
  last: number | null;
}

interface FindingRow {
  headline: string;
  culprits: number[];
  victims: number[];
}

interface ProcessRow {
  pid: number;
  command: string;
  title: string;
  test: number | null;
  peakBytes: number;
  peakHandles: number;
  ending: string;
}

interface OriginFrame {
  name: string;
  place: string;
  url: string;
  /** It is the project's own code. */
  own: boolean;
  /** It only says that a test ran. */
  folded: boolean;
}

interface Origin {
  finding: number;
  bytes: number;
  /** Outermost first, from one that stands for the finding. */
  frames: OriginFrame[];
}

interface PastRun {
  id: string;
  label: string;
  summary: string;
  links: { label: string; url: string }[];
}

interface PageData extends Curves {
  /** Unix seconds, where times are shown on the wall clock. */
  origin: number | null;
  openAt: number | null;
  /** Of a history, where they take the place of time. */
  runs: PastRun[];
  /** An incident's runs, or a report's shards. */
  groups: string[];
  groupNoun: string;
  groupsShareHost: boolean;
  lanes: { group: number; pid: number | null }[];
  tests: TestColumns;
  outcomes: string[];
  /** A column that would be all zeros is left out. */
  figures: Partial<Record<TestFigure, number[]>>;
  hasTestSamples: boolean;
  /** By test: a time, then bytes and handles above where it began. */
  points: Record<number, [number, number, number][]>;
  leftovers: Leftover[];
  /** Those that tests started. A point is a time and bytes. */
  containers: { test: number; name: string; points: [number, number][] }[];
  /** In the order of the page's articles. */
  findings: FindingRow[];
  processes: ProcessRow[];
  processCount: number;
  origins: Origin[];
}

// What the script passes between its own parts.

interface Axis {
  narrowest: number;
  /** Of the cursor, under the arrow keys. */
  leastStep: number;
  zone: string;
  label(time: number, step: number): string;
  ticks(from: number, to: number, pixels: number): { value: number; label: string }[];
}
