import { address, fragmentOf } from "./address.js";
import { element, firstIndex } from "./dom.js";
import { formatCount, formatLength, formatSize } from "./format.js";

/** The page's tests. A test is an index into the columns of the data. */
export class Tests {
  /** @type {{name: string | null, tests: number[]}} */
  #lastNamed = { name: null, tests: [] };

  #weights;

  /** @param {PageData} data */
  constructor(data) {
    const { tests, lanes, findings } = data;
    this.data = data;
    this.columns = tests;
    this.count = tests.name.length;
    this.#weights = tests.rise.map((rise, test) => rise + tests.kept[test] + tests.blamed[test] * 2 ** 50);
    this.harmed = new Set(findings.flatMap(({ victims }) => victims));
    /** @type {number[][]} each in the order of time */
    this.byLane = lanes.map(() => []);
    tests.lane.forEach((lane, test) => this.byLane[lane].push(test));
    for (const lane of this.byLane) lane.sort((a, b) => tests.start[a] - tests.start[b]);
  }

  /** The one that the address names. */
  get chosen() {
    const name = address.get("test");
    return name === null ? null : (this.named(name)[Number(address.get("test.nth") ?? 1) - 1] ?? null);
  }

  /**
   * A name may run more than once.
   * @param {string} name
   */
  named(name) {
    if (name !== this.#lastNamed.name) {
      const tests = [];
      for (let test = -1; (test = this.columns.name.indexOf(name, test + 1)) >= 0;) tests.push(test);
      this.#lastNamed = { name, tests };
    }
    return this.#lastNamed.tests;
  }

  /**
   * @param {number} test
   * @returns {Record<string, string>}
   */
  addressOf(test) {
    const [name, nth] = [this.columns.name[test], this.columns.nth[test]];
    return nth === 1 ? { test: name } : { test: name, "test.nth": String(nth) };
  }

  /**
   * @param {number} test
   * @param {Node | string} label
   */
  link(test, label = element("code", {}, this.columns.name[test])) {
    return element("a", { href: fragmentOf(this.addressOf(test)) }, label);
  }

  /**
   * @param {number} test
   * @param {TestFigure} figure
   */
  figure(test, figure) {
    return this.data.figures[figure]?.[test] ?? 0;
  }

  /** @param {number} test */
  end(test) {
    return this.columns.start[test] + this.columns.length[test];
  }

  /**
   * @param {number} lane
   * @param {number} from
   * @param {number} to
   */
  between(lane, from, to) {
    const all = this.byLane[lane];
    return all.slice(
      firstIndex(all.length, (i) => this.end(all[i]) >= from),
      firstIndex(all.length, (i) => this.columns.start[all[i]] > to),
    );
  }

  /**
   * Sorts the blamed first, and then the heaviest.
   * @type {(a: number, b: number) => number}
   */
  worstFirst = (a, b) => this.#weights[b] - this.#weights[a];

  /** @param {number} test */
  states(test) {
    const { blamed, finished, outcome } = this.columns;
    const states = [];
    if (blamed[test]) states.push({ word: "blamed", tone: "bad" });
    if (this.harmed.has(test)) states.push({ word: "harmed", tone: "warning" });
    if (!finished[test]) states.push({ word: "unfinished", tone: "warning" });
    const result = this.data.outcomes[outcome[test]];
    if (result && result !== "passed") states.push({ word: result, tone: "neutral" });
    return states;
  }

  /** @param {number} test */
  summary(test) {
    const { length, rise, kept } = this.columns;
    const facts = [formatLength(length[test]), `rise ${formatSize(rise[test])}`];
    if (kept[test] > 0) facts.push(`kept ${formatSize(kept[test])}`);
    const handles = this.figure(test, "handlesLeft");
    if (handles > 0) facts.push(`handles left ${formatCount(handles)}`);
    return [...facts, ...this.states(test).map(({ word }) => word)].join(" · ");
  }
}
