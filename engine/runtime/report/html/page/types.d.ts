// The types of the JSON that ../mod.rs embeds in the page.

interface Data {
  run: string;
  workflow: string;
  status: "done" | "partial" | "stopped" | "suspended" | "failed";
  started: string | null;
  verdict: unknown;
  gaps: { step: string; label?: string; kind: string; message: string; hint?: string }[];
  coverage: Coverage | null;
  warnings: string[];
  error: { message: string; hint: string | null; step: string | null; label?: string; resume: string | null } | null;
  question: { ask: string; kind: string; options: string[]; preview: string[] } | null;
  /** The commands that answer the question. */
  answer_commands: string[];
  tasks: { id: string; step: string; tier: string }[];
  usage: Usage;
  /** Sentences that say which data of the run is missing from the store. */
  missing: string[];
  output: Markdown;
  findings: FindingEntry[];
  change: { title: string; kind: string; author: string; base: Revision; head: Revision } | null;
  files: ChangedFile[];
  outline: Record<string, OutlineNode> | null;
  endings: StepOutcome[];
  attempts: Attempt[];
  texts: Record<string, string>;
}

/** Text, or an element with its children. A number is the first number of an ordered list. */
type Markdown = string | number | [keyof HTMLElementTagNameMap, ...Markdown[]];
type Level = "error" | "warning" | "note";
type Fate = "reported" | "merged" | "refuted" | "dismissed" | "ungrounded" | "fixed" | "raised";
type Speaker = "system" | "evidence" | "prompt" | "model" | "call" | "arguments" | "tool";

type Coverage = Record<"read" | "remembered" | "summarized" | "excluded" | "generated" | "binary" | "unread", string[]>;

interface Usage {
  calls: number;
  cached_calls: number;
  input_tokens: number;
  output_tokens: number;
  /** `null` if a model's price is unknown. */
  cost: number | null;
  models: string[];
  estimated?: boolean;
}

interface Revision {
  name: string;
  sha: string | null;
}

/** A workflow may build its own records, so the shapes of a finding and of a vote are unknown. */
interface FindingEntry {
  fate: Fate;
  finding: unknown;
  step: string | null;
  ballots: { vote: unknown; step: string | null }[];
  why: string | null;
  /** The index of the finding that this one was merged into. */
  into: number | null;
  level: Level | null;
}

interface ChangedFile {
  path: string;
  old_path: string | null;
  status: string;
  additions: number;
  deletions: number;
  language: string | null;
  binary: boolean;
  unread: boolean;
  /** Each line starts with `+`, `-` or a space. */
  hunks: { old: number; new: number; heading: string; lines: string[] }[];
}

interface OutlineNode {
  kind: string;
  action: string | null;
  order: number;
  after: string[];
}

/** A journal entry. With neither a value nor an error, the step began an effect and did not end. */
interface StepOutcome {
  step: string;
  value?: string;
  is_json?: boolean;
  is_cut?: boolean;
  error?: string;
}

interface Attempt {
  step: string;
  /** Identifies the process that made the attempt. */
  sitting: number;
  start: number;
  end: number;
  succeeded: boolean;
  error: string | null;
  usage: Usage;
  said: [Speaker, string][];
  notes: string[];
}
