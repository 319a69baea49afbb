//! Resolves the names in an expression: steps, locals, and globals such as `args` and `gaps`.

use std::ops::Range;
use std::sync::Arc;

use super::context::{Args, Context};
use super::gaps::Table;
use super::report::Reporter;
use super::scope::Scope;
use super::typed::{Given, Typed};
use crate::language::compiler::Uses;
use crate::language::compiler::program::{Consent, Input, Place, Slot};
use crate::language::expr::{self, Editor, Facts, Logic, Role, Type, Use, Value};
use crate::language::syntax::{Cursor, Source, Span};
use crate::review::{Coverage, Scale};

const GLOBALS: [&str; 7] = ["args", "personas", "lanes", "errors", "gaps", "coverage", "run"];

/// The names that one expression can see, in the form that `expr::check` asks for.
pub struct Names<'n> {
    pub context: &'n Context<'n>,
    pub scope: &'n Scope,
    pub report: &'n Reporter,
    pub given: &'n Given,
    /// The file that the expression is in.
    pub file: &'n str,
    /// Maps a byte range of the expression to its span in that file.
    pub locate: &'n dyn Fn(Range<usize>) -> Span,
}

impl expr::Scope for Names<'_> {
    fn lookup(&self, name: &str, field: Option<&str>, known: &Facts) -> Option<Type> {
        if let Some(given) = self.given.get(name) {
            return Some(given.ty.clone());
        }
        if let Some((_, binding)) = self.scope.find(name) {
            return Some(binding.ty(known));
        }
        let roster = |role| self.context.rosters.get(role, &self.scope.namespace).ty.clone();
        Some(match name {
            "args" => self.context.args.ty.clone(),
            "personas" => roster(Role::Persona),
            "lanes" => roster(Role::Lane),
            "run" => Type::record([
                ("id", Type::String),
                ("started", Type::String),
                ("can_ask", Type::Bool),
                ("yes", Type::list(Type::String)),
                ("dir", Type::String),
                ("typed", Type::list(Type::String)),
            ]),
            "coverage" => Type::record(Coverage::FIELDS.map(|name| (name, Type::list(Type::String)))),
            _ => self.scope.table(Table::named(name)?, field),
        })
    }

    fn names(&self) -> Vec<String> {
        // Comparing an unknown name with every known one is slow, so skip it where nobody would see the hint.
        if self.report.is_inferring || self.report.diagnostics.is_full() {
            return Vec::new();
        }
        let bound = self.scope.frames().flat_map(|frame| frame.bindings.keys().rev());
        self.given.keys().chain(bound).cloned().chain(GLOBALS.map(String::from)).collect()
    }

    fn editor(&self) -> Option<(&dyn Editor, &Cursor)> {
        Some((self, self.context.offers.cursor.as_deref()?))
    }

    fn scales(&self) -> Arc<[Arc<Scale>]> {
        self.context.scales.clone()
    }

    fn options(&self) -> Option<Arc<[Value]>> {
        self.scope.options.clone()
    }

    fn include(&self, path: &str, from: Option<&str>) -> Result<Arc<Source>, String> {
        let source = self.context.loader.load(from.unwrap_or(self.file), path);
        source.map_err(|error| format!("{}; {}", error.message, error.hint))
    }
}

impl Editor for Names<'_> {
    fn locate(&self, include: Option<&str>, range: Range<usize>) -> Option<Span> {
        match include {
            Some(name) => Some(self.context.loader.get(name)?.span(range)),
            None => Some((self.locate)(range)),
        }
    }

    fn declared(&self, owner: Option<&Type>, name: &str) -> Option<Span> {
        match owner {
            Some(owner) => {
                Some(self.context.offers.field_declaration(owner, name, &self.context.args.ty)?.span.clone())
            }
            None if self.given.contains_key(name) => None,
            None => Some(self.scope.find(name)?.1.span.clone()),
        }
    }
}

