//! Binary operators.

use minijinja::machinery::ast::{BinOp, BinOpKind, Compare, CompareOpKind, Expr};

use super::Checker;
use crate::language::expr::operand::{Kind, Operand};
use crate::language::expr::rewrite::Guard;
use crate::language::expr::{Type, tree};

impl<'s> Checker<'_, 's> {
    pub(super) fn binary(&mut self, expr: &Expr, op: &'s BinOp<'s>) -> Type {
        let BinOp { left, right, .. } = op;
        match op.op {
            BinOpKind::ScAnd => {
                let if_false = when_false(&self.infer(left));
                if_false.join(&self.assuming(left, true, |checker| checker.infer(right)))
            }
            BinOpKind::ScOr => {
                let if_true = self.infer(left).present();
                if_true.join(&self.assuming(left, false, |checker| checker.infer(right)))
            }
            BinOpKind::Concat => {
                for side in [left, right] {
                    // MiniJinja would write `True` and `None`.
                    if !matches!(self.printed(side), Type::String | Type::Int | Type::Enum(_) | Type::Grade(_)) {
                        self.notes.guard(&self.span(side), Guard::Text);
                    }
                }
                Type::String
            }
            BinOpKind::Eq => self.comparison(expr, op, CompareOpKind::Eq),
            BinOpKind::Ne => self.comparison(expr, op, CompareOpKind::Ne),
            BinOpKind::Lt => self.comparison(expr, op, CompareOpKind::Lt),
            BinOpKind::Lte => self.comparison(expr, op, CompareOpKind::Lte),
            BinOpKind::Gt => self.comparison(expr, op, CompareOpKind::Gt),
            BinOpKind::Gte => self.comparison(expr, op, CompareOpKind::Gte),
            BinOpKind::In => self.comparison(expr, op, CompareOpKind::In),
            BinOpKind::Sub if self.is_hyphenated_name(self.span(left).end) => Type::Any,
            _ => {
                let sign = &self.text()[self.operator_span(left)];
                let left = self.operand(left);
                let right = self.operand(right);
                self.arithmetic(sign, &left, &right)
            }
        }
    }

    fn arithmetic(&mut self, sign: &str, left: &Operand, right: &Operand) -> Type {
        let a = left.require(self.notes);
        let b = right.require(self.notes);
        let is_text = |ty: &Type| ty.fits(&Type::String);
        let is_repeatable = |ty: &Type| is_text(ty) || ty.item().is_some();
        match (sign, a.item(), b.item()) {
            ("+" | "*", ..) if a == Type::Any || b == Type::Any => Type::Any,
            ("+" | "*", ..) if a == Type::Never || b == Type::Never => Type::Never,
            ("+", Some(ours), Some(theirs)) => Type::list(ours.join(&theirs)),
            ("+", ..) if is_text(&a) && is_text(&b) => Type::String,
            ("+", ..) if is_repeatable(&a) || is_repeatable(&b) => {
                let hint = match a.item().or(b.item()) {
                    Some(_) => "add one item to a list with `list + [item]`",
                    None => "join texts with `~`",
                };
                self.notes.problem(
                    &(left.span.start..right.span.end),
                    format!("cannot add `{a}` and `{b}`"),
                    hint.to_owned(),
                );
                Type::Any
            }
            ("*", ..) if is_repeatable(&a) || is_repeatable(&b) => {
                let (repeated, times) = if is_repeatable(&a) { (a, right) } else { (b, left) };
                times.expect(Kind::Number, sign, self.notes);
                repeated.item().map_or(Type::String, Type::list)
            }
            _ => {
                let [a, b] = [left, right].map(|side| side.expect(Kind::Number, sign, self.notes).as_number());
                if sign == "/" { Type::Number } else { a.join(&b) }
            }
        }
    }

    fn comparison(&mut self, expr: &Expr, op: &'s BinOp<'s>, kind: CompareOpKind) -> Type {
        let left = self.operand(&op.left);
        let right = self.operand(&op.right);
        if let Some(test) = self.compare(kind, &left, &right) {
            let sign = self.operator_span(&op.left);
            let not = if self.text()[sign.clone()].starts_with("not") { "not " } else { "" };
            self.notes.replace(&sign, format!(") is {not}{test} ("));
            self.notes.guard(&self.span(expr), Guard::Parentheses);
        }
        Type::Bool
    }

    pub(super) fn comparison_chain(&mut self, chain: &'s Compare<'s>) -> Type {
        let mut left = self.operand(&chain.expr);
        for link in &chain.ops {
            let right = self.operand(&link.expr);
            if matches!(self.compare(link.op, &left, &right), Some("eq" | "ne" | "in")) {
                let hint = "write two comparisons, with `and` between them".to_owned();
                self.notes.problem(&(left.span.start..right.span.end), "this comparison cannot be chained", hint);
            }
            left = right;
        }
        Type::Bool
    }

    /// Checks a comparison. Where MiniJinja's own operator could get it wrong, gives the test to use in its place.
    fn compare(&mut self, kind: CompareOpKind, left: &Operand, right: &Operand) -> Option<&'static str> {
        let test = match kind {
            CompareOpKind::Eq => "eq",
            CompareOpKind::Ne => "ne",
            CompareOpKind::Lt => "lt",
            CompareOpKind::Lte => "le",
            CompareOpKind::Gt => "gt",
            CompareOpKind::Gte => "ge",
            CompareOpKind::In | CompareOpKind::NotIn => "in",
        };
        let is_needed = match test {
            "eq" | "ne" => {
                left.expect_comparable(right, self.notes);
                left.ty.may_mix_member_and_name(&right.ty)
            }
            "in" => {
                left.expect_within(right, self.notes);
                let item = right.ty.item().unwrap_or(Type::String);
                matches!(right.ty, Type::Any | Type::Record(_)) || left.ty.may_mix_member_and_name(&item)
            }
            _ => {
                left.expect_ordered(right, self.notes);
                left.ty == Type::Any || right.ty == Type::Any
            }
        };
        is_needed.then_some(test)
    }

    /// Where the operator that follows `left` stands.
    fn operator_span(&self, left: &Expr) -> tree::Span {
        let text = self.text();
        let rest = text[tree::left_span(left, text).end..].trim_start();
        let word = rest.strip_prefix("not").map_or(rest, str::trim_start);
        let is_double = ["in", "==", "!=", "<=", ">=", "//", "**"].iter().any(|sign| word.starts_with(sign));
        text.len() - rest.len()..text.len() - word.len() + 1 + usize::from(is_double)
    }
}

/// The type of a value of `ty` that is false.
fn when_false(ty: &Type) -> Type {
    match ty {
        Type::Optional(inner) => when_false(inner).optional(),
        Type::Record(record) if !record.fields.is_empty() => Type::Never,
        Type::Member(_) | Type::Change | Type::Excerpt | Type::Grade(_) => Type::Never,
        Type::List(_) | Type::Indexed(..) => Type::list(Type::Never),
        _ => ty.clone(),
    }
}
