//! The typing rules of `a[b]` and `a[b:c]`, and what happens when a lookup finds nothing.

use crate::language::expr::notes::Notes;
use crate::language::expr::operand::{self, Kind, Operand};
use crate::language::expr::parser::tree::Span;
use crate::language::expr::rewrite::Wrapper;
use crate::language::expr::{Type, value};

/// What a lookup yields when the field or item does not exist at run time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Missing {
    Error,
    /// Under `default` and `is defined`, and after `?.`.
    None,
    /// The types prove that the field exists.
    Impossible,
}

/// Wraps the lookup at `span`, whose type is `ty`, so that it never yields MiniJinja's `undefined`.
pub fn prevent_undefined(span: &Span, ty: &Type, missing: Missing, notes: &mut Notes) {
    if ty.can_be_none() || missing == Missing::None {
        notes.wrap(span, Wrapper::OrNone);
    } else if missing == Missing::Error {
        notes.wrap(span, Wrapper::Exists);
    }
}

/// The type of `owner[key]`.
pub fn index(owner: &Operand, key: &Operand, notes: &mut Notes) -> Type {
    let ty = owner.require(notes);
    match (&ty, key.text_literal()) {
        (Type::Indexed(..), Some(name)) => operand::field(&ty, &value::identifier(name), &key.span, notes),
        (_, Some(name)) => operand::field(&ty, name, &key.span, notes),
        (Type::Map(value), _) => (**value).clone().optional(),
        (Type::Record(record), _) => {
            let has = |choice: &_| record.fields.contains_key(&value::to_text(choice));
            let has_every_key = key.ty.choices().is_some_and(|choices| choices.iter().all(has));
            if has_every_key { record.any_field() } else { record.any_field().optional() }
        }
        (Type::Indexed(_, record), _) if !key.ty.present().fits(&Type::Int) => {
            key.require(notes);
            record.any_field()
        }
        (Type::Any | Type::Never, _) => ty.clone(),
        _ => {
            let ty = owner.expect(Kind::Collection, "[…]", notes);
            key.expect(Kind::Number, "[…]", notes);
            let tuple_item = ty.fields().and_then(|tuple| Some(tuple.fields.get(key.text)?.ty.clone()));
            tuple_item.or(ty.item()).unwrap_or(Type::String)
        }
    }
}

/// The type of `owner[start:stop:step]`.
pub fn slice(owner: &Operand, bounds: &[Operand], notes: &mut Notes) -> Type {
    for bound in bounds {
        bound.with_type(bound.ty.present()).expect(Kind::Number, "[:]", notes);
    }
    let ty = owner.ty.present();
    if !matches!(ty, Type::List(_)) {
        notes.wrap(&owner.span, Wrapper::Cut);
    }
    if ty.fits(&Type::String) && !ty.is_unknown() {
        owner.require(notes);
        return Type::String;
    }
    owner.expect(Kind::List, "[:]", notes).without_fields()
}
