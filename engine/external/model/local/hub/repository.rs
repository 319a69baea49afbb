//! Parses the name of a repository on the hub.

use std::fmt;

/// A repository on the hub: `OWNER/REPO`, optionally followed by a colon and a GGUF file or quantization.
#[derive(Clone, Copy)]
pub struct Repository<'a> {
    pub owner: &'a str,
    pub name: &'a str,
    pub wanted: Option<&'a str>,
}

impl<'a> Repository<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (id, wanted) = text.split_once(':').map_or((text, None), |(id, wanted)| (id, Some(wanted)));
        let (owner, name) = id.split_once('/')?;
        (is_safe_segment(owner) && is_safe_segment(name)).then_some(Self { owner, name, wanted })
    }
}

impl fmt::Display for Repository<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.owner, self.name)
    }
}

/// Whether `name` is safe to use as one segment of a path.
pub fn is_safe_segment(name: &str) -> bool {
    let allowed = |character: char| character.is_ascii_alphanumeric() || "-_.+".contains(character);
    !name.is_empty() && !name.starts_with('.') && name.chars().all(allowed)
}
