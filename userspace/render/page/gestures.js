import { clamp, element } from "./dom.js";

/** @import { Plot } from "./plot.js" */

const LEAST_DRAG = 6;

/**
 * What a mouse, a pen or fingers do to a timeline. Dragging zooms to a stretch; with Shift it pans. One
 * finger reads, and two pinch and pan.
 */
export class Gestures {
  /** @type {Map<number, {x: number, downX: number, time: number}>} where each pointer is, and what it went down on */
  #pointers = new Map();
  /** @type {"press" | "select" | "read" | "move"} */
  #doing = "press";

  /**
   * @param {HTMLElement} box
   * @param {Plot} plot any of those in the box
   * @param {object} actions
   * @param {(time: number | null, event: PointerEvent) => void} actions.point
   * @param {(time: number, event: PointerEvent) => void} actions.pick
   */
  constructor(box, plot, actions) {
    this.box = box;
    this.plot = plot;
    this.actions = actions;
    this.selection = box.appendChild(element("div", { class: "selection", hidden: "" }));
    box.addEventListener("pointerdown", (event) => this.#press(event));
    box.addEventListener("pointermove", (event) => this.#move(event));
    box.addEventListener("pointerup", (event) => this.#release(event));
    box.addEventListener("pointercancel", (event) => this.#release(event));
    box.addEventListener("dblclick", () => plot.view.showAll());
    // A finger's reading stays when it is lifted.
    box.addEventListener(
      "pointerleave",
      (event) => event.pointerType !== "touch" && actions.point(null, event),
    );
  }

  /** @param {PointerEvent} event */
  #xOf(event) {
    return event.clientX - this.box.getBoundingClientRect().left;
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (event.button !== 0) return;
    const x = this.#xOf(event);
    this.#pointers.set(event.pointerId, { x, downX: x, time: this.plot.timeAt(x) });
    this.#doing = this.#pointers.size > 1 || event.shiftKey ? "move" : "press";
    this.box.setPointerCapture(event.pointerId);
    this.box.focus({ preventScroll: true });
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const { plot } = this;
    const x = this.#xOf(event);
    const pointer = this.#pointers.get(event.pointerId);
    if (pointer) {
      pointer.x = x;
      if (this.#doing === "press" && Math.abs(x - pointer.downX) >= LEAST_DRAG)
        this.#doing = event.pointerType === "touch" ? "read" : "select";
      if (this.#doing === "move") return this.#keepUnderPointers();
      if (this.#doing === "select") this.#showSelection(pointer.downX, x);
    }
    this.actions.point(plot.timeAt(x), event);
  }

  /** @param {PointerEvent} event */
  #release(event) {
    const { view } = this.plot;
    const pointer = this.#pointers.get(event.pointerId);
    if (!pointer) return;
    this.#pointers.clear();
    this.selection.hidden = true;
    if (this.#doing === "move") return view.show(view.from, view.to);
    if (event.type === "pointercancel") return this.actions.point(null, event);
    if (this.#doing === "select") {
      const ends = [pointer.time, this.plot.timeAt(pointer.x)].map((time) => clamp(time, view.from, view.to));
      view.show(Math.min(...ends), Math.max(...ends));
    }
    this.actions.point(this.plot.timeAt(pointer.x), event);
    if (this.#doing === "press") this.actions.pick(pointer.time, event);
  }

  #keepUnderPointers() {
    const { plot } = this;
    const [one, other] = this.#pointers.values();
    const scale = other ? (other.time - one.time) / (other.x - one.x) : plot.view.width / plot.width;
    if (!(scale > 0 && scale < Infinity)) return;
    const from = one.time - (one.x - plot.left) * scale;
    plot.view.preview(from, from + plot.width * scale);
  }

  /** @param {number[]} ends */
  #showSelection(...ends) {
    const [a, b] = ends.map((x) => clamp(x, this.plot.left, this.plot.left + this.plot.width));
    this.selection.hidden = false;
    this.selection.style.left = `${Math.min(a, b)}px`;
    this.selection.style.width = `${Math.abs(a - b)}px`;
  }
}
