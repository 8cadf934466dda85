import { address } from "./address.js";
import { button, element } from "./dom.js";
import { formatCount } from "./format.js";

const MORE_ROWS = 200;
const ROWS_WORTH_SEARCHING = 8;

/** Rows of any kind under a search box, a few at a time. The address has the search as `KEY.q`. */
export class Listing {
  /** @type {((row: number) => boolean) | null} what the search matches, if there is one */
  wanted = null;
  /** @type {() => void} */
  onSearch = () => {};
  /** @type {number[] | undefined} */
  #order;
  #limit = 0;

  /**
   * @param {HTMLElement} heading
   * @param {HTMLElement} content it goes under the heading
   * @param {string} key
   * @param {number[]} rows
   * @param {object} options
   * @param {number} options.first how many are shown until more are asked for
   * @param {((row: number) => string | number)[]} options.searched the texts of a row
   * @param {(rows: number[]) => void} options.show
   * @param {AbortSignal} [options.signal]
   */
  constructor(heading, content, key, rows, options) {
    this.options = options;
    /** @type {string[]} by row; made now, so that the first key is answered as fast as the rest */
    this.texts = new Array(rows.reduce((a, b) => Math.max(a, b), 0) + 1);
    for (const row of Int32Array.from(rows).sort())
      this.texts[row] = options.searched.reduce((all, textOf) => `${all} ${textOf(row)}`, "").toLowerCase();
    this.status = element("span", { role: "status" });
    this.more = button("Show more", () => this.#showUpTo(this.#limit + MORE_ROWS));
    const bar = element("div", { class: "bar" });
    heading.replaceWith(bar, content, element("p", { class: "hint" }, this.status, this.more));
    const label = `Search ${heading.textContent}`;
    this.search = element("input", { type: "search", placeholder: "Search", "aria-label": label });
    bar.append(heading, rows.length >= ROWS_WORTH_SEARCHING ? this.search : "");
    this.search.addEventListener("input", () => address.change({ [`${key}.q`]: this.search.value }));
    address.watch([`${key}.q`], () => this.#filter(address.get(`${key}.q`) ?? ""), options.signal);
  }

  /**
   * Nothing is shown until this has been called.
   * @param {number[]} order
   */
  reorder(order) {
    this.#order = order;
    this.refresh();
  }

  refresh() {
    this.#showUpTo(this.#limit);
  }

  /** @param {number} row it is shown, even if the search or the limit would hide it */
  reveal(row) {
    if (this.wanted && !this.wanted(row)) this.#filter("");
    this.#showUpTo(Math.max(this.#limit, (this.#order ?? []).indexOf(row) + 1));
  }

  /** @param {string} query every word of it must occur */
  #filter(query) {
    if (this.search.value !== query) this.search.value = query;
    const { texts } = this;
    const words = query.toLowerCase().match(/\S+/g) ?? [];
    const matches = new Uint8Array(texts.length).fill(1);
    for (const word of words) {
      // In the order of the data, which is several times faster than in that of the listing.
      texts.forEach((text, row) => (matches[row] &&= Number(text.includes(word))));
    }
    this.wanted = words.length > 0 ? (row) => matches[row] === 1 : null;
    this.#showUpTo(this.options.first);
    this.onSearch();
  }

  /** @param {number} limit */
  #showUpTo(limit) {
    this.#limit = limit;
    if (!this.#order) return;
    const matching = this.wanted ? this.#order.filter(this.wanted) : this.#order;
    this.options.show(matching.slice(0, limit));
    const shown = `Showing ${formatCount(Math.min(limit, matching.length))} of ${formatCount(matching.length)}`;
    this.more.hidden = matching.length <= limit;
    this.status.textContent = this.wanted ? `${shown} that match` : this.more.hidden ? "" : shown;
  }
}
