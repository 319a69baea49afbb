// Assembles the page: notices of what went wrong, a header that describes the run, and a tab for each view.

import { stepAddress, stepLink } from "./card.js";
import { counted, data, diffsByPath, dropped, duration, fixed, merged, usageFacts, standing, textOf } from "./data.js";
import { button, disclosure, factLine, fill, h, renderAll, sum, visible } from "./dom.js";
import { findingsView } from "./findings.js";
import { codeBlock } from "./highlight.js";
import { timelineView } from "./timeline.js";
import { runTime } from "./tree.js";

/** @typedef {{element: HTMLElement, move?: (by: number) => void, reveal?: (path: string) => void}} View */

/** A notice lists this many gaps or files. More are behind a disclosure. */
const MAX_LISTED = 8;
const hasOutput = Array.isArray(data.output) && data.output.length > 1;

/** @param {string} kind @param {string} title @param {...import("./dom.js").Child} body */
function notice(kind, title, ...body) {
  return h("section", `notice ${kind}`, h("h2", "", title), body);
}

/** @param {string[]} texts */
function bullets(texts) {
  return h(
    "ul",
    "",
    texts.map((text) => h("li", "", text)),
  );
}

/** @param {Data["gaps"]} gaps */
function gapList(gaps) {
  return h(
    "ul",
    "",
    gaps.map(({ step, label, message }) => h("li", "", stepLink(step, label), " ", message)),
  );
}

/** @param {Coverage} coverage */
function coverageNotice({ read, unread, remembered, summarized, generated, binary, excluded }) {
  /** @type {[string, string[]][]} */
  const kinds = [
    ["Not read", unread],
    ["Remembered from an earlier review", remembered],
    ["Summed up, with a sample", summarized],
    ["Left out as generated", generated],
    ["Left out as binary", binary],
    ["Left out on request", excluded],
  ];
  const others = sum(kinds, ([, paths]) => paths.length);
  const lists = kinds
    .filter(([, paths]) => paths.length > 0)
    .map(([label, paths]) =>
      paths.length > MAX_LISTED
        ? disclosure("", [`${label}: ${counted(paths.length, "file")}`], () => [bullets(paths)]).element
        : h("p", "", `${label}: ${paths.join(", ")}`),
    );
  const title = `This run read ${read.length} of ${counted(read.length + others, "changed file")}.`;
  return others > 0 && notice(unread.length > 0 ? "warning" : "note", title, ...lists);
}

function notices() {
  const { error, question, gaps, coverage, warnings, missing } = data;
  const first = gaps.slice(0, MAX_LISTED);
  const rest = gaps.slice(MAX_LISTED);
  return [
    error &&
      notice(
        "error",
        "This run failed, so it has no verdict.",
        h("p", "", error.step && stepLink(error.step, error.label), error.step && " ", error.message),
        error.hint && h("p", "", error.hint),
        error.resume && h("p", "", "To go on: ", h("code", "", error.resume)),
      ),
    data.tasks.length > 0 &&
      notice(
        "warning",
        `This run is not finished. It waits for an assistant to do ${counted(data.tasks.length, "task")}.`,
      ),
    question &&
      notice(
        "warning",
        "This run is not finished. It waits for an answer.",
        h("p", "", question.ask),
        question.kind !== "yes-or-no" && bullets(question.options.map((option, index) => `#${index + 1} ${option}`)),
        question.preview.length > 0 &&
          disclosure("", ["What a yes would publish"], () => question.preview.map((text) => codeBlock(text))).element,
        h("p", "", "To go on, run one of these commands:"),
        codeBlock(data.answer_commands.join("\n")),
      ),
    gaps.length > 0 &&
      notice(
        "warning",
        `This review is partial. It has ${counted(gaps.length, "gap")}.`,
        gapList(first),
        rest.length > 0 && disclosure("", [`${rest.length} more`], () => [gapList(rest)]).element,
        ...[...new Set(gaps.flatMap(({ hint }) => hint ?? []))].map((hint) => h("p", "", `What to do: ${hint}`)),
      ),
    coverage && coverageNotice(coverage),
    warnings.length > 0 && notice("warning", "Warnings", bullets(warnings)),
    missing.length > 0 && notice("note", "Not on this page", bullets(missing)),
  ];
}

