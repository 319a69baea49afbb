//! What every part of the checker reads, and no step changes.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use super::offers::Offers;
use crate::language::compiler::Catalog;
use crate::language::compiler::files::Loader;
use crate::language::compiler::link::Linked;
use crate::language::compiler::program::Parameter;
use crate::language::expr::{Member, Role, Roster, Type, Value};
use crate::language::syntax::{Cursor, Span};
use crate::review::Scale;

pub struct Context<'a> {
    pub linked: &'a Linked,
    pub loader: &'a Loader<'a>,
    pub catalog: &'a Catalog,
    pub offers: Offers<'a>,
    pub scales: Arc<[Arc<Scale>]>,
    pub rosters: Rosters,
    pub args: Args,
}

/// The args and flags of the command that is being checked.
pub struct Args {
    pub ty: Type,
    /// Where each is declared, by its field in `args`.
    pub spans: HashMap<String, Span>,
    pub flags: BTreeSet<String>,
}

/// Every persona and lane of the program.
#[derive(Default)]
pub struct Rosters {
    pub members: Vec<Arc<Member>>,
    by_namespace: RefCell<HashMap<(Role, String), Rc<RosterView>>>,
}

/// The personas or the lanes that one namespace sees, with the type and the value of `personas` or `lanes` there.
pub struct RosterView {
    pub roster: Arc<Roster>,
    pub ty: Type,
    pub value: Value,
}

impl<'a> Context<'a> {
    /// A context with no reviewers and unknown args.
    pub fn new(linked: &'a Linked, loader: &'a Loader<'a>, catalog: &'a Catalog, cursor: Option<Arc<Cursor>>) -> Self {
        Self {
            linked,
            loader,
            catalog,
            offers: Offers { linked, cursor },
            scales: linked.all_scales().collect(),
            rosters: Rosters::default(),
            args: Args { ty: Type::Any, spans: HashMap::new(), flags: BTreeSet::new() },
        }
    }
}

impl Args {
    pub fn new(parameters: &[Parameter]) -> Self {
        Self {
            ty: Type::record(parameters.iter().map(|parameter| (&parameter.key, parameter.ty.clone()))),
            spans: parameters.iter().map(|parameter| (parameter.key.clone(), parameter.span.clone())).collect(),
            flags: parameters.iter().filter(|parameter| parameter.is_flag).map(|flag| flag.key.clone()).collect(),
        }
    }
}

impl Rosters {
    pub fn new(members: Vec<Arc<Member>>) -> Self {
        Self { members, ..Self::default() }
    }

    pub fn get(&self, role: Role, namespace: &str) -> Rc<RosterView> {
        let build = || {
            let in_role = self.members.iter().filter(|member| member.role == role);
            let members =
                in_role.filter_map(|member| Some((member.name.strip_prefix(namespace)?.into(), member.clone())));
            let roster = Arc::new(Roster { role, members: members.collect() });
            Rc::new(RosterView { ty: roster.ty(), value: roster.value(), roster })
        };
        self.by_namespace.borrow_mut().entry((role, namespace.into())).or_insert_with(build).clone()
    }

    /// The type `persona` or `lane` in a namespace.
    pub fn member_type(&self, role: Role, namespace: &str) -> Type {
        Type::Member(self.get(role, namespace).roster.clone())
    }
}
