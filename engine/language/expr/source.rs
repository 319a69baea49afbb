//! The checked text and all that it includes, screened for what would overflow the parser's stack.

use std::collections::HashMap;
use std::sync::Arc;

use minijinja::machinery::ast::{Expr, Stmt};
use minijinja::machinery::{self, Token};

use super::notes::Notes;
use super::tree::{self, Span};
use super::{Include, Scope, Syntax, environment};

/// Operators chain without nesting, so the parser's own limit does not count them.
const MOST_TOKENS: usize = 500;
const MOST_BRANCHES: usize = 100;
const MOST_INCLUDE_DEPTH: usize = 32;
const MOST_INCLUDES: usize = 1_000;

pub struct Source {
    /// Its place among the sources, and its name as a template.
    pub index: usize,
    /// `None` for the checked text itself.
    pub name: Option<Arc<str>>,
    /// What is parsed: `written`, with a space for the `?` of each `?.`, which MiniJinja does not know.
    pub text: Arc<str>,
    pub written: Arc<str>,
    pub syntax: Syntax,
    /// The sources that it names, by the offset of the path.
    pub includes: HashMap<usize, usize>,
    is_parsable: bool,
}

pub enum Tree<'s> {
    Expression(Expr<'s>),
    Template(Stmt<'s>),
    Broken,
}

/// The first source is `text` itself.
pub fn load(text: Arc<str>, syntax: Syntax, scope: &dyn Scope, notes: &mut Notes) -> Vec<Source> {
    let mut loader = Loader { scope, notes, sources: Vec::new(), by_name: HashMap::new(), open: Vec::new() };
    loader.add(None, text, syntax);
    loader.sources
}

struct Loader<'a> {
    scope: &'a dyn Scope,
    notes: &'a mut Notes,
    sources: Vec<Source>,
    by_name: HashMap<Arc<str>, usize>,
    /// The chain of includes that leads here.
    open: Vec<usize>,
}

impl Loader<'_> {
    fn add(&mut self, name: Option<Arc<str>>, text: Arc<str>, syntax: Syntax) -> usize {
        let index = self.sources.len();
        let from = name.clone().map(|name| Include { name, text: text.clone() });
        let written = text;
        let text = without_question_marks(&written, syntax);
        let scanned = scan(&text, syntax);
        if syntax == Syntax::Template {
            self.notes.file = index;
            blanks_after_lone_tags(&text).for_each(|blanks| self.notes.replace(&blanks, String::new()));
        }
        self.by_name.extend(name.clone().map(|name| (name, index)));
        let is_parsable = scanned.is_ok();
        self.sources.push(Source { index, name, text, written, syntax, includes: HashMap::new(), is_parsable });
        let paths = scanned.unwrap_or_else(|(span, message, hint)| {
            self.notes.file = index;
            self.notes.problem(&span, message, hint.to_owned());
            Vec::new()
        });
        self.open.push(index);
        for (path, span) in paths {
            let included = self.include(&path, from.as_ref());
            self.notes.file = index;
            match included {
                Ok(included) => {
                    self.sources[index].includes.insert(span.start, included);
                    self.notes.replace(&span, format!("'{included}'"));
                }
                Err(message) => self.notes.problem(&span, message, None),
            }
        }
        self.open.pop();
        index
    }

    fn include(&mut self, path: &str, from: Option<&Include>) -> Result<usize, String> {
        let Include { name, text } = self.scope.include(path, from)?;
        match self.by_name.get(&name) {
            Some(known) if self.open.contains(known) => Err(format!("`{path}` includes itself")),
            Some(known) => Ok(*known),
            None if self.open.len() > MOST_INCLUDE_DEPTH => {
                Err(format!("includes nest deeper than the limit of {MOST_INCLUDE_DEPTH}"))
            }
            None if self.sources.len() > MOST_INCLUDES => {
                Err(format!("more files are included than the limit of {MOST_INCLUDES}"))
            }
            None => Ok(self.add(Some(name), text, Syntax::Template)),
        }
    }
}

/// Only the tokens tell which `?.` are code, and which are in text or within quotes.
fn without_question_marks(written: &Arc<str>, syntax: Syntax) -> Arc<str> {
    if !written.contains("?.") {
        return written.clone();
    }
    let blanked = written.replace("?.", " .");
    let mut text = written.to_string();
    let tokens = machinery::tokenize(&blanked, syntax == Syntax::Expression, environment::syntax(syntax));
    for (_, span) in tokens.map_while(Result::ok).filter(|(token, _)| matches!(token, Token::Dot)) {
        let dot = span.start_offset as usize;
        if written[..dot].ends_with('?') {
            text.replace_range(dot - 1..dot, " ");
        }
    }
    text.into()
}

/// A line with only a tag on it leaves nothing, but MiniJinja would keep its line end after blanks that nobody sees.
fn blanks_after_lone_tags(text: &str) -> impl Iterator<Item = Span> {
    let mut start = 0;
    text.split('\n').filter_map(move |line| {
        let blanks = start + line.trim_end().len()..start + line.len();
        let tag = line.trim();
        start = blanks.end + 1;
        let is_lone = |(open, close): (&str, &str)| tag.rfind(open) == Some(0) && tag.ends_with(close);
        (!blanks.is_empty() && [("{%", "%}"), ("{#", "#}")].into_iter().any(is_lone)).then_some(blanks)
    })
}

