import { element } from "./dom.js";

/** Changes of the same keys that follow one another within this are one step for Back. */
const SAME_STEP_MILLISECONDS = 1000;

/** @typedef {Record<string, string | null>} Changes null and "" remove a key */

/** The view, as `#key=value&…`. Parts change the address and follow it; none tells another directly. */
class Address {
  #values = new URLSearchParams(location.hash.slice(1));
  /** @type {{keys: string[], listener: () => void, signal?: AbortSignal}[]} */
  #watchers = [];
  #lastStep = { keys: "", time: 0 };
  /**
   * Called after a click on one of the page's own links.
   * @type {(changes: Changes) => void}
   */
  onFollow = () => {};

  constructor() {
    addEventListener("hashchange", () => {
      this.#lastStep.keys = "";
      this.#show(new URLSearchParams(location.hash.slice(1)));
    });
    // A link names only its own keys. Followed here, it keeps the rest of the view.
    addEventListener("click", (event) => {
      const link = event.target instanceof Element ? event.target.closest("a[href^='#']") : null;
      if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.follow(Object.fromEntries(new URLSearchParams(link.hash.slice(1))));
    });
  }

  /** @param {string} key */
  get(key) {
    return this.#values.get(key);
  }

  /**
   * Calls the listener now, and whenever one of the keys has changed.
   * @param {string[]} keys
   * @param {() => void} listener
   * @param {AbortSignal} [signal] ends that
   */
  watch(keys, listener, signal) {
    this.#watchers = [...this.#watchers.filter((each) => !each.signal?.aborted), { keys, listener, signal }];
    listener();
  }

  /**
   * Goes to a test, a finding or a section. What belonged to the last one is dropped.
   * @param {Changes} changes
   */
  follow(changes) {
    const ofTest = [...this.#values.keys()].filter((key) => "test" in changes && key.startsWith("test."));
    const dropped = Object.fromEntries([...ofTest, "finding", "section"].map((key) => [key, null]));
    this.#lastStep.keys = "";
    this.change({ ...dropped, ...changes });
    this.onFollow(changes);
  }

  /** @param {Changes} changes */
  change(changes) {
    const values = new URLSearchParams(this.#values);
    for (const [key, value] of Object.entries(changes)) {
      if (value) values.set(key, value);
      else values.delete(key);
    }
    if (String(values) === String(this.#values)) return;
    const step = { keys: String(Object.keys(changes)), time: performance.now() };
    const last = this.#lastStep;
    const continues = step.keys === last.keys && step.time - last.time < SAME_STEP_MILLISECONDS;
    this.#lastStep = step;
    this.#show(values);
    history[continues ? "replaceState" : "pushState"](null, "", fragmentOf(values));
  }

  /** @param {URLSearchParams} values */
  #show(values) {
    const before = this.#values;
    this.#values = values;
    for (const { keys, listener, signal } of this.#watchers) {
      if (!signal?.aborted && keys.some((key) => before.get(key) !== values.get(key))) listener();
    }
  }
}

export const address = new Address();

/**
 * Slashes and colons may stand in a fragment, and test names are full of them.
 * @param {URLSearchParams | Record<string, string>} values
 */
export function fragmentOf(values) {
  return `#${String(new URLSearchParams(values)).replace(/%2F|%3A|%2C/g, decodeURIComponent)}`;
}

/**
 * @param {Record<string, string>} values
 * @param {(Node | string)[]} children
 */
export function linkTo(values, ...children) {
  return element("a", { href: fragmentOf(values) }, ...children);
}
