//! The names and parameters of a filter, a test or a function.

use crate::language::expr::operand::Kind;

pub struct Signature {
    /// The name and any aliases, separated by spaces.
    pub names: &'static str,
    pub about: &'static str,
    pub input: Kind,
    pub parameters: &'static [Parameter],
    pub extra: Extra,
}

/// Which arguments are accepted besides the declared parameters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extra {
    Nothing,
    /// Any number of positional arguments.
    Values,
    /// Any number of `key=value` arguments.
    Fields,
    ValuesAndFields,
}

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

impl Signature {
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.names.split(' ')
    }

    /// How a call is written, such as `sort(reverse=…)`.
    pub fn usage(&self) -> String {
        let written = |parameter: &Parameter| match parameter {
            Parameter { name, by_position: false, .. } => format!("{name}=…"),
            Parameter { name, is_required: false, .. } => format!("[{name}]"),
            Parameter { name, .. } => name.to_string(),
        };
        let extra = match self.extra {
            Extra::Nothing => None,
            Extra::Fields => Some("field=value, …".into()),
            Extra::Values | Extra::ValuesAndFields => Some("…".into()),
        };
        let parameters: Vec<String> = self.parameters.iter().map(written).chain(extra).collect();
        let name = self.names().next().unwrap_or_default();
        if parameters.is_empty() { name.into() } else { format!("{name}({})", parameters.join(", ")) }
    }
}
