//! Where a test's files may lie. Neither a tool nor an import may take one for a part of the project.

use std::sync::LazyLock;

use regex::Regex;

use super::version::Project;
use super::{Test, name_of, pattern, stem};
use crate::review::language;

static TEST_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i:(^|[_.-])(tests?|spec|prove|repro|regression|check)[_.\d-]|proof)|(Tests?|Spec)\."));
static TEST_FOLDER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(^|/)(tests?|specs?|__tests__|testdata|fixtures|t)/"));
static TEST_CASES: LazyLock<Regex> = LazyLock::new(|| pattern(r"^test_|^conftest\.py$|[_.](test|spec)\."));
/// Tools load these unasked, or find dependencies there.
static LOADED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) (^|/) ( \. | (node_modules|vendor|deps|venv|env|target|__mocks__|__pycache__)(/|$) )
        | (^|/) (conftest\.py | \w+customize\.py | package\.json | [jt]sconfig.* | Cargo\.toml | build\.rs | go\.(mod|work)
            | pyproject\.toml | setup\.cfg | (pytest|tox)\.ini | .*\.config\.\w+ | .*\.pth) $",
    )
});

pub fn is_test(path: &str) -> bool {
    TEST_FOLDER.is_match(path) || TEST_NAME.is_match(name_of(path))
}

/// Whether it is one of the project's tests, or their data, and no code is compiled with it.
pub fn is_separate_test(path: &str) -> bool {
    match language::of(path) {
        Some("go") => false,
        Some("rust") => TEST_FOLDER.is_match(path) && !path.split('/').any(|folder| folder == "src"),
        _ => TEST_FOLDER.is_match(path) || TEST_CASES.is_match(name_of(path)),
    }
}

pub fn check(test: &Test, project: &Project) -> Result<(), String> {
    if test.files.is_empty() && project.edits_compiled_tests() {
        return Err("it could run a test that the change edits, so it needs a file of its own".into());
    }
    for file in &test.files {
        let path = file.path.as_str();
        let is_odd = |part: &str| part.is_empty() || part.contains(|it: char| it.is_control() || it == '\\');
        let is_empty_package = name_of(path) == "__init__.py" && file.content.trim().is_empty();
        let flaw = if path.split('/').any(is_odd) {
            "is no path from the repository's root"
        } else if project.paths.iter().any(|own| own.eq_ignore_ascii_case(path)) || project.has_folder(path) {
            "is in the project already, and a test may only add files"
        } else if LOADED.is_match(path) {
            "would change how the project is built or loaded"
        } else if is_empty_package && TEST_FOLDER.is_match(path) {
            continue;
        } else if shadows(path, project) {
            "could be imported in place of the project's code"
        } else if !is_named_as_test(path) {
            "could become a part of the project: name it as a test"
        } else {
            continue;
        };
        return Err(format!("`{path}` {flaw}"));
    }
    Ok(())
}

/// Of what a command has made while it ran.
pub fn could_stand_in(path: &str, is_folder: bool, project: &Project) -> bool {
    match language::of(path) {
        _ if is_folder => project.changed.keys().any(|changed| stem(changed) == path && changed != path),
        Some("python" | "go" | "ruby" | "javascript") => shadows(path, project) || !is_named_as_test(path),
        _ => false,
    }
}

/// Whether the file, or a new folder above it, has the name of one of the project's modules.
fn shadows(path: &str, project: &Project) -> bool {
    let is_taken = |path: &str| project.modules.contains(stem(name_of(path)));
    let is_new = |folder: &str| !project.has_folder(folder) && !TEST_FOLDER.is_match(&format!("{}/", name_of(folder)));
    let mut folders = path.match_indices('/').map(|(at, _)| &path[..at]);
    // Each file in Cargo's `tests` is a crate of its own.
    !path.ends_with(".rs") && is_taken(path) || folders.any(|folder| is_new(folder) && is_taken(folder))
}

fn is_named_as_test(path: &str) -> bool {
    match language::of(path) {
        Some("go") => path.ends_with("_test.go"),
        // Python would prefer a `decimal.py` beside the test to its own.
        Some("python") => TEST_NAME.is_match(name_of(path)),
        _ => is_test(path),
    }
}
