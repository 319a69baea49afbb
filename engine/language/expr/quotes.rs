//! Whose text can turn up in a value. What is only counted, compared or tested is not quoted.

use std::collections::{HashMap, HashSet};
use std::mem;

use minijinja::machinery::ast::{BinOpKind, CallArg, Expr, Filter, Stmt};

use super::source::{Source, Tree};
use super::{Type, Use, tree};

/// Filters whose arguments choose or order the items, and are not among them.
const CHOOSING: [&str; 11] = [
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
/// Filters that give one item, or a few lists of them.
const CUTTING: [&str; 7] = ["first", "last", "min", "max", "slice", "batch", "group"];
/// A template can double them with each `set`.
const MOST_QUOTES: usize = 200;
const MOST_NESTED: usize = 200;

/// A part of a name's value. Lists are passed through: `rows.path` is the path of any row.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quote {
    pub name: String,
    pub path: Vec<String>,
    /// How much of the path leads to a `change`, if it passes one.
    pub change_at: Option<usize>,
    /// The fields of the new value that hold it, innermost first.
    pub under: Vec<String>,
    /// It has become text, and has no fields any more.
    pub is_printed: bool,
    /// The list that it is in is not there at its full length.
    pub is_cut: bool,
}

/// What the types of the checked expressions say, by their addresses.
#[derive(Default)]
pub struct Contents(HashMap<usize, Content>);

#[derive(Clone, Copy)]
enum Content {
    /// Numbers, truth, and words that the workflow itself lists.
    Closed,
    Text,
    Change,
    Parts,
}

impl Contents {
    pub fn note(&mut self, expr: &Expr, ty: &Type) {
        self.0.insert(std::ptr::from_ref(expr).addr(), Content::of(ty));
    }
}

impl Content {
    fn of(ty: &Type) -> Self {
        match ty {
            Type::Optional(inner) | Type::List(inner) => Self::of(inner),
            Type::String | Type::Excerpt => Self::Text,
            Type::Change => Self::Change,
            Type::Any | Type::Indexed(..) | Type::Map(_) | Type::Record(_) => Self::Parts,
            _ => Self::Closed,
        }
    }
}

pub fn find<'s>(sources: &'s [Source], trees: &'s [Tree<'s>], contents: &Contents, uses: &[Use]) -> Vec<Quote> {
    let locals = HashMap::new();
    let included = HashSet::new();
    let mut tracer = Tracer { sources, trees, contents, locals, included, depth: 0 };
    let mut quotes = tracer.file(0);
    quotes.retain(|quote| uses.iter().any(|used| used.name == quote.name));
    quotes
}

struct Tracer<'t, 's> {
    sources: &'s [Source],
    trees: &'s [Tree<'s>],
    contents: &'t Contents,
    locals: HashMap<&'s str, Vec<Quote>>,
    included: HashSet<usize>,
    depth: usize,
}

