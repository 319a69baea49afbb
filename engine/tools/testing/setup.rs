//! Parses the set-up of a test: its command line, fixture, environment and scripts.

use std::collections::HashMap;
use std::path::{Component, Path};
use std::sync::Arc;

use indexmap::IndexMap;

use super::data;
use super::fixture::{File, Fixture, Layer};
use super::gaps::ScriptedGap;
use super::known_steps::Kind;
use super::script::{self, Script};
use crate::language::syntax::{Diagnostics, Entry, Name, Node, Reader};
use crate::review::PullState;

#[rustfmt::skip]
pub const NODES: [&str; 17] = [
    "use", "run", "base", "head", "staged", "local", "clear", "git", "pull", "env", "config", "part-bytes", "unattended",
    "agent", "action", "answer", "gap",
];
/// The most lines that `lines=` and `count=` may generate together.
const MAX_GENERATED_LINES: usize = 1_000_000;

#[derive(Clone, Default)]
pub struct Setup {
    pub words: Vec<String>,
    pub fixture: Fixture,
    pub env: Vec<(String, String)>,
    pub config: Option<String>,
    pub part_bytes: Option<usize>,
    pub is_unattended: bool,
    /// The last script that matches is used.
    pub scripts: Vec<Arc<Script>>,
    pub gaps: Vec<ScriptedGap>,
}

/// What one node of set-up does, on top of the nodes before it.
type Change = Arc<dyn Fn(&mut Setup)>;

pub type Givens = IndexMap<String, Block>;

/// The set-up nodes of a test, of a `given`, or of a file and its imports.
#[derive(Default)]
pub struct Block {
    changes: Vec<Change>,
    pub scripts: Vec<Arc<Script>>,
    /// The index of each script that a later one with the same key continues.
    pub sequences: HashMap<script::Key, usize>,
}

impl Block {
    pub fn applied_to(&self, mut setup: Setup) -> Setup {
        self.changes.iter().for_each(|change| change(&mut setup));
        setup.scripts.extend_from_slice(&self.scripts);
        setup
    }

    /// The node's name must be one of [`NODES`].
    pub fn read(&mut self, node: &Node, givens: &Givens, diagnostics: &mut Diagnostics) {
        let reader = &mut Reader::new(node, diagnostics);
        match node.name.text.as_str() {
            "agent" => self.script(Kind::Agent, reader),
            "action" => self.script(Kind::Action, reader),
            "answer" => self.script(Kind::Confirm, reader),
            "use" => {
                for entry in reader.argument("a name").into_iter().chain(reader.remaining_arguments()) {
                    let Some(Name { text, span }) = reader.text_of(entry) else { continue };
                    let Some(given) = givens.get(&text) else {
                        let message = format!("there is no `given {text}` above");
                        reader.diagnostics.error(&span, message).suggest(&text, givens.keys());
                        continue;
                    };
                    self.changes.extend_from_slice(&given.changes);
                    self.scripts.extend_from_slice(&given.scripts);
                }
            }
            _ => self.changes.extend(read_change(reader)),
        }
    }

    fn script(&mut self, kind: Kind, reader: &mut Reader) {
        let Some(script) = Script::read(kind, reader) else { return };
        let place = *self.sequences.entry(script.key()).or_insert(self.scripts.len());
        match self.scripts.get_mut(place) {
            Some(earlier) => Arc::make_mut(earlier).turns.extend(script.turns),
            None => self.scripts.push(Arc::new(script)),
        }
    }
}

fn change(change: impl Fn(&mut Setup) + 'static) -> Option<Change> {
    Some(Arc::new(change))
}

fn read_change(reader: &mut Reader) -> Option<Change> {
    match reader.node.name.text.as_str() {
        "run" => {
            let words = reader.optional_argument().map_or(Some(Vec::new()), |line| words(line, reader))?;
            change(move |setup| setup.words.clone_from(&words))
        }
        "base" => files(Layer::Base, reader),
        "head" => files(Layer::Head, reader),
        "staged" => files(Layer::Staged, reader),
        "local" => files(Layer::Local, reader),
        "clear" => change(|setup| setup.fixture.files.clear()),
        "git" => git(reader),
        "pull" => pull(reader),
        "env" => {
            let given = reader.remaining_properties();
            let variables: Vec<_> = given.iter().map(|(name, it)| (name.text.clone(), data::text_of(it))).collect();
            change(move |setup| setup.env.extend_from_slice(&variables))
        }
        "config" => {
            let text = reader.name("the text of a config.kdl")?.text;
            change(move |setup| setup.config = Some(text.clone()))
        }
        "gap" => {
            let gap = ScriptedGap::read(reader)?;
            change(move |setup| setup.gaps.push(gap.clone()))
        }
        "part-bytes" => {
            let bytes = reader.argument("a number").and_then(|entry| reader.count_of(entry))?;
            change(move |setup| setup.part_bytes = Some(bytes))
        }
        _ => {
            let is_unattended = switch(reader)?;
            change(move |setup| setup.is_unattended = is_unattended)
        }
    }
}

