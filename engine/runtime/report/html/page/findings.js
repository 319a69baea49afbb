// A list of findings by file, with its filters. It serves those that stand, and those that were dropped.

import { FATES, findingOfCard } from "./card.js";
import { LEVELS, counted, data, diffsByPath } from "./data.js";
import { fileSection, rowsOf, sectionHeight } from "./diff.js";
import { button, fill, goTo, grouped, h, lazyList, sum } from "./dom.js";

/** @typedef {import("./data.js").Finding} Finding */
/** @typedef {import("./diff.js").Section} Section */
/** @typedef {{element: HTMLElement, accepts: (finding: Finding) => boolean, reset: () => void}} Filter */

/** With no findings to look at, a diff of up to this many lines is shown open. */
const MOST_LINES_OPEN = 1500;

/** @param {() => void} changed @returns {Filter} */
function searchFilter(changed) {
  const element = h("input", {
    type: "search",
    placeholder: "Search text, path or id",
    "aria-label": "Search findings",
  });
  element.addEventListener("input", changed);
  const words = () => element.value.toLowerCase().split(/\s+/);
  const accepts = (/** @type {Finding} */ it) => words().every((word) => it.words.includes(word));
  return { element, accepts, reset: () => (element.value = "") };
}

/** @param {Finding[]} findings @param {() => void} changed @returns {Filter[]} */
function levelFilters(findings, changed) {
  const byLevel = grouped(findings, (finding) => finding.level);
  return LEVELS.filter((level) => byLevel.has(level)).map((level) => {
    const box = h("input", { type: "checkbox", checked: "" });
    box.addEventListener("change", changed);
    const element = h("label", `toggle ${level}`, box, counted(byLevel.get(level)?.length ?? 0, level));
    return { element, accepts: (it) => box.checked || it.level !== level, reset: () => (box.checked = true) };
  });
}

/**
 * There is none where it could not tell the findings apart.
 * @param {string} name @param {(finding: Finding) => string[]} valuesOf
 * @param {Finding[]} findings @param {() => void} changed @returns {Filter[]}
 */
function menuFilter(name, valuesOf, findings, changed) {
  const values = [...grouped(findings.flatMap(valuesOf), String)].toSorted(([a], [b]) => a.localeCompare(b));
  if (values.every(([, all]) => all.length === findings.length)) return [];
  const options = values.map(([value, all]) => h("option", { value }, `${value} (${all.length})`));
  const element = h("select", { "aria-label": name }, h("option", { value: "" }, `Any ${name}`), options);
  element.addEventListener("change", changed);
  const accepts = (/** @type {Finding} */ it) => !element.value || valuesOf(it).includes(element.value);
  return [{ element, accepts, reset: () => (element.value = "") }];
}

/** @param {Section} section */
function worstRank({ findings }) {
  return findings.reduce((worst, { level }) => Math.min(worst, LEVELS.indexOf(level)), LEVELS.length);
}

/**
 * The files with the worst findings first, and a file's findings from its top.
 * @param {Finding[]} findings @param {boolean} withOtherFiles @returns {Section[]}
 */
function sectionsOf(findings, withOtherFiles) {
  const byPath = grouped(findings, (finding) => finding.path);
  const sections = [...byPath].flatMap(([path, own]) => {
    const diffs = diffsByPath.get(path) ?? [];
    const byDiff = grouped(own, (finding) => diffs.find((file) => rowsOf(finding, file)) ?? diffs.at(0));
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
  const [files, list] = [h("nav", { class: "files", "aria-label": "Files" }), h("div", "sections")];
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
  /** @type {{finding: Finding, reach: () => HTMLElement | undefined}[]} From top to bottom. */
  let cards = [];
  let current = -1;

  function draw() {
    const shown = findings.filter((finding) => filters.every((filter) => filter.accepts(finding)));
    const isWhole = shown.length === findings.length;
    const sections = sectionsOf(shown, withWholeDiff && isWhole);
    const opensAll = !findings.length && sum(data.files, (it) => it.additions + it.deletions) <= MOST_LINES_OPEN;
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
    const reach = (/** @type {Section} */ section) => drawn.reach(section) && views.get(section);

    /** @type {Map<Section, number>} */
    const starts = new Map();
    [cards, current] = [[], -1];
    for (const section of sections) {
      starts.set(section, cards.length);
      section.findings.forEach((finding) => cards.push({ finding, reach: () => reach(section)?.reach(finding) }));
    }
    /** @param {Section} section */
    const show = (section) => {
      const view = reach(section);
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
    links.reach(sections[0]);
    fill(files, links.elements).hidden = sections.length < 2;
    fill(list, [
      !shown.length && h("p", "empty", isWhole ? empty : "No finding matches the filters."),
      ...drawn.elements,
    ]);
    fill(status, [!isWhole && `${shown.length.toLocaleString("en")} of ${counted(findings.length, "finding")}`]);
    clear.hidden = isWhole;
  }

  /** @param {number} by */
  function move(by) {
    const focused = findingOfCard.get(document.activeElement?.closest(".card") ?? list);
    if (focused) current = cards.findIndex((it) => it.finding === focused);
    current = Math.max(Math.min(current + by, cards.length - 1), 0);
    goTo(cards[current]?.reach());
  }

  draw();
  const bar =
    findings.length > 0 &&
    h(
      "div",
      "filters",
      filters.map((filter) => filter.element),
      status,
      clear,
    );
  return { element: h("div", "", remark && h("p", "remark", remark), bar, h("div", "split", files, list)), move };
}
