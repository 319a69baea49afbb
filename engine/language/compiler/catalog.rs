//! The actions that a workflow may name, as far as the checker needs to know them.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::language::expr::{Record, Type, Value};

pub type Catalog = IndexMap<&'static str, Arc<Signature>>;

#[derive(Debug)]
pub struct Signature {
    pub name: &'static str,
    pub about: &'static str,
    pub effect: Effect,
    /// An optional one may be left out. `a_b` is written `a-b=`, and one item is accepted for a list of them.
    pub inputs: Arc<Record>,
    pub output: Type,
    pub facts: Facts,
}

/// What lint, plans, tests and a run's policy know of an action. None of them goes by its name.
#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub needs: Needs,
    pub untrusted: Untrusted,
    pub length: Length,
    /// Its result follows from its inputs and the fixture, so a recorded test works it out again.
    pub is_derived: bool,
    /// It puts a model's edit on the disk.
    pub applies_edit: bool,
    /// It runs only in the sandbox, on any change. So a model may write its command, it is safe to repeat, and its
    /// `assume` input may stand for the user's yes.
    pub is_sandboxed: bool,
    /// It writes only what moot itself keeps, so even a stranger's workflow may do it unasked.
    pub is_internal: bool,
    /// Whether a call with these inputs approves a request.
    pub approves: fn(&Value) -> bool,
    /// A run that may not do it goes on without it, and the action says so.
    pub is_dispensable: bool,
}

impl Facts {
    /// A run from a file may not do such an action, and lint believes none of its text.
    pub const DEFAULT: Self = Self {
        needs: Needs::Files,
        untrusted: Untrusted::AllText,
        length: Length::Bounded,
        is_derived: false,
        applies_edit: false,
        is_sandboxed: false,
        is_internal: false,
        approves: |_| false,
        is_dispensable: false,
    };

    /// For an action whose result holds no text that others wrote, apart from names and changes.
    pub const TRUSTED: Self = Self { untrusted: Untrusted::Fields(&[]), ..Self::DEFAULT };
}

/// What an action works on, beside its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    /// The frozen files of the change that it is given, or without one, this machine's.
    Files,
    /// The files as they are now, even when it is given a change.
    WorkingTree,
    /// Whatever its `target` names: a checkout, standard input or a request.
    Target,
    /// The size of its `model`'s context.
    ModelSize,
    /// The checks and the discussion of its `change`'s request, and nothing else.
    Request,
    /// The request that the checked-out branch has.
    CurrentRequest,
    /// Anything else of a forge.
    Forge,
    /// The remote branch that its `commit` goes to.
    Remote,
    /// A search service.
    Web,
}

impl Needs {
    pub fn is_of_forge(self) -> bool {
        matches!(self, Self::Request | Self::CurrentRequest | Self::Forge)
    }
}

/// Which text of an action's result others wrote.
#[derive(Clone, Copy, Debug)]
pub enum Untrusted {
    AllText,
    /// Paths such as `symbols.uses.text`. A list is as its items are.
    Fields(&'static [&'static str]),
    /// All of it, where it is read from a `change` as that leaves it. The version before is the project's own.
    NewSide,
}

/// How long a result that is a list can be.
#[derive(Clone, Copy, Debug)]
pub enum Length {
    Bounded,
    /// Others decide, unless this input is given.
    LimitedBy(&'static str),
    Unbounded,
}

/// How far an action reaches, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Read,
    Run,
    Edit,
    Commit,
    Publish,
}
