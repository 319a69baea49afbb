// The timeline: the run's steps as a tree, each with a bar that shows when it ran.

import { counted, data, duration, messageByVoterStep } from "./data.js";
import { button, fill, focusAndScroll, h, lazyList } from "./dom.js";
import { costOf, overview, stepDetail } from "./step.js";
import { dependenciesOf, innermost, lineage, runTime, spanOf, stateOf, stepTree, hasSeveralProcesses } from "./tree.js";

/** @typedef {import("./tree.js").Step} Step */

/** At first, the tree is expanded level by level for as long as it has at most this many rows. */
const MAX_ROWS_OPEN = 40;

/** @param {string} kind @param {{start: number, end: number}} span */
function bar(kind, { start, end }) {
  const element = h("i", kind);
  element.style.left = `${(100 * start) / (runTime || 1)}%`;
  element.style.width = `${(100 * (end - start)) / (runTime || 1)}%`;
  return element;
}

/** @param {Step} outer @param {Step} step */
function track(outer, step) {
  const { totals, attempts, children } = step;
  if (totals.end < 0) return h("span", "track");
  const ready = dependenciesOf(outer).reduce((latest, it) => Math.max(latest, it.totals.end), -1);
  const kind = (/** @type {Attempt} */ it) => (it.succeeded ? (it.said.length ? "agent" : "action") : "failed");
  return h(
    "span",
    "track",
    ready >= 0 && ready < totals.start && bar("waiting", { start: ready, end: totals.start }),
    children.size ? bar("group", totals) : attempts.map((attempt) => bar(kind(attempt), spanOf(attempt))),
  );
}

/** @param {Step} outer @param {Step} step */
function rowCells(outer, step) {
  const { start, end, usage, failures } = step.totals;
  const name = step.path.slice(outer.path.length - outer.name.length);
  const state = stateOf(step);
  const after = dependenciesOf(outer).map((it) => it.name);
  const problem = step.children.size ? failures > 0 && `${failures} failed` : state !== "done" && state;
  return [
    h(
      "span",
      "name",
      h("b", "", name),
      problem && h("span", "badge error", problem),
      h("small", "", after.length ? `after ${after.join(", ")}` : messageByVoterStep.get(step.path)),
    ),
    track(outer, step),
    h("span", "figure", end >= 0 && duration(end - start)),
    h("span", "figure", costOf(usage)),
  ];
}

/** @param {Step} root */
function initiallyOpen(root) {
  const open = new Set([root]);
  let rows = root.children.size;
  for (const step of open) {
    for (const child of [...step.children.values()].map(innermost)) {
      const { usage, failures } = child.totals;
      const isRoutine = usage.calls + usage.cached_calls + failures === 0 && data.attempts.length > 0;
      if (!child.children.size || isRoutine || rows + child.children.size > MAX_ROWS_OPEN) continue;
      rows += child.children.size;
      open.add(child);
    }
  }
  return open;
}

/** @param {(path: string) => void} onSelect */
export function timelineView(onSelect) {
  const { root, steps } = stepTree();
  const open = initiallyOpen(root);
  const tree = h("div", "tree");
  const detail = h("aside", { class: "detail", "aria-label": "The selected step" });
  /** @typedef {{outer: Step, step: Step, depth: number}} Line */
  /** @type {Line[]} */
  let lines = [];
  /** @type {ReturnType<typeof lazyList<Line>>} */
  let list;
  /** @type {Step | undefined} */
  let selected;

  /** @param {Step} parent @param {number} depth @returns {Line[]} */
  function linesIn(parent, depth) {
    return [...parent.children.values()].flatMap((outer) => {
      const step = innermost(outer);
      return [{ outer, step, depth }, ...(open.has(step) ? linesIn(step, depth + 1) : [])];
    });
  }

  /** @param {Line} line */
  function lineElement({ outer, step, depth }) {
    const element = button("step", rowCells(outer, step), () => {
      if (step.children.size) setOpen(step, !open.has(step));
      select(step);
      if (!step.children.size) showDetail();
    });
    element.style.setProperty("--depth", String(depth));
    element.title = step.path;
    if (step.children.size) element.ariaExpanded = String(open.has(step));
    element.addEventListener("keydown", (event) => {
      const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      const opens = { ArrowRight: true, ArrowLeft: false }[event.key];
      if (event.altKey || event.metaKey || (by === undefined && opens === undefined)) return;
      event.preventDefault();
      if (opens !== undefined && step.children.size) setOpen(step, opens);
      select(step);
      if (by) move(by);
    });
    return element;
  }

  function draw() {
    lines = linesIn(root, 0);
    list = lazyList(lines, () => 28, lineElement);
    fill(tree, list.elements);
  }

  /** @param {Step} step @param {boolean} isOpen */
  function setOpen(step, isOpen) {
    if (isOpen) open.add(step);
    else open.delete(step);
    draw();
  }

  /** @param {Step} step */
  function select(step) {
    const line = lines.find((it) => it.step === step);
    if (!line) return;
    const element = list.elementOf(line);
    const dependencies = dependenciesOf(line.outer);
    tree.querySelectorAll(".dependency").forEach((it) => it.classList.remove("dependency"));
    tree.querySelector("[aria-current]")?.removeAttribute("aria-current");
    lines
      .filter((it) => dependencies.includes(it.outer))
      .forEach((it) => list.elementOf(it)?.classList.add("dependency"));
    element?.setAttribute("aria-current", "true");
    if (selected !== step) fill(detail, stepDetail(step, dependencies)).scrollTop = 0;
    selected = step;
    onSelect(step.path);
    focusAndScroll(element, "nearest");
  }

  /** @param {number} by */
  function move(by) {
    const index = lines.findIndex((line) => line.step === selected) + by;
    const line = lines[Math.max(Math.min(index, lines.length - 1), 0)];
    if (line) select(line.step);
  }

  /**
   * Selects a step, or its nearest ancestor if the step left no record. An empty path clears the selection.
   * @param {string} path
   */
  function reveal(path) {
    if (!path) {
      selected = undefined;
      fill(detail, overview([...steps.values()]));
      return draw();
    }
    const found = steps.get(path);
    if (!found) return reveal(path.replace(/\/?[^/]*$/, ""));
    lineage(found)
      .slice(0, -1)
      .forEach((step) => open.add(step));
    draw();
    select(innermost(found));
    showDetail();
  }

  /** In a narrow window, the panel is below the tree. */
  function showDetail() {
    if (detail.offsetLeft <= tree.offsetLeft) detail.scrollIntoView({ block: "nearest" });
  }

  if (!root.children.size) return { element: h("p", "empty", "No agent or action ran.") };
  const ticks = h(
    "span",
    "ticks",
    runTime !== undefined && [0, 0.5, 1].map((it) => h("span", "", duration(it * (runTime ?? 0)))),
  );
  const figures = ["Time", "Cost"].map((title) => h("span", "figure", title));
  const axis = h("div", "step axis", h("span", "", counted(root.totals.leaves, "step")), ticks, figures);
  const remark =
    hasSeveralProcesses &&
    h("p", "remark", "This run took several processes. They are shown in turn, without the pauses.");
  return { element: h("div", "", remark, h("div", "timeline", h("div", "chart", axis, tree), detail)), move, reveal };
}
