//! Checks where a test may put its files, so that no tool or import mistakes one for part of the project.

use super::paths::{TEST_FOLDER, TEST_NAME, is_test, stem};
use super::project::Project;
use super::test::Test;
use crate::review::{file_name, language};
use crate::util::pattern::Pattern;

/// Paths that tools load automatically, or search for dependencies.
static LOADED: Pattern = Pattern::new(
    r"(?x) (^|/) ( \. | (node_modules|vendor|deps|venv|env|target|__mocks__|__pycache__)(/|$) )
    | (^|/) (conftest\.py | \w+customize\.py | package\.json | [jt]sconfig.* | Cargo\.toml | build\.rs | go\.(mod|work)
        | pyproject\.toml | setup\.cfg | (pytest|tox)\.ini | .*\.config\.\w+ | .*\.pth) $",
);

pub fn check(test: &Test, project: &Project) -> Result<(), String> {
    if test.files.is_empty() && project.edits_compiled_tests() {
        return Err("it could run a test that the change edits, so it needs a file of its own".into());
    }
    for file in &test.files {
        let path = file.path.as_str();
        let is_odd = |part: &str| part.is_empty() || part.contains(|it: char| it.is_control() || it == '\\');
        let is_empty_package = file_name(path) == "__init__.py" && file.content.trim().is_empty();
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

/// Whether a file or folder that the test created while running could be loaded instead of the project's code.
pub fn could_replace_code(path: &str, is_folder: bool, project: &Project) -> bool {
    match language::of(path) {
        _ if is_folder => project.changed.keys().any(|changed| stem(changed) == path && changed != path),
        Some("python" | "go" | "ruby" | "javascript") => shadows(path, project) || !is_named_as_test(path),
        _ => false,
    }
}

/// Whether the file, or a new folder above it, has the name of one of the project's modules.
fn shadows(path: &str, project: &Project) -> bool {
    let is_taken = |path: &str| project.modules.contains(stem(file_name(path)));
    let is_new =
        |folder: &str| !project.has_folder(folder) && !TEST_FOLDER.is_match(&format!("{}/", file_name(folder)));
    let mut folders = path.match_indices('/').map(|(at, _)| &path[..at]);
    // Each file in Cargo's `tests` is a crate of its own.
    !path.ends_with(".rs") && is_taken(path) || folders.any(|folder| is_new(folder) && is_taken(folder))
}

fn is_named_as_test(path: &str) -> bool {
    match language::of(path) {
        Some("go") => path.ends_with("_test.go"),
        // Python would prefer a `decimal.py` beside the test to its own.
        Some("python") => TEST_NAME.is_match(file_name(path)),
        _ => is_test(path),
    }
}
