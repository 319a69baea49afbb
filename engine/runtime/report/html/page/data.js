// The run's data, its findings in one common shape, and formatting of numbers.

import { groupBy } from "./dom.js";

/** @type {Data} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @type {Level[]} */
export const LEVELS = ["error", "warning", "note"];
const MESSAGE_FIELDS = ["message", "body", "title", "summary"];
/** The fields that have their own place on a card. Any other field is listed under its name. */
const KNOWN_FIELDS = new Set(
  "id title path line end_line side quote severity level by marks votes in_diff also attempted".split(" "),
);

/** @param {unknown} value @returns {Record<string, unknown>} */
export function fieldsOf(value) {
  return value && typeof value === "object" && !Array.isArray(value) ? { ...value } : { message: value };
}

/**
 * Any value as text. A record becomes one line of its non-empty fields, and a list of records a line for each.
 * @param {unknown} value @returns {string}
 */
export function textOf(value) {
  if (!value || typeof value !== "object") return String(value ?? "");
  if (Array.isArray(value)) return value.map(textOf).join(value.some((it) => typeof it === "object") ? "\n" : ", ");
  return nonEmptyFields(value)
    .map(({ name, text }) => `${name}: ${text}`)
    .join(" · ");
}

/** @param {object} record */
function nonEmptyFields(record) {
  const fields = Object.entries(record).filter(([, value]) => value !== false);
  return fields.map(([name, value]) => ({ name, text: textOf(value) })).filter(({ text }) => text);
}

/** @typedef {ReturnType<typeof readFinding>} Finding */

/** @param {FindingEntry} entry */
function readFinding({ fate, finding, step, ballots, why, into, level }) {
  const fields = fieldsOf(finding);
  const list = (/** @type {string} */ name) => [fields[name]].flat().map(textOf).filter(Boolean);
  const messageField = MESSAGE_FIELDS.find((name) => textOf(fields[name]).trim());
  const levelNames = [fields.level, fields.severity].map((it) => textOf(it).toLowerCase());
  const line = Math.max(Math.trunc(Number(fields.line)) || 0, 0);
  const proof = textOf(fieldsOf(fields.proof).command) ? fieldsOf(fields.proof) : null;
  const isKnown = (/** @type {string} */ name) => KNOWN_FIELDS.has(name) || (name === "proof" && proof !== null);
  return {
    fate,
    step,
    ballots,
    why,
    into,
    id: textOf(fields.id),
    level: level ?? levelNames.map((name) => LEVELS.find((it) => it === name)).find(Boolean) ?? "warning",
    severity: textOf(fields.severity),
    title: messageField === "title" ? "" : textOf(fields.title),
    message: messageField ? textOf(fields[messageField]) : "",
    path: textOf(fields.path),
    line,
    endLine: Math.max(Math.trunc(Number(fields.end_line)) || 0, line),
    isRemoved: fields.side === "old",
    quote: textOf(fields.quote),
    by: list("by"),
    marks: list("marks"),
    others: nonEmptyFields(fields).filter(({ name }) => name !== messageField && !isKnown(name)),
    proof,
  };
}

export const allFindings = data.findings.map(readFinding);
const stands = (/** @type {Finding} */ it) => it.fate === "reported" || it.fate === "raised";
export const standing = allFindings.filter(stands);
export const merged = allFindings.filter((it) => it.fate === "merged");
export const fixed = allFindings.filter((it) => it.fate === "fixed");
export const dropped = allFindings.filter((it) => !stands(it) && it.fate !== "merged" && it.fate !== "fixed");
/** The message of the finding that each voter judged. */
export const messageByVoterStep = new Map(
  allFindings.flatMap((it) => it.ballots.map(({ step }) => [step, it.message])),
);
/** A path has several diffs if the run loaded the file again after an edit. */
export const diffsByPath = groupBy(data.files, (file) => file.path);

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  return ms < 60_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(ms / 60_000)} min ${Math.floor(ms / 1000) % 60} s`;
}

/** @param {number} amount */
export function dollars(amount) {
  return `$${amount.toFixed(amount < 1 ? 4 : 2)}`;
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** @param {number} count */
export function compactNumber(count) {
  return compact.format(count);
}

/** @param {Usage} usage */
export function usageFacts({ calls, cached_calls, input_tokens, output_tokens, cost, estimated }) {
  const callCount = counted(calls, "call") + (cached_calls ? ` and ${cached_calls} cached` : "");
  const tokens = `${compactNumber(input_tokens)} tokens in, ${compactNumber(output_tokens)} out${estimated ? " (estimated)" : ""}`;
  return calls ? [callCount, tokens, cost === null ? "price unknown" : dollars(cost)] : [callCount];
}
