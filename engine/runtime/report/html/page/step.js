// The panel beside the timeline: a step's prompts, its answer and its cost.

import { stepLink } from "./card.js";
import { counted, data, dollars, duration, messageByVoterStep, compactNumber, usageFacts } from "./data.js";
import { disclosure, factLine, h } from "./dom.js";
import { codeBlock } from "./highlight.js";

/** @typedef {import("./tree.js").Step} Step */

const SPEAKERS = { system: "System prompt", evidence: "Evidence", prompt: "Prompt", model: "Reply" };
const LEGEND = { agent: "Agent", action: "Action", failed: "Failed or cancelled", waiting: "Waiting for a turn" };
const COSTLIEST_SHOWN = 5;

/** @param {Usage} usage If the price is unknown, tokens are shown instead. */
export function costOf({ calls, cached_calls, input_tokens, output_tokens, cost }) {
  if (!calls) return cached_calls ? "cached" : "";
  return cost === null ? `${compactNumber(input_tokens + output_tokens)} tok` : dollars(cost);
}

/**
 * The panel's content until a step is selected.
 * @param {Step[]} steps
 */
export function overview(steps) {
  /** @param {Step} step */
  const weight = ({ totals: { usage } }) =>
    data.usage.cost ? (usage.cost ?? 0) : usage.input_tokens + usage.output_tokens;
  const paid = steps.filter((it) => it.attempts.length && it.totals.usage.calls);
  const costly = paid.toSorted((a, b) => weight(b) - weight(a)).slice(0, COSTLIEST_SHOWN);
  const key = Object.entries(LEGEND).map(([kind, name]) => h("span", "", h("span", "track", h("i", kind)), name));
  return [
    h("p", "screen-only", "Choose a step to see its prompt, its answer and its cost."),
    h("p", "legend dim", key),
    costly.length > 1 && h("h3", "", "The costliest"),
    ...(costly.length > 1 ? costly : []).map((it) =>
      h("p", "line", h("span", "grow", stepLink(it.path, it.path)), h("span", "figure", costOf(it.totals.usage))),
    ),
  ];
}

/**
 * @param {string} title @param {string} text @param {boolean} isOpen
 * @param {{about?: string, language?: string}} [more]
 */
function passage(title, text, isOpen, { about, language } = {}) {
  const summary = [title, h("span", "place grow", about), h("span", "dim", counted(text.split("\n").length, "line"))];
  return disclosure("passage", summary, () => [codeBlock(text, language)], isOpen).element;
}

/** @param {Attempt["said"]} messages */
function conversation(messages) {
  let tool = "";
  let call = "";
  return messages.map(([speaker, id]) => {
    const text = data.texts[id] ?? "(not kept)";
    if (speaker === "call") tool = call = text;
    if (speaker === "arguments") call = `${tool} ${text}`;
    if (speaker === "call" || speaker === "arguments") return undefined;
    if (speaker === "tool") return passage("Tool", `${call}\n\n${text}`, false, { about: call.slice(0, 200) });
    const about = /^<evidence-\w+ name="(.*)">/.exec(text)?.[1];
    return passage(SPEAKERS[speaker], text, speaker === "prompt", { about });
  });
}

/** @param {Attempt} attempt @param {string} title */
function attemptDetail({ start, end, usage, said, notes, error, succeeded }, title) {
  const facts = [duration(end - start), ...(usage.models.length ? [...usage.models, ...usageFacts(usage)] : [])];
  return [
    title && h("h3", "", title),
    factLine(facts),
    ...notes.map((note) => h("p", "remark", note)),
    ...conversation(said),
    !succeeded && h("p", "notice error", error ?? "It was cancelled before it ended."),
  ];
}

/** @param {Step} step @param {Step[]} dependencies The steps that `step` waits for. */
export function stepDetail(step, dependencies) {
  const { path, node, attempts, outcome, children, totals } = step;
  const kind = node?.action ?? node?.kind;
  const isAgent = kind === "agent" || kind === "voter";
  const language = outcome?.is_json ? "json" : undefined;
  const titled = (/** @type {number} */ index) => (attempts.length > 1 ? `Attempt ${index + 1}` : "");
  const time = totals.end >= 0 && duration(totals.end - totals.start);
  return [
    h("h2", "line", h("span", "path", path), kind && h("span", "mark", kind)),
    messageByVoterStep.has(path) && h("p", "", h("span", "dim", "Votes on "), messageByVoterStep.get(path)),
    dependencies.length > 0 &&
      h(
        "p",
        "line dim",
        "Waits for",
        dependencies.map((it) => stepLink(it.path, it.name)),
      ),
    children.size > 0 && factLine([counted(totals.leaves, "step"), time, ...usageFacts(totals.usage)]),
    ...attempts.flatMap((attempt, index) => attemptDetail(attempt, titled(index))),
    outcome && !attempts.length && kind !== "confirm" && h("p", "remark", "Its time, prompt and cost were not kept."),
    outcome?.error && !attempts.at(-1)?.error && h("p", "notice error", outcome.error),
    outcome?.value !== undefined &&
      passage(isAgent ? "Answer" : "Result", outcome.value, true, {
        language,
        about: outcome.is_cut ? "cut short" : "",
      }),
  ];
}
