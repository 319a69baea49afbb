// The JSON that ../mod.rs puts in the page.

interface Data {
  run: string;
  workflow: string;
  status: "done" | "partial" | "stopped" | "suspended" | "failed";
  started: string | null;
  verdict: unknown;
  gaps: { step: string; kind: string; message: string; hint?: string }[];
  coverage: Coverage | null;
  warnings: string[];
  error: { message: string; hint: string | null; step: string | null; resume: string | null } | null;
  question: { ask: string; kind: string; options: string[]; preview: string[]; resume: string } | null;
  tasks: { id: string; step: string; tier: string }[];
  usage: Usage;
  /** What the store did not keep. */
  missing: string[];
  output: Markdown;
  findings: Fated[];
  change: { title: string; kind: string; author: string; base: Revision; head: Revision } | null;
  files: ChangedFile[];
  outline: Record<string, Outlined> | null;
  endings: Ending[];
  attempts: Attempt[];
  texts: Record<string, string>;
}

/** A number is where a list starts. */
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
  /** `null` where a price is unknown. */
  cost: number | null;
  models: string[];
  estimated?: boolean;
}

interface Revision {
  name: string;
  sha: string | null;
}

/** A workflow may make its own records, so nothing is known of a finding or a vote. */
interface Fated {
  fate: Fate;
  finding: unknown;
  step: string | null;
  ballots: { vote: unknown; step: string | null }[];
  why: string | null;
  /** The index of the finding that it was merged into. */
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

interface Outlined {
  kind: string;
  action: string | null;
  order: number;
  after: string[];
}

/** With neither a value nor an error, it is an effect that was begun. */
interface Ending {
  step: string;
  value?: string;
  is_json?: boolean;
  is_cut?: boolean;
  error?: string;
}

interface Attempt {
  step: string;
  sitting: number;
  start: number;
  end: number;
  succeeded: boolean;
  error: string | null;
  usage: Usage;
  said: [Speaker, string][];
  notes: string[];
}
