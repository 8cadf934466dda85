/**
 * Strings become text nodes, never markup: this is the only way that names reach the page.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/**
 * @param {Node | string} label
 * @param {() => void} action
 * @param {Record<string, string>} attributes
 */
export function button(label, action, attributes = {}) {
  const node = element("button", { type: "button", ...attributes }, label);
  node.addEventListener("click", action);
  return node;
}

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
export function selectAll(parent, selector) {
  return /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);
}

/**
 * A copy that takes no id from its original.
 * @template {HTMLElement} Kind
 * @param {Kind} node
 */
export function copyOf(node) {
  const copy = /** @type {Kind} */ (node.cloneNode(true));
  copy.removeAttribute("id");
  copy.hidden = false;
  return copy;
}

export const darkScheme = matchMedia("(prefers-color-scheme: dark)");

/** @type {Record<string, string>} reading a style makes the browser catch up with every change so far */
const knownColors = {};

/** @param {string} name */
export function themeColor(name) {
  const style = () => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  return (knownColors[`${darkScheme.matches} ${name}`] ??= style());
}

/**
 * The first index below `length` at which `reached` holds, given that it holds from there on.
 * @param {number} length
 * @param {(index: number) => boolean} reached
 */
export function firstIndex(length, reached) {
  let low = 0;
  while (low < length) {
    const middle = (low + length) >> 1;
    if (reached(middle)) length = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(value, most));
}
