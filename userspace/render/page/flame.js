import { button, element } from "./dom.js";
import { formatSize } from "./format.js";

const THINNEST_FRAME = 0.003;

/** @typedef {{name: string, place: string, bytes: number, parent: Call | null, callees: Map<string, Call>}} Call */

/** @param {Origin[]} origins */
function mergeCalls(origins) {
  /** @type {Call} */
  const root = { name: "all", place: "", bytes: 0, parent: null, callees: new Map() };
  for (const { bytes, frames } of origins) {
    let call = root;
    call.bytes += bytes;
    for (const { name, place } of frames) {
      const key = `${name}\n${place.replace(/:\d+$/, "")}`; // the lines of a function are one frame
      const callee = call.callees.get(key) ?? { name, place, bytes: 0, parent: call, callees: new Map() };
      call.callees.set(key, callee);
      callee.bytes += bytes;
      call = callee;
    }
  }
  return root;
}

/**
 * Kept memory by the code that took it: callers above, each as wide as its bytes. A click zooms.
 * @param {HTMLElement} section
 * @param {Origin[]} origins
 */
export function drawFlame(section, origins) {
  const box = element("div", { id: "flame" });
  const detail = element(
    "p",
    { class: "hint" },
    "Callers are above their callees. Click a frame to widen it.",
  );

  /** @param {Call} call */
  function frameNode(call) {
    const description = `${call.name} ${call.place} ${formatSize(call.bytes)}`;
    const node = button(`${call.name} `, () => show(call).focus(), { title: description });
    node.append(element("small", {}, formatSize(call.bytes)));
    for (const event of ["pointerenter", "focus"])
      node.addEventListener(event, () => (detail.textContent = description));
    return node;
  }

  /**
   * @param {Call} call
   * @param {number} least the fewest bytes that are still drawn
   * @returns {HTMLElement}
   */
  function treeNode(call, least) {
    const callees = [...call.callees.values()]
      .filter(({ bytes }) => bytes >= least)
      .sort((a, b) => b.bytes - a.bytes);
    const below = callees.map((callee) => {
      const node = treeNode(callee, least);
      node.style.width = `${(100 * callee.bytes) / call.bytes}%`;
      return node;
    });
    return element("div", {}, frameNode(call), element("div", { class: "callees" }, ...below));
  }

  /** @param {Call} widest */
  function show(widest) {
    const tree = treeNode(widest, widest.bytes * THINNEST_FRAME);
    box.replaceChildren(tree);
    for (let caller = widest.parent; caller; caller = caller.parent) box.prepend(frameNode(caller));
    return /** @type {HTMLElement} */ (tree.firstElementChild);
  }

  section.append(box, detail);
  show(mergeCalls(origins));
}
