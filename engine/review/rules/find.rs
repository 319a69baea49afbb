//! Finds the rule files of coding assistants, following their links and imports.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexMap;
use pulldown_cmark::{Event, Parser, Tag};

use super::front_matter::{self, WithoutGlobs};
use super::{Document, Scope};
use crate::review::{file_name, folders_of};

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
/// These files apply to their own folder and everything below it.
const IN_ANY_FOLDER: [&str; 6] =
    ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md", "REVIEW.md", ".cursor/BUGBOT.md"];
/// Folders of rules, each with its files' endings and the meaning of a rule without globs.
const RULE_FOLDERS: [(&str, &[&str], WithoutGlobs); 11] = [
    (".claude/rules", &[".md"], WithoutGlobs::Always),
    (".cursor/rules", &[".mdc", ".md"], WithoutGlobs::OnRequest),
    (".github/instructions", &[".instructions.md"], WithoutGlobs::OnRequest),
    (".devin/rules", &[".md"], WithoutGlobs::Always),
    (".windsurf/rules", &[".md"], WithoutGlobs::Always),
    (".kiro/steering", &[".md"], WithoutGlobs::Always),
    (".clinerules", &[".md", ".txt"], WithoutGlobs::Always),
    (".roo/rules", &[".md", ".txt"], WithoutGlobs::Always),
    (".amazonq/rules", &[".md"], WithoutGlobs::Always),
    (".augment/rules", &[".md"], WithoutGlobs::Always),
    (".continue/rules", &[".md"], WithoutGlobs::UnlessDisabled),
];
/// The depth to which Claude Code follows imports. It also bounds chains of links.
const MAX_HOPS: usize = 5;

#[derive(Default)]
pub struct Found {
    pub documents: Vec<Document>,
    /// A warning for each rule file that cannot be read.
    pub warnings: Vec<String>,
}

/// Finds the rules that may apply to `changed`. `listing` is the tree's sorted paths, if known. `read` reads a file.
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
            let mut paths = finder.files_under(&format!("{folder}{name}"));
            // An entry without an ending may be a link to a shared folder.
            for link in paths.clone().iter().filter(|path| !file_name(path).contains('.')) {
                paths.extend(finder.files_under(link));
            }
            for path in paths.iter().filter(|path| endings.iter().any(|ending| path.ends_with(ending))) {
                if let Some((path, text)) = finder.open(path)
                    && let Some(globs) = front_matter::globs_of(&text, without_globs)
                {
                    finder.keep(path, text, &Scope { folder: folder.into(), globs }, 0);
                }
            }
        }
    }
    // Projects often copy one text into each assistant's file, so drop the duplicates.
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
    /// Adds the rule file at `path`, and returns whether it exists.
    fn take(&mut self, path: &str, scope: &Scope) -> bool {
        self.open(path).map(|(path, text)| self.keep(path, text, scope, 0)).is_some()
    }

    fn keep(&mut self, path: String, text: String, scope: &Scope, hops: usize) {
        let imported = if hops < MAX_HOPS { imports(&text) } else { Vec::new() };
        let new = || Document { path: path.clone(), text, scopes: Vec::new() };
        let scopes = &mut self.documents.entry(path.clone()).or_insert_with(new).scopes;
        if scopes.contains(scope) {
            return;
        }
        scopes.push(scope.clone());
        for name in imported {
            // Claude Code and Gemini CLI resolve an import from the importing file, and Cursor from the project.
            let places = [resolve(&path, &name), resolve(&scope.folder, &name)];
            if let Some((path, text)) = places.iter().flatten().find_map(|place| self.open(place)) {
                self.keep(path, text, scope, hops + 1);
            }
        }
    }

    /// Follows links, and returns the real path and the text. `None` for a missing or empty file.
    fn open(&mut self, written: &str) -> Option<(String, String)> {
        let mut path = written.to_owned();
        for hop in 0..=MAX_HOPS {
            path = self.through_folder_links(path);
            let Some(text) = self.text(&path) else {
                if hop == 0 {
                    return None;
                }
                break;
            };
            let Some(target) = self.link_target(&path, &text) else {
                return (!text.trim().is_empty()).then_some((path, text));
            };
            let Some(next) = resolve(&path, target) else { break };
            if !self.listed_under(&next).is_empty() {
                return None;
            }
            path = next;
        }
        self.warnings.push(format!("the rules in `{written}` were not read: it links to no file of the repository"));
        None
    }

    fn text(&mut self, path: &str) -> Option<String> {
        (self.listing.is_none() || self.is_listed(path)).then(|| (self.read)(path)).flatten()
    }

    fn is_listed(&self, path: &str) -> bool {
        self.listing.unwrap_or_default().binary_search_by(|known| known.as_str().cmp(path)).is_ok()
    }

    /// Git stores a link as a file that contains only its target. Some forges, and Windows, do not mark it as a link.
    fn link_target<'t>(&self, path: &str, text: &'t str) -> Option<&'t str> {
        let is_path = (text.contains('/') || text.starts_with('.') || text.ends_with(".md")) && !text.starts_with('@');
        let exists = |target: String| self.is_listed(&target) || !self.listed_under(&target).is_empty();
        (is_path && !text.contains(char::is_whitespace) || !text.is_empty() && resolve(path, text).is_some_and(exists))
            .then_some(text)
    }

    /// Resolves links among the path's folders. A git tree lists such a link as a file.
    fn through_folder_links(&mut self, mut path: String) -> String {
        let max_hops = if self.listing.is_some() { MAX_HOPS } else { 0 };
        for _ in 0..max_hops {
            let through = folders_of(&path).skip(1).find_map(|folder| {
                let link = folder.trim_end_matches('/');
                let text = self.text(link)?;
                let target = resolve(link, self.link_target(link, &text)?)?;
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

/// Resolves `name` relative to the file at `path`. `None` if it leads out of the repository.
fn resolve(path: &str, name: &str) -> Option<String> {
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

/// The `@path` imports that are not in code spans or blocks.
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
