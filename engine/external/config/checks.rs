//! The setting `checks { KIND COMMAND… }`, which lists a project's checks.
//!
//! Checks run only in the sandbox, so the repository's file may set them too.

use serde::{Deserialize, Serialize};

use crate::language::syntax::Reader;
use crate::review::Secrets;

const KINDS: [(&str, CheckKind); 5] = [
    ("format", CheckKind::Format),
    ("lint", CheckKind::Lint),
    ("types", CheckKind::Types),
    ("build", CheckKind::Build),
    ("test", CheckKind::Test),
];

/// The kinds of check, ordered from quickest to slowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckKind {
    Format,
    Lint,
    Types,
    Build,
    Test,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NamedCheck {
    pub kind: CheckKind,
    /// A shell command, run with `sh -c` at the repository's root.
    pub command: String,
}

impl NamedCheck {
    /// Reads the `checks` node. A command that is an argument of the node itself counts as a test.
    pub(super) fn read(reader: &mut Reader) -> Vec<Self> {
        let mut checks = Self::commands(CheckKind::Test, reader);
        for child in reader.children() {
            let Some((_, kind)) = KINDS.into_iter().find(|(name, _)| *name == child.name.text) else {
                reader.unknown_child(child, &KINDS.map(|(name, _)| name));
                continue;
            };
            if child.arguments.is_empty() {
                let hint = "write it after the kind, in quotes";
                reader.diagnostics.error(&child.name.span, "this has no command").hint(hint);
            }
            checks.extend(Self::commands(kind, &mut reader.enter(child)));
        }
        checks
    }

    pub fn redacted(&self, secrets: &Secrets) -> Self {
        Self { kind: self.kind, command: secrets.redact(&self.command).into_owned() }
    }

    fn commands(kind: CheckKind, reader: &mut Reader) -> Vec<Self> {
        let entries = reader.remaining_arguments();
        let commands: Vec<_> = entries.iter().filter_map(|entry| reader.text_of(entry)).collect();
        for command in &commands {
            // Without this check, `test make check` would run `make` and `check` as two commands.
            let is_stray_word = commands.len() > 1 && !command.span.text().contains('"');
            if is_stray_word || command.text.trim().is_empty() {
                let hint = "put each whole command in quotes, as in `test \"make check\"`";
                reader.diagnostics.error(&command.span, "this is no command").hint(hint);
                break;
            }
        }
        commands.into_iter().map(|command| Self { kind, command: command.text }).collect()
    }
}
