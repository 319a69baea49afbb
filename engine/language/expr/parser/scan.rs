//! Reads a text's tokens before it is parsed, to refuse what would overflow the stack and to find its includes.

use std::mem;

use super::Syntax;
use super::lower::{Token, tokens};
use super::tree::Span;

/// Operators chain without nesting, so the parser's own limit on depth does not count them.
const MAX_TOKENS: usize = 500;
const MAX_BRANCHES: usize = 100;

pub const NO_BRACES_HINT: &str = "an expression needs no `{{ }}` around it";

pub struct SyntaxError {
    pub span: Span,
    pub message: String,
    pub hint: Option<&'static str>,
}

/// The tokens within one pair of brackets, counted to bound the height of their syntax tree.
#[derive(Default)]
struct Group {
    /// The number of tokens since the last comma.
    run: usize,
    longest_run: usize,
    /// The height of the highest group inside this one.
    inner_height: usize,
}

impl Group {
    fn height(&self) -> usize {
        self.longest_run.max(self.run) + self.inner_height
    }
}

/// Returns the paths that `text` includes or imports, unless it is too large to parse. Other syntax errors are left
/// to the parser.
pub fn scan(text: &str, syntax: Syntax) -> Result<Vec<(String, Span)>, SyntaxError> {
    let mut paths = Vec::new();
    let mut group = Group::default();
    let mut outer_groups = Vec::<Group>::new();
    // The number of `elif`s in each open `if`.
    let mut branches = Vec::new();
    let mut starts_tag = false;
    let mut expects_path = false;
    for (token, span) in tokens(text, syntax) {
        let refuse = |message: String, hint| Err(SyntaxError { span: span.clone(), message, hint: Some(hint) });
        match &token {
            Token::HoleEnd if syntax == Syntax::Expression => return refuse("unexpected `}}`".into(), NO_BRACES_HINT),
            Token::Quoted(path) if expects_path => paths.push((path.to_string(), span.clone())),
            Token::Word("if") if starts_tag => branches.push(0),
            Token::Word("elif") if starts_tag => branches.last_mut().into_iter().for_each(|count| *count += 1),
            Token::Word("endif") if starts_tag => drop(branches.pop()),
            Token::HoleStart | Token::TagStart | Token::Text => {
                group = Group::default();
                outer_groups.clear();
            }
            Token::OpenBracket => outer_groups.push(mem::take(&mut group)),
            Token::CloseBracket => {
                let closed_height = group.height();
                group = outer_groups.pop().unwrap_or_default();
                group.inner_height = group.inner_height.max(closed_height);
                group.run += 1;
            }
            Token::Comma => group.longest_run = group.longest_run.max(mem::take(&mut group.run)),
            _ => group.run += 1,
        }
        if group.height() + outer_groups.iter().map(|group| group.run + 1).sum::<usize>() > MAX_TOKENS {
            let message = format!("this expression is longer than the limit of {MAX_TOKENS} names and operators");
            return refuse(message, "name its parts with `let` or `{% set %}`");
        }
        if starts_tag && token == Token::Word("elif") && branches.iter().sum::<usize>() > MAX_BRANCHES {
            let message = format!("this `if` has more branches than the limit of {MAX_BRANCHES}");
            return refuse(message, "look the value up in a record: `{'a': 1, 'b': 2}[key]`");
        }
        expects_path = starts_tag && matches!(token, Token::Word("include" | "import" | "from"));
        starts_tag = token == Token::TagStart;
    }
    Ok(paths)
}
