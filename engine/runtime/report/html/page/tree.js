// Builds the tree of a run's steps, with their times on one common clock and their costs.

import { data } from "./data.js";

/**
 * The totals of a step and its descendants. `end` is negative if no time was recorded.
 * @typedef {{start: number, end: number, leaves: number, failures: number, usage: Usage}} Totals
 */
/**
 * A step, or one turn of a loop or a vote.
 * @typedef {object} Step
 * @property {string} name
 * @property {string} path
 * @property {Step | undefined} parent
 * @property {Map<string, Step>} children
 * @property {OutlineNode | undefined} node
 * @property {Attempt[]} attempts
 * @property {StepOutcome} [outcome]
 * @property {Totals} totals
 */

/** When each process of the run starts on the timeline, which leaves out the pauses between them. */
const processStarts = /** @type {Map<number, number>} */ (new Map());
let elapsed = 0;
for (const { sitting, end } of data.attempts) {
  if (!processStarts.has(sitting)) processStarts.set(sitting, elapsed);
  elapsed = Math.max(elapsed, (processStarts.get(sitting) ?? 0) + end);
}
export const hasSeveralProcesses = processStarts.size > 1;
export const runTime = data.attempts.length ? elapsed : undefined;

/** @param {Attempt} attempt */
export function spanOf({ sitting, start, end }) {
  const offset = processStarts.get(sitting) ?? 0;
  return { start: offset + start, end: offset + end };
}

/** @param {Step} step */
export function stateOf({ attempts, outcome }) {
  const last = attempts.at(-1);
  if (outcome?.value !== undefined || last?.succeeded) return "done";
  if (outcome?.error || last?.error) return "failed";
  return last || outcome ? "cancelled" : "";
}

/** @param {string} name @param {string} path @param {Step | undefined} parent @returns {Step} */
function newStep(name, path, parent) {
  const plain = path.replace(/\[\d+\]/g, "");
  const isOutlined = data.outline && !name.startsWith("[") && Object.hasOwn(data.outline, plain);
  const usage = { calls: 0, cached_calls: 0, input_tokens: 0, output_tokens: 0, cost: 0, models: [] };
  const totals = { start: Infinity, end: -1, leaves: 0, failures: 0, usage };
  const node = isOutlined ? data.outline?.[plain] : undefined;
  return { name, path, parent, children: new Map(), node, attempts: [], totals };
}

/**
 * Finds the step with this path, and adds it to the tree if it is new.
 * @param {Step} root @param {string} path
 */
function ensureStep(root, path) {
  let step = root;
  for (const { 0: name, index } of path.matchAll(/\[\d+\]|[^/[]+/g)) {
    const child = step.children.get(name) ?? newStep(name, path.slice(0, index + name.length), step);
    step.children.set(name, child);
    step = child;
  }
  return step;
}

/**
 * The step's ancestors from the root down, and then the step itself.
 * @param {Step} step @returns {Step[]}
 */
export function lineage(step) {
  return step.parent ? [...lineage(step.parent), step] : [step];
}

/** @param {Totals} totals @param {Attempt} attempt */
function addAttempt(totals, attempt) {
  const { start, end } = spanOf(attempt);
  const { usage } = totals;
  totals.start = Math.min(totals.start, start);
  totals.end = Math.max(totals.end, end);
  for (const name of /** @type {const} */ (["calls", "cached_calls", "input_tokens", "output_tokens"])) {
    usage[name] += attempt.usage[name];
  }
  usage.estimated ||= attempt.usage.estimated;
  usage.cost = usage.cost === null || attempt.usage.cost === null ? null : usage.cost + attempt.usage.cost;
}

export function stepTree() {
  const root = newStep("", "", undefined);
  for (const outcome of data.endings) ensureStep(root, outcome.step).outcome = outcome;
  for (const attempt of data.attempts) ensureStep(root, attempt.step).attempts.push(attempt);
  const steps = new Map([["", root]]);
  for (const step of steps.values()) {
    const rank = (/** @type {Step} */ it) => it.node?.order ?? (Number(it.name.slice(1, -1)) || 0);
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
 * Follows a chain of only children to its end. The whole chain shares one row of the timeline.
 * @param {Step} step @returns {Step}
 */
export function innermost(step) {
  const [only] = step.children.values();
  return step.children.size === 1 && !stateOf(step) ? innermost(only) : step;
}

/** @param {Step} step */
export function dependenciesOf({ node, parent }) {
  return (node?.after ?? []).flatMap((name) => parent?.children.get(name) ?? []);
}
