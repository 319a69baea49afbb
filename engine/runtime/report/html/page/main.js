// The page: what went wrong, what the run was, and a tab for each view.

import { stepLink } from "./card.js";
import { counted, data, diffsByPath, dropped, duration, fixed, merged, spending, standing, textOf } from "./data.js";
import { button, fill, fold, h, sum, visible } from "./dom.js";
import { findingsView } from "./findings.js";
import { codeBlock } from "./highlight.js";
import { timelineView } from "./timeline.js";
import { runTime } from "./tree.js";

/** @typedef {{element: HTMLElement, move?: (by: number) => void, reveal?: (path: string) => void}} View */

const MOST_GAPS_OPEN = 8;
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
    gaps.map(({ step, message }) => h("li", "", stepLink(step), " ", message)),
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
      paths.length > MOST_GAPS_OPEN
        ? fold("", [`${label}: ${counted(paths.length, "file")}`], () => [bullets(paths)]).element
        : h("p", "", `${label}: ${paths.join(", ")}`),
    );
  const title = `This run read ${read.length} of ${counted(read.length + others, "changed file")}.`;
  return others > 0 && notice(unread.length > 0 ? "warning" : "note", title, ...lists);
}

function notices() {
  const { error, question, gaps, coverage, warnings, missing } = data;
  const resume = (/** @type {string} */ command) => h("p", "", "To go on: ", h("code", "", command));
  const [first, rest] = [gaps.slice(0, MOST_GAPS_OPEN), gaps.slice(MOST_GAPS_OPEN)];
  return [
    error &&
      notice(
        "error",
        "This run failed, so it has no verdict.",
        h("p", "", error.step && stepLink(error.step), error.step && " ", error.message),
        error.hint && h("p", "", error.hint),
        error.resume && resume(error.resume),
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
        question.kind !== "yes-or-no" && bullets(question.options),
        question.preview.length > 0 &&
          fold("", ["What a yes would publish"], () => question.preview.map((text) => codeBlock(text))).element,
        resume(question.resume),
      ),
    gaps.length > 0 &&
      notice(
        "warning",
        `This review is partial. It has ${counted(gaps.length, "gap")}.`,
        gapList(first),
        rest.length > 0 && fold("", [`${rest.length} more`], () => [gapList(rest)]).element,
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
  const end = (/** @type {Revision} */ { name, sha }) => name || sha?.slice(0, 10) || "";
  const sizes = [
    h("ins", "", `+${sum(files, (it) => it.additions)}`),
    " ",
    h("del", "", `−${sum(files, (it) => it.deletions)}`),
  ];
  const about = change && [
    end(change.base) && end(change.head) ? `${end(change.base)} ← ${end(change.head)}` : change.kind,
    change.author,
    [`${counted(files.length, "file")} `, ...sizes],
  ];
  const took = [runTime !== undefined && duration(runTime), ...usage.models, ...spending(usage)];
  const when = started && new Date(started).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  /** @param {(import("./dom.js").Child | import("./dom.js").Child[])[]} all */
  const facts = (all) =>
    h(
      "p",
      "facts",
      all.map((fact) => fact && h("span", "", fact)),
    );
  const verdict = textOf(data.verdict);
  // Only the workflow knows which of its verdicts are good, so the colour is that of the worst finding.
  const tone = ["error", "warning"].find((level) => standing.some((it) => it.level === level)) ?? "plain";
  return h(
    "header",
    "",
    h(
      "div",
      "grow",
      facts([h("b", "", `moot ${workflow}`), run, when]),
      h("h1", "", change?.title || workflow),
      about && facts(about),
      facts(took),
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

/** @param {string} name @param {number | undefined} count @param {() => View} make */
function newTab(name, count, make) {
  const id = name.toLowerCase();
  const link = h("a", { href: `#${id}` }, name, count !== undefined && h("span", "count", count.toLocaleString("en")));
  return { id, link, make, view: /** @type {View | undefined} */ (undefined) };
}

const tabs = [
  newTab("Findings", standing.length, standingView),
  newTab("Dropped", dropped.length, () => findingsView(dropped, { empty: "No dropped finding is on record." })),
  newTab("Timeline", undefined, timelineView),
  newTab("Report", undefined, outputView),
  ...Object.entries({ Merged: merged, Fixed: fixed })
    .filter(([, findings]) => findings.length > 0)
    .map(([name, findings]) => newTab(name, findings.length, () => findingsView(findings, { empty: "" }))),
];
// A workflow that lists no findings says all in its text.
const home = tabs[standing.length || !hasOutput ? 0 : 3];
const main = h("main", "");
let shownTab = home;

function route() {
  const [id, step] = location.hash.slice(1).split("/");
  shownTab = tabs.find((tab) => tab.id === id) ?? home;
  if (!shownTab.view) main.append((shownTab.view = shownTab.make()).element);
  for (const tab of tabs) {
    tab.link.ariaCurrent = tab === shownTab ? "page" : null;
    tab.view?.element.toggleAttribute("hidden", tab !== shownTab);
  }
  if (step) shownTab.view.reveal?.(decodeURIComponent(step));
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
  else if (/^[1-9]$/.test(key) && Number(key) <= tabs.length) location.hash = tabs[Number(key) - 1].id;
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
addEventListener("hashchange", route);
addEventListener("keydown", onKey);
route();