/// A bound on the height of the tree within one pair of brackets.
#[derive(Default)]
struct Group {
    /// Tokens since the last comma.
    run: usize,
    /// The highest group within this one.
    inner: usize,
    longest_run: usize,
}

impl Group {
    fn height(&self) -> usize {
        self.longest_run.max(self.run) + self.inner
    }
}

/// Where, why, and what to do.
type Refusal = (Span, String, &'static str);

/// The paths that `text` includes, or why it is too much to parse. Syntax errors are left to the parser.
fn scan(text: &str, syntax: Syntax) -> Result<Vec<(String, Span)>, Refusal> {
    let mut paths = Vec::new();
    let mut group = Group::default();
    let mut outer = Vec::<Group>::new();
    let mut branches = Vec::new();
    let mut starts_tag = false;
    let mut names_path = false;
    let tokens = machinery::tokenize(text, syntax == Syntax::Expression, environment::syntax(syntax));
    for (token, span) in tokens.map_while(Result::ok) {
        let span = span.start_offset as usize..span.end_offset as usize;
        match &token {
            Token::VariableEnd if syntax == Syntax::Expression => {
                return Err((span, "unexpected `}}`".into(), "an expression needs no `{{ }}` around it"));
            }
            Token::Str(path) if names_path => paths.push((path.to_string(), span.clone())),
            Token::String(path) if names_path => paths.push((path.to_string(), span.clone())),
            Token::Ident("if") if starts_tag => branches.push(0),
            Token::Ident("elif") if starts_tag => branches.last_mut().into_iter().for_each(|count| *count += 1),
            Token::Ident("endif") if starts_tag => drop(branches.pop()),
            Token::VariableStart | Token::BlockStart | Token::TemplateData(_) => (group, outer) = Default::default(),
            Token::ParenOpen | Token::BracketOpen | Token::BraceOpen => outer.push(std::mem::take(&mut group)),
            Token::ParenClose | Token::BracketClose | Token::BraceClose => {
                let inner = group.height();
                group = outer.pop().unwrap_or_default();
                (group.inner, group.run) = (group.inner.max(inner), group.run + 1);
            }
            Token::Comma => (group.longest_run, group.run) = (group.longest_run.max(group.run), 0),
            _ => group.run += 1,
        }
        if group.height() + outer.iter().map(|group| group.run + 1).sum::<usize>() > MOST_TOKENS {
            let message = format!("this expression is longer than the limit of {MOST_TOKENS} names and operators");
            return Err((span, message, "name its parts with `let` or `{% set %}`"));
        }
        if starts_tag && matches!(token, Token::Ident("elif")) && branches.iter().sum::<usize>() > MOST_BRANCHES {
            let message = format!("this `if` has more branches than the limit of {MOST_BRANCHES}");
            return Err((span, message, "look the value up in a record: `{'a': 1, 'b': 2}[key]`"));
        }
        names_path = starts_tag && matches!(token, Token::Ident("include" | "import" | "from"));
        starts_tag = matches!(token, Token::BlockStart);
    }
    Ok(paths)
}

impl Source {
    pub fn parse(&self, notes: &mut Notes) -> Tree<'_> {
        let parsed = match self.syntax {
            _ if !self.is_parsable => Ok(Tree::Broken),
            Syntax::Expression => machinery::parse_expr(&self.text).map(Tree::Expression),
            _ => machinery::parse(&self.text, "", environment::syntax(self.syntax)).map(Tree::Template),
        };
        parsed.unwrap_or_else(|error| {
            let span = error.range().filter(|span| self.text.get(span.clone()).is_some()).unwrap_or(0..self.text.len());
            notes.file = self.index;
            let message = error.detail().unwrap_or("syntax error");
            let unfinished = "finish it, and close every bracket, `{{` and `{%` block";
            let hint = self.syntax_hint(&span).or(message.contains("end of input").then_some(unfinished));
            notes.problem(&span, message, hint.map(String::from));
            Tree::Broken
        })
    }

    /// Whether this name of a field, which the tree borrows from the text, comes after `?.`.
    pub fn is_optional(&self, field: &str) -> bool {
        self.written[..tree::name_span(field, &self.text).start].trim_end().ends_with("?.")
    }

    fn syntax_hint(&self, at: &Span) -> Option<&'static str> {
        let near = &self.text
            [self.text.floor_char_boundary(at.start.saturating_sub(1))..self.text.ceil_char_boundary(at.end + 1)];
        if self.syntax == Syntax::Expression && self.text.trim_start().starts_with("{{") {
            return Some("an expression needs no `{{ }}` around it");
        }
        [
            ("$", "`$name` must be the whole string; within an expression, write `name`"),
            ("&", "write `and`"),
            ("||", "write `or`"),
            ("!", "write `not`"),
            ("?", "write `a if condition else b`"),
            ("=", "compare with `==`"),
        ]
        .into_iter()
        .find_map(|(sign, hint)| near.contains(sign).then_some(hint))
    }
}
