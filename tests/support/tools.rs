//! Finds the outside tools that some tests need. A test skips without its tool, except in CI, where it fails.

use std::env;
use std::path::PathBuf;

/// Reports that the test leaves out a check, or with `CI=true` fails the test. Every skip goes through here.
#[track_caller]
pub fn skip(reason: &str) {
    let is_ci = env::var("CI").is_ok_and(|value| value == "true");
    assert!(!is_ci, "{reason}, and no test may skip with CI=true (see .ci/install-test-tools)");
    eprintln!("skipped: {reason} (see .ci/install-test-tools)");
}

/// The path that `.ci/install-test-tools` exports in this variable. Calls [`skip`] if the variable is not set.
#[track_caller]
pub fn tool_path(variable: &str) -> Option<String> {
    let path = env::var(variable).ok();
    if path.is_none() {
        skip(&format!("{variable} is not set"));
    }
    path
}

/// Whether the program is on `PATH`. Calls [`skip`] if it is not.
#[track_caller]
pub fn has_program(name: &str) -> bool {
    let is_installed = find_program(name).is_some();
    if !is_installed {
        skip(&format!("`{name}` is not installed"));
    }
    is_installed
}

pub(super) fn find_program(name: &str) -> Option<PathBuf> {
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(&file)).find(|path| path.is_file())
}
