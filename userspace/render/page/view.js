import { SECOND } from "./format.js";

const NARROWEST_VIEW = 2000;

/** The stretch of time that every chart shows. */
export class View {
  /** @type {(() => void)[]} */
  #listeners = [];

  /** @param {PageData} data */
  constructor({ times, tests, marks, openAt }) {
    let last = Math.max(times.at(-1) ?? 0, marks.at(-1)?.time ?? 0, SECOND / 100);
    tests.start.forEach((start, test) => (last = Math.max(last, start + tests.length[test])));
    // A test may have begun long before the first point, and there is nothing to draw there.
    this.first = openAt === null ? 0 : Math.min(times[0] ?? 0, last - NARROWEST_VIEW);
    this.from = Math.min(Math.max(this.first, openAt ?? 0), last - NARROWEST_VIEW);
    this.last = last + (last - this.from) / 60;
    this.to = this.last;
  }

  get width() {
    return this.to - this.from;
  }

  get showsAll() {
    return this.from <= this.first && this.to >= this.last;
  }

  /** @param {() => void} listener */
  onChange(listener) {
    this.#listeners.push(listener);
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  show(from, to) {
    const width = Math.min(Math.max(to - from, NARROWEST_VIEW), this.last - this.first);
    this.from = Math.max(this.first, Math.min((from + to - width) / 2, this.last - width));
    this.to = width === this.last - this.first ? this.last : this.from + width;
    for (const listener of this.#listeners) listener();
  }

  showAll() {
    this.show(this.first, this.last);
  }

  /**
   * @param {number} factor
   * @param {number} anchor the moment that stays where it is
   */
  zoom(factor, anchor = this.from + this.width / 2) {
    this.show(anchor - (anchor - this.from) / factor, anchor + (this.to - anchor) / factor);
  }
}
