//! Finds the inputs whose text can appear in an expression's value, which lint uses to follow untrusted text. An input
//! that is only counted, compared or tested is left out.

use std::collections::{HashMap, HashSet};
use std::mem;

use super::notes::Notes;
use super::parser::tree::{Argument, Expr, ExprKind, Filter, Statement};
use super::source::Source;
use super::{Type, Use};

/// Filters whose arguments only choose or order the items.
const CHOOSING_FILTERS: [&str; 11] = [
    "where",
    "matching",
    "without",
    "select",
    "reject",
    "selectattr",
    "rejectattr",
    "at_least",
    "sort",
    "unique",
    "around",
];
/// Filters that return one item, or the items in smaller lists.
const SHORTENING_FILTERS: [&str; 7] = ["first", "last", "min", "max", "slice", "batch", "group"];
/// Without a limit, a template could double the number of text sources with each `set`.
const MAX_TEXT_SOURCES: usize = 200;
const MAX_DEPTH: usize = 200;

/// A part of a name's value whose text can appear in the result. Lists are transparent: `rows.path` stands for the
/// path of any row.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct TextSource {
    pub name: String,
    pub path: Vec<String>,
    /// If the path passes through a `change`, the number of its fields that lead there.
    pub change_at: Option<usize>,
    /// The fields of the result that hold the text, innermost first.
    pub under: Vec<String>,
    /// The part was turned into text, and so has no fields any more.
    pub is_printed: bool,
    /// The result has only some items of the list that holds the part.
    pub is_partial: bool,
}

pub fn find(sources: &[Source], notes: &Notes, uses: &[Use]) -> Vec<TextSource> {
    let mut tracer = Tracer { sources, notes, file: 0, locals: HashMap::new(), included: HashSet::new(), depth: 0 };
    let mut texts = tracer.file(0);
    texts.retain(|text| uses.iter().any(|used| used.name == text.name));
    texts
}

struct Tracer<'a> {
    sources: &'a [Source],
    notes: &'a Notes,
    /// The index of the source that is being traced.
    file: usize,
    locals: HashMap<&'a str, Vec<TextSource>>,
    /// Each source is traced only at its first use.
    included: HashSet<usize>,
    depth: usize,
}

impl<'a> Tracer<'a> {
    fn file(&mut self, file: usize) -> Vec<TextSource> {
        let outer = mem::replace(&mut self.file, file);
        let body = self.sources[file].tree().filter(|_| self.included.insert(file));
        let texts = self.block(body.unwrap_or_default());
        self.file = outer;
        texts
    }

    fn block(&mut self, statements: &'a [Statement]) -> Vec<TextSource> {
        if self.depth >= MAX_DEPTH {
            return Vec::new();
        }
        self.depth += 1;
        let texts = statements.iter().flat_map(|statement| self.statement(statement)).collect();
        self.depth -= 1;
        distinct(texts)
    }

    /// Traces a block whose own names, which `define` sets up, end with it.
    fn scoped_block(&mut self, statements: &'a [Statement], define: impl FnOnce(&mut Self)) -> Vec<TextSource> {
        let outer = self.locals.clone();
        define(self);
        let texts = self.block(statements);
        self.locals = outer;
        texts
    }

    /// The text sources of what the statement prints.
    fn statement(&mut self, statement: &'a Statement) -> Vec<TextSource> {
        match statement {
            Statement::Print(expr) => self.expr(expr),
            Statement::If { then, otherwise, .. } => [self.block(then), self.block(otherwise)].concat(),
            Statement::For(each) => {
                let items = partial(self.expr(&each.list));
                let body = self.scoped_block(&each.body, |tracer| tracer.assign(&each.target, items));
                [body, self.block(&each.otherwise)].concat()
            }
            Statement::With(body) => self.scoped_block(body, |_| {}),
            Statement::Capture { target: None, body, .. } => self.block(body),
            Statement::CallBlock { caller, .. } => self.block(&caller.body),
            Statement::Include(path) => {
                self.sources[self.file].included(path).map(|it| self.file(it)).unwrap_or_default()
            }
            Statement::Set { target, value } => {
                self.assign(target, self.expr(value));
                Vec::new()
            }
            Statement::Capture { target: Some(target), body, .. } => {
                let text = printed(self.block(body));
                self.assign(target, text);
                Vec::new()
            }
            Statement::Macro(declaration) => {
                let parameters = declaration.parameters.iter().map(|(name, _)| (name.as_str(), Vec::new()));
                let body = self.scoped_block(&declaration.body, |tracer| tracer.locals.extend(parameters));
                self.locals.insert(declaration.name.as_str(), printed(body));
                Vec::new()
            }
            _ => Vec::new(),
        }
    }

    fn assign(&mut self, target: &'a Expr, texts: Vec<TextSource>) {
        match &target.kind {
            ExprKind::Variable(name) => drop(self.locals.insert(name.as_str(), texts)),
            ExprKind::List(targets) => targets.iter().for_each(|target| self.assign(target, Vec::new())),
            _ => {}
        }
    }

