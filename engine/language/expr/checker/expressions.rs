//! The type of an expression.

use minijinja::Value;
use minijinja::machinery::ast::{BinOpKind, Expr, IfExpr, Map, UnaryOpKind};

use super::Checker;
use super::access::Missing;
use crate::language::expr::operand::{Kind, Operand};
use crate::language::expr::rewrite::Guard;
use crate::language::expr::tree::Span;
use crate::language::expr::{Facts, Type};

/// Filters that can put one of their arguments in many places, and those that put each in one.
const MULTIPLYING: [&str; 4] = ["with", "batch", "slice", "map"];
const ADDING: [&str; 6] = ["chain", "zip", "replace", "indent", "tojson", "format"];

impl<'s> Checker<'_, 's> {
    pub(super) fn infer(&mut self, expr: &'s Expr<'s>) -> Type {
        self.infer_where(expr, Missing::IsError)
    }

    pub(super) fn infer_where(&mut self, expr: &'s Expr<'s>, missing: Missing) -> Type {
        let ty = match expr {
            Expr::Var(var) => self.variable(var.id, None),
            Expr::Const(constant) => Type::of(&constant.value),
            Expr::GetAttr(get) => self.attribute(expr, get, missing),
            Expr::GetItem(get) => self.subscript(expr, get, missing),
            Expr::Slice(slice) => self.slice(slice),
            Expr::UnaryOp(op) => match op.op {
                UnaryOpKind::Not => {
                    self.infer(&op.expr);
                    Type::Bool
                }
                UnaryOpKind::Neg => self.operand(&op.expr).expect(Kind::Number, "-", self.notes).as_number(),
            },
            Expr::BinOp(op) => self.binary(expr, op),
            Expr::Compare(chain) => self.comparison_chain(chain),
            Expr::IfExpr(choice) => self.conditional(expr, choice),
            Expr::Filter(filter) => self.filter(expr, filter),
            Expr::Test(test) => self.test(test),
            Expr::Call(call) => self.call(call),
            Expr::List(list) => Type::list(Type::join_all(list.items.iter().map(|item| self.infer(item)))),
            Expr::Tuple(tuple) => Type::tuple(tuple.items.iter().map(|item| self.infer(item))),
            Expr::Map(map) => self.map(map),
        };
        self.note_growth(expr, &ty);
        self.narrowed(expr, ty)
    }

    /// What multiplies a value is weighed at once. What only adds to one is weighed when the whole is named.
    fn note_growth(&mut self, expr: &Expr, ty: &Type) {
        match expr {
            _ if matches!(ty, Type::Int | Type::Number | Type::Bool) => {}
            Expr::BinOp(op) if matches!(op.op, BinOpKind::Mul) => self.notes.guard(&self.span(expr), Guard::Bounded),
            Expr::Filter(filter) if filter.expr.is_some() && MULTIPLYING.contains(&filter.name) => {
                self.notes.guard(&self.span(expr), Guard::Bounded);
            }
            Expr::Filter(filter) => self.notes.may_grow |= ADDING.contains(&filter.name),
            Expr::BinOp(op) => self.notes.may_grow |= matches!(op.op, BinOpKind::Add | BinOpKind::Concat),
            Expr::List(_) | Expr::Tuple(_) | Expr::Map(_) | Expr::Call(_) => self.notes.may_grow = true,
            _ => {}
        }
    }

    pub(super) fn narrowed(&mut self, expr: &Expr, ty: Type) -> Type {
        self.contents.note(expr, &ty);
        if ty.can_be_none() && self.known.implies(&Facts::presence(expr, true)) { ty.present() } else { ty }
    }

    pub(super) fn operand(&mut self, expr: &'s Expr<'s>) -> Operand<'s> {
        let ty = self.infer(expr);
        self.operand_of_type(expr, ty)
    }

    pub(super) fn operand_of_type(&self, expr: &Expr, ty: Type) -> Operand<'s> {
        let span = self.span(expr);
        Operand { ty, text: &self.sources[self.notes.file].written[span.clone()], span, literals: self.literals(expr) }
    }

    fn literals(&self, expr: &Expr) -> Vec<(Value, Span)> {
        let parts: Vec<&Expr> = match expr {
            Expr::Const(constant) => return vec![(constant.value.clone(), self.span(expr))],
            Expr::List(list) => list.items.iter().collect(),
            Expr::Tuple(tuple) => tuple.items.iter().collect(),
            Expr::IfExpr(choice) => [&choice.true_expr].into_iter().chain(&choice.false_expr).collect(),
            _ => Vec::new(),
        };
        parts.into_iter().flat_map(|part| self.literals(part)).collect()
    }

    /// Checks what is put into text. There, `a if b` without an `else` leaves nothing, and not `none`.
    pub(super) fn printed(&mut self, expr: &'s Expr<'s>) -> Type {
        let Expr::IfExpr(choice) = expr else { return self.infer(expr) };
        self.infer(&choice.test_expr);
        let ty = self.assuming(&choice.test_expr, true, |checker| checker.printed(&choice.true_expr));
        match &choice.false_expr {
            Some(other) => ty.join(&self.assuming(&choice.test_expr, false, |checker| checker.printed(other))),
            None => ty.optional(),
        }
    }

    fn conditional(&mut self, expr: &Expr, choice: &'s IfExpr<'s>) -> Type {
        self.infer(&choice.test_expr);
        let ty = self.assuming(&choice.test_expr, true, |checker| checker.infer(&choice.true_expr));
        match &choice.false_expr {
            Some(other) => ty.join(&self.assuming(&choice.test_expr, false, |checker| checker.infer(other))),
            None => {
                self.notes.guard(&self.span(expr), Guard::OrNone);
                ty.optional()
            }
        }
    }

    fn map(&mut self, map: &'s Map<'s>) -> Type {
        let keys: Vec<_> = map.keys.iter().map(|key| self.key(key)).collect();
        let values: Vec<_> = map.values.iter().map(|value| self.infer(value)).collect();
        match keys.iter().map(Operand::text_literal).collect::<Option<Vec<_>>>() {
            Some(names) => Type::record(names.into_iter().zip(values)),
            None => Type::Map(Type::join_all(values).into()),
        }
    }

    /// Checks what a record is keyed by, which for a member is its name.
    pub(super) fn key(&mut self, expr: &'s Expr<'s>) -> Operand<'s> {
        let key = self.operand(expr);
        if matches!(key.ty.required(), Type::Member(_) | Type::Any) {
            self.notes.guard(&key.span, Guard::Key);
        }
        key
    }
}
