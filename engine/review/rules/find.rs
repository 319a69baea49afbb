//! Where coding assistants keep rules, and how they follow links and imports.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexMap;
use pulldown_cmark::{Event, Parser, Tag};

use super::front_matter::{self, WithoutGlobs};
use super::{Document, Scope};
use crate::review::folders_of;

/// Codex reads this in place of the `AGENTS.md` beside it.
const OVERRIDE: &str = "AGENTS.override.md";
const AT_THE_ROOT: [&str; 9] = [
    ".cursorrules",
    ".github/copilot-instructions.md",
    ".windsurfrules",
    ".clinerules",
    ".roorules",
    ".augment-guidelines",
    ".gemini/styleguide.md",
    ".junie/guidelines.md",
    ".moot/rules.md",
];
/// These hold for the folder that they are in, and all below it.
const IN_ANY_FOLDER: [&str; 6] =
    ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md", "REVIEW.md", ".cursor/BUGBOT.md"];
/// Folders of rules, the endings of their files, and what a rule that names no files means.
const RULE_FOLDERS: [(&str, &[&str], WithoutGlobs); 11] = [
    (".claude/rules", &[".md"], WithoutGlobs::Holds),
    (".cursor/rules", &[".mdc", ".md"], WithoutGlobs::Waits),
    (".github/instructions", &[".instructions.md"], WithoutGlobs::Waits),
    (".devin/rules", &[".md"], WithoutGlobs::Holds),
    (".windsurf/rules", &[".md"], WithoutGlobs::Holds),
    (".kiro/steering", &[".md"], WithoutGlobs::Holds),
    (".clinerules", &[".md", ".txt"], WithoutGlobs::Holds),
    (".roo/rules", &[".md", ".txt"], WithoutGlobs::Holds),
    (".amazonq/rules", &[".md"], WithoutGlobs::Holds),
    (".augment/rules", &[".md"], WithoutGlobs::Holds),
    (".continue/rules", &[".md"], WithoutGlobs::HoldsUnlessOff),
];
/// As far as Claude Code follows imports. It bounds chains of links too.
const MOST_HOPS: usize = 5;

#[derive(Default)]
pub struct Found {
    pub documents: Vec<Document>,
    /// A sentence for each rule that cannot be followed.
    pub warnings: Vec<String>,
}

/// The rules that may hold for `changed`. `listing` has all paths of the tree, sorted, where they are known, and `read`
/// gives a file's text.
pub fn find(changed: &[&str], listing: Option<&[String]>, read: &mut dyn FnMut(&str) -> Option<String>) -> Found {
    let mut finder = Finder { listing, read, documents: IndexMap::new(), warnings: Vec::new() };
    let folders: BTreeSet<&str> = changed.iter().flat_map(|path| folders_of(path)).chain([""]).collect();
    for folder in folders {
        let everything = Scope { folder: folder.into(), globs: Vec::new() };
        let is_overridden = finder.take(&format!("{folder}{OVERRIDE}"), &everything);
        let at_the_root = AT_THE_ROOT.iter().filter(|_| folder.is_empty());
        for name in at_the_root.chain(&IN_ANY_FOLDER).filter(|name| !(is_overridden && **name == "AGENTS.md")) {
            finder.take(&format!("{folder}{name}"), &everything);
        }
        for (name, endings, without_globs) in RULE_FOLDERS {
            let paths = finder.files_under(&format!("{folder}{name}"));
            for path in paths.iter().filter(|path| endings.iter().any(|ending| path.ends_with(ending))) {
                if let Some((path, text)) = finder.open(path)
                    && let Some(globs) = front_matter::globs_of(&text, without_globs)
                {
                    finder.keep(path, text, &Scope { folder: folder.into(), globs }, 0);
                }
            }
        }
    }
    // Projects copy one text to each assistant's file.
    let mut seen = HashSet::new();
    let is_new = |it: &Document| seen.insert((it.text.clone(), serde_json::to_string(&it.scopes).unwrap_or_default()));
    Found { documents: finder.documents.into_values().filter(is_new).collect(), warnings: finder.warnings }
}

struct Finder<'a> {
    listing: Option<&'a [String]>,
    read: &'a mut dyn FnMut(&str) -> Option<String>,
    documents: IndexMap<String, Document>,
    warnings: Vec<String>,
}

