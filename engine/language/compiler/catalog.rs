//! The signatures of the actions that a workflow may name.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;

use crate::language::expr::{Record, Type, Value};

pub type Catalog = IndexMap<&'static str, Arc<Signature>>;

#[derive(Debug)]
pub struct Signature {
    pub name: &'static str,
    pub about: &'static str,
    pub effect: Effect,
    /// An optional input may be left out. The field `a_b` is written `a-b=`. A list also accepts a single item.
    pub inputs: Arc<Record>,
    pub output: Type,
    pub facts: Facts,
}

/// What lint, plans, tests and a run's policy need to know about an action, so that none of them tests its name.
#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub needs: Needs,
    pub untrusted: Untrusted,
    pub length: Length,
    /// The result follows from the inputs and the fixture, so a recorded test computes it again.
    pub is_derived: bool,
    /// The action writes a model's edit to disk.
    pub applies_edit: bool,
    /// The action runs only in the sandbox. So it may run on any change, a model may write its command, it is safe to
    /// repeat, and its `assume` input may stand for the user's yes.
    pub is_sandboxed: bool,
    /// The action writes only moot's own data, so even an untrusted workflow may run it without asking.
    pub is_internal: bool,
    /// Whether a call with these inputs approves a request.
    pub approves: fn(&Value) -> bool,
    /// If the policy forbids the action, the run continues without it, and the action's result says so.
    pub is_dispensable: bool,
}

impl Facts {
    /// The cautious default: a run from a bundle may not run the action, and lint trusts none of its text.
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

/// What an action reads or changes besides its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    /// The files of the `change` that it is given, or the local files if it is given none.
    Files,
    /// The files as they are now, even when it is given a change.
    WorkingTree,
    /// Whatever its `target` names: a checkout, standard input or a request.
    Target,
    /// The size of its `model`'s context.
    ModelSize,
    /// Only the checks and the discussion of its `change`'s request.
    Request,
    /// The request of the checked-out branch.
    CurrentRequest,
    /// Anything else on a forge.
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

/// Which text in an action's result was written by others, and so cannot be trusted.
#[derive(Clone, Copy, Debug)]
pub enum Untrusted {
    AllText,
    /// The fields at these paths, such as `symbols.uses.text`. A path passes through lists.
    Fields(&'static [&'static str]),
    /// All text that is read from the new side of a `change`. The old side is the project's own.
    NewSide,
}

/// How long an action's result can be, if it is a list.
#[derive(Clone, Copy, Debug)]
pub enum Length {
    Bounded,
    /// Unbounded, unless the input of this name is given.
    LimitedBy(&'static str),
    Unbounded,
}

/// What an action can change, from the least to the most far-reaching.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Read,
    Run,
    Edit,
    Commit,
    Publish,
}
