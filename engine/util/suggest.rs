//! "Did you mean" hints for an unknown name.

const MAX_LISTED: usize = 12;

/// The known name that `name` is most likely a misspelling of.
pub fn closest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    let name = name.to_lowercase();
    // `if` is a common guess for `when`, but too far from it by edit distance.
    let name = if name == "if" { "when".into() } else { name };
    let allowed = name.chars().count().div_ceil(3);
    known
        .into_iter()
        .filter(|candidate| candidate.as_ref().len().abs_diff(name.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(&name, &candidate.as_ref().to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// "did you mean `x`?" when a known name is close, else the known names. `None` when there are none.
pub fn hint<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    let known: Vec<S> = known.into_iter().collect();
    match closest(name, &known) {
        Some(close) => Some(format!("did you mean `{}`?", close.as_ref())),
        None if known.is_empty() => None,
        None => Some(format!("expected one of {}", listing(&known))),
    }
}

/// The names in backticks, with commas between them. A long list is cut.
pub fn listing<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    let mut names = names.into_iter();
    let mut shown: Vec<String> = names.by_ref().take(MAX_LISTED).map(|name| format!("`{}`", name.as_ref())).collect();
    if names.next().is_some() {
        shown.push("…".into());
    }
    shown.join(", ")
}
