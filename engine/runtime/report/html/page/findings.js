// A view of findings grouped by file, with filters. Each tab that lists findings has one.

import { FATES, choiceOf, findingOfCard, locationText } from "./card.js";
import { LEVELS, counted, data, diffsByPath, fieldsOf, textOf } from "./data.js";
import { fileSection, rowsOf, sectionHeight } from "./diff.js";
import { button, fill, focusAndScroll, groupBy, h, lazyList, sum } from "./dom.js";

/** @typedef {import("./data.js").Finding} Finding */
/** @typedef {import("./diff.js").Section} Section */
/**
 * @typedef {object} Filter
 * @property {HTMLElement} element
 * @property {(finding: Finding) => boolean} accepts
 * @property {() => void} reset
 * @property {() => string} describe The filter's setting in words, for a printout. It is empty for an unset filter.
 */

/** If there are no findings, a diff of up to this many lines is shown open. */
const MAX_LINES_OPEN = 1500;

/**
 * All text of a finding's card, in lower case.
 * @param {Finding} finding
 */
function searchText(finding) {
  const { id, level, severity, title, message, quote, by, marks, others, proof, fate, why, ballots } = finding;
  const votes = ballots.map(({ vote }) => {
    const { voter, reason, citation } = fieldsOf(vote);
    const cited = fieldsOf(citation);
    return [choiceOf(vote), voter, reason, cited.quote, cited.path && `${textOf(cited.path)}:${textOf(cited.line)}`];
  });
  const location = locationText(finding);
  const heading = [id, severity || level, location, location.replace("–", "-"), title, by, marks];
  const body = [message, quote, others.map((it) => it.text), proof && ["proved", ...Object.values(proof)]];
  return textOf([heading, body, FATES[fate], why, votes]).toLowerCase();
}

/**
 * Whether `word` has the form `path:line` or `path:line:column`, and names one of the finding's lines.
 * @param {string} word @param {Finding} finding
 */
function namesLineOf(word, { path, line, endLine }) {
  const [, file, number] = /^(?:\.\/)?(.*?):(\d+)(?::\d*)*$/.exec(word) ?? [];
  return line <= Number(number) && Number(number) <= endLine && path.toLowerCase().includes(file);
}

/** @param {() => void} onChange @returns {Filter} */
function searchFilter(onChange) {
  const element = h("input", {
    type: "search",
    placeholder: "Search text, file:line, vote or id",
    "aria-label": "Search findings",
  });
  element.addEventListener("input", onChange);
  /** @type {Map<Finding, string>} */
  const texts = new Map();
  /** @param {Finding} finding @param {string} word */
  const matches = (finding, word) => {
    if (!texts.has(finding)) texts.set(finding, searchText(finding));
    return texts.get(finding)?.includes(word) || namesLineOf(word, finding);
  };
  const words = () => element.value.toLowerCase().match(/\S+/g) ?? [];
  return {
    element,
    accepts: (finding) => words().every((word) => matches(finding, word)),
    reset: () => (element.value = ""),
    describe: () => element.value.trim() && `matching “${element.value.trim()}”`,
  };
}

/** @param {Finding[]} findings @param {() => void} onChange @returns {Filter[]} */
function levelFilters(findings, onChange) {
  const byLevel = groupBy(findings, (finding) => finding.level);
  return LEVELS.filter((level) => byLevel.has(level)).map((level) => {
    const box = h("input", { type: "checkbox", checked: "" });
    box.addEventListener("change", onChange);
    const element = h("label", `toggle ${level}`, box, counted(byLevel.get(level)?.length ?? 0, level));
    return {
      element,
      accepts: (it) => box.checked || it.level !== level,
      reset: () => (box.checked = true),
      describe: () => (box.checked ? "" : `without ${level}s`),
    };
  });
}

/**
 * A drop-down filter. It is left out if all findings have the same values.
 * @param {string} name @param {(finding: Finding) => string[]} valuesOf
 * @param {Finding[]} findings @param {() => void} onChange @returns {Filter[]}
 */
function menuFilter(name, valuesOf, findings, onChange) {
  const values = [...groupBy(findings.flatMap(valuesOf), String)].toSorted(([a], [b]) => a.localeCompare(b));
  if (values.every(([, all]) => all.length === findings.length)) return [];
  const options = values.map(([value, all]) => h("option", { value }, `${value} (${all.length})`));
  const element = h("select", { "aria-label": name }, h("option", { value: "" }, `Any ${name}`), options);
  element.addEventListener("change", onChange);
  const accepts = (/** @type {Finding} */ it) => !element.value || valuesOf(it).includes(element.value);
  const describe = () => element.value && `with the ${name} “${element.value}”`;
  return [{ element, accepts, describe, reset: () => (element.value = "") }];
}

/** @param {Section} section */
function worstRank({ findings }) {
  return findings.reduce((worst, { level }) => Math.min(worst, LEVELS.indexOf(level)), LEVELS.length);
}

/**
 * Groups findings by file. The files with the worst findings come first, and a file's findings are in line order.
 * @param {Finding[]} findings @param {boolean} withOtherFiles @returns {Section[]}
 */
