// The section of one file: its diff, with each finding under the last line that it quotes.

import { card } from "./card.js";
import { counted } from "./data.js";
import { button, fill, disclosure, groupBy, h, lazyList, sum } from "./dom.js";
import { highlighted, tokenize } from "./highlight.js";

/** @typedef {import("./data.js").Finding} Finding */
/**
 * A line of a diff, or with the sign `@` the start of a hunk. A number is 0 on the side that lacks the line.
 * @typedef {{sign: string, text: string, old: number, new: number, tokens: () => import("./highlight.js").Token[]}} Row
 */
/** @typedef {{path: string, file?: ChangedFile, findings: Finding[]}} Section */

/** How many lines stay in view above and below a finding. */
const CONTEXT_LINES = 6;
const MIN_HIDDEN_LINES = 12;
const ROW_HEIGHT = 20;
const CARD_HEIGHT = 130;
const HEADER_HEIGHT = 54;

/** @param {ChangedFile["hunks"][number]} hunk @param {string | null} language @returns {Row[]} */
function hunkRows(hunk, language) {
  // Each side is tokenized as one text, since a comment or a string may span lines.
  const [before, after] = ["+", "-"].map((other) => {
    /** @type {ReturnType<typeof tokenize> | undefined} */
    let lines;
    const text = () =>
      hunk.lines
        .filter((line) => line[0] !== other)
        .map((line) => line.slice(1))
        .join("\n");
    return (/** @type {number} */ index) => (lines ??= tokenize(text(), language))[index];
  });
  let oldCount = 0;
  let newCount = 0;
  const rows = hunk.lines.map((line) => {
    const sign = line[0];
    const oldIndex = oldCount;
    const newIndex = newCount;
    const tokens = () => (sign === "-" ? before(oldIndex) : after(newIndex));
    const numbers = { old: sign === "+" ? 0 : hunk.old + oldCount++, new: sign === "-" ? 0 : hunk.new + newCount++ };
    return { sign, text: line.slice(1), tokens, ...numbers };
  });
  const text = `@@ -${hunk.old},${oldCount} +${hunk.new},${newCount} @@ ${hunk.heading}`;
  return [{ sign: "@", text, old: 0, new: 0, tokens: () => [["", text]] }, ...rows];
}

/** @type {Map<ChangedFile, {rows: Row[], old: Map<number, number>, new: Map<number, number>}>} */
const layouts = new Map();

/**
 * A file's rows, and maps from the old and the new line numbers to indexes of rows.
 * @param {ChangedFile} file
 */
function layoutOf(file) {
  const known = layouts.get(file);
  if (known) return known;
  const rows = file.hunks.flatMap((hunk) => hunkRows(hunk, file.language));
  const index = (/** @type {"old" | "new"} */ side) => new Map(rows.map((row, at) => [row[side], at]));
  const layout = { rows, old: index("old"), new: index("new") };
  layouts.set(file, layout);
  return layout;
}

/**
 * The first and the last row of a finding; `undefined` if the diff lacks its line, or has other text there.
 * @param {Finding} finding @param {ChangedFile | undefined} file
 */
export function rowsOf({ line, endLine, isRemoved, quote }, file) {
  if (!file || !line) return undefined;
  const layout = layoutOf(file);
  const side = isRemoved ? layout.old : layout.new;
  const first = side.get(line);
  if (first === undefined) return undefined;
  const actual = layout.rows[first].text.replace(/\s/g, "");
  const quoted = quote.trim().split("\n")[0].replace(/\s/g, "");
  return actual.includes(quoted) ? { first, last: side.get(endLine) ?? first } : undefined;
}

/** @param {Row} row @param {Level | undefined} level */
function rowElement(row, level) {
  const kind = { "+": "added", "-": "removed", "@": "hunk" }[row.sign] ?? "";
  const numbers = [row.old, row.new].map((number) => h("span", "number", number > 0 && String(number)));
  const sign = h("span", "sign", row.sign !== "@" && row.sign);
  return h(
    "div",
    `row ${kind} ${level ? `cited ${level}` : ""}`,
    numbers,
    sign,
    h("code", "", highlighted(row.tokens())),
  );
}

