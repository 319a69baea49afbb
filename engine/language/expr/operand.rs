//! The typing rules that operators, filters and tests share.

use minijinja::Value;

use super::notes::Notes;
use super::parser::tree::Span;
use super::{Type, value};
use crate::language::syntax::DiagnosticKind;
use crate::util::suggest;

/// The longest piece of source that a message quotes.
const MAX_QUOTED_BYTES: usize = 60;

/// An expression whose type has been inferred.
#[derive(Clone)]
pub struct Operand<'s> {
    pub ty: Type,
    pub span: Span,
    /// The expression as written.
    pub text: &'s str,
    /// The expression itself if it is a literal, or else the literals among its items or its branches.
    pub literals: Vec<(Value, Span)>,
}

/// The kind of value that an operator or a filter accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Any,
    /// A text, or a value that prints as plain text.
    Text,
    Number,
    List,
    Record,
    /// A list, a text or a record.
    Collection,
    TextOrNone,
    ListOrNone,
}

impl Kind {
    fn accepts(self, ty: &Type) -> bool {
        match self {
            Self::Any => true,
            Self::Text => {
                ty.fits(&Type::String)
                    || ty.fits(&Type::Number)
                    || matches!(ty, Type::Member(_) | Type::Change | Type::Excerpt)
            }
            Self::Number => ty.fits(&Type::Number) || *ty == Type::Bool,
            Self::List => ty.item().is_some(),
            Self::Record => matches!(ty, Type::Record(_) | Type::Map(_) | Type::Any | Type::Never),
            Self::Collection => ty.fits(&Type::String) || Self::List.accepts(ty) || Self::Record.accepts(ty),
            Self::TextOrNone => Self::Text.accepts(&ty.present()),
            Self::ListOrNone => Self::List.accepts(&ty.present()),
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Any => "a value",
            Self::Text | Self::TextOrNone => "a text",
            Self::Number => "a number",
            Self::List | Self::ListOrNone => "a list",
            Self::Record => "a record",
            Self::Collection => "a list, a text or a record",
        }
    }
}

impl Type {
    /// The type that arithmetic turns a number, a numeric enum or a bool into.
    pub(super) fn as_number(&self) -> Self {
        match self {
            Self::Any | Self::Never => self.clone(),
            _ if self.fits(&Self::Int) || *self == Self::Bool => Self::Int,
            _ => Self::Number,
        }
    }

    /// A list whose items each have their own type, which is stored as the fields `0`, `1` and so on.
    pub(super) fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        let places: super::Record = items.into_iter().enumerate().map(|(place, ty)| (place.to_string(), ty)).collect();
        Self::Indexed(places.any_field().into(), places.into())
    }

    /// Whether `==` on these types could compare a persona or a lane with its name, which MiniJinja calls different.
    pub(super) fn may_mix_member_and_name(&self, other: &Self) -> bool {
        match (self.required(), other.required()) {
            (Self::Member(_), Self::Member(_)) => false,
            (Self::Member(_), _) | (_, Self::Member(_)) => true,
            (Self::Any, ty) | (ty, Self::Any) => ty.fits(&Self::String) || ty.item().is_some(),
            (a, b) => a.item().zip(b.item()).is_some_and(|(a, b)| !a.eq(&Self::Never) && a.may_mix_member_and_name(&b)),
        }
    }

    fn may_equal(&self, other: &Self) -> bool {
        let a = self.present();
        let b = other.present();
        let both = |is: fn(&Self) -> bool| is(&a) && is(&b);
        match (&a, &b) {
            _ if a.is_unknown() || b.is_unknown() || a == b => true,
            (Self::Member(ours), Self::Member(theirs)) => ours.role == theirs.role,
            (Self::Enum(choices), other) | (other, Self::Enum(choices)) if other.choices().is_none() => {
                choices.iter().any(|choice| Self::of(choice).may_equal(other))
            }
            _ => {
                both(|ty| ty.fits(&Self::String) || ty.choices().is_some())
                    || both(|ty| ty.fits(&Self::Number))
                    || both(|ty| Kind::Record.accepts(ty))
                    || a.item().zip(b.item()).is_some_and(|(a, b)| a.may_equal(&b))
            }
        }
    }
}

