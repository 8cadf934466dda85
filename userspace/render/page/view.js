import { address } from "./address.js";
import { clamp } from "./dom.js";
import { SECOND } from "./format.js";

/** The stretch of an axis that a timeline's plots show. The address has it as `KEY=from,to`, in seconds. */
export class View {
  from = 0;
  to = 0;
  /** @type {() => void} */
  onChange = () => {};

  /**
   * @param {string} key
   * @param {Axis} axis
   * @param {{first: number, last: number, opening?: number}} extent
   * @param {AbortSignal} signal
   */
  constructor(key, axis, { first, last, opening = first }, signal) {
    this.key = key;
    this.axis = axis;
    this.first = first;
    this.last = Math.max(last, first + axis.narrowest);
    this.opening = clamp(opening, first, this.last - axis.narrowest);
    address.watch([key], () => this.#readAddress(), signal);
  }

  get width() {
    return this.to - this.from;
  }

  get showsAll() {
    return this.from <= this.first && this.to >= this.last;
  }

  /**
   * Moves without a word to the address, as during a gesture.
   * @param {number} from
   * @param {number} to
   */
  preview(from, to) {
    [this.from, this.to] = this.#fitted(from, to);
    this.onChange();
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  show(from, to) {
    const range = this.#fitted(from, to);
    const isOpening = range[0] === this.opening && range[1] === this.last;
    address.change({ [this.key]: isOpening ? null : range.map((time) => time / SECOND).join(",") });
  }

  showAll() {
    this.show(this.first, this.last);
  }

  /**
   * @param {number} factor
   * @param {number} anchor the moment that stays where it is
   */
  zoom(factor, anchor = this.from + this.width / 2) {
    this.show(anchor - (anchor - this.from) / factor, anchor + (this.to - anchor) / factor);
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  #fitted(from, to) {
    const width = Math.round(clamp(to - from, this.axis.narrowest, this.last - this.first));
    const start = Math.round(clamp((from + to - width) / 2, this.first, this.last - width));
    return [start, start + width];
  }

  #readAddress() {
    const [from, to] = (address.get(this.key) ?? "").split(",").map((text) => parseFloat(text) * SECOND);
    if (Number.isFinite(from + to)) this.preview(from, to);
    else this.preview(this.opening, this.last);
  }
}
