// One file: its diff, with each finding under its last line.

import { card } from "./card.js";
import { counted } from "./data.js";
import { button, fill, fold, grouped, h, lazyList, sum } from "./dom.js";
import { coloured, tokenize } from "./highlight.js";

/** @typedef {import("./data.js").Finding} Finding */
/**
 * A line of a diff, or with the sign `@` the start of a hunk. A number is 0 on the side that lacks the line.
 * @typedef {{sign: string, text: string, old: number, new: number, tokens: () => import("./highlight.js").Token[]}} Row
 */
/** @typedef {{path: string, file?: ChangedFile, findings: Finding[]}} Section */

/** How many lines stay in view around a finding, and the fewest that are worth hiding. */
const [AROUND, FEWEST_HIDDEN] = [6, 12];
const [ROW_HEIGHT, CARD_HEIGHT, HEADER_HEIGHT] = [20, 130, 54];

/** @param {ChangedFile["hunks"][number]} hunk @param {string | null} language @returns {Row[]} */
function hunkRows(hunk, language) {
  // Each side is read as one text, since a comment or a string may span lines.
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
  let [olds, news] = [0, 0];
  const rows = hunk.lines.map((line) => {
    const [sign, oldIndex, newIndex] = [line[0], olds, news];
    const tokens = () => (sign === "-" ? before(oldIndex) : after(newIndex));
    const numbers = { old: sign === "+" ? 0 : hunk.old + olds++, new: sign === "-" ? 0 : hunk.new + news++ };
    return { sign, text: line.slice(1), tokens, ...numbers };
  });
  const text = `@@ -${hunk.old},${olds} +${hunk.new},${news} @@ ${hunk.heading}`;
  return [{ sign: "@", text, old: 0, new: 0, tokens: () => [["", text]] }, ...rows];
}

/** @type {Map<ChangedFile, {rows: Row[], old: Map<number, number>, new: Map<number, number>}>} */
const layouts = new Map();

/**
 * A file's rows, and the index of each line number among them.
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
 * The first and the last row of a finding. It has none if the diff lacks its line, or has other text there.
 * @param {Finding} finding @param {ChangedFile | undefined} file
 */
export function rowsOf({ line, endLine, isRemoved, quote }, file) {
  if (!file || !line) return undefined;
  const layout = layoutOf(file);
  const side = isRemoved ? layout.old : layout.new;
  const first = side.get(line);
  if (first === undefined) return undefined;
  const [there, quoted] = [layout.rows[first].text, quote.trim().split("\n")[0]].map((it) => it.replace(/\s/g, ""));
  return there.includes(quoted) ? { first, last: side.get(endLine) ?? first } : undefined;
}

/** @param {Row} row @param {Level | undefined} level */
function rowElement(row, level) {
  const kind = { "+": "added", "-": "removed", "@": "hunk" }[row.sign] ?? "";
  const numbers = [row.old, row.new].map((number) => h("span", "number", number > 0 && String(number)));
  const sign = h("span", "sign", row.sign !== "@" && row.sign);
  return h("div", `row ${kind} ${level ? `cited ${level}` : ""}`, numbers, sign, h("code", "", coloured(row.tokens())));
}

/** @typedef {Row | Row[] | Finding} Piece A list of rows is hidden behind a button. */

/** @param {Piece} piece */
function pieceHeight(piece) {
  return "fate" in piece ? CARD_HEIGHT : ROW_HEIGHT;
}

/**
 * What a section shows from top to bottom, and the level of each row that a finding is about.
 * @param {Section} section
 */
function piecesOf({ file, findings }) {
  const rows = file ? layoutOf(file).rows : [];
  const under = grouped(findings, (finding) => rowsOf(finding, file)?.last ?? -1);
  const isNear = new Uint8Array(rows.length).fill(findings.length ? 0 : 1);
  /** @type {Map<Row, Level>} */
  const levels = new Map();
  for (const finding of findings) {
    const span = rowsOf(finding, file);
    if (!span) continue;
    isNear.fill(1, Math.max(span.first - AROUND, 0), span.last + AROUND + 1);
    for (const row of rows.slice(span.first, span.last + 1)) {
      if (levels.get(row) !== "error" && (finding.level !== "note" || !levels.has(row))) levels.set(row, finding.level);
    }
  }
  /** @type {Piece[][]} */
  const runs = [under.get(-1) ?? []];
  for (let start = 0, end = 0; start < rows.length; start = end) {
    while (isNear[end] === isNear[start]) end++;
    const run = rows.slice(start, end);
    const isHidden = !isNear[start] && run.length >= FEWEST_HIDDEN;
    runs.push(isHidden ? [run] : run.flatMap((row, index) => [row, ...(under.get(start + index) ?? [])]));
  }
  return { pieces: runs.flat(), levels };
}

/** @param {Row[]} rows */
function hiddenRows(rows) {
  const box = h("div", { tabindex: "-1", class: "hidden-rows" });
  const show = () => {
    fill(box, lazyList(rows, pieceHeight, (row) => rowElement(row, undefined)).elements);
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
  return HEADER_HEIGHT + sum(findings, () => CARD_HEIGHT + AROUND * ROW_HEIGHT);
}

/** @param {Section} section @param {boolean} isOpen */
export function fileSection(section, isOpen) {
  /** @type {ReturnType<typeof lazyList<Piece>> | undefined} */
  let list;
  const body = () => {
    const { pieces, levels } = piecesOf(section);
    list = lazyList(pieces, pieceHeight, (piece) => {
      if (Array.isArray(piece)) return hiddenRows(piece);
      return "fate" in piece ? card(piece, Boolean(rowsOf(piece, section.file))) : rowElement(piece, levels.get(piece));
    });
    return pieces.length ? list.elements : [h("p", "empty", "No lines to show.")];
  };
  const { element, open } = fold("file", sectionTitle(section), body, isOpen);
  /** @param {Finding} finding */
  const reach = (finding) => {
    open();
    return list?.reach(finding);
  };
  return { element, open, reach };
}