function themeButton() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
  const element = button("theme", null, () => (root.dataset.theme = isDark() ? "light" : "dark"));
  element.title = element.ariaLabel = "Light or dark";
  return element;
}

function pageHeader() {
  const { change, workflow, run, started, status, usage } = data;
  const files = [...diffsByPath.values()].map(([file]) => file);
  const revisionName = (/** @type {Revision} */ { name, sha }) => name || sha?.slice(0, 10) || "";
  const sizes = [
    h("ins", "", `+${sum(files, (it) => it.additions)}`),
    " ",
    h("del", "", `−${sum(files, (it) => it.deletions)}`),
  ];
  const about = change && [
    revisionName(change.base) && revisionName(change.head)
      ? `${revisionName(change.base)} ← ${revisionName(change.head)}`
      : change.kind,
    change.author,
    [`${counted(files.length, "file")} `, ...sizes],
  ];
  const usageLine = [runTime !== undefined && duration(runTime), ...usage.models, ...usageFacts(usage)];
  const when = started && new Date(started).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const verdict = textOf(data.verdict);
  // Only the workflow knows which of its verdicts are good, so the colour is that of the worst finding.
  const tone = ["error", "warning"].find((level) => standing.some((it) => it.level === level)) ?? "plain";
  return h(
    "header",
    "",
    h(
      "div",
      "grow",
      factLine([h("b", "", `moot ${workflow}`), run, when]),
      h("h1", "", change?.title || workflow),
      about && factLine(about),
      factLine(usageLine),
    ),
    h(
      "div",
      `verdict ${status === "failed" ? "error" : tone}`,
      h("small", "", verdict ? "Verdict" : "Status", verdict && status !== "done" && ` · ${status}`),
      h("strong", "", verdict || status),
    ),
  );
}

/** @param {Markdown} node @returns {import("./dom.js").Child} */
function markdown(node) {
  if (!Array.isArray(node)) return typeof node === "string" && node;
  const [name, ...children] = node;
  return h(name, typeof children[0] === "number" ? { start: String(children[0]) } : "", children.map(markdown));
}

function standingView() {
  const isComplete = data.status === "done" || data.status === "stopped";
  const empty = isComplete ? "No findings are listed." : `No findings are listed, but the run ended as ${data.status}.`;
  const remark = standing.some((it) => it.fate === "raised")
    ? "This run gave no final list of findings. These are all that its agents raised."
    : undefined;
  return findingsView(standing, { empty, remark, withWholeDiff: true });
}

function outputView() {
  const text = h("div", "markdown", markdown(data.output));
  return { element: hasOutput ? text : h("p", "empty", "The run printed nothing.") };
}

/**
 * @typedef {object} Tab
 * @property {string} id
 * @property {HTMLAnchorElement} link
 * @property {() => View} createView
 * @property {View} [view]
 * @property {{top: number, focused: Element | null}} [position] Where the reader was on leaving the tab.
 */

/** @param {string} name @param {number | undefined} count @param {() => View} createView @returns {Tab} */
function newTab(name, count, createView) {
  const id = name.toLowerCase();
  const link = h("a", { href: `#${id}` }, name, count !== undefined && h("span", "count", count.toLocaleString("en")));
  return { id, link, createView };
}

/**
 * Keeps the selected step in the address and in the tab's link. It adds no entry to the browser's history.
 * @param {string} path
 */
function onSelectStep(path) {
  shownTab.link.href = stepAddress(path);
  history.replaceState(null, "", shownTab.link.hash);
}

