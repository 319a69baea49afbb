//! Recipes and scripts, which are known by their names.

use serde_json::Value as Json;

use super::{Folder, Found, Kind, Reach, reaching};

/// What they are usually called, the likeliest first.
const NAMES: [(Kind, &[&str]); 5] = [
    (Kind::Format, &["format:check", "format-check", "fmt:check", "fmt-check", "check-format", "check-fmt"]),
    (Kind::Lint, &["lint"]),
    (Kind::Types, &["typecheck", "type-check", "check-types"]),
    (Kind::Build, &["build"]),
    (Kind::Test, &["test", "tests"]),
];
pub const JUSTFILES: [&str; 3] = ["justfile", "Justfile", ".justfile"];
pub const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

impl Folder<'_> {
    pub(super) fn just(&self) -> Vec<Found> {
        let text = self.first_of(&JUSTFILES);
        let declares = |name: &str| {
            // The words after a recipe's name are parameters, which must be optional.
            heads(&text)
                .map(str::split_whitespace)
                .any(|mut words| words.next() == Some(name) && words.all(|word| word.contains(['=', '*'])))
        };
        reaching(Reach::All, self.named("just", declares))
    }

    pub(super) fn make(&self) -> Vec<Found> {
        let text = self.first_of(&MAKEFILES);
        reaching(Reach::All, self.named("make", |name| has_target(&text, name)))
    }

    /// GNU's name for the tests, which others give to their linters.
    pub(super) fn make_check(&self) -> Vec<Found> {
        self.offered(&[(has_target(&self.first_of(&MAKEFILES), "check"), Kind::Test, "make check")])
    }

    pub(super) fn node(&self) -> Vec<Found> {
        let package = self.json("package.json");
        let root = Folder { path: "", ..*self };
        // A workspace has one lockfile, at its root.
        let manager = self.package_manager().or_else(|| root.package_manager()).unwrap_or("npm");
        // `npm init` writes a test that only fails, a linter that fixes is no check, and a watcher never ends.
        let unfit = ["no test specified", "--fix", "--write", "--watch "];
        let is_check = |script: &str| !unfit.iter().any(|it| format!("{script} ").contains(it));
        self.named(&format!("{manager} run"), |name| package["scripts"][name].as_str().is_some_and(is_check))
    }

    fn package_manager(&self) -> Option<&'static str> {
        let package = self.json("package.json");
        let declared = package["packageManager"].as_str().unwrap_or_default();
        let managers = [
            ("pnpm", &["pnpm-lock.yaml"][..]),
            ("yarn", &["yarn.lock"]),
            ("bun", &["bun.lock", "bun.lockb"]),
            ("npm", &["package-lock.json"]),
        ];
        let is_used = |(name, locks): &(&str, &[&str])| declared.starts_with(name) || self.has(locks);
        managers.into_iter().filter(|_| !package.is_null()).find(is_used).map(|(name, _)| name)
    }

    pub(super) fn composer(&self) -> Vec<Found> {
        let package = self.json("composer.json");
        // A script is one command or a list of them. PHP's fixers rewrite files unless they are told not to.
        let rewrites =
            |script: &str| script.contains("phpcbf") || script.contains("fix") && !script.contains("--dry-run");
        self.named("composer run-script", |name| {
            package["scripts"].get(name).is_some_and(|script| !rewrites(&script.to_string()))
        })
    }

    fn named(&self, runner: &str, exists: impl Fn(&str) -> bool) -> Vec<Found> {
        let check = |(kind, names): (Kind, &[&str])| {
            Some(self.check(kind, &format!("{runner} {}", names.iter().find(|name| exists(name))?)))
        };
        NAMES.into_iter().filter_map(check).collect()
    }

    fn first_of(&self, files: &[&str]) -> String {
        files.iter().find_map(|file| self.read(file)).unwrap_or_default()
    }

    fn json(&self, file: &str) -> Json {
        self.read(file).and_then(|text| text.parse().ok()).unwrap_or_default()
    }
}

fn has_target(makefile: &str, name: &str) -> bool {
    heads(makefile).any(|head| !head.contains('=') && head.split_whitespace().any(|word| word == name))
}

/// What stands before the colon of each rule.
fn heads(text: &str) -> impl Iterator<Item = &str> {
    let rules = text.lines().filter(|line| !line.starts_with([' ', '\t', '#'])).filter_map(|line| line.split_once(':'));
    rules
        .filter(|(_, rest)| !rest.trim_start_matches(':').starts_with('='))
        .map(|(head, _)| head.trim_start_matches('@'))
}
