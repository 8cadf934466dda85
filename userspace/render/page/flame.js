import { address, linkTo } from "./address.js";
import { button, element, selectAll } from "./dom.js";
import { formatSize } from "./format.js";

/** @import { Tests } from "./tests.js" */

const THINNEST_FRAME = 0.003;

/**
 * @typedef {object} Call
 * @property {number} id
 * @property {OriginFrame} frame
 * @property {number} bytes
 * @property {Origin | null} origin the first that passes through it
 * @property {Call | null} parent
 * @property {Map<string, Call>} callees
 */

/**
 * Returns every call, the root first.
 * @param {Origin[]} origins
 * @param {boolean} unfolded
 */
function mergeCalls(origins, unfolded) {
  const frame = { name: "all", place: "", url: "", own: false, folded: false };
  /** @type {Call[]} */
  const calls = [{ id: 0, frame, bytes: 0, origin: null, parent: null, callees: new Map() }];
  for (const origin of origins) {
    let call = calls[0];
    call.bytes += origin.bytes;
    for (const frame of origin.frames.filter(({ folded }) => unfolded || !folded)) {
      // The lines of a function are one frame.
      const key = `${origin.finding}\n${frame.name}\n${frame.place.replace(/:\d+$/, "")}`;
      let callee = call.callees.get(key);
      if (!callee) {
        callee = { id: calls.length, frame, bytes: 0, origin, parent: call, callees: new Map() };
        call.callees.set(key, callee);
        calls.push(callee);
      }
      callee.bytes += origin.bytes;
      call = callee;
    }
  }
  return calls;
}

/**
 * Memory by the code that took it: callers above, each as wide as its bytes. The address has the widest frame
 * as `frame`, and `frames=all` where the runner's are unfolded. The graph is one tab stop.
 */
export class Flame {
  /** @type {Map<HTMLElement, Call>} */
  #drawn = new Map();

  /**
   * @param {HTMLElement} heading
   * @param {Tests} tests
   */
  constructor(heading, tests) {
    this.tests = tests;
    this.box = element("div", { id: "flame" });
    this.detail = element("p", { class: "detail" });
    this.unfold = button("Show the runner's frames", () =>
      address.change({ frames: address.get("frames") ? null : "all", frame: null }),
    );
    const hint =
      "Callers are above their callees. Choose a frame to widen it; the arrow keys move between them.";
    const bar = element("div", { class: "bar" });
    heading.replaceWith(bar, this.box, this.detail, element("p", { class: "hint" }, hint));
    const hasFolded = tests.data.origins.some(({ frames }) => frames.some(({ folded }) => folded));
    bar.append(heading, hasFolded ? this.unfold : "");
    this.box.addEventListener("keydown", (event) => this.#press(event));
    address.watch(["frame", "frames"], () => this.#draw());
  }

  #draw() {
    const unfolded = address.get("frames") === "all";
    const calls = mergeCalls(this.tests.data.origins, unfolded);
    const widest = calls[Number(address.get("frame"))] ?? calls[0];
    const hadFocus = this.box.contains(document.activeElement);
    this.unfold.ariaPressed = String(unfolded);
    this.#drawn.clear();
    const tree = this.#treeNode(widest, widest.bytes * THINNEST_FRAME);
    this.box.replaceChildren(tree);
    for (let caller = widest.parent; caller; caller = caller.parent)
      this.box.prepend(this.#frameNode(caller));
    const top = /** @type {HTMLElement} */ (tree.firstElementChild);
    top.tabIndex = 0;
    if (hadFocus) top.focus({ preventScroll: true });
    this.#describe(widest);
  }

  /** @param {Call} call */
  #frameNode(call) {
    const { name, place, own } = call.frame;
    const node = button(`${name} `, () => address.change({ frame: call.id ? String(call.id) : null }), {
      title: `${name} ${place} ${formatSize(call.bytes)}`,
      class: own ? "own" : call.parent?.parent ? "" : "finding",
      tabindex: "-1",
    });
    node.append(element("small", {}, `${formatSize(call.bytes)}  ${place}`));
    node.addEventListener("focus", () => {
      for (const each of this.#drawn.keys()) each.tabIndex = each === node ? 0 : -1;
      this.#describe(call);
    });
    this.#drawn.set(node, call);
    return node;
  }

  /**
   * @param {Call} call
   * @param {number} least the fewest bytes that are still drawn
   * @returns {HTMLElement}
   */
  #treeNode(call, least) {
    const callees = [...call.callees.values()].filter(({ bytes }) => bytes >= least);
    const below = callees
      .sort((a, b) => b.bytes - a.bytes)
      .map((callee) => {
        const node = this.#treeNode(callee, least);
        node.style.width = `${(100 * callee.bytes) / call.bytes}%`;
        return node;
      });
    return element("div", {}, this.#frameNode(call), element("div", { class: "callees" }, ...below));
  }

  /** @param {Call} call */
  #describe({ frame, bytes, origin }) {
    if (!origin) return this.detail.replaceChildren();
    const { culprits } = this.tests.data.findings[origin.finding];
    const number = String(origin.finding + 1);
    const place = element("code", {}, origin.frames[0] === frame ? frame.name : frame.place);
    this.detail.replaceChildren(
      `${formatSize(bytes)} under `,
      frame.url ? element("a", { href: frame.url, rel: "noreferrer" }, place) : place,
      ...(document.getElementById(`finding-${number}`)
        ? [", in ", linkTo({ finding: number }, `finding ${number}`)]
        : []),
      ...(culprits.length === 1 ? [", by ", this.tests.link(culprits[0])] : []),
    );
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const nodes = selectAll(this.box, "button");
    const node = /** @type {HTMLElement} */ (event.target);
    const call = this.#drawn.get(node);
    const siblings = nodes.filter((each) => this.#drawn.get(each)?.parent === call?.parent);
    /** @type {Record<string, HTMLElement | undefined>} */
    const moves = {
      ArrowUp: nodes.find((each) => this.#drawn.get(each) === call?.parent),
      ArrowDown: nodes.find((each) => this.#drawn.get(each)?.parent === call),
      ArrowLeft: siblings[siblings.indexOf(node) - 1],
      ArrowRight: siblings[siblings.indexOf(node) + 1],
    };
    if (!(event.key in moves) || event.altKey) return;
    event.preventDefault();
    moves[event.key]?.focus();
  }
}
