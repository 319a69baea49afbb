//! The setting `sandbox`: which sandbox to use, and what commands in it may access.

use std::path::PathBuf;

use super::{Env, Origin, values};
use crate::language::syntax::{Name, Reader};
use crate::util::platform::Mechanism;

const KINDS: [(&str, SandboxChoice); 4] = [
    ("bubblewrap", SandboxChoice::Only(Mechanism::Bubblewrap)),
    ("landlock", SandboxChoice::Only(Mechanism::Landlock)),
    ("seatbelt", SandboxChoice::Only(Mechanism::Seatbelt)),
    ("none", SandboxChoice::None),
];

#[derive(Clone, Debug, Default)]
pub struct SandboxSettings {
    pub choice: SandboxChoice,
    pub network: bool,
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    /// The environment variables that are passed into the sandbox.
    pub env: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SandboxChoice {
    /// The best sandbox that works on this machine.
    #[default]
    Any,
    Only(Mechanism),
    None,
}

impl SandboxSettings {
    /// `sandbox [KIND] network= { read PATH…; write PATH…; env NAME… }`.
    pub(super) fn read(reader: &mut Reader, origin: Origin, env: &Env) -> Self {
        origin.allows("change the sandbox", &reader.node.name.span, reader.diagnostics);
        let kind = reader.optional_argument().and_then(|entry| reader.text_of(entry));
        let choice = kind.and_then(|kind| values::one_of(reader, &kind, "sandbox", &KINDS)).unwrap_or_default();
        let mut settings = Self { choice, network: reader.boolean("network").unwrap_or(false), ..Self::default() };
        for child in reader.children_among(&["read", "write", "env"]) {
            let grant = child.name.text.as_str();
            let reader = &mut reader.enter(child);
            let first = reader.argument(if grant == "env" { "a variable's name" } else { "a path" });
            for entry in first.into_iter().chain(reader.remaining_arguments()) {
                let Some(word) = reader.text_of(entry) else { continue };
                match grant {
                    "read" => settings.read.extend(path(&word, env, reader)),
                    "write" => settings.write.extend(path(&word, env, reader)),
                    _ => settings.env.push(word.text),
                }
            }
        }
        settings
    }
}

fn path(word: &Name, env: &Env, reader: &mut Reader) -> Option<PathBuf> {
    let in_home = word.text.strip_prefix("~/").and_then(|rest| Some(env.path("HOME")?.join(rest)));
    let path = Some(in_home.unwrap_or_else(|| word.text.as_str().into())).filter(|path| path.is_absolute());
    if path.is_none() {
        reader.diagnostics.error(&word.span, "this path is not absolute").hint("start it with `/` or `~/`");
    }
    path
}
