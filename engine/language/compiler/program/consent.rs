//! The flags without which a condition cannot be true.

/// The flags that the user must have typed before a `confirm` may publish without asking.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Consent {
    Flag(String),
    All(Vec<Consent>),
    /// An empty list means that the condition is never true.
    Any(Vec<Consent>),
}

impl Consent {
    pub fn is_given(&self, is_typed: &impl Fn(&str) -> bool) -> bool {
        match self {
            Self::Flag(flag) => is_typed(flag),
            Self::All(parts) => parts.iter().all(|part| part.is_given(is_typed)),
            Self::Any(parts) => parts.iter().any(|part| part.is_given(is_typed)),
        }
    }
}
