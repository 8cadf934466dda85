import { element } from "./dom.js";
import { drawFlame } from "./flame.js";
import { formatCount } from "./format.js";
import { adoptTable } from "./grid.js";
import { listProcesses, listTests } from "./tables.js";
import { Timeline } from "./timeline.js";

/** @returns {Promise<PageData>} */
async function readData() {
  const { type, text } = /** @type {HTMLScriptElement} */ (document.getElementById("data"));
  if (type === "application/json") return JSON.parse(text);
  const binary = atob(text);
  const packed = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) packed[i] = binary.charCodeAt(i);
  return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** @param {PageData} data */
function buildPage(data) {
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  const addSection = (/** @type {string} */ id, /** @type {string} */ title) => {
    const heading = element("h2", {}, title);
    return { heading, section: main.appendChild(element("section", { id }, heading)) };
  };
  document.getElementById("unscripted")?.remove();
  for (const table of main.querySelectorAll("table")) {
    if (table.previousElementSibling?.tagName === "H2") adoptTable(table);
  }
  if (data.origins.length > 0)
    drawFlame(addSection("kept", "Where the memory was taken").section, data.origins);
  if (data.times.length > 0 || data.lanes.length > 0) {
    const section = element("section", { id: "timeline" });
    main.prepend(section);
    const timeline = new Timeline(section, data);
    if (data.lanes.length > 0) listTests(addSection("tests", "Tests").heading, data, timeline);
  }
  if (data.processes.length > 0) {
    const part = `: ${formatCount(data.processes.length)} of ${formatCount(data.processCount)}`;
    const title = `Processes${data.processes.length < data.processCount ? part : ""}`;
    listProcesses(addSection("processes", title).heading, data.processes);
  }
}

buildPage(await readData());
performance.mark("ready");
