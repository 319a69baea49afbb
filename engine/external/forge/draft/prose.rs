//! Tells advice from code, in whatever language the code is.

/// What advice starts with.
const OPENERS: &str = "use replace add remove call consider change check validate wrap pass move rename avoid make \
    ensure prefer switch escape sanitize sanitise guard handle close convert drop should please instead maybe just";
/// Words that code hardly ever has between two others.
const ENGLISH: &str = "the an instead should here rather than before after please";
/// Words that may stand beside a name with no sign between them.
const KEYWORDS: &str = "abstract and as assert async await begin case catch class const def defer del do dyn elif else \
    end enum except export extends extern final fn for from fun func function go if impl implements import in inline \
    instanceof interface internal is lambda let local long loop match mut new not of or override private protected pub \
    public raise range readonly ref return static struct then throw throws try type typeof unless unsigned until val \
    var virtual void volatile when where while with yield";

/// As `use a parameterised query` and `Call safe(name) first`.
pub fn is_advice(lines: &[&str]) -> bool {
    any_line(lines, |words| match words {
        [first, second, ..] if has(OPENERS, &first.to_lowercase()) && starts_operand(second) => true,
        _ => words.len() > 2 && words[1..].iter().any(|word| has(ENGLISH, word)) && joints(words) > 0,
    })
}

/// As `needs bounds checking`. Shell and SQL look like this too.
pub fn is_run_of_words(lines: &[&str]) -> bool {
    any_line(lines, |words| joints(words) > 1)
}

/// How often two names stand side by side, with no sign or keyword between them.
fn joints(words: &[&str]) -> usize {
    let is_joint = |pair: &&[&str]| {
        pair[0].ends_with(|c: char| c.is_alphanumeric() || ")`".contains(c))
            && starts_operand(pair[1])
            && !pair.iter().any(|word| has(KEYWORDS, word))
    };
    words.windows(2).filter(is_joint).count()
}

fn starts_operand(word: &str) -> bool {
    word.starts_with(|c: char| c.is_alphabetic() || c == '`')
}

fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// Asks about the words of each line that is no comment, no docstring, and does not end as only code does.
fn any_line(lines: &[&str], is_prose: impl Fn(&[&str]) -> bool) -> bool {
    let text = lines.join("\n");
    let outside_docstrings = text.split("\"\"\"").step_by(2).flat_map(str::lines);
    outside_docstrings
        .filter(|line| !line.trim_start().starts_with(['*', '<']))
        .map(outline)
        .any(|line| !line.trim_end().ends_with([';', '{', '(']) && is_prose(&Vec::from_iter(line.split_whitespace())))
}

/// The line without its comment, and without what stands in quotes and brackets.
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