impl<'s> Tracer<'_, 's> {
    fn file(&mut self, file: usize) -> Vec<Quote> {
        match self.trees.get(file).filter(|_| self.included.insert(file)) {
            Some(Tree::Expression(expr)) => self.expr(expr),
            Some(Tree::Template(template)) => self.statement(template, file),
            _ => Vec::new(),
        }
    }

    fn block(&mut self, statements: &'s [Stmt<'s>], file: usize) -> Vec<Quote> {
        if self.depth >= MOST_NESTED {
            return Vec::new();
        }
        self.depth += 1;
        let quotes = statements.iter().flat_map(|statement| self.statement(statement, file)).collect();
        self.depth -= 1;
        distinct(quotes)
    }

    fn statement(&mut self, statement: &'s Stmt<'s>, file: usize) -> Vec<Quote> {
        match statement {
            Stmt::Template(template) => self.block(&template.children, file),
            Stmt::EmitExpr(hole) => self.expr(&hole.expr),
            Stmt::IfCond(it) => [self.block(&it.true_body, file), self.block(&it.false_body, file)].concat(),
            Stmt::ForLoop(each) => {
                let items = cut(self.expr(&each.iter));
                let outer = self.locals.clone();
                self.assign(&each.target, items);
                let body = self.block(&each.body, file);
                self.locals = outer;
                [body, self.block(&each.else_body, file)].concat()
            }
            Stmt::Set(set) => {
                let value = self.expr(&set.expr);
                self.assign(&set.target, value);
                Vec::new()
            }
            Stmt::SetBlock(set) => {
                let text = printed(self.block(&set.body, file));
                self.assign(&set.target, text);
                Vec::new()
            }
            Stmt::WithBlock(with) => {
                let outer = self.locals.clone();
                for (target, value) in &with.assignments {
                    let value = self.expr(value);
                    self.assign(target, value);
                }
                let body = self.block(&with.body, file);
                self.locals = outer;
                body
            }
            Stmt::FilterBlock(filter) => self.block(&filter.body, file),
            Stmt::CallBlock(call) => self.block(&call.macro_decl.body, file),
            Stmt::Macro(declaration) => {
                let outer = self.locals.clone();
                declaration.args.iter().for_each(|argument| self.assign(argument, Vec::new()));
                let body = printed(self.block(&declaration.body, file));
                self.locals = outer;
                self.locals.insert(declaration.name, body);
                Vec::new()
            }
            Stmt::Include(include) => {
                let source = &self.sources[file];
                let included = source.includes.get(&tree::span(&include.name, &source.text).start);
                included.map(|included| self.file(*included)).unwrap_or_default()
            }
            _ => Vec::new(),
        }
    }

    fn assign(&mut self, target: &'s Expr<'s>, quotes: Vec<Quote>) {
        match target {
            Expr::Var(var) => drop(self.locals.insert(var.id, quotes)),
            Expr::List(targets) => targets.items.iter().for_each(|target| self.assign(target, Vec::new())),
            _ => {}
        }
    }

    fn expr(&mut self, expr: &'s Expr<'s>) -> Vec<Quote> {
        let quotes = match self.contents.0.get(&std::ptr::from_ref(expr).addr()) {
            Some(Content::Closed) => return Vec::new(),
            Some(Content::Text) => printed(self.parts(expr)),
            Some(Content::Change) => {
                changed(self.parts(expr), |quote| quote.change_at = quote.change_at.or(Some(quote.path.len())))
            }
            Some(Content::Parts) | None => self.parts(expr),
        };
        distinct(quotes)
    }

    fn parts(&mut self, expr: &'s Expr<'s>) -> Vec<Quote> {
        match expr {
            Expr::Var(var) => {
                let outer = || vec![Quote { name: var.id.into(), ..Quote::default() }];
                self.locals.get(var.id).cloned().unwrap_or_else(outer)
            }
            Expr::GetAttr(get) => field(self.expr(&get.expr), get.name),
            Expr::GetItem(get) => match literal(&get.subscript_expr) {
                Some(name) => field(self.expr(&get.expr), name),
                None => cut(self.expr(&get.expr)),
            },
            Expr::Slice(slice) => cut(self.expr(&slice.expr)),
            Expr::BinOp(op) if matches!(op.op, BinOpKind::ScAnd) => self.expr(&op.right),
            Expr::BinOp(op) => self.all([&op.left, &op.right]),
            Expr::IfExpr(it) => self.all([&it.true_expr].into_iter().chain(&it.false_expr)),
            Expr::Filter(filter) => self.filter(filter),
            Expr::Call(call) => [self.expr(&call.expr), self.arguments(&call.args)].concat(),
            Expr::List(list) => cut(self.all(&list.items)),
            Expr::Tuple(tuple) => cut(self.all(&tuple.items)),
            Expr::Map(map) => {
                let pairs = map.keys.iter().zip(&map.values);
                pairs.flat_map(|(key, value)| under(self.expr(value), literal(key))).collect()
            }
            Expr::Const(_) | Expr::UnaryOp(_) | Expr::Compare(_) | Expr::Test(_) => Vec::new(),
        }
    }

    fn all(&mut self, exprs: impl IntoIterator<Item = &'s Expr<'s>>) -> Vec<Quote> {
        exprs.into_iter().flat_map(|expr| self.expr(expr)).collect()
    }

    fn filter(&mut self, filter: &'s Filter<'s>) -> Vec<Quote> {
        let input = self.all(&filter.expr);
        match (filter.name, filter.args.as_slice()) {
            ("pluck" | "attr", [CallArg::Pos(path)]) | ("map", [CallArg::Kwarg("attribute", path), ..]) => {
                literal(path).into_iter().flat_map(|path| path.split('.')).fold(input, field)
            }
            (name, _) if CHOOSING.contains(&name) => input,
            (name, _) if CUTTING.contains(&name) => cut(input),
            _ => [input, self.arguments(&filter.args)].concat(),
        }
    }

    /// A named argument becomes a field, as in `dict` and `with`.
    fn arguments(&mut self, arguments: &'s [CallArg<'s>]) -> Vec<Quote> {
        let quotes = arguments.iter().flat_map(|argument| match argument {
            CallArg::Kwarg(name, value) => under(self.expr(value), Some(name)),
            CallArg::Pos(value) | CallArg::PosSplat(value) | CallArg::KwargSplat(value) => self.expr(value),
        });
        quotes.collect()
    }
}

fn literal<'e>(expr: &'e Expr) -> Option<&'e str> {
    if let Expr::Const(constant) = expr { constant.value.as_str() } else { None }
}

fn field(mut quotes: Vec<Quote>, name: &str) -> Vec<Quote> {
    quotes.retain_mut(|quote| match quote.under.pop() {
        Some(holder) => holder == name,
        None => {
            quote.path.extend((!quote.is_printed).then(|| name.into()));
            true
        }
    });
    quotes
}

fn under(quotes: Vec<Quote>, name: Option<&str>) -> Vec<Quote> {
    changed(cut(quotes), |quote| quote.under.extend(name.map(String::from)))
}

fn printed(quotes: Vec<Quote>) -> Vec<Quote> {
    changed(quotes, |quote| *quote = Quote { is_printed: true, under: Vec::new(), ..mem::take(quote) })
}

fn cut(quotes: Vec<Quote>) -> Vec<Quote> {
    changed(quotes, |quote| quote.is_cut = true)
}

fn changed(mut quotes: Vec<Quote>, change: impl FnMut(&mut Quote)) -> Vec<Quote> {
    quotes.iter_mut().for_each(change);
    quotes
}

fn distinct(mut quotes: Vec<Quote>) -> Vec<Quote> {
    quotes.sort();
    quotes.dedup();
    quotes.truncate(MOST_QUOTES);
    quotes
}
