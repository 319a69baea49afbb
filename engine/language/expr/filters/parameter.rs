//! The parameters of a filter, a test or a function.

use crate::language::expr::operand::Kind;

pub struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
    pub is_required: bool,
    pub by_position: bool,
    pub by_name: bool,
}

pub const fn required(name: &'static str, kind: Kind) -> Parameter {
    Parameter { name, kind, is_required: true, by_position: true, by_name: false }
}

pub const fn optional(name: &'static str, kind: Kind) -> Parameter {
    Parameter { is_required: false, ..required(name, kind) }
}

/// An optional parameter that can be given by position or by name.
pub const fn either_way(name: &'static str, kind: Kind) -> Parameter {
    Parameter { by_name: true, ..optional(name, kind) }
}

/// An optional parameter that can only be given by name.
pub const fn keyword(name: &'static str, kind: Kind) -> Parameter {
    Parameter { by_position: false, ..either_way(name, kind) }
}
