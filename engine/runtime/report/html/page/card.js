// The card that shows one finding, with its votes.

import { data, diffsByPath, allFindings, fieldsOf, textOf } from "./data.js";
import { disclosure, groupBy, h } from "./dom.js";
import { codeBlock, highlighted, tokenize } from "./highlight.js";

/** @typedef {import("./data.js").Finding} Finding */

/** @type {Partial<Record<Fate, [name: string, meaning: string]>>} */
export const FATES = {
  merged: ["Merged", ""],
  refuted: ["Refuted", "A vote dropped it."],
  dismissed: ["Dismissed", "Somebody dismissed this claim."],
  ungrounded: ["Ungrounded", ""],
  fixed: ["Fixed", ""],
};
/** A choice's position picks its colour. The colours are neutral, since only the workflow knows which choice is good. */
const CHOICES = [...new Set(data.findings.flatMap((it) => it.ballots).map(({ vote }) => choiceOf(vote)))];
const HUES = 3;

/** @type {WeakMap<Element, Finding>} */
export const findingOfCard = new WeakMap();

/** @param {string} step */
export function stepAddress(step) {
  return `#timeline/${encodeURIComponent(step)}`;
}

/** @param {string} step @param {string} [label] By default, the step's name without the rest of its path. */
export function stepLink(step, label = step.slice(step.lastIndexOf("/") + 1)) {
  return h("a", { href: stepAddress(step), class: "step-link" }, label);
}

/**
 * Renders a model's text. Code spans and code blocks are the only Markdown that is interpreted.
 * @param {string} text
 */
function prose(text) {
  /** @param {string} part */
  const spans = (part) => part.split(/`([^`\n]+)`/).map((it, index) => (index % 2 ? h("code", "", it) : it));
  const parts = text.split(/^```.*$/m).map((part) => part.replace(/^\n|\n$/g, ""));
  return h(
    "div",
    "prose",
    parts.map((part, index) => part && (index % 2 ? codeBlock(part) : h("p", "", spans(part)))),
  );
}

/** @param {{path: string, line: number, endLine?: number}} place */
export function locationText({ path, line, endLine = line }) {
  return path + (line ? `:${line}` : "") + (endLine > line ? `–${endLine}` : "");
}

/** @param {unknown} vote */
export function choiceOf(vote) {
  return textOf(fieldsOf(vote).choice) || "abstained";
}

/** @param {string} choice @param {string} [label] */
function choiceChip(choice, label = choice) {
  return h("span", choice === "abstained" ? "choice" : `choice hue-${CHOICES.indexOf(choice) % HUES}`, label);
}

/** @param {Finding["ballots"][number]} ballot */
function ballotItem({ vote, step }) {
  const { voter, reason, citation } = fieldsOf(vote);
  const cited = fieldsOf(citation);
  const name = textOf(voter) || "voter";
  const path = textOf(cited.path);
  return h(
    "li",
    "",
    h("div", "line", choiceChip(choiceOf(vote)), step ? stepLink(step, name) : h("span", "dim", name)),
    prose(textOf(reason)),
    Boolean(path) && h("div", "place", locationText({ path, line: Number(cited.line) })),
    Boolean(cited.quote) && codeBlock(textOf(cited.quote), diffsByPath.get(path)?.[0].language),
  );
}

/** @param {Finding} finding */
function ballotList({ ballots, fate, marks }) {
  const choices = [...groupBy(ballots, ({ vote }) => choiceOf(vote))];
  const tally = choices.map(([choice, all]) => choiceChip(choice, `${all.length} ${choice}`));
  const isOpen = fate in FATES || choices.length > 1 || marks.length > 0;
  return disclosure("votes", ["Votes", ...tally], () => [h("ul", "", ballots.map(ballotItem))], isOpen).element;
}

/** @param {Record<string, unknown>} proof @param {string | null | undefined} language */
function proofBlock({ files, command, output, control, repair, reason }, language) {
  const records = (/** @type {unknown} */ list) => (Array.isArray(list) ? list.map(fieldsOf) : []);
  const titled = (/** @type {string} */ title, /** @type {unknown} */ code) => [
    h("div", "place", title),
    codeBlock(textOf(code), language),
  ];
  const passes = control === "repair" ? "once the code is repaired" : "on its base";
  const body = () => [
    ...records(files).flatMap(({ path, content }) => titled(textOf(path), content)),
    codeBlock(`$ ${textOf(command)}\n${textOf(output)}`),
    ...records(repair).flatMap((it) => titled(`The repair, in ${textOf(it.path)}`, it.new)),
    prose(textOf(reason)),
  ];
  return disclosure("proof", [`Proved by a test that fails on this change, and passes ${passes}`], body, true).element;
}

/**
 * Lists the fields that have no place of their own. `replaces` and `suggestion` are shown together, as a diff.
 * @param {Finding} finding @param {string | null | undefined} language
 */
function otherFields({ others }, language) {
  const [before, after] = ["replaces", "suggestion"].map((name) => others.find((it) => it.name === name));
  const lines = (/** @type {string} */ text, /** @type {string} */ sign, /** @type {string} */ kind) =>
    tokenize(text, language ?? null).map((tokens) =>
      h("div", `row ${kind}`, h("span", "sign", sign), h("code", "", highlighted(tokens))),
    );
  const patch =
    before && after && h("div", "patch", lines(before.text, "-", "removed"), lines(after.text, "+", "added"));
  return others
    .filter((field) => !patch || field !== before)
    .flatMap((field) => [
      h("dt", "", field.name.replaceAll("_", " ")),
      h("dd", "", (field === after && patch) || prose(field.text)),
    ]);
}

/** @param {Finding} finding @param {[name: string, meaning: string]} fate */
function fateText({ into, why }, [name, meaning]) {
  if (into === null) return [h("strong", "", `${name}. `), why ?? meaning];
  const other = allFindings[into];
  return [h("strong", "", `${name} into ${other.id}`), `, which is ${other.fate}: ${other.message}`];
}

/** @param {Finding} finding @param {boolean} isInDiff A card that is not under its lines shows its quote. */
export function card(finding, isInDiff) {
  const { level, severity, path, quote, step, by } = finding;
  const fate = FATES[finding.fate];
  const language = diffsByPath.get(path)?.[0].language;
  const others = otherFields(finding, language);
  const element = h(
    "article",
    { class: `card ${level}`, tabindex: "-1", "aria-label": `${severity || level} ${locationText(finding)}` },
    h(
      "div",
      "line",
      h("span", "badge", severity || level),
      finding.proof && h("span", "mark", "proved"),
      finding.marks.map((mark) => h("span", "mark", mark)),
      h("span", "place", locationText(finding), finding.isRemoved && " (removed)"),
      h("span", "by", step ? stepLink(step, by.join(", ") || undefined) : by.join(", ")),
      Boolean(finding.id) && h("span", { class: "id", title: "The finding's id" }, finding.id),
    ),
    finding.title && h("strong", "", finding.title),
    prose(finding.message),
    !isInDiff && Boolean(quote) && codeBlock(quote, language),
    others.length > 0 && h("dl", "", others),
    finding.proof && proofBlock(finding.proof, language),
    fate && h("p", "fate", fateText(finding, fate)),
    finding.ballots.length > 0 && ballotList(finding),
  );
  findingOfCard.set(element, finding);
  return element;
}
