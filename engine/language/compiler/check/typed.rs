//! A checked expression together with its type.

use indexmap::IndexMap;
use kdl::KdlValue;

use super::frame::Origin;
use crate::language::compiler::program::{Consent, Expr};
use crate::language::expr::{Facts, Type, Value};
use crate::language::syntax::{Entry, Span};

#[derive(Clone)]
pub struct Typed {
    pub expr: Expr,
    pub ty: Type,
    /// What is known where the value is true.
    pub if_true: Facts,
    pub if_false: Facts,
    pub origin: Origin,
    /// `b`, if the whole expression is a path such as `a.b`.
    pub label: Option<String>,
}

/// Names that only one expression sees: the properties given with a template, or the parts of a data block.
pub type Given = IndexMap<String, Typed>;

impl Typed {
    pub fn constant(value: Value, ty: Type, span: &Span) -> Self {
        let origin = Origin { consent: (!value.is_true()).then(|| Consent::Any(Vec::new())), ..Origin::default() };
        let expr = Expr::constant(value, span.clone());
        Self { expr, ty, if_true: Facts::default(), if_false: Facts::default(), origin, label: None }
    }

    pub fn none(span: &Span) -> Self {
        Self::constant(Value::from(()), Type::None, span)
    }

    /// A placeholder for an expression whose error has been reported.
    pub fn invalid(span: &Span) -> Self {
        let mut invalid = Self { ty: Type::Any, ..Self::none(span) };
        invalid.expr.inputs.clear();
        invalid
    }
}

/// A KDL value taken literally: holes in a string are not filled.
pub fn literal(entry: &Entry) -> (Value, Type) {
    match &entry.value {
        KdlValue::String(text) => (text.as_str().into(), Type::String),
        KdlValue::Integer(number) => (i64::try_from(*number).map_or(Value::from(*number), Value::from), Type::Int),
        KdlValue::Float(number) => ((*number).into(), Type::Number),
        KdlValue::Bool(truth) => ((*truth).into(), Type::Bool),
        KdlValue::Null => (().into(), Type::None),
    }
}