    fn expr(&self, expr: &Expr) -> Vec<TextSource> {
        let mut ty = self.notes.type_of(self.file, expr).unwrap_or(&Type::Any);
        while let Type::Optional(inner) | Type::List(inner) = ty {
            ty = inner;
        }
        distinct(match ty {
            Type::String | Type::Excerpt => printed(self.operation(expr)),
            Type::Change => {
                updated(self.operation(expr), |text| text.change_at = text.change_at.or(Some(text.path.len())))
            }
            Type::Any | Type::Indexed(..) | Type::Map(_) | Type::Record(_) => self.operation(expr),
            // A number, a bool, or one of the words that the workflow itself lists.
            _ => Vec::new(),
        })
    }

    fn operation(&self, expr: &Expr) -> Vec<TextSource> {
        match &expr.kind {
            ExprKind::Variable(name) => {
                let outer = || vec![TextSource { name: name.text.clone(), ..TextSource::default() }];
                self.locals.get(name.as_str()).cloned().unwrap_or_else(outer)
            }
            ExprKind::Field(it) => field(self.expr(&it.owner), it.name.as_str()),
            ExprKind::Index(owner, key) if let Some(name) = key.as_text() => field(self.expr(owner), name),
            ExprKind::Index(owner, _) | ExprKind::Slice(owner, _) => partial(self.expr(owner)),
            ExprKind::And(_, right) => self.expr(right),
            ExprKind::Or(..) | ExprKind::Binary(_) => self.all(expr.operands()),
            ExprKind::Conditional(it) => self.all([&*it.then].into_iter().chain(it.otherwise.as_deref())),
            ExprKind::Filter(filter) => self.filter(filter),
            ExprKind::Call(callee, arguments) => [self.expr(callee), self.arguments(arguments)].concat(),
            ExprKind::List(items) | ExprKind::Tuple(items) => partial(self.all(items)),
            ExprKind::Map(entries) => {
                entries.iter().flat_map(|(key, it)| under(self.expr(it), key.as_text())).collect()
            }
            ExprKind::Literal(_)
            | ExprKind::Not(_)
            | ExprKind::Negate(_)
            | ExprKind::Chain(..)
            | ExprKind::Test(..) => Vec::new(),
        }
    }

    fn all<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<TextSource> {
        exprs.into_iter().flat_map(|expr| self.expr(expr)).collect()
    }

    fn filter(&self, filter: &Filter) -> Vec<TextSource> {
        let input = self.all(filter.input.as_deref());
        let path = match (filter.name.as_str(), filter.arguments.as_slice()) {
            ("pluck" | "attr", [path]) if path.positional().is_some() => path,
            ("map", [path, ..]) if path.name() == Some("attribute") => path,
            (name, _) if CHOOSING_FILTERS.contains(&name) => return input,
            (name, _) if SHORTENING_FILTERS.contains(&name) => return partial(input),
            (_, arguments) => return [input, self.arguments(arguments)].concat(),
        };
        path.value.as_text().into_iter().flat_map(|path| path.split('.')).fold(input, field)
    }

    /// A named argument is taken to become a field, as it does in `dict` and `with`.
    fn arguments(&self, arguments: &[Argument]) -> Vec<TextSource> {
        let texts = arguments.iter().flat_map(|argument| match argument.name() {
            Some(name) => under(self.expr(&argument.value), Some(name)),
            None => self.expr(&argument.value),
        });
        texts.collect()
    }
}

/// The text sources that remain when the field `name` is read.
fn field(mut texts: Vec<TextSource>, name: &str) -> Vec<TextSource> {
    texts.retain_mut(|text| match text.under.pop() {
        Some(holder) => holder == name,
        None => {
            text.path.extend((!text.is_printed).then(|| name.into()));
            true
        }
    });
    texts
}

/// The text sources of a record that holds the value in the field `name`, if that is known.
fn under(texts: Vec<TextSource>, name: Option<&str>) -> Vec<TextSource> {
    updated(partial(texts), |text| text.under.extend(name.map(String::from)))
}

fn printed(texts: Vec<TextSource>) -> Vec<TextSource> {
    updated(texts, |text| *text = TextSource { is_printed: true, under: Vec::new(), ..mem::take(text) })
}

fn partial(texts: Vec<TextSource>) -> Vec<TextSource> {
    updated(texts, |text| text.is_partial = true)
}

fn updated(mut texts: Vec<TextSource>, change: impl FnMut(&mut TextSource)) -> Vec<TextSource> {
    texts.iter_mut().for_each(change);
    texts
}

fn distinct(mut texts: Vec<TextSource>) -> Vec<TextSource> {
    texts.sort();
    texts.dedup();
    texts.truncate(MAX_TEXT_SOURCES);
    texts
}