const tabs = [
  newTab("Findings", standing.length, standingView),
  newTab("Dropped", dropped.length, () => findingsView(dropped, { empty: "No dropped finding is on record." })),
  newTab("Timeline", undefined, () => timelineView(onSelectStep)),
  newTab("Report", undefined, outputView),
  ...Object.entries({ Merged: merged, Fixed: fixed })
    .filter(([, findings]) => findings.length > 0)
    .map(([name, findings]) => newTab(name, findings.length, () => findingsView(findings, { empty: "" }))),
];
// If a workflow lists no findings, its printed report is the result.
const home = tabs[standing.length || !hasOutput ? 0 : 3];
const main = h("main", "");
let shownTab = home;

/** Shows the tab and the step that the address names. */
function route() {
  const [, id, step] = /^#?([^/]*)\/?(.*)$/.exec(location.hash) ?? [];
  if (shownTab.view) shownTab.position = { top: scrollY, focused: document.activeElement };
  shownTab = tabs.find((tab) => tab.id === id) ?? home;
  shownTab.link.href = `#${shownTab.id}`;
  if (!shownTab.view) main.append((shownTab.view = shownTab.createView()).element);
  for (const tab of tabs) {
    tab.link.ariaCurrent = tab === shownTab ? "page" : null;
    tab.view?.element.toggleAttribute("hidden", tab !== shownTab);
  }
  const { top, focused } = shownTab.position ?? { top: Math.min(scrollY, tabBar.offsetTop) };
  if (focused instanceof HTMLElement && main.contains(focused)) focused.focus({ preventScroll: true });
  scrollTo({ top });
  // Unlike `decodeURIComponent`, this does not throw on a malformed address.
  shownTab.view.reveal?.(new URLSearchParams(`step=${step}`).get("step") ?? "");
}

/** @type {Element[]} */
let openedForPrint = [];

/** Nobody can scroll or click on paper, so all votes and notices are opened, and all lazy content is rendered. */
function beforePrint() {
  renderAll(document.body);
  openedForPrint.push(...document.querySelectorAll(":is(.votes, .proof, .notice details):not([open])"));
  openedForPrint.forEach((details) => details.toggleAttribute("open", true));
  openedForPrint.forEach(renderAll);
}

function afterPrint() {
  openedForPrint.forEach((details) => details.removeAttribute("open"));
  openedForPrint = [];
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target instanceof HTMLSelectElement || (target instanceof HTMLInputElement && target.type === "search")) {
    if (key === "Enter" && target instanceof HTMLInputElement) shownTab.view?.move?.(1);
    if (key === "Escape") target.blur();
    return;
  }
  const by = { j: 1, k: -1, G: Infinity, g: -Infinity }[key];
  if (by) shownTab.view?.move?.(by);
  else if (key === "/") shownTab.view?.element.querySelector("input")?.focus();
  else if (/^[1-9]$/.test(key) && Number(key) <= tabs.length) location.hash = tabs[Number(key) - 1].link.hash;
  else return;
  event.preventDefault();
}

const keys = [
  ["j k", "next, previous"],
  ["/", "search"],
  [`1–${tabs.length}`, "tabs"],
].flatMap(([key, what]) => [h("kbd", "", key), what]);
const tabBar = h(
  "nav",
  { class: "tabs", "aria-label": "Views" },
  tabs.map((tab) => tab.link),
  h("span", "keys", keys),
  themeButton(),
);
document.title = visible(`${data.change?.title || data.workflow} · moot`);
document.body.append(fill(h("div", "page"), [...notices(), pageHeader(), tabBar, main]));
// The browser would restore the scroll position before `route` has shown the tab that it belongs to.
history.scrollRestoration = "manual";
addEventListener("hashchange", route);
addEventListener("beforeprint", beforePrint);
addEventListener("afterprint", afterPrint);
// A print preview in the developer tools sends no `beforeprint`. This query also turns false in the middle of printing.
matchMedia("print").addEventListener("change", ({ matches }) => matches && beforePrint());
addEventListener("keydown", onKey);
route();
