//! What a model's refusals have shown that it cannot take. Each is learnt once, and holds for the run.

use super::dialect::Call;
use super::refusal::Refusal;
use super::schema::BOUNDS;

/// Below this, a number in a refusal is not a bound on tokens.
const LEAST_TOKENS: u64 = 256;

const TOKEN_FIELDS: &[&str] =
    &["max_tokens", "max_completion_tokens", "max_output_tokens", "maxoutputtokens", "maxtokens", "maximum tokens"];
const EFFORT: &[&str] = &["effort", "thinking", "think value", "'reasoning'"];
const TOOLS: &[&str] = &["tool", "function call"];
const FORMAT: &[&str] = &[
    "schema",
    "_format",
    " format",
    ".format",
    "json_object",
    "json mode",
    "mime type",
    "structured output",
    "structured_output",
    "grammar",
    "output_config",
    "outputconfig",
];
const NEEDS_RESPONSES: &[&str] = &["v1/responses", "responses api", "chatcompletion operation does not work"];
const STALE_REASONING: &[&str] =
    &["invalid `signature`", "invalid signature", "thought signature", "invalid_encrypted_content"];
const TOO_COMPLEX: &[&str] = &["parse grammar", "too many states", "too complex"];
const UNSUPPORTED: &[&str] =
    &["support", "unknown", "unrecognized", "unexpected", "not allowed", "not permitted", "requires", "instead"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Quirks {
    pub format: Format,
    pub detour: Detour,
    /// It takes whichever of `max_tokens` and `max_completion_tokens` is not usual for its API.
    pub other_token_field: bool,
    pub no_stream_options: bool,
    pub no_effort: bool,
    pub no_breakpoints: bool,
    pub no_encrypted_reasoning: bool,
    /// It has refused reasoning of its own, as after a change to what that was signed with.
    pub no_replayed_reasoning: bool,
    pub no_tools: bool,
    pub no_tools_with_schema: bool,
    pub window: Option<u64>,
    pub most_answer: Option<u64>,
    /// The tokens of context that Ollama is asked for.
    pub context: u64,
}

/// How an answer is held to its schema, best first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    #[default]
    Schema,
    UnboundedSchema,
    AnyJson,
    Text,
}

/// For a model whose Chat Completions refuse tools beside reasoning, or refuse it altogether. Best first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detour {
    #[default]
    None,
    Responses,
    /// Back to Chat Completions, at a gateway that has nothing else.
    NoReasoning,
}

