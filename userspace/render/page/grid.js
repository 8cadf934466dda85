import { address } from "./address.js";
import { button, copyOf, element } from "./dom.js";
import { Listing } from "./listing.js";

const FIRST_ROWS = 25;
const LONGEST_UNBROKEN_CELL = 20;

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {boolean} [numeric]
 * @property {(row: number) => string | number} key what it is sorted by, and searched if that is text
 * @property {(row: number) => (Node | string)[]} show
 */

/** @param {string} title */
export function slugOf(title) {
  return title.toLowerCase().replaceAll(/[^a-z0-9]+/g, "-");
}

/**
 * A table that sorts and searches. Only the rows in sight exist, so it may have any number. The address has
 * its order as `KEY.sort=column`, or `-column` for the highest first.
 */
export class Grid {
  /**
   * @param {HTMLElement} heading the grid goes under it
   * @param {string} key
   * @param {Column[]} columns
   * @param {number[]} rows as they are first listed
   * @param {{signal?: AbortSignal, first?: number, isCurrent?: (row: number) => boolean}} options
   */
  constructor(heading, key, columns, rows, { signal, first = FIRST_ROWS, isCurrent = () => false } = {}) {
    this.sortKey = `${key}.sort`;
    this.columns = columns;
    this.rows = rows;
    this.isCurrent = isCurrent;
    this.headers = columns.map((column) =>
      element(
        "th",
        { scope: "col", class: column.numeric ? "number" : "" },
        button(column.title, () => this.#chooseOrder(column)),
      ),
    );
    const body = element("tbody");
    const table = element("table", {}, element("thead", {}, element("tr", {}, ...this.headers)), body);
    this.listing = new Listing(heading, element("div", { class: "scroller" }, table), key, rows, {
      first,
      signal,
      searched: columns.filter(({ numeric }) => !numeric).map(({ key }) => key),
      show: (shown) => body.replaceChildren(...shown.map((row) => this.#rowNode(row))),
    });
    address.watch([this.sortKey], () => this.#sort(), signal);
  }

  /** @param {number} row */
  #rowNode(row) {
    const cells = this.columns.map(({ show, numeric, title }) => {
      const cell = element("td", { class: numeric ? "number" : "", "data-title": title }, ...show(row));
      cell.classList.toggle("short", cell.textContent.length <= LONGEST_UNBROKEN_CELL);
      return cell;
    });
    return element("tr", this.isCurrent(row) ? { "aria-current": "true" } : {}, ...cells);
  }

  /** @param {Column} column */
  #chooseOrder({ title, numeric }) {
    const orders = [slugOf(title), `-${slugOf(title)}`];
    if (numeric) orders.reverse();
    address.change({ [this.sortKey]: orders[address.get(this.sortKey) === orders[0] ? 1 : 0] });
  }

  #sort() {
    const order = address.get(this.sortKey) ?? "";
    const sign = order.startsWith("-") ? -1 : 1;
    const index = this.columns.findIndex(({ title }) => slugOf(title) === order.replace(/^-/, ""));
    for (const header of this.headers) header.removeAttribute("aria-sort");
    if (index < 0) return this.listing.reorder(this.rows);
    this.headers[index].setAttribute("aria-sort", sign < 0 ? "descending" : "ascending");
    const keyed = this.rows.map((row) => ({ row, key: this.columns[index].key(row) }));
    keyed.sort((a, b) => (a.key === b.key ? 0 : a.key > b.key ? sign : -sign));
    this.listing.reorder(keyed.map(({ row }) => row));
  }
}

/**
 * The columns of a table that came with the page.
 * @param {HTMLTableElement} table
 * @returns {Column[]}
 */
export function columnsOf(table) {
  const rows = [...table.tBodies[0].rows];
  return [...table.rows[0].cells].map((header, index) => {
    const numeric = header.classList.contains("number");
    const cell = (/** @type {number} */ row) => rows[row].cells[index];
    const hasChanges = rows.some((_, row) => cell(row).dataset.change);
    const keyOf = (/** @type {HTMLElement} */ { dataset, textContent }) => {
      const [before, after] = (dataset.change ?? "0 0").split(" ").map(Number);
      return hasChanges ? after - before : numeric ? Number(dataset.number ?? 0) : textContent;
    };
    return {
      title: header.textContent,
      numeric,
      key: (row) => keyOf(cell(row)),
      show: (row) => [...copyOf(cell(row)).childNodes],
    };
  });
}

/**
 * @param {string} title
 * @param {(row: number) => number} key
 * @param {(value: number) => string} format
 * @returns {Column}
 */
export function numberColumn(title, key, format) {
  const show = (/** @type {number} */ row) => [
    element("span", key(row) === 0 ? { class: "zero" } : {}, format(key(row))),
  ];
  return { title, numeric: true, key, show };
}

/**
 * @param {string} title
 * @param {(row: number) => string} key
 * @param {"code" | "span"} tag
 * @returns {Column}
 */
export function textColumn(title, key, tag) {
  return { title, key, show: (row) => (key(row) ? [element(tag, {}, key(row))] : []) };
}

/**
 * @param {Column[]} columns
 * @param {number[]} rows
 */
export function withoutEmptyColumns(columns, rows) {
  return columns.filter(({ key }) => rows.some((row) => key(row)));
}