impl Finder<'_> {
    /// Says whether there is such a file.
    fn take(&mut self, path: &str, scope: &Scope) -> bool {
        self.open(path).map(|(path, text)| self.keep(path, text, scope, 0)).is_some()
    }

    fn keep(&mut self, path: String, text: String, scope: &Scope, hops: usize) {
        let imported = if hops < MOST_HOPS { imports(&text) } else { Vec::new() };
        let new = || Document { path: path.clone(), text, scopes: Vec::new() };
        let scopes = &mut self.documents.entry(path.clone()).or_insert_with(new).scopes;
        if scopes.contains(scope) {
            return;
        }
        scopes.push(scope.clone());
        for name in imported {
            // Claude Code and Gemini CLI start at the importing file, and Cursor at the project.
            let places = [beside(&path, &name), beside(&scope.folder, &name)];
            if let Some((path, text)) = places.iter().flatten().find_map(|place| self.open(place)) {
                self.keep(path, text, scope, hops + 1);
            }
        }
    }

    /// The real path and the text of a file that is not empty.
    fn open(&mut self, written: &str) -> Option<(String, String)> {
        let mut path = written.to_owned();
        for hop in 0..=MOST_HOPS {
            path = self.through_folder_links(path);
            let Some(text) = self.text(&path) else {
                if hop == 0 {
                    return None;
                }
                break;
            };
            let Some(target) = link_target(&text) else {
                return (!text.trim().is_empty()).then_some((path, text));
            };
            let Some(next) = beside(&path, target) else { break };
            if !self.listed_under(&next).is_empty() {
                return None;
            }
            path = next;
        }
        self.warnings.push(format!("the rules in `{written}` were not read: it links to no file of the repository"));
        None
    }

    fn text(&mut self, path: &str) -> Option<String> {
        let is_there = self.listing.is_none_or(|all| all.binary_search_by(|known| known.as_str().cmp(path)).is_ok());
        is_there.then(|| (self.read)(path)).flatten()
    }

    /// A tree lists a link to a folder as a file.
    fn through_folder_links(&mut self, mut path: String) -> String {
        let most_hops = if self.listing.is_some() { MOST_HOPS } else { 0 };
        for _ in 0..most_hops {
            let through = folders_of(&path).skip(1).find_map(|folder| {
                let link = folder.trim_end_matches('/');
                let target = beside(link, link_target(&self.text(link)?)?)?;
                Some(format!("{target}/{}", &path[folder.len()..]))
            });
            let Some(through) = through else { break };
            path = through;
        }
        path
    }

    fn files_under(&mut self, folder: &str) -> Vec<String> {
        let real = self.through_folder_links(format!("{folder}/"));
        self.listed_under(real.trim_end_matches('/')).to_vec()
    }

    fn listed_under(&self, folder: &str) -> &[String] {
        let all = self.listing.unwrap_or_default();
        let start = format!("{folder}/");
        let rest = &all[all.partition_point(|path| *path < start)..];
        &rest[..rest.partition_point(|path| path.starts_with(&start))]
    }
}

/// Git keeps a link as a file that holds only its target. Not every forge tells the two apart, nor does Windows.
fn link_target(text: &str) -> Option<&str> {
    let is_path = (text.contains('/') || text.starts_with('.') || text.ends_with(".md")) && !text.starts_with('@');
    (is_path && !text.contains(char::is_whitespace)).then_some(text)
}

/// The path that `name` has when it is written in the file at `path`; `None` if it leads out of the repository.
fn beside(path: &str, name: &str) -> Option<String> {
    if name.starts_with(['/', '~']) {
        return None;
    }
    let mut parts: Vec<&str> = path.split('/').collect();
    parts.pop();
    for part in name.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." { _ = parts.pop()? } else { parts.push(part) }
    }
    Some(parts.join("/"))
}

/// Each `@path` outside code.
fn imports(text: &str) -> Vec<String> {
    if !text.contains('@') {
        return Vec::new();
    }
    let is_code = |event: &Event| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    let code: Vec<_> =
        Parser::new(text).into_offset_iter().filter(|(event, _)| is_code(event)).map(|it| it.1).collect();
    let starts = text.match_indices('@').map(|(at, _)| at).filter(|at| {
        let in_code = code.get(code.partition_point(|range| range.end <= *at)).is_some_and(|it| it.contains(at));
        !in_code && text[..*at].chars().next_back().is_none_or(|before| before.is_whitespace() || before == '(')
    });
    let names = starts.filter_map(|at| text[at + 1..].split([' ', '\t', '\r', '\n', '#']).next());
    let names = names.map(|name| name.trim_end_matches(['.', ',', ';', ':', ')']));
    names.filter(|name| !name.is_empty()).map(String::from).collect()
}
