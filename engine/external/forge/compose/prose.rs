//! Heuristics that detect English advice where a model should have written code, in any programming language.

use std::borrow::Cow;

use crate::util::pattern::Pattern;

/// Words that advice often starts with.
const OPENERS: &str = "use replace add remove call consider change check validate wrap pass move rename avoid make \
    ensure prefer switch escape sanitize sanitise guard handle close convert drop should please instead maybe just";
/// Words that rarely appear in the middle of a line of code.
const ENGLISH: &str = "the an instead should here rather than before after please";
/// Keywords that may be next to a name with no operator between them.
const KEYWORDS: &str = "abstract and as assert async await begin case catch class const def defer del do dyn elif else \
    end enum except export extends extern final fn for from fun func function go if impl implements import in inline \
    instanceof interface internal is lambda let local long loop match mut new not of or override private protected pub \
    public raise range readonly ref return static struct then throw throws try type typeof unless unsigned until val \
    var virtual void volatile when where while with yield";

/// A triple-quoted string, which may be unclosed.
static TRIPLE_QUOTED: Pattern = Pattern::new(r#"(?s)""".*?(?:"""|\z)|'''.*?(?:'''|\z)"#);

/// Replaces each triple-quoted string with `""`, since the lines inside one are not code.
pub fn without_triple_quoted(text: &str) -> Cow<'_, str> {
    TRIPLE_QUOTED.replace_all(text, "\"\"")
}

/// Detects lines such as `use a parameterised query` and `Call safe(name) first`.
pub fn is_advice(lines: &[&str]) -> bool {
    any_line(lines, |words| match words {
        [first, second, ..] if has(OPENERS, &first.to_lowercase()) && starts_operand(second) => true,
        _ => words.len() > 2 && words[1..].iter().any(|word| has(ENGLISH, word)) && adjacent_names(words) > 0,
    })
}

/// Detects lines such as `needs bounds checking`. Shell and SQL match too.
pub fn is_run_of_words(lines: &[&str]) -> bool {
    any_line(lines, |words| adjacent_names(words) > 1)
}

/// Counts the pairs of adjacent names that have no operator or keyword between them.
fn adjacent_names(words: &[&str]) -> usize {
    let is_adjacent = |pair: &&[&str]| {
        pair[0].ends_with(|c: char| c.is_alphanumeric() || ")`".contains(c))
            && starts_operand(pair[1])
            && !pair.iter().any(|word| has(KEYWORDS, word))
    };
    words.windows(2).filter(is_adjacent).count()
}

fn starts_operand(word: &str) -> bool {
    word.starts_with(|c: char| c.is_alphabetic() || c == '`')
}

fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// Applies `is_prose` to the words of each line. Skips comments, docstrings, and lines that end as only code does.
fn any_line(lines: &[&str], is_prose: impl Fn(&[&str]) -> bool) -> bool {
    without_triple_quoted(&lines.join("\n"))
        .lines()
        .filter(|line| !line.trim_start().starts_with(['*', '<']))
        .map(outline)
        .any(|line| !line.trim_end().ends_with([';', '{', '(']) && is_prose(&Vec::from_iter(line.split_whitespace())))
}

/// The line without its comment, and without the contents of quotes and brackets.
fn outline(line: &str) -> String {
    let mut kept = String::new();
    let mut depth = 0_usize;
    let mut quote = None;
    let mut last = ' ';
    for (at, next) in line.char_indices() {
        match next {
            _ if quote.is_some() => quote = quote.filter(|open| next != *open || last == '\\'),
            _ if last.is_whitespace() && ["#", "//", "/*", "-- "].iter().any(|it| line[at..].starts_with(it)) => break,
            '\'' if last.is_alphabetic() => {}
            '"' | '\'' | '`' => quote = Some(next),
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth == 0 && quote.is_none() {
            kept.push(next);
        }
        last = next;
    }
    if depth > 0 { kept + "(" } else { kept }
}
