import { address, fragmentOf, linkTo } from "./address.js";
import { element, selectAll } from "./dom.js";
import { Grid, columnsOf } from "./grid.js";
import { Listing } from "./listing.js";

/** @import { Tests } from "./tests.js" */

const FIRST_FINDINGS = 8;

/**
 * Adds two bars to each cell that has a figure before and after, on one scale for its column.
 * @param {HTMLTableElement} table
 */
function drawChanges(table) {
  for (const header of table.rows[0].cells) {
    const cells = selectAll(table, `td[data-change]:nth-child(${header.cellIndex + 1})`);
    const pairs = cells.map((cell) => (cell.dataset.change ?? "").split(" ").map(Number));
    const most = Math.max(1, ...pairs.flat());
    pairs.forEach(([before, after], i) => {
      const bars = [before, after].map((value) => element("i", { style: `width:${(100 * value) / most}%` }));
      cells[i].append(element("span", { class: `change ${after > before ? "bad" : "good"}` }, ...bars));
    });
  }
}

/** The words and tables that came with the page, which read without a script. This brings them to life. */
export class Story {
  /**
   * @param {HTMLElement} main
   * @param {Tests} tests
   */
  constructor(main, tests) {
    this.tests = tests;
    for (const link of selectAll(document, "a[data-test]"))
      link.setAttribute("href", fragmentOf(tests.addressOf(Number(link.dataset.test))));
    for (const table of main.querySelectorAll("table")) drawChanges(table);
    this.findings = selectAll(main, "#findings > article");
    this.stacks = selectAll(main, "section > details");
    this.tables = selectAll(main, "section > table").map((table) =>
      this.#adopt(/** @type {HTMLTableElement} */ (table)),
    );
    if (this.findings.length > 0) this.#listFindings();
  }

  /** @param {HTMLTableElement} table */
  #adopt(table) {
    const section = /** @type {HTMLElement} */ (table.parentElement);
    const heading = section.querySelector("h2") ?? element("h2");
    const columns = columnsOf(table);
    const rows = [...table.tBodies[0].rows];
    const preface = selectAll(section, ":scope > p");
    table.remove();
    const isCurrent = (/** @type {number} */ row) =>
      rows[row].querySelector(`[data-test="${this.tests.chosen}"]`) !== null ||
      selectAll(rows[row], "code").some((code) => code.textContent === address.get("run"));
    const { listing } = new Grid(heading, section.id, columns, [...rows.keys()], { isCurrent });
    heading.parentElement?.after(...preface);
    address.watch(["test", "test.nth", "run"], () => listing.refresh());
    return { title: heading.textContent, table, columns };
  }

  #listFindings() {
    const { findings, tests } = this;
    findings.forEach((article, index) => {
      article.id = `finding-${index + 1}`;
      const link = linkTo({ finding: String(index + 1) }, `#${index + 1}`);
      link.className = "number";
      link.ariaLabel = `Finding ${index + 1}`;
      article.prepend(link);
    });
    const heading = /** @type {HTMLElement} */ (findings[0].previousElementSibling);
    const box = element("div", {}, ...findings);
    const rows = [...findings.keys()];
    const culpritsOf = (/** @type {number} */ index) =>
      tests.data.findings[index].culprits.map((test) => tests.columns.name[test]);
    const listing = new Listing(heading, box, "findings", rows, {
      first: FIRST_FINDINGS,
      searched: [(index) => findings[index].textContent, (index) => String(culpritsOf(index))],
      show: (shown) => findings.forEach((article, index) => (article.hidden = !shown.includes(index))),
    });
    listing.reorder(rows);
    address.watch(["finding"], () => {
      const chosen = Number(address.get("finding")) - 1;
      findings.forEach((article, index) => article.classList.toggle("current", index === chosen));
      if (chosen in findings) listing.reveal(chosen);
    });
  }
}
