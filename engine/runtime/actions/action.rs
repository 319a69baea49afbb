//! The [`Action`] trait and the context in which an action runs. Also re-exports the helpers that actions need.

use std::path::PathBuf;

use serde_json::Value as Json;

use super::copies::Copies;
use super::searches::Searches;
pub use super::services::Services;
use crate::external::model::Notice;
use crate::language::compiler::{Effect, Facts};
use crate::language::expr::Typed;
pub use crate::review::failure::{failed, usage};
use crate::review::{ForgeKind, Gap, GapKind};
use crate::runtime::exec::{ActionCall, Failure, LeafContext};

/// An action is the `record!` of its inputs. The doc comments of its fields, and of its output's fields, appear in
/// `docs/actions.md`.
pub trait Action: Typed + Send {
    /// The name that workflows use, such as `files.read`.
    const NAME: &str;
    const EFFECT: Effect;
    /// What lint, plans and tests need to know, such as which parts of the output are untrusted.
    const FACTS: Facts = Facts::DEFAULT;
    /// The description in `docs/actions.md`.
    const ABOUT: &str;
    type Output: Typed;

    /// For an action that publishes: exactly what `run` would send, and where. Must not contact a server.
    fn preview(self, _call: &ActionCall, _services: &Services) -> Result<String, Failure> {
        Err(usage(format!("`{}` publishes nothing", Self::NAME)))
    }

    fn run(self, step: &mut Step) -> impl Future<Output = Result<Self::Output, Failure>> + Send;

    /// Records what later actions need to know about an output, whether it is new or replayed from the journal.
    fn note(_output: Self::Output, _services: &Services) {}

    /// Default fields for the output when `moot test` mocks the action. The test's script can override them.
    fn mock_output(_mock: &MockContext) -> Option<Json> {
        None
    }
}

/// What `moot test` knows when it mocks an action.
pub struct MockContext<'a> {
    pub inputs: &'a Json,
    /// The output that the test's script gives, or null.
    pub scripted: &'a Json,
    pub branch: &'a str,
    pub base: &'a str,
    /// The fixture's request, or else the one that would be opened.
    pub request: Option<MockRequest>,
}

pub struct MockRequest {
    pub url: String,
    pub number: u64,
    pub forge: ForgeKind,
    pub title: String,
    pub is_draft: bool,
    pub exists: bool,
    /// Whether the request is open and its branch is checked out.
    pub is_current: bool,
}

/// The context of one call of an action.
pub struct Step<'a> {
    pub services: &'a Services,
    pub searches: &'a Searches,
    pub copies: &'a Copies,
    pub context: &'a LeafContext,
    pub call: &'a ActionCall,
    /// The gaps that this call reports.
    pub gaps: Vec<Gap>,
}

impl Step<'_> {
    /// The folder that a `dir` input names, or else the starting folder.
    pub fn dir(&self, given: Option<String>) -> PathBuf {
        self.services.checkout(None, given)
    }

    /// Reports a gap for something that could not be read.
    pub fn unread(&mut self, message: impl Into<String>) {
        self.gaps.push(self.context.gap(GapKind::Unread, message));
    }

    pub fn warn(&self, message: String) {
        (self.context.notify)(Notice::Warning(message));
    }
}