impl Operand<'_> {
    /// The same place in the source with another type, such as that of the operand's items.
    pub fn with_type(&self, ty: Type) -> Self {
        Self { ty, ..self.clone() }
    }

    /// The span that covers both operands.
    pub fn span_with(&self, other: &Operand) -> Span {
        self.span.start.min(other.span.start)..self.span.end.max(other.span.end)
    }

    /// The operand's value, if it is a string literal.
    pub fn text_literal(&self) -> Option<&str> {
        match self.literals.as_slice() {
            [(literal, span)] if *span == self.span => literal.as_str(),
            _ => None,
        }
    }

    /// How a message refers to the operand.
    pub fn subject(&self) -> String {
        if self.is_short() { format!("`{}`", self.text) } else { "this".into() }
    }

    fn is_short(&self) -> bool {
        (1..=MAX_QUOTED_BYTES).contains(&self.text.len()) && !self.text.contains('\n')
    }

    /// Returns the type without `none`, and reports a problem if the operand can be `none`.
    pub fn require(&self, notes: &mut Notes) -> Type {
        if self.ty.can_be_none() {
            let it = if self.is_short() && !self.text.contains(' ') { self.text } else { "x" };
            let hint =
                format!("guard it with `{it} and …`, `… if {it} else …` or `{{% if {it} %}}`, or write `({it} or …)`");
            let verb = if self.ty == Type::None { "is" } else { "can be" };
            let message = format!("{} {verb} none here", self.subject());
            notes.problem_of_kind(DiagnosticKind::Unguarded, &self.span, message, Some(hint));
        }
        self.ty.present()
    }

    /// Returns the type without `none`. If `operation` needs another `kind`, reports that and returns `any`.
    pub fn expect(&self, kind: Kind, operation: &str, notes: &mut Notes) -> Type {
        if kind == Kind::Any {
            return self.ty.clone();
        }
        if !kind.accepts(&self.ty.present()) {
            let hint = match self.ty.required() {
                Type::Change if kind != Kind::Number => Some(format!("did you mean `{}.files`?", self.text)),
                Type::List(_) if kind == Kind::Number => Some("count its items with `| length`".into()),
                Type::List(_) if kind.accepts(&Type::String) => Some("make a text of it with `| join(', ')`".into()),
                Type::Record(_) if kind.accepts(&Type::list(Type::Any)) => Some(format!("write `[{}]`", self.text)),
                _ => None,
            };
            let message = format!("`{operation}` needs {}, but {} is `{}`", kind.noun(), self.subject(), self.ty);
            notes.problem(&self.span, message, hint);
            return Type::Any;
        }
        if kind.accepts(&self.ty) { self.ty.present() } else { self.require(notes) }
    }

    /// Checks that the operand's literals are among the values of `ty`, or of its items. A literal that names a
    /// persona or a lane is rewritten to that member's full name.
    pub fn expect_among(&self, ty: &Type, notes: &mut Notes) {
        let ty = ty.required().item().unwrap_or_else(|| ty.clone()).present();
        let Some(choices) = ty.choices() else { return };
        for (literal, span) in self.literals.iter().filter(|(literal, _)| !literal.is_none()) {
            let written = value::to_text(literal);
            if let Type::Member(roster) = &ty
                && let Some(member) = roster.find(&written)
            {
                if member.name != written {
                    notes.replace(span, serde_json::Value::from(member.name.as_str()).to_string());
                }
            } else if !choices.contains(literal) {
                let message = format!("`{written}` is not a value of `{ty}`");
                let hint = suggest::hint(&written, choices.iter().map(value::to_text));
                notes.problem_of_kind(DiagnosticKind::UnknownValue, span, message, hint);
            }
        }
    }

    /// Checks the operands of `==` or `!=`.
    pub fn expect_comparable(&self, other: &Operand, notes: &mut Notes) {
        if self.ty.may_equal(&other.ty) {
            self.expect_among(&other.ty, notes);
            other.expect_among(&self.ty, notes);
        } else {
            let is_list = |side: &Operand| side.ty.required().item().is_some();
            let hint = (is_list(self) != is_list(other)).then(|| "look for an item in a list with `in`".to_owned());
            notes.problem(&self.span_with(other), format!("`{}` never equals `{}`", self.ty, other.ty), hint);
        }
    }

    /// Checks the operands of `in`.
    pub fn expect_within(&self, haystack: &Operand, notes: &mut Notes) {
        let ty = haystack.expect(Kind::Collection, "in", notes);
        match ty.item() {
            Some(item) => self.expect_comparable(&haystack.with_type(item), notes),
            None if ty.fits(&Type::String) => drop(self.expect(Kind::Text, "in", notes)),
            None => {}
        }
    }

    /// Checks the operands of `<`, `<=`, `>` or `>=`.
    pub fn expect_ordered(&self, other: &Operand, notes: &mut Notes) {
        let a = self.require(notes);
        let b = other.require(notes);
        let both = |ty: &Type| a.fits(ty) && b.fits(ty);
        if [self, other].iter().all(|side| side.expect_natural_order(notes))
            && ![Type::Number, Type::String, Type::list(Type::Any)].iter().any(both)
        {
            let hint = match (&a, &b) {
                (Type::List(_), _) | (_, Type::List(_)) => Some("count a list's items with `| length`".to_owned()),
                (Type::String, _) | (_, Type::String) => Some("read a number from a text with `| int`".to_owned()),
                _ => None,
            };
            notes.problem(&self.span_with(other), format!("cannot order `{a}` and `{b}`"), hint);
        }
    }

    /// Refuses to order grades or choices, whose own order is not the alphabet's. Returns whether the operand passes.
    pub fn expect_natural_order(&self, notes: &mut Notes) -> bool {
        let hint = match self.ty.required() {
            Type::Grade(_) => "use `at_least` or `ranked` on the findings",
            ty @ Type::Enum(_) if !ty.fits(&Type::Number) => "name the values with `in […]`",
            _ => return true,
        };
        notes.problem(
            &self.span,
            format!("this would order `{}` by the alphabet", self.ty.required()),
            hint.to_owned(),
        );
        false
    }
}

/// The type of the field `name` of `owner`. If there is no such field, reports that at `span`.
pub fn field(owner: &Type, name: &str, span: &Span, notes: &mut Notes) -> Type {
    owner.field(name).unwrap_or_else(|| {
        let message = format!("`{owner}` has no field `{name}`");
        match (owner.fields(), owner.item()) {
            (_, Some(item)) if item.required().field(name).is_some() && !item.is_unknown() => {
                notes.problem(span, message, format!("its items have: write `| pluck('{name}')`"));
            }
            (Some(record), _) => notes.unknown(span, message, name, record.fields.keys()),
            (None, _) => {
                let is_size = matches!(name, "length" | "len" | "size" | "count");
                notes.problem(span, message, is_size.then(|| "write `| length`".to_owned()));
            }
        }
        Type::Any
    })
}
