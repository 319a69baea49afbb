//! The adjustments that a model needs to its requests. Each is learned from an error, and is kept for the whole run.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Workarounds {
    pub format: Format,
    pub api_fallback: ApiFallback,
    /// Whether to swap `max_tokens` and `max_completion_tokens`, compared with the default for the API.
    pub other_token_field: bool,
    pub no_stream_options: bool,
    pub no_effort: bool,
    pub no_breakpoints: bool,
    pub no_encrypted_reasoning: bool,
    /// Set when the model rejects its own earlier reasoning, such as after the signing key has changed.
    pub no_replayed_reasoning: bool,
    pub no_tools: bool,
    pub no_tools_with_schema: bool,
    pub window: Option<u64>,
    pub max_answer: Option<u64>,
    /// The context size to request from Ollama, in tokens.
    pub context: u64,
}

/// How the answer's schema is enforced, from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    #[default]
    Schema,
    UnboundedSchema,
    AnyJson,
    Text,
}

/// What to use if Chat Completions rejects a model, or its tools together with reasoning. Ordered best first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum ApiFallback {
    #[default]
    None,
    Responses,
    /// Chat Completions with reasoning turned off, for a gateway that has no Responses API.
    NoReasoning,
}
