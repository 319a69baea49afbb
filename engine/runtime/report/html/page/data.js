// The run, and the words for its numbers.

import { grouped } from "./dom.js";

/** @type {Data} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @type {Level[]} */
export const LEVELS = ["error", "warning", "note"];
const MESSAGE_FIELDS = ["message", "body", "title", "summary"];
/** These have a place of their own on a card. Any other field is listed under its name. */
const PLACED_FIELDS = new Set(
  "id title path line end_line side quote severity level by marks votes in_diff also attempted".split(" "),
);

/** @param {unknown} value @returns {Record<string, unknown>} */
export function fieldsOf(value) {
  return value && typeof value === "object" && !Array.isArray(value) ? { ...value } : { message: value };
}

/**
 * A record is one line of its fields, without those that say nothing, and a list of records has a line for each.
 * @param {unknown} value @returns {string}
 */
export function textOf(value) {
  if (!value || typeof value !== "object") return String(value ?? "");
  if (Array.isArray(value)) return value.map(textOf).join(value.some((it) => typeof it === "object") ? "\n" : ", ");
  return telling(value)
    .map(({ name, text }) => `${name}: ${text}`)
    .join(" · ");
}

/** @param {object} record */
function telling(record) {
  const fields = Object.entries(record).filter(([, value]) => value !== false);
  return fields.map(([name, value]) => ({ name, text: textOf(value) })).filter(({ text }) => text);
}

/** @typedef {ReturnType<typeof readFinding>} Finding */

/** @param {Fated} fated */
function readFinding({ fate, finding, step, ballots, why, into, level }) {
  const fields = fieldsOf(finding);
  const list = (/** @type {string} */ name) => [fields[name]].flat().map(textOf).filter(Boolean);
  const said = MESSAGE_FIELDS.find((name) => textOf(fields[name]).trim());
  const named = [fields.level, fields.severity].map((it) => textOf(it).toLowerCase());
  const line = Math.max(Math.trunc(Number(fields.line)) || 0, 0);
  const proof = textOf(fieldsOf(fields.proof).command) ? fieldsOf(fields.proof) : null;
  const isPlaced = (/** @type {string} */ name) => PLACED_FIELDS.has(name) || (name === "proof" && proof !== null);
  const read = {
    id: textOf(fields.id),
    level: level ?? named.map((name) => LEVELS.find((it) => it === name)).find(Boolean) ?? "warning",
    severity: textOf(fields.severity),
    title: said === "title" ? "" : textOf(fields.title),
    message: said ? textOf(fields[said]) : "",
    path: textOf(fields.path),
    line,
    endLine: Math.max(Math.trunc(Number(fields.end_line)) || 0, line),
    isRemoved: fields.side === "old",
    quote: textOf(fields.quote),
    by: list("by"),
    marks: list("marks"),
    others: telling(fields).filter(({ name }) => name !== said && !isPlaced(name)),
    proof,
  };
  const words = [
    read.id,
    read.path,
    read.severity,
    read.title,
    read.message,
    read.quote,
    ...read.others.map((it) => it.text),
  ];
  return { ...read, fate, step, ballots, why, into, words: [...words, ...read.by].join("\n").toLowerCase() };
}

export const everyFinding = data.findings.map(readFinding);
const stands = (/** @type {Finding} */ it) => it.fate === "reported" || it.fate === "raised";
export const standing = everyFinding.filter(stands);
export const merged = everyFinding.filter((it) => it.fate === "merged");
export const fixed = everyFinding.filter((it) => it.fate === "fixed");
export const dropped = everyFinding.filter((it) => !stands(it) && it.fate !== "merged" && it.fate !== "fixed");
/** What each voter was asked about, by its step. */
export const judgedAt = new Map(everyFinding.flatMap((it) => it.ballots.map(({ step }) => [step, it.message])));
/** A path has several diffs where the run loaded it again after an edit. */
export const diffsByPath = grouped(data.files, (file) => file.path);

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
export function short(count) {
  return compact.format(count);
}

/** @param {Usage} usage */
export function spending({ calls, cached_calls, input_tokens, output_tokens, cost, estimated }) {
  const asked = counted(calls, "call") + (cached_calls ? ` and ${cached_calls} cached` : "");
  const tokens = `${short(input_tokens)} tokens in, ${short(output_tokens)} out${estimated ? " (estimated)" : ""}`;
  return calls ? [asked, tokens, cost === null ? "price unknown" : dollars(cost)] : [asked];
}