function sectionsOf(findings, withOtherFiles) {
  const byPath = groupBy(findings, (finding) => finding.path);
  const sections = [...byPath].flatMap(([path, own]) => {
    const diffs = diffsByPath.get(path) ?? [];
    const byDiff = groupBy(own, (finding) => diffs.find((file) => rowsOf(finding, file)) ?? diffs.at(0));
    return [...byDiff].map(([file, all]) => {
      const row = (/** @type {Finding} */ finding) => rowsOf(finding, file)?.last ?? -1;
      return { path, file, findings: all.toSorted((a, b) => row(a) - row(b)) };
    });
  });
  for (const [path, [file]] of withOtherFiles ? diffsByPath : []) {
    if (!byPath.has(path)) sections.push({ path, file, findings: [] });
  }
  return sections.toSorted((a, b) => worstRank(a) - worstRank(b) || Number(a.path > b.path) - Number(a.path < b.path));
}

/** @param {Section} section @param {() => void} show */
function fileLink(section, show) {
  const { path, findings } = section;
  const cut = path.lastIndexOf("/") + 1;
  const name = h("span", "name", path.slice(cut) || "The change", h("small", "", path.slice(0, cut)));
  const count = findings.length > 0 && h("span", `badge ${LEVELS[worstRank(section)]}`, String(findings.length));
  return button("file-link", [name, count], show);
}

/**
 * @param {Finding[]} findings
 * @param {{empty: string, remark?: string, withWholeDiff?: boolean}} options
 */
export function findingsView(findings, { empty, remark, withWholeDiff = false }) {
  const files = h("nav", { class: "files", "aria-label": "Files" });
  const list = h("div", "sections");
  const printNotice = h("p", "notice note print-only");
  const status = h("span", { role: "status", class: "dim" });
  const filters = [
    searchFilter(draw),
    ...levelFilters(findings, draw),
    ...menuFilter("reviewer", (it) => it.by, findings, draw),
    ...menuFilter("mark", (it) => it.marks, findings, draw),
    ...menuFilter("reason", (it) => FATES[it.fate]?.slice(0, 1) ?? [], findings, draw),
  ];
  const clear = button("link", "Clear filters", () => {
    filters.forEach((filter) => filter.reset());
    draw();
    filters[0].element.focus();
  });
  /** @type {{finding: Finding, element: () => HTMLElement | undefined}[]} From top to bottom. */
  let cards = [];
  let current = -1;

  function draw() {
    const shown = findings.filter((finding) => filters.every((filter) => filter.accepts(finding)));
    const isUnfiltered = shown.length === findings.length;
    const sections = sectionsOf(shown, withWholeDiff && isUnfiltered);
    const opensAll = !findings.length && sum(data.files, (it) => it.additions + it.deletions) <= MAX_LINES_OPEN;
    /** @type {Map<Section, ReturnType<typeof fileSection>>} */
    const views = new Map();
    const drawn = lazyList(
      sections,
      sectionHeight,
      (section) => {
        const view = fileSection(section, opensAll || section.findings.length > 0);
        views.set(section, view);
        return view.element;
      },
      5,
    );
    const viewOf = (/** @type {Section} */ section) => drawn.elementOf(section) && views.get(section);

    /** @type {Map<Section, number>} */
    const starts = new Map();
    cards = [];
    current = -1;
    for (const section of sections) {
      starts.set(section, cards.length);
      section.findings.forEach((finding) => cards.push({ finding, element: () => viewOf(section)?.cardOf(finding) }));
    }
    /** @param {Section} section */
    const show = (section) => {
      const view = viewOf(section);
      view?.open();
      view?.element.scrollIntoView();
      view?.element.querySelector("summary")?.focus({ preventScroll: true });
      current = (starts.get(section) ?? 0) - 1;
    };
    const links = lazyList(
      sections,
      () => 30,
      (section) => fileLink(section, () => show(section)),
      200,
    );
    links.elementOf(sections[0]);
    fill(files, links.elements).hidden = sections.length < 2;
    fill(list, [
      !shown.length && h("p", "empty", isUnfiltered ? empty : "No finding matches the filters."),
      ...drawn.elements,
    ]);
    const share = `${shown.length.toLocaleString("en")} of ${counted(findings.length, "finding")}`;
    const settings = filters.map((filter) => filter.describe()).filter(Boolean);
    fill(status, [!isUnfiltered && share]);
    fill(printNotice, [`This printout is filtered. It shows ${share}: those ${settings.join(", ")}.`]);
    printNotice.hidden = isUnfiltered;
    clear.hidden = isUnfiltered;
  }

  /** @param {number} by */
  function move(by) {
    const focused = findingOfCard.get(document.activeElement?.closest(".card") ?? list);
    if (focused) current = cards.findIndex((it) => it.finding === focused);
    current = Math.max(Math.min(current + by, cards.length - 1), 0);
    focusAndScroll(cards[current]?.element());
  }

  draw();
  const controls = filters.map((filter) => filter.element);
  const bar = findings.length > 0 && h("div", "filters", controls, status, clear);
  const body = h("div", "split", files, list);
  return { element: h("div", "", remark && h("p", "remark", remark), bar, printNotice, body), move };
}
