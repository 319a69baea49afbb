// The steps of a run as a tree, on one clock, with what each took.

import { data } from "./data.js";

/**
 * Of a step and all in it. `end` is negative where no time was kept.
 * @typedef {{start: number, end: number, leaves: number, failures: number, usage: Usage}} Totals
 */
/**
 * A step, or one turn of a loop or a vote.
 * @typedef {object} Step
 * @property {string} name
 * @property {string} path
 * @property {Step | undefined} parent
 * @property {Map<string, Step>} children
 * @property {Outlined | undefined} outlined
 * @property {Attempt[]} attempts
 * @property {Ending} [ending]
 * @property {Totals} totals
 */

/** When each process of the run starts on the timeline, which leaves out the pauses between them. */
const sittings = /** @type {Map<number, number>} */ (new Map());
let workedFor = 0;
for (const { sitting, end } of data.attempts) {
  if (!sittings.has(sitting)) sittings.set(sitting, workedFor);
  workedFor = Math.max(workedFor, (sittings.get(sitting) ?? 0) + end);
}
export const isInParts = sittings.size > 1;
export const runTime = data.attempts.length ? workedFor : undefined;

/** @param {Attempt} attempt */
export function spanOf({ sitting, start, end }) {
  const offset = sittings.get(sitting) ?? 0;
  return { start: offset + start, end: offset + end };
}

/** @param {Step} step */
export function stateOf({ attempts, ending }) {
  const last = attempts.at(-1);
  if (ending?.value !== undefined || last?.succeeded) return "done";
  if (ending?.error || last?.error) return "failed";
  return last || ending ? "cancelled" : "";
}

/** @param {string} name @param {string} path @param {Step | undefined} parent @returns {Step} */
function newStep(name, path, parent) {
  const plain = path.replace(/\[\d+\]/g, "");
  const isOutlined = data.outline && !name.startsWith("[") && Object.hasOwn(data.outline, plain);
  const usage = { calls: 0, cached_calls: 0, input_tokens: 0, output_tokens: 0, cost: 0, models: [] };
  const totals = { start: Infinity, end: -1, leaves: 0, failures: 0, usage };
  const outlined = isOutlined ? data.outline?.[plain] : undefined;
  return { name, path, parent, children: new Map(), outlined, attempts: [], totals };
}

/** @param {Step} root @param {string} path */
function stepAt(root, path) {
  let step = root;
  for (const { 0: name, index } of path.matchAll(/\[\d+\]|[^/[]+/g)) {
    const child = step.children.get(name) ?? newStep(name, path.slice(0, index + name.length), step);
    step.children.set(name, child);
    step = child;
  }
  return step;
}

/**
 * The step and those around it, from the outside in.
 * @param {Step} step @returns {Step[]}
 */
export function lineage(step) {
  return step.parent ? [...lineage(step.parent), step] : [step];
}

/** @param {Totals} totals @param {Attempt} attempt */
function addAttempt(totals, attempt) {
  const [{ start, end }, { usage }] = [spanOf(attempt), totals];
  [totals.start, totals.end] = [Math.min(totals.start, start), Math.max(totals.end, end)];
  for (const name of /** @type {const} */ (["calls", "cached_calls", "input_tokens", "output_tokens"])) {
    usage[name] += attempt.usage[name];
  }
  usage.estimated ||= attempt.usage.estimated;
  usage.cost = usage.cost === null || attempt.usage.cost === null ? null : usage.cost + attempt.usage.cost;
}

export function stepTree() {
  const root = newStep("", "", undefined);
  for (const ending of data.endings) stepAt(root, ending.step).ending = ending;
  for (const attempt of data.attempts) stepAt(root, attempt.step).attempts.push(attempt);
  const steps = new Map([["", root]]);
  for (const step of steps.values()) {
    const rank = (/** @type {Step} */ it) => it.outlined?.order ?? (Number(it.name.slice(1, -1)) || 0);
    step.children = new Map([...step.children].toSorted(([, a], [, b]) => rank(a) - rank(b)));
    step.children.forEach((child) => steps.set(child.path, child));
    const state = stateOf(step);
    for (const { totals } of state ? lineage(step) : []) {
      totals.leaves += 1;
      totals.failures += Number(state === "failed");
      step.attempts.forEach((attempt) => addAttempt(totals, attempt));
    }
  }
  return { root, steps };
}

/**
 * A step that holds just one other shares a row with it.
 * @param {Step} step @returns {Step}
 */
export function innermost(step) {
  const [only] = step.children.values();
  return step.children.size === 1 && !stateOf(step) ? innermost(only) : step;
}

/** @param {Step} step */
export function awaited({ outlined, parent }) {
  return (outlined?.after ?? []).flatMap((name) => parent?.children.get(name) ?? []);
}
