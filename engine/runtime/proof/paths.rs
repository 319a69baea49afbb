//! Tells from a path whether a file is a test.

use crate::review::{file_name, language};
use crate::util::pattern::Pattern;

pub static TEST_NAME: Pattern =
    Pattern::new(r"(?i:(^|[_.-])(tests?|spec|prove|repro|regression|check)[_.\d-]|proof)|(Tests?|Spec)\.");
pub static TEST_FOLDER: Pattern = Pattern::new(r"(?i)(^|/)(tests?|specs?|__tests__|testdata|fixtures|t)/");
static TEST_CASES: Pattern = Pattern::new(r"^test_|^conftest\.py$|[_.](test|spec)\.");

pub fn is_test(path: &str) -> bool {
    TEST_FOLDER.is_match(path) || TEST_NAME.is_match(file_name(path))
}

/// Whether the path is a test or test data that is not compiled together with the project's code.
pub fn is_separate_test(path: &str) -> bool {
    match language::of(path) {
        Some("go") => false,
        Some("rust") => TEST_FOLDER.is_match(path) && !path.split('/').any(|folder| folder == "src"),
        _ => TEST_FOLDER.is_match(path) || TEST_CASES.is_match(file_name(path)),
    }
}

/// A name without its extension, as an import spells it.
pub fn stem(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
