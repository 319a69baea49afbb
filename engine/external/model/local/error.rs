//! The error type used inside the local provider.

/// Holds any library's error. It is converted to a `ModelError` where the model's name is known.
pub type Fallible<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;
