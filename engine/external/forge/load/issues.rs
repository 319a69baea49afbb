//! Reads the issues that a request's description says it closes.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;

use crate::external::forge::{Forge, ResultExt};
use crate::review::{Issue, Project};
use crate::util::pattern;

const MAX_ISSUES: usize = 50;

/// Matches a closing keyword and the references that follow it.
static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
    let word = "clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?";
    pattern::compile(&format!(r"(?i)\b(?:{word}):?(?: +issues?)?((?:(?:,? +and +|, *| +)[\w./:-]*[#/][0-9]+\b)+)"))
});

/// Returns the issues, and a message for each that could not be read. An issue that the token may not see is skipped.
pub async fn closed_by(forge: &Forge, project: &Project, description: &str) -> (Vec<Issue>, Vec<String>) {
    let mut issues = Vec::new();
    let mut unread = Vec::new();
    let numbers = numbers(project, description);
    if numbers.len() > MAX_ISSUES {
        unread.push(format!(
            "of the {} issues that the request closes, only the first {MAX_ISSUES} were read",
            numbers.len()
        ));
    }
    for number in numbers.into_iter().take(MAX_ISSUES) {
        match forge.issue(number).await.visible() {
            Ok(issue) => issues.extend(issue.flatten()),
            Err(error) => unread.push(format!("issue #{number} was not read: {error}")),
        }
    }
    (issues, unread)
}

/// The numbers of issues in this repository only. A description must not make the token read from another repository.
fn numbers(project: &Project, description: &str) -> IndexSet<u64> {
    let path = &project.path;
    let url = project.url();
    let own = ["#".into(), format!("{path}#"), format!("{url}/issues/"), format!("{url}/-/issues/")];
    let references = CLOSING.captures_iter(description).filter_map(|closing| closing.get(1));
    let number = |reference: &str| {
        let (place, digits) = reference.split_at(reference.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        digits.parse().ok().filter(|_| own.iter().any(|own| own.eq_ignore_ascii_case(place)))
    };
    references.flat_map(|references| references.as_str().split([' ', ','])).filter_map(number).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::review::ForgeKind;

    #[test]
    fn only_closing_references_to_this_repository_count() {
        let project = Project { forge: ForgeKind::Github, site: "https://a.test".into(), path: "o/r".into() };
        let text = "Fixes #1, #2 and o/r#3. See #4. Closes: https://a.test/o/r/issues/5\n\
                    resolves o/secret#6, prefixes #7, fix #1";
        assert_eq!(Vec::from_iter(numbers(&project, text)), [1, 2, 3, 5]);
    }
}
