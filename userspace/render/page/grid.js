import { button, element } from "./dom.js";
import { formatCount } from "./format.js";

const FIRST_ROWS = 25;
const MORE_ROWS = 200;
const ROWS_WORTH_SEARCHING = 8;

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {boolean} [numeric]
 * @property {(row: number) => string | number} key what it is sorted by, and searched if that is text
 * @property {(row: number) => (Node | string)[]} show
 */

/** A table that sorts and searches. Only the rows in sight exist, so it may have any number. */
export class Grid {
  #limit = FIRST_ROWS;
  /** @type {((row: number) => boolean) | null} */
  #wanted = null;
  /** @type {string[] | undefined} */
  #texts;
  /** @type {(wanted: ((row: number) => boolean) | null) => void} */
  onSearch = () => {};

  /**
   * @param {HTMLElement} heading the grid goes under it
   * @param {Column[]} columns
   * @param {number[]} order the rows, as they are first listed
   */
  constructor(heading, columns, order) {
    this.columns = columns;
    this.order = order;
    this.body = element("tbody");
    this.status = element("span", { role: "status" });
    this.more = button("Show more", () => this.#render((this.#limit += MORE_ROWS)));
    this.headers = columns.map((column, index) =>
      element(
        "th",
        { scope: "col", class: column.numeric ? "number" : "" },
        button(column.title, () => this.#sort(index)),
      ),
    );
    const table = element("table", {}, element("thead", {}, element("tr", {}, ...this.headers)), this.body);
    const bar = element("div", { class: "bar" });
    heading.replaceWith(
      bar,
      element("div", { class: "scroller" }, table),
      element("p", { class: "hint" }, this.status, this.more),
    );
    bar.append(heading);
    if (order.length >= ROWS_WORTH_SEARCHING) {
      const search = element("input", {
        type: "search",
        placeholder: "Search",
        "aria-label": `Search ${heading.textContent}`,
      });
      search.addEventListener("input", () => this.#search(search.value));
      bar.append(search);
    }
    this.#render(FIRST_ROWS);
  }

  /** @param {string} query every word of it must occur */
  #search(query) {
    const words = query.toLowerCase().split(/\s+/).filter(Boolean);
    const textual = this.columns.filter((column) => !column.numeric);
    const texts = (this.#texts ??= this.order.map((_, row) =>
      textual
        .map(({ key }) => key(row))
        .join(" ")
        .toLowerCase(),
    ));
    const matches = texts.map((text) => words.every((word) => text.includes(word)));
    this.#wanted = words.length > 0 ? (row) => matches[row] : null;
    this.#render((this.#limit = FIRST_ROWS));
    this.onSearch(this.#wanted);
  }

  /** @param {number} index */
  #sort(index) {
    const { key, numeric } = this.columns[index];
    const before = this.headers[index].getAttribute("aria-sort");
    const descending = before ? before === "ascending" : numeric;
    for (const header of this.headers) header.removeAttribute("aria-sort");
    this.headers[index].setAttribute("aria-sort", descending ? "descending" : "ascending");
    const keys = this.order.map((_, row) => key(row));
    this.order.sort(
      (a, b) => (descending ? -1 : 1) * (Number(keys[a] > keys[b]) - Number(keys[a] < keys[b])),
    );
    this.#render(this.#limit);
  }

  /** @param {number} limit */
  #render(limit) {
    const matching = this.#wanted ? this.order.filter(this.#wanted) : this.order;
    const cellsOf = (/** @type {number} */ row) =>
      this.columns.map(({ show, numeric }) =>
        element("td", numeric ? { class: "number" } : {}, ...show(row)),
      );
    this.body.replaceChildren(...matching.slice(0, limit).map((row) => element("tr", {}, ...cellsOf(row))));
    const shown = `Showing ${formatCount(Math.min(limit, matching.length))} of ${formatCount(matching.length)}`;
    this.more.hidden = matching.length <= limit;
    this.status.textContent = this.#wanted ? `${shown} that match` : this.more.hidden ? "" : shown;
  }
}

/**
 * Turns a table that came with the page, under a heading, into a grid.
 * @param {HTMLTableElement} table
 */
export function adoptTable(table) {
  const rows = [...table.tBodies[0].rows];
  const columns = [...table.rows[0].cells].map((header, index) => {
    const numeric = header.classList.contains("number");
    const cell = (/** @type {number} */ row) => rows[row].cells[index];
    return /** @type {Column} */ ({
      title: header.textContent,
      numeric,
      key: (row) => (numeric ? Number(cell(row).dataset.number ?? 0) : (cell(row).textContent ?? "")),
      show: (row) => [...cell(row).cloneNode(true).childNodes],
    });
  });
  const heading = /** @type {HTMLElement} */ (table.previousElementSibling);
  table.remove();
  return new Grid(heading, columns, [...rows.keys()]);
}
