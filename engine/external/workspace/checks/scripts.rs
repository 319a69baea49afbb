//! Finds checks among a project's recipes and scripts, by their names.

use serde_json::Value as Json;

use super::folder::{Covers, Folder, FolderCheck, covering};
use crate::external::config::CheckKind as Kind;

/// The usual recipe names for each kind of check, the likeliest first.
const NAMES: [(Kind, &[&str]); 5] = [
    (Kind::Format, &["format:check", "format-check", "fmt:check", "fmt-check", "check-format", "check-fmt"]),
    (Kind::Lint, &["lint"]),
    (Kind::Types, &["typecheck", "type-check", "check-types"]),
    (Kind::Build, &["build"]),
    (Kind::Test, &["test", "tests"]),
];
pub const JUSTFILES: [&str; 3] = ["justfile", "Justfile", ".justfile"];
pub const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

pub fn just(folder: &Folder) -> Vec<FolderCheck> {
    let text = first_of(folder, &JUSTFILES);
    let declares = |name: &str| {
        // The words after a recipe's name are parameters, which must be optional.
        heads(&text)
            .map(str::split_whitespace)
            .any(|mut words| words.next() == Some(name) && words.all(|word| word.contains(['=', '*'])))
    };
    covering(Covers::All, named(folder, "just", declares))
}

pub fn make(folder: &Folder) -> Vec<FolderCheck> {
    let text = first_of(folder, &MAKEFILES);
    covering(Covers::All, named(folder, "make", |name| has_target(&text, name)))
}

/// `make check` runs the tests in GNU projects but linters in others, so it is the last resort.
pub fn make_check(folder: &Folder) -> Vec<FolderCheck> {
    folder.applicable(&[(has_target(&first_of(folder, &MAKEFILES), "check"), Kind::Test, "make check")])
}

pub fn node(folder: &Folder) -> Vec<FolderCheck> {
    let package = json(folder, "package.json");
    let root = Folder { path: "", ..*folder };
    // A workspace has one lockfile, at its root.
    let manager = package_manager(folder).or_else(|| package_manager(&root)).unwrap_or("npm");
    // `npm init` writes a test that only fails, a linter that fixes is no check, and a watcher never ends.
    let unfit = ["no test specified", "--fix", "--write", "--watch ", "--watchAll "];
    let is_check = |script: &str| {
        let script = format!("{script} ").replace("--watchAll false", "");
        !unfit.iter().any(|it| script.contains(it))
    };
    named(folder, &format!("{manager} run"), |name| package["scripts"][name].as_str().is_some_and(is_check))
}

fn package_manager(folder: &Folder) -> Option<&'static str> {
    let package = json(folder, "package.json");
    let declared = package["packageManager"].as_str().unwrap_or_default();
    let managers = [
        ("pnpm", &["pnpm-lock.yaml"][..]),
        ("yarn", &["yarn.lock"]),
        ("bun", &["bun.lock", "bun.lockb"]),
        ("npm", &["package-lock.json"]),
    ];
    let is_used = |(name, locks): &(&str, &[&str])| declared.starts_with(name) || folder.has(locks);
    managers.into_iter().filter(|_| !package.is_null()).find(is_used).map(|(name, _)| name)
}

pub fn composer(folder: &Folder) -> Vec<FolderCheck> {
    let package = json(folder, "composer.json");
    // A script is one command or a list of them. PHP's fixers rewrite files unless they are told not to.
    let rewrites = |script: &str| script.contains("phpcbf") || script.contains("fix") && !script.contains("--dry-run");
    named(folder, "composer run-script", |name| {
        package["scripts"].get(name).is_some_and(|script| !rewrites(&script.to_string()))
    })
}

fn named(folder: &Folder, runner: &str, exists: impl Fn(&str) -> bool) -> Vec<FolderCheck> {
    let check = |(kind, names): (Kind, &[&str])| {
        Some(folder.check(kind, &format!("{runner} {}", names.iter().find(|name| exists(name))?)))
    };
    NAMES.into_iter().filter_map(check).collect()
}

fn first_of(folder: &Folder, files: &[&str]) -> String {
    files.iter().find_map(|file| folder.read(file)).unwrap_or_default()
}

fn json(folder: &Folder, file: &str) -> Json {
    folder.read(file).and_then(|text| text.parse().ok()).unwrap_or_default()
}

fn has_target(makefile: &str, name: &str) -> bool {
    heads(makefile).any(|head| !head.contains('=') && head.split_whitespace().any(|word| word == name))
}

/// The text before the colon of each rule.
fn heads(text: &str) -> impl Iterator<Item = &str> {
    let rules = text.lines().filter(|line| !line.starts_with([' ', '\t', '#'])).filter_map(|line| line.split_once(':'));
    rules
        .filter(|(_, rest)| !rest.trim_start_matches(':').starts_with('='))
        .map(|(head, _)| head.trim_start_matches('@'))
}