fn words(line: &Entry, reader: &mut Reader) -> Option<Vec<String>> {
    // `shlex` would read `#7` as a comment, so `#` is swapped for a character that cannot appear literally in KDL.
    const HASH: &str = "\0";
    let words = shlex::split(&reader.text_of(line)?.text.replace('#', HASH));
    if words.is_none() {
        reader.diagnostics.error(&line.span, "a quote in this command line is not closed").hint("close it");
    }
    Some(words?.iter().map(|word| word.replace(HASH, "#")).collect())
}

/// Reads an optional boolean argument, which defaults to true.
fn switch(reader: &mut Reader) -> Option<bool> {
    let entry = reader.optional_argument();
    entry.map_or(Some(true), |entry| reader.expect(entry, "`#true` or `#false`", |value| value.as_bool()))
}

/// Reads the next argument as a path inside the fixture.
pub fn path(reader: &mut Reader) -> Option<String> {
    let Name { text, span } = reader.name("a path")?;
    let is_plain = |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    if text.is_empty() || !Path::new(&text).components().all(is_plain) {
        let hint = "write it from the repository's root, without `.`, `..` or `.git`";
        reader.diagnostics.error(&span, format!("`{text}` is not a path in the repository")).hint(hint);
    }
    Some(text)
}

fn files(layer: Layer, reader: &mut Reader) -> Option<Change> {
    let path = path(reader);
    let given = reader.optional_argument();
    let from = reader.text("from");
    let lines = reader.count("lines");
    let count = reader.count("count").unwrap_or(1);
    let is_executable = reader.boolean("executable").unwrap_or(false);
    let span = &reader.node.name.span;
    if lines.unwrap_or(0).max(1).saturating_mul(count) > MAX_GENERATED_LINES {
        let message = format!("this is more than the limit of {MAX_GENERATED_LINES} lines");
        reader.diagnostics.error(span, message).hint("lower `lines=` or `count=`");
        return None;
    }
    let mut content = match (given, from) {
        (Some(given), None) if given.value.is_null() => None,
        (Some(given), None) => Some(reader.text_of(given)?.text.into_bytes()),
        (None, Some(Name { text, span })) => {
            let read = std::fs::read(Path::new(&*span.source.name).with_file_name("").join(&text));
            Some(read.map_err(|error| reader.diagnostics.error(&span, format!("cannot read `{text}`: {error}"))).ok()?)
        }
        (None, None) if lines.is_some() => Some(Vec::new()),
        _ => {
            let hint = "give its text, `#null`, `from=` or `lines=`";
            reader.diagnostics.error(span, "this file needs one kind of content").hint(hint);
            return None;
        }
    };
    if let Some((content, lines)) = content.as_mut().zip(lines) {
        content.extend(content.last().is_some_and(|last| *last != b'\n').then_some(b'\n'));
        content.extend((1..=lines).flat_map(|line| format!("line {line}\n").into_bytes()));
    }
    let path = path?;
    let file = content.map(|content| File { content: content.into(), is_executable });
    change(move |setup| {
        let numbered = (1..=count).map(|number| ((layer, path.replace("{n}", &number.to_string())), file.clone()));
        setup.fixture.files.extend(numbered);
    })
}

fn git(reader: &mut Reader) -> Option<Change> {
    let [branch, base, message, remote] =
        ["branch", "base", "message", "remote"].map(|key| reader.text(key).map(|given| given.text));
    let has_git = switch(reader)?;
    change(move |Setup { fixture, .. }| {
        fixture.has_git = has_git;
        fixture.remote = remote.clone().or(fixture.remote.take());
        overlay([(&mut fixture.branch, &branch), (&mut fixture.base, &base), (&mut fixture.message, &message)]);
    })
}

fn pull(reader: &mut Reader) -> Option<Change> {
    let [author, title, description] =
        ["author", "title", "description"].map(|key| reader.text(key).map(|given| given.text));
    let state =
        reader.choice("state", &[PullState::Open, PullState::Closed, PullState::Merged].map(|it| (it.name(), it)));
    let is_draft = reader.boolean("draft");
    let is_checked_out = reader.boolean("checked-out");
    let has_diff = reader.boolean("has-diff");
    let url = match reader.optional_argument() {
        Some(entry) if entry.value.as_bool() == Some(false) => return change(|setup| setup.fixture.request = None),
        Some(entry) => Some(reader.text_of(entry)?.text),
        None => None,
    };
    change(move |setup| {
        let request = setup.fixture.request.get_or_insert_default();
        request.title = title.clone().or(request.title.take());
        overlay([(&mut request.url, &url), (&mut request.author, &author), (&mut request.description, &description)]);
        overlay([(&mut request.is_draft, &is_draft), (&mut request.is_checked_out, &is_checked_out)]);
        overlay([(&mut request.has_diff, &has_diff)]);
        overlay([(&mut request.state, &state)]);
    })
}

fn overlay<T: Clone, const N: usize>(fields: [(&mut T, &Option<T>); N]) {
    for (field, given) in fields {
        given.iter().for_each(|given| field.clone_from(given));
    }
}
