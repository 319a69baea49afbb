//! Patterns over step paths.

use regex::Regex;

use crate::syntax::{Name, Reader, Span};

#[derive(Clone)]
pub struct Pattern {
    pub text: String,
    pub span: Span,
    regex: Regex,
    /// For paths as the workflow spells them, which have no indexes.
    plain: Regex,
}

impl Pattern {
    /// The next argument.
    pub fn read(reader: &mut Reader) -> Option<Self> {
        let Name { text, span } = reader.name("a step's name or pattern")?;
        let Some((regex, plain)) = compile(&text, true).zip(compile(&text, false)) else {
            let hint = "write names with `/` between them, as in `verify/jury[0]/*`";
            reader.diagnostics.error(&span, format!("`{text}` is not a step pattern")).hint(hint);
            return None;
        };
        Some(Self { text, span, regex, plain })
    }

    pub fn matches(&self, path: &str) -> bool {
        self.regex.is_match(&format!("/{path}"))
    }

    /// Whether it matches this step for some item or round.
    pub fn may_match(&self, plain_path: &str) -> bool {
        self.plain.is_match(&format!("/{plain_path}"))
    }
}

fn compile(pattern: &str, has_indexes: bool) -> Option<Regex> {
    let (mut regex, pattern) = pattern.strip_prefix('/').map_or((String::new(), pattern), |rest| ("^".into(), rest));
    for segment in pattern.split('/') {
        let (name, index) = match segment.split_once('[') {
            Some((name, "*]")) => (name, None),
            Some((name, index)) => (name, Some(index.strip_suffix(']')?.parse::<usize>().ok()?)),
            None => (segment, None),
        };
        let glob = regex::escape(name).replace(r"\*", r"[^/\[]*");
        regex += &match (name, index.filter(|_| has_indexes)) {
            ("", _) => return None,
            ("**", _) => "(/[^/]+)*".into(),
            (_, Some(index)) => format!(r"/{glob}\[{index}\]"),
            (_, None) => format!(r"/{glob}(\[[0-9]+\])?"),
        };
    }
    Regex::new(&(regex + "$")).ok()
}

#[cfg(test)]
mod tests {
    use super::compile;

    #[test]
    fn a_pattern_matches_the_end_of_a_path() {
        let matches = |pattern| compile(pattern, true).is_some_and(|it| it.is_match("/work[2]/jury[10]/mechanism"));
        for pattern in ["mechanism", "mech*", "jury/*", "jury[10]/*", "*[2]/**", "/work/**/mechanism", "jury[*]/**/*"] {
            assert!(matches(pattern), "{pattern}");
        }
        for pattern in ["anism", "jury", "jury[1]/*", "/jury/*", "work/*", "work[1]/**", "jury[x]/*", "jury//*", ""] {
            assert!(!matches(pattern), "{pattern}");
        }
    }
}