/** @typedef {Row | Row[] | Finding} Item A list of rows is hidden behind a button. */

/** @param {Item} item */
function itemHeight(item) {
  return "fate" in item ? CARD_HEIGHT : ROW_HEIGHT;
}

/**
 * A section's items from top to bottom, and for each row that findings quote, the worst of their levels.
 * @param {Section} section
 */
function itemsOf({ file, findings }) {
  const rows = file ? layoutOf(file).rows : [];
  const under = groupBy(findings, (finding) => rowsOf(finding, file)?.last ?? -1);
  const isNear = new Uint8Array(rows.length).fill(findings.length ? 0 : 1);
  /** @type {Map<Row, Level>} */
  const levels = new Map();
  for (const finding of findings) {
    const span = rowsOf(finding, file);
    if (!span) continue;
    isNear.fill(1, Math.max(span.first - CONTEXT_LINES, 0), span.last + CONTEXT_LINES + 1);
    for (const row of rows.slice(span.first, span.last + 1)) {
      if (levels.get(row) !== "error" && (finding.level !== "note" || !levels.has(row))) levels.set(row, finding.level);
    }
  }
  /** @type {Item[][]} */
  const runs = [under.get(-1) ?? []];
  for (let start = 0, end = 0; start < rows.length; start = end) {
    while (isNear[end] === isNear[start]) end++;
    const run = rows.slice(start, end);
    const isHidden = !isNear[start] && run.length >= MIN_HIDDEN_LINES;
    runs.push(isHidden ? [run] : run.flatMap((row, index) => [row, ...(under.get(start + index) ?? [])]));
  }
  return { items: runs.flat(), levels };
}

/** @param {Row[]} rows */
function hiddenRows(rows) {
  const box = h("div", { tabindex: "-1", class: "hidden-rows" });
  const show = () => {
    fill(box, lazyList(rows, itemHeight, (row) => rowElement(row, undefined)).elements);
    box.focus({ preventScroll: true });
  };
  return fill(box, [
    button("more", `Show ${counted(rows.filter((row) => row.sign !== "@").length, "more line")}`, show),
  ]);
}

/** @param {Section} section */
function sectionTitle({ path, file, findings }) {
  const remarks = file
    ? [file.status !== "modified" && file.status, file.binary && "binary", file.unread && "could not be read"]
    : [Boolean(path) && "not in the diff"];
  return [
    h("span", "path", file?.old_path && `${file.old_path} → `, path || "The change as a whole"),
    ...remarks.map((remark) => remark && h("span", "mark", remark)),
    h("span", "dim grow", findings.length > 0 && counted(findings.length, "finding")),
    file && h("span", "sizes", h("ins", "", `+${file.additions}`), " ", h("del", "", `−${file.deletions}`)),
  ];
}

/** @param {Section} section */
export function sectionHeight({ findings }) {
  return HEADER_HEIGHT + sum(findings, () => CARD_HEIGHT + CONTEXT_LINES * ROW_HEIGHT);
}

/** @param {Section} section @param {boolean} isOpen */
export function fileSection(section, isOpen) {
  /** @type {ReturnType<typeof lazyList<Item>> | undefined} */
  let list;
  const body = () => {
    const { items, levels } = itemsOf(section);
    list = lazyList(items, itemHeight, (item) => {
      if (Array.isArray(item)) return hiddenRows(item);
      return "fate" in item ? card(item, Boolean(rowsOf(item, section.file))) : rowElement(item, levels.get(item));
    });
    return items.length ? list.elements : [h("p", "empty", "No lines to show.")];
  };
  const { element, open } = disclosure("file", sectionTitle(section), body, isOpen);
  /** @param {Finding} finding */
  const cardOf = (finding) => {
    open();
    return list?.elementOf(finding);
  };
  return { element, open, cardOf };
}
