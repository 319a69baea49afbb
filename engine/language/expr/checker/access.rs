//! `a.b`, `a?.b`, `a[b]` and `a[b:c]`.

use minijinja::machinery::ast::{Expr, GetAttr, GetItem, Slice};

use super::Checker;
use super::names::Local;
use crate::language::expr::operand::{self, Kind, Operand};
use crate::language::expr::rewrite::Guard;
use crate::language::expr::{Type, value};

/// What becomes of a field or an item that turns out not to be there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Missing {
    IsError,
    /// Under `default` and `is defined`.
    IsNone,
}

impl<'s> Checker<'_, 's> {
    pub(super) fn attribute(&mut self, expr: &Expr, get: &'s GetAttr<'s>, missing: Missing) -> Type {
        if let Expr::Var(var) = &get.expr
            && let Some(Local::Module(frame)) = self.local(var.id)
        {
            self.offer_names(var.id);
            match self.exported(frame, get.name) {
                Some(Local::Value(ty)) => return ty,
                None => return Type::Any,
                Some(_) => {}
            }
        }
        let operand = self.owner(&get.expr, Some(get.name));
        // A diff's lines come apart, and a secret may be known only by those around it.
        if get.name == "hunks" {
            self.notes.guard(&operand.span, Guard::Cut);
        }
        let passes_none = self.passes_none(expr);
        let owner = if passes_none { operand.ty.present() } else { operand.require(self.notes) };
        self.offer_fields(get.name, owner.required());
        let ty = operand::field(&owner, get.name, &self.name_span(get.name), self.notes);
        if passes_none && (operand.ty.can_be_none() || owner == Type::Any) {
            return self.looked_up(expr, ty.optional(), false, Missing::IsNone);
        }
        // Where two types were joined, a field of type `any` may be in one of them only.
        let missing = if ty == Type::Any && owner != Type::Any { Missing::IsNone } else { missing };
        self.looked_up(expr, ty, owner != Type::Any && missing == Missing::IsError, missing)
    }

    /// A `?.` holds for its own field, and for those that follow it.
    fn passes_none(&self, expr: &Expr) -> bool {
        let Expr::GetAttr(get) = expr else { return false };
        self.sources[self.notes.file].is_optional(get.name) || self.passes_none(&get.expr)
    }

    pub(super) fn subscript(&mut self, expr: &Expr, get: &'s GetItem<'s>, missing: Missing) -> Type {
        let key = self.key(&get.subscript_expr);
        let operand = self.owner(&get.expr, key.text_literal());
        let owner = operand.require(self.notes);
        let ty = match (&owner, key.text_literal()) {
            (Type::Indexed(..), Some(name)) => operand::field(&owner, &value::identifier(name), &key.span, self.notes),
            (_, Some(name)) => operand::field(&owner, name, &key.span, self.notes),
            (Type::Map(value), _) => (**value).clone().optional(),
            (Type::Record(record), _) => {
                let has = |choice: &_| record.fields.contains_key(&value::to_text(choice));
                let is_complete = key.ty.choices().is_some_and(|choices| choices.iter().all(has));
                if is_complete { record.any_field() } else { record.any_field().optional() }
            }
            (Type::Indexed(_, record), _) if !key.ty.present().fits(&Type::Int) => {
                key.require(self.notes);
                record.any_field()
            }
            (Type::Any | Type::Never, _) => owner.clone(),
            _ => {
                let owner = operand.expect(Kind::Collection, "[…]", self.notes);
                key.expect(Kind::Number, "[…]", self.notes);
                let place = owner.fields().and_then(|tuple| Some(tuple.fields.get(key.text)?.ty.clone()));
                place.or(owner.item()).unwrap_or(Type::String)
            }
        };
        self.looked_up(expr, ty, false, missing)
    }

    pub(super) fn slice(&mut self, slice: &'s Slice<'s>) -> Type {
        let owner = self.operand(&slice.expr);
        for bound in [&slice.start, &slice.stop, &slice.step].into_iter().flatten() {
            let bound = self.operand(bound);
            bound.part(bound.ty.present()).expect(Kind::Number, "[:]", self.notes);
        }
        if !matches!(owner.ty.present(), Type::List(_)) {
            self.notes.guard(&owner.span, Guard::Cut);
        }
        if owner.ty.present().fits(&Type::String) && !owner.ty.present().is_unknown() {
            owner.require(self.notes);
            return Type::String;
        }
        owner.expect(Kind::List, "[:]", self.notes).without_fields()
    }

    fn owner(&mut self, expr: &'s Expr<'s>, field: Option<&str>) -> Operand<'s> {
        let Expr::Var(var) = expr else { return self.operand(expr) };
        let ty = self.variable(var.id, field);
        let ty = self.narrowed(expr, ty);
        self.operand_of_type(expr, ty)
    }

    /// Sees to it that no `undefined` comes of a look-up.
    fn looked_up(&mut self, expr: &Expr, ty: Type, is_certain: bool, missing: Missing) -> Type {
        if ty.can_be_none() || missing == Missing::IsNone {
            self.notes.guard(&self.span(expr), Guard::OrNone);
        } else if !is_certain {
            self.notes.guard(&self.span(expr), Guard::Exists);
        }
        ty
    }
}