/// Resolves a name that `typed` uses, adds the DAG's edges for it, and passes its origin on to `typed`. Returns where
/// the value comes from, and whether it is known before the enclosing `confirm` asks.
pub fn resolve(used: &Use, typed: &mut Typed, scope: &mut Scope, context: &Context, uses: &mut Uses) -> (Input, bool) {
    let Some((up, binding)) = scope.find(&used.name) else { return global(used, typed, scope, context, uses) };
    typed.origin.add_switches(&binding.origin);
    if !binding.implies.is_empty() && typed.if_true.implies(&Facts::truth_of(&used.name)) {
        typed.if_true = typed.if_true.and(&binding.implies);
    }
    let place = Place { up, slot: binding.slot.clone() };
    match &place.slot {
        Slot::Local(_) => uses.add(&binding.span),
        Slot::Steps(_) => scope.steps_at(&place).for_each(|step| uses.add(&step.span)),
    }
    let is_settled = binding.is_settled || scope.is_above_confirm(&place);
    scope.depend_on(&place);
    (Input::Place(place), is_settled)
}

fn global(used: &Use, typed: &mut Typed, scope: &mut Scope, context: &Context, uses: &mut Uses) -> (Input, bool) {
    let fields = used.fields.as_deref();
    let parameters = &context.args.spans;
    match used.name.as_str() {
        "personas" => (roster(Role::Persona, fields, &scope.namespace, context, uses), true),
        "lanes" => (roster(Role::Lane, fields, &scope.namespace, context, uses), true),
        "args" => {
            let keys = fields.map_or_else(|| parameters.keys().cloned().collect(), <[String]>::to_vec);
            keys.iter().filter_map(|key| parameters.get(key)).for_each(|span| uses.add(span));
            typed.origin.switches.extend(keys);
            (Input::Args, true)
        }
        "run" => {
            // `run.typed` can name any arg or flag.
            if fields.is_none_or(|keys| keys.iter().any(|key| key == "typed")) {
                parameters.values().for_each(|span| uses.add(span));
            }
            (Input::Run, true)
        }
        "coverage" => {
            let (steps, is_settled) = scope.depend_on_fallible(None);
            (Input::Coverage(steps), is_settled)
        }
        name => {
            let (steps, is_settled) = scope.depend_on_fallible(fields);
            for (_, place) in fields.iter().flat_map(|_| steps.steps()) {
                scope.steps_at(&place).for_each(|step| uses.add(&step.span));
            }
            (if name == "gaps" { Input::Gaps(steps) } else { Input::Errors(steps) }, is_settled)
        }
    }
}

/// The value of `personas` or `lanes`. The members in `names` count as used, or all members if there are no names.
fn roster(role: Role, names: Option<&[String]>, namespace: &str, context: &Context, uses: &mut Uses) -> Input {
    let view = context.rosters.get(role, namespace);
    if let Some(names) = names {
        let members = names.iter().filter_map(|name| view.roster.find(name));
        uses.members.extend(members.map(|member| (role, member.name.clone())));
    } else {
        uses.rosters.insert((role, namespace.into()));
    }
    Input::Constant(view.value.clone())
}

/// The flags without which a condition cannot be true, or `None` if it needs no flag.
pub fn consent(logic: &Logic, scope: &Scope, args: &Args) -> Option<Consent> {
    let of = |part: &Logic| consent(part, scope, args);
    match logic {
        Logic::Path(names) => match (names.as_slice(), scope.find(names.first()?)) {
            ([_], Some((_, binding))) => binding.origin.consent.clone(),
            ([global, flag], None) if global == "args" && (args.flags.contains(flag) || args.ty == Type::Any) => {
                Some(Consent::Flag(flag.clone()))
            }
            _ => None,
        },
        Logic::And(left, right) => match (of(left), of(right)) {
            (Some(left), Some(right)) => Some(Consent::All(vec![left, right])),
            (left, right) => left.or(right),
        },
        Logic::Or(left, right) => Some(Consent::Any(vec![of(left)?, of(right)?])),
        Logic::Other => None,
    }
}
