import { clamp } from "./dom.js";
import { SECOND } from "./format.js";

const TICK_SPACING = 76;
const CLOCK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600].map((step) => step * SECOND);

/**
 * The least of 1, 2, 5, 10, 20… that is at least `least`.
 * @param {number} least
 */
export function roundStep(least) {
  const decade = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
}

/**
 * Time in microseconds. It reads in UTC where there is an origin, and else from the start.
 * @implements {Axis}
 */
export class TimeAxis {
  narrowest = 200;
  leastStep = 1;

  /** @param {number | null} origin in Unix seconds */
  constructor(origin) {
    this.origin = origin;
    this.zone = origin === null ? "" : " UTC";
  }

  /**
   * @param {number} time
   * @param {number} step the label is fine enough to tell this much apart
   */
  label(time, step) {
    const decimals = clamp(Math.ceil(-Math.log10(step / SECOND)), 0, this.origin === null ? 5 : 3);
    if (this.origin === null && time < 60 * SECOND) return `${(time / SECOND).toFixed(decimals)} s`;
    const clock = new Date(Math.floor((this.origin ?? 0) * 1000 + time / 1000 + 0.01)).toISOString();
    const text = clock.slice(11, decimals > 0 ? 20 + Math.min(decimals, 3) : 19);
    return this.origin === null ? text.replace(/^00:0?/, "") : text;
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {number} pixels
   */
  ticks(from, to, pixels) {
    const least = Math.max(((to - from) / pixels) * TICK_SPACING, this.origin === null ? 10 : 1000);
    const hours = 3600 * SECOND * Math.ceil(least / SECOND / 3600);
    const step = least < SECOND ? roundStep(least) : (CLOCK_STEPS.find((each) => each >= least) ?? hours);
    const phase = ((this.origin ?? 0) * SECOND) % step;
    const ticks = [];
    for (let time = Math.ceil((from + phase) / step) * step - phase; time <= to; time += step)
      ticks.push({ value: time, label: this.label(time, step) });
    return ticks;
  }
}

/**
 * Runs side by side, each a second wide.
 * @implements {Axis}
 */
export class RunAxis {
  narrowest = SECOND;
  leastStep = SECOND;
  zone = "";

  /** @param {PastRun[]} runs */
  constructor(runs) {
    this.runs = runs;
  }

  /** @param {number} time */
  indexAt(time) {
    return clamp(Math.ceil(time / SECOND) - 1, 0, this.runs.length - 1);
  }

  /** @param {number} time */
  label(time) {
    return this.runs[this.indexAt(time)].label;
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {number} pixels
   */
  ticks(from, to, pixels) {
    const step = SECOND * roundStep(((to - from) / SECOND / pixels) * TICK_SPACING);
    const ticks = [];
    for (let time = Math.floor(from / step) * step + SECOND / 2; time <= to; time += step) {
      if (time >= from) ticks.push({ value: time, label: this.label(time) });
    }
    return ticks;
  }
}
