// Helpers that create elements. All elements come from here, and a string only ever becomes a text node.

/** @typedef {Node | string | false | null | undefined} Child */

// oxlint-disable-next-line no-control-regex
const CONTROL_CHARACTERS = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/**
 * Control characters and bidirectional overrides would hide or reorder code, so their code points are shown.
 * @param {string} text
 */
export function visible(text) {
  const codePoint = (/** @type {string} */ it) => `‹U+${it.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}›`;
  return text.replaceAll("\r\n", "\n").replace(CONTROL_CHARACTERS, codePoint);
}

/**
 * @template {keyof HTMLElementTagNameMap} Name
 * @param {Name} name
 * @param {string | Record<string, string>} attributes A string is the class.
 * @param {...(Child | Child[])} children
 */
export function h(name, attributes, ...children) {
  const element = document.createElement(name);
  if (typeof attributes !== "string") Object.entries(attributes).forEach((pair) => element.setAttribute(...pair));
  else if (attributes) element.className = attributes;
  return fill(element, children.flat());
}

/**
 * Replaces an element's children.
 * @template {HTMLElement} Parent
 * @param {Parent} parent
 * @param {Child[]} children
 */
export function fill(parent, children) {
  parent.textContent = "";
  for (const child of children) if (child) parent.append(typeof child === "string" ? visible(child) : child);
  return parent;
}

/** @param {string} className @param {Child | Child[]} label @param {() => void} onClick */
export function button(className, label, onClick) {
  const element = h("button", { type: "button", class: className }, label);
  element.addEventListener("click", onClick);
  return element;
}

/**
 * A line of short facts with dots between them.
 * @param {(Child | Child[])[]} facts
 */
export function factLine(facts) {
  const spans = facts.map((fact) => fact && h("span", "", fact));
  return h("p", "facts", spans);
}

/**
 * For each element whose content is not rendered yet, the function that renders it.
 * @type {WeakMap<Element, () => void>}
 */
const pending = new WeakMap();

/** @param {Element} element */
function renderNow(element) {
  const render = pending.get(element);
  pending.delete(element);
  render?.();
}

/**
 * Renders all lazy content in `root`, for printing. The body of a closed disclosure stays unrendered.
 * @param {Element} root
 */
export function renderAll(root) {
  if (root.matches("details:not([open]), [hidden]")) return;
  renderNow(root);
  if (!root.matches(".row")) [...root.children].forEach(renderAll);
}

/**
 * A `<details>` whose body is rendered when it first opens.
 * @param {string} className @param {Child[]} summary @param {() => Child[]} body @param {boolean} [isOpen]
 */
export function disclosure(className, summary, body, isOpen = false) {
  const element = h("details", className, h("summary", "", summary));
  pending.set(element, () => element.append(h("div", "body", body())));
  const open = () => {
    element.open = true;
    renderNow(element);
  };
  element.addEventListener("toggle", () => element.open && renderNow(element));
  if (isOpen) open();
  return { element, open };
}

const viewportObserver = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && renderNow(entry.target)),
  { rootMargin: "1200px" },
);

/**
 * A box that is filled once it nears the viewport, so that a large report opens as fast as a small one.
 * @param {number} height An estimate, in pixels. @param {() => Child[]} content
 */
function lazyBox(height, content) {
  const element = h("div", "lazy");
  element.style.height = `${height}px`;
  pending.set(element, () => {
    viewportObserver.unobserve(element);
    fill(element, content()).style.height = "";
  });
  viewportObserver.observe(element);
  return element;
}

/**
 * A list that is rendered in lazy batches. `elementOf` returns an item's element, and renders its batch if necessary.
 * @template Item
 * @param {Item[]} items @param {(item: Item) => number} height @param {(item: Item) => HTMLElement} render
 */
export function lazyList(items, height, render, batchSize = 40) {
  /** @type {Map<Item, HTMLElement>} */
  const rendered = new Map();
  /** @param {Item} item */
  const renderItem = (item) => rendered.set(item, render(item)).get(item);
  const elements = Array.from({ length: Math.ceil(items.length / batchSize) }, (_, index) => {
    const batch = items.slice(index * batchSize, (index + 1) * batchSize);
    return lazyBox(sum(batch, height), () => batch.map(renderItem));
  });
  /** @param {Item} item */
  const elementOf = (item) => {
    renderNow(elements[Math.floor(items.indexOf(item) / batchSize)]);
    return rendered.get(item);
  };
  return { elements, elementOf };
}

/** @param {HTMLElement | null | undefined} element @param {ScrollLogicalPosition} [block] */
export function focusAndScroll(element, block = "center") {
  element?.focus({ preventScroll: true });
  element?.scrollIntoView({ block: block === "center" && element.offsetHeight > innerHeight / 2 ? "start" : block });
}

/** @template Item @param {Item[]} items @param {(item: Item) => number} measure */
export function sum(items, measure) {
  return items.reduce((total, item) => total + measure(item), 0);
}

/** @template Item, Key @param {Item[]} items @param {(item: Item) => Key} key */
export function groupBy(items, key) {
  /** @type {Map<Key, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const name = key(item);
    if (!groups.get(name)?.push(item)) groups.set(name, [item]);
  }
  return groups;
}
