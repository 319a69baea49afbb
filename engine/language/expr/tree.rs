//! Questions about MiniJinja's syntax tree that it does not answer itself.

use std::ops::Range;

use minijinja::machinery::ast::{BinOpKind, CallArg, Expr, UnaryOpKind};

use super::Logic;

/// Byte offsets in a source.
pub type Span = Range<usize>;

/// All of `expr` in `text`. MiniJinja's own spans end right, but may leave out the left operand or start a token early.
pub fn span(expr: &Expr, text: &str) -> Span {
    let own = expr.span();
    let start = match expr {
        // `a not in b` and `a is not b` share the span of what they negate.
        Expr::UnaryOp(op) if op.expr.span() == own => span(&op.expr, text).start,
        _ => leftmost(expr).map_or(own.start_offset as usize, |left| left_span(left, text).start),
    };
    start..own.end_offset as usize
}

/// An operand that an operator follows, with the parentheses around it.
pub fn left_span(operand: &Expr, text: &str) -> Span {
    let Span { mut start, mut end } = span(operand, text);
    while let Some(after) = text[end..].trim_start().strip_prefix(')')
        && let Some(before) = text[..start].trim_end().strip_suffix('(')
    {
        (start, end) = (before.len(), text.len() - after.len());
    }
    start..end
}

/// Where a name that the tree borrows from `text` stands in it.
pub fn name_span(name: &str, text: &str) -> Span {
    let start = name.as_ptr().addr().saturating_sub(text.as_ptr().addr());
    start..start + name.len()
}

fn leftmost<'a, 's>(expr: &'a Expr<'s>) -> Option<&'a Expr<'s>> {
    match expr {
        Expr::Slice(slice) => Some(&slice.expr),
        Expr::BinOp(op) => Some(&op.left),
        Expr::Compare(chain) => Some(&chain.expr),
        Expr::IfExpr(choice) => Some(&choice.true_expr),
        Expr::Filter(filter) => filter.expr.as_ref(),
        Expr::Test(test) => Some(&test.expr),
        Expr::GetAttr(get) => Some(&get.expr),
        Expr::GetItem(get) => Some(&get.expr),
        Expr::Call(call) => Some(&call.expr),
        Expr::Var(_) | Expr::Const(_) | Expr::UnaryOp(_) | Expr::List(_) | Expr::Tuple(_) | Expr::Map(_) => None,
    }
}

pub fn logic(expr: &Expr) -> Logic {
    match expr {
        Expr::BinOp(op) => match op.op {
            BinOpKind::ScAnd => Logic::And(logic(&op.left).into(), logic(&op.right).into()),
            BinOpKind::ScOr => Logic::Or(logic(&op.left).into(), logic(&op.right).into()),
            _ => Logic::Other,
        },
        Expr::Var(var) => Logic::Path(vec![var.id.into()]),
        Expr::GetAttr(get) => match logic(&get.expr) {
            Logic::Path(path) => Logic::Path(path.into_iter().chain([get.name.into()]).collect()),
            _ => Logic::Other,
        },
        _ => Logic::Other,
    }
}

/// An expression in a form that spaces, quotes and parentheses do not change.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Canonical {
    form: String,
    names: Vec<String>,
}

impl Canonical {
    pub fn name(name: &str) -> Self {
        Self { form: name.into(), names: vec![name.into()] }
    }

    pub fn of(expr: &Expr) -> Self {
        let mut canonical = Self::default();
        canonical.write(expr);
        canonical
    }

    /// `a == b`, whichever side each is written on.
    pub fn equality(a: &Expr, b: &Expr) -> Self {
        let mut sides = [Self::of(a), Self::of(b)];
        sides.sort();
        let [a, b] = sides;
        Self { form: format!("(== {} {})", a.form, b.form), names: [a.names, b.names].concat() }
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.names.iter().any(|mentioned| mentioned == name)
    }

    fn write(&mut self, expr: &Expr) {
        match expr {
            Expr::Var(var) => {
                self.form.push_str(var.id);
                self.names.push(var.id.into());
            }
            Expr::Const(constant) => self.form.push_str(&format!("{:?}", constant.value)),
            Expr::Slice(slice) => {
                let bounds = [&slice.start, &slice.stop, &slice.step].map(Option::as_ref);
                let head = format!("slice{:?}", bounds.map(|bound| bound.is_some()));
                self.node(&head, [&slice.expr].into_iter().chain(bounds.into_iter().flatten()), &[]);
            }
            Expr::UnaryOp(op) => {
                self.node(if matches!(op.op, UnaryOpKind::Not) { "not" } else { "-" }, [&op.expr], &[])
            }
            Expr::BinOp(op) => self.node(&format!("op{}", op.op as u8), [&op.left, &op.right], &[]),
            Expr::Compare(chain) => {
                let head = format!("chain{:?}", chain.ops.iter().map(|link| link.op as u8).collect::<Vec<_>>());
                self.node(&head, [&chain.expr].into_iter().chain(chain.ops.iter().map(|link| &link.expr)), &[]);
            }
            Expr::IfExpr(it) => self.node("if", [&it.test_expr, &it.true_expr].into_iter().chain(&it.false_expr), &[]),
            Expr::Filter(filter) => self.node(&format!("|{}", filter.name), &filter.expr, &filter.args),
            Expr::Test(test) => self.node(&format!("?{}", test.name), [&test.expr], &test.args),
            Expr::GetAttr(get) => self.node(&format!(".{}", get.name), [&get.expr], &[]),
            Expr::GetItem(get) => self.node("at", [&get.expr, &get.subscript_expr], &[]),
            Expr::Call(call) => self.node("call", [&call.expr], &call.args),
            Expr::List(list) => self.node("list", &list.items, &[]),
            Expr::Tuple(tuple) => self.node("tuple", &tuple.items, &[]),
            Expr::Map(map) => self.node("map", map.keys.iter().chain(&map.values), &[]),
        }
    }

    fn node<'a, 's: 'a>(
        &mut self,
        head: &str,
        operands: impl IntoIterator<Item = &'a Expr<'s>>,
        args: &'a [CallArg<'s>],
    ) {
        let args = args.iter().map(|arg| match arg {
            CallArg::Pos(value) => ("", value),
            CallArg::Kwarg(name, value) => (*name, value),
            CallArg::PosSplat(value) => ("*", value),
            CallArg::KwargSplat(value) => ("**", value),
        });
        self.form.extend(["(", head]);
        for (label, operand) in operands.into_iter().map(|operand| ("", operand)).chain(args) {
            self.form.extend([" ", label, ":"]);
            self.write(operand);
        }
        self.form.push(')');
    }
}