impl Quirks {
    /// Like [`Self::learn`], for a server that speaks Chat Completions.
    pub fn learn_detour(&mut self, call: &Call, refusal: &Refusal) -> Option<&'static str> {
        let (detour, remedy) = match (call.quirks.detour, refusal.status?) {
            (Detour::None, 400 | 404 | 422) if refusal.says(NEEDS_RESPONSES) => {
                (Detour::Responses, "using the Responses API")
            }
            (Detour::Responses, 404 | 405 | 501) => {
                (Detour::NoReasoning, "using Chat Completions, with reasoning off beside tools")
            }
            _ => return None,
        };
        self.detour = self.detour.max(detour);
        Some(remedy)
    }

    /// Takes the lesson of a refused call, and says what will be done about it. `None` when there is none.
    ///
    /// Calls that were sent together are refused together, so a lesson depends on the call alone and may come twice.
    /// Each makes the next call plainer than this one, so that asking again comes to an end.
    pub fn learn(&mut self, call: &Call, refusal: &Refusal) -> Option<&'static str> {
        if !matches!(refusal.status, Some(400 | 404 | 422 | 500 | 501)) || refusal.is_malformed() {
            return None;
        }
        if refusal.is_overflow() {
            return self.learn_window(call, refusal);
        }
        let sent = call.quirks;
        let request = call.request;
        let has_format = request.schema.is_some() && sent.format != Format::Text;
        let about_tools = !request.tools.is_empty() && refusal.says(TOOLS);
        let about_format = has_format && (refusal.says(FORMAT) || refusal.says(TOO_COMPLEX));
        let unsupported = refusal.says(UNSUPPORTED);
        let smaller_bound = numbers(&refusal.words).filter(|it| (LEAST_TOKENS..call.answer_tokens).contains(it)).max();
        // Vertex names the first number that is too large.
        let smaller_bound = smaller_bound.map(|it| it - u64::from(refusal.says(&[&format!("{it} (exclusive)")])));

        if refusal.status == Some(500) && !unsupported && !refusal.says(TOO_COMPLEX) {
            None
        } else if refusal.says(STALE_REASONING) && !sent.no_replayed_reasoning {
            self.no_replayed_reasoning = true;
            Some("leaving out its earlier reasoning")
        } else if refusal.says(TOKEN_FIELDS) && smaller_bound.is_some() {
            self.most_answer = self.most_answer.into_iter().chain(smaller_bound).min();
            Some("asking for a shorter answer")
        } else if refusal.says(&TOKEN_FIELDS[..2]) && !sent.other_token_field {
            self.other_token_field = true;
            Some("bounding the answer by the other field")
        } else if refusal.says(&["stream_options", "include_usage"]) && !sent.no_stream_options {
            self.no_stream_options = true;
            Some("leaving out `stream_options`")
        } else if refusal.says(&["cache_control", "cache_breakpoint", "cachepoint"]) && !sent.no_breakpoints {
            self.no_breakpoints = true;
            Some("leaving out cache breakpoints")
        } else if refusal.says(&["encrypted content", "encrypted_content"]) && !sent.no_encrypted_reasoning {
            self.no_encrypted_reasoning = true;
            Some("not asking for its reasoning")
        } else if refusal.says(EFFORT) && call.effort().is_some() {
            self.no_effort = true;
            Some("leaving out the effort")
        } else if about_tools && about_format {
            self.no_tools_with_schema = true;
            Some("keeping tools and the schema apart")
        } else if about_tools && unsupported && !refusal.says(EFFORT) {
            self.no_tools = true;
            Some("offering it no tools")
        } else {
            self.learn_format(call, refusal, about_format)
        }
    }

    fn learn_format(&mut self, call: &Call, refusal: &Refusal, about_format: bool) -> Option<&'static str> {
        call.request.schema.as_ref()?;
        let names_bound = BOUNDS.iter().any(|bound| refusal.says(&[&format!("'{}'", bound.to_lowercase())]));
        let about_bounds = names_bound || refusal.says(&["maxitems", "maxlength"]) || refusal.says(TOO_COMPLEX);
        let (format, remedy) = match call.quirks.format {
            Format::Schema if about_bounds => (Format::UnboundedSchema, "leaving bounds out of the schema"),
            _ if !about_format => return None,
            Format::Schema | Format::UnboundedSchema => (Format::AnyJson, "asking for JSON, with the schema in words"),
            Format::AnyJson | Format::Text => (Format::Text, "giving the schema in words alone"),
        };
        self.format = self.format.max(format);
        Some(remedy)
    }

    /// Some servers count the answer's bound against the window before they start, and name the window when it is passed.
    fn learn_window(&mut self, call: &Call, refusal: &Refusal) -> Option<&'static str> {
        let (_, after) = refusal.words.split_once("maximum context length")?;
        let window = numbers(after).next().filter(|&window| window >= LEAST_TOKENS)?;
        let counts_answer = refusal.says(TOKEN_FIELDS) || refusal.says(&["completion", "output"]);
        if !counts_answer || call.quirks.window.is_some() || call.request.fewest_tokens() >= window {
            return None;
        }
        // A quarter of the window, since only the server knows exactly how much the prompt takes.
        self.most_answer = self.most_answer.into_iter().chain([window / 4]).min();
        self.window = Some(window);
        Some("asking for a shorter answer")
    }
}

fn numbers(text: &str) -> impl Iterator<Item = u64> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok())
}
