//! Checks that a suggestion can safely replace its lines. One click applies it without any test, so a doubtful
//! suggestion is shown as plain code instead.

use super::prose;
use crate::external::forge::anchor::Anchor;

/// The text to suggest, with its indentation repaired if that is unambiguous. `None` if the suggestion is doubtful.
pub fn checked(written: &str, anchor: &Anchor) -> Option<String> {
    let old: Vec<&str> = anchor.quote.lines().collect();
    let written = unfenced(written);
    let new = indented(written, &old)?;
    let lines: Vec<&str> = new.lines().collect();
    let is_safe = new.trim_end() != anchor.quote.trim_end()
        && open_brackets(&new) == open_brackets(&anchor.quote)
        && opens_block(&lines) == opens_block(&old)
        && !repeats(anchor.line_above.as_deref(), lines.first(), old.first())
        && !repeats(anchor.line_below.as_deref(), lines.last(), old.last())
        && (anchor.is_prose || NOT_CODE.iter().all(|is| !is(&Vec::from_iter(written.lines())) || is(&old)));
    is_safe.then_some(new)
}

/// Tests for what models write instead of code. A test counts only if the old lines do not match it too.
const NOT_CODE: [fn(&[&str]) -> bool; 5] =
    [is_sentence, prose::is_advice, prose::is_run_of_words, is_diff, has_ellipsis];

fn is_sentence(lines: &[&str]) -> bool {
    let [line] = lines else { return false };
    let words: Vec<&str> = line.split_whitespace().collect();
    let is_word = |word: &&str| word.chars().all(char::is_alphabetic);
    let is_capitalised = line.trim_start().starts_with(char::is_uppercase) && line.contains(char::is_lowercase);
    is_capitalised && words.len() >= 4 && (line.ends_with('.') || words.iter().all(is_word))
}

fn is_diff(lines: &[&str]) -> bool {
    let after_number = |line: &&str| line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit()).to_owned();
    lines.iter().any(|line| line.starts_with('+') || line.starts_with("@@") || after_number(line).starts_with(" + "))
}

fn has_ellipsis(lines: &[&str]) -> bool {
    lines.iter().any(|line| line.trim_start_matches([' ', '\t', '#', '/', '*']).split(' ').next() == Some("..."))
}

fn unfenced(text: &str) -> &str {
    let inside = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```")?.split_once('\n'));
    inside.map_or(text, |(_, code)| code).trim_start_matches(['\r', '\n']).trim_end()
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

/// The smallest indentation of any line of code.
fn min_indentation(text: &str) -> Option<usize> {
    let code = prose::without_triple_quoted(text);
    code.lines().filter(|line| !line.trim().is_empty()).map(|line| indentation(line).len()).min()
}

/// Gives `text` the indentation of the `old` lines. Returns `None` if the intended indentation is unclear.
fn indented(text: &str, old: &[&str]) -> Option<String> {
    let filled = || text.lines().filter(|line| !line.trim().is_empty());
    let old_first = old.iter().find(|line| !line.trim().is_empty());
    let Some((first, wanted)) = filled().next().zip(old_first.map(|line| indentation(line))) else {
        return Some(text.into());
    };
    let with_margin = |line: &str| if line.trim().is_empty() { String::new() } else { format!("{wanted}{line}") };
    let all_indented = text.lines().map(with_margin).collect::<Vec<_>>().join("\n");
    let only_moves = text.lines().map(str::trim).eq(old.iter().map(|line| line.trim()));
    if indentation(first) == wanted {
        // The first line is right, but the following lines may have lost their indentation.
        (only_moves || min_indentation(text) >= min_indentation(&old.join("\n"))).then(|| text.into())
    } else if only_moves {
        // Changing the indentation is the fix, unless the model simply dropped it.
        (!indentation(first).is_empty()).then(|| text.into())
    } else {
        // If all later lines are indented, either the first line or every line may have lost its indentation.
        let has_lost_margin = filled().count() == 1 || filled().skip(1).any(|line| indentation(line).is_empty());
        let old_is_flush = old.iter().all(|line| line.trim().is_empty() || line.starts_with(wanted));
        (indentation(first).is_empty() && has_lost_margin && old_is_flush).then_some(all_indented)
    }
}

/// For each kind of bracket, how many more are opened than closed.
fn open_brackets(text: &str) -> [isize; 3] {
    [('(', ')'), ('[', ']'), ('{', '}')]
        .map(|(open, close)| text.chars().map(|c| isize::from(c == open) - isize::from(c == close)).sum())
}

/// Whether the last line opens a block, as in Python and YAML. Adding or removing one would change the lines below.
fn opens_block(lines: &[&str]) -> bool {
    lines.last().is_some_and(|line| line.split(" #").next().unwrap_or(line).trim_end().ends_with(':'))
}

/// Whether the suggestion includes a line that is adjacent to the old lines, which would then appear twice.
fn repeats(beside: Option<&str>, new: Option<&&str>, old: Option<&&str>) -> bool {
    let beside = beside.map(str::trim).filter(|line| line.contains(char::is_alphanumeric));
    beside.is_some() && beside == new.map(|line| line.trim()) && beside != old.map(|line| line.trim())
}
