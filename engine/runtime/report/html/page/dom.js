// Elements are made here and nowhere else, and a string only ever becomes a text node.

/** @typedef {Node | string | false | null | undefined} Child */

// oxlint-disable-next-line no-control-regex
const UNSEEN = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/**
 * Control characters and bidirectional overrides would hide or reorder code, so they are spelt out.
 * @param {string} text
 */
export function visible(text) {
  const spelt = (/** @type {string} */ it) => `‹U+${it.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}›`;
  return text.replaceAll("\r\n", "\n").replace(UNSEEN, spelt);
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
 * Replaces what an element holds.
 * @template {HTMLElement} Parent
 * @param {Parent} parent
 * @param {Child[]} children
 */
export function fill(parent, children) {
  parent.textContent = "";
  for (const child of children) if (child) parent.append(typeof child === "string" ? visible(child) : child);
  return parent;
}

/** @param {string} kind @param {Child | Child[]} label @param {() => void} act */
export function button(kind, label, act) {
  const element = h("button", { type: "button", class: kind }, label);
  element.addEventListener("click", act);
  return element;
}

/**
 * A disclosure whose body is made when it first opens.
 * @param {string} kind @param {Child[]} summary @param {() => Child[]} body @param {boolean} [isOpen]
 */
export function fold(kind, summary, body, isOpen = false) {
  const element = h("details", kind, h("summary", "", summary));
  const build = () => {
    if (element.childElementCount === 1) element.append(h("div", "body", body()));
  };
  const open = () => {
    element.open = true;
    build();
  };
  element.addEventListener("toggle", () => element.open && build());
  if (isOpen) open();
  return { element, open };
}

/** @type {WeakMap<Element, () => void>} */
const unbuilt = new WeakMap();
const approach = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && unbuilt.get(entry.target)?.()),
  { rootMargin: "1200px" },
);

/**
 * A box that is filled when it nears the window, or when it is told to. So a page costs what is seen of it.
 * @param {number} height A guess, in pixels. @param {() => Child[]} content
 */
export function lazy(height, content) {
  const element = h("div", "lazy");
  const build = () => {
    if (!unbuilt.delete(element)) return;
    approach.unobserve(element);
    fill(element, content()).style.height = "";
  };
  element.style.height = `${height}px`;
  unbuilt.set(element, build);
  approach.observe(element);
  return { element, build };
}

/**
 * A list in lazy batches. `reach` gives an item's element, having made it if need be.
 * @template Item
 * @param {Item[]} items @param {(item: Item) => number} height @param {(item: Item) => HTMLElement} make
 */
export function lazyList(items, height, make, batchSize = 40) {
  /** @type {Map<Item, HTMLElement>} */
  const made = new Map();
  /** @param {Item} item */
  const remember = (item) => made.set(item, make(item)).get(item);
  const batches = Array.from({ length: Math.ceil(items.length / batchSize) }, (_, index) => {
    const batch = items.slice(index * batchSize, (index + 1) * batchSize);
    return lazy(sum(batch, height), () => batch.map(remember));
  });
  /** @param {Item} item */
  const reach = (item) => {
    batches[Math.floor(items.indexOf(item) / batchSize)]?.build();
    return made.get(item);
  };
  return { elements: batches.map((batch) => batch.element), reach };
}

/** @param {HTMLElement | null | undefined} element @param {ScrollLogicalPosition} [block] */
export function goTo(element, block = "center") {
  element?.focus({ preventScroll: true });
  element?.scrollIntoView({ block: block === "center" && element.offsetHeight > innerHeight / 2 ? "start" : block });
}

/** @template Item @param {Item[]} items @param {(item: Item) => number} measure */
export function sum(items, measure) {
  return items.reduce((total, item) => total + measure(item), 0);
}

/** @template Item, Key @param {Item[]} items @param {(item: Item) => Key} key */
export function grouped(items, key) {
  /** @type {Map<Key, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const name = key(item);
    if (!groups.get(name)?.push(item)) groups.set(name, [item]);
  }
  return groups;
}
