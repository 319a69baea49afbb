//! The settings between `---` lines at the top of a rule. They only look like YAML: Cursor writes `globs: *.ts,*.tsx`,
//! which no YAML parser takes.

use std::collections::HashMap;

use crate::review::Globs;

/// The keys under which one assistant or another names a rule's files.
const GLOB_KEYS: [&str; 4] = ["applyTo", "paths", "globs", "fileMatchPattern"];

/// What a rule means that names no files.
#[derive(Clone, Copy)]
pub enum WithoutGlobs {
    /// It holds for all.
    Holds,
    /// The same, unless it says `alwaysApply: false`.
    HoldsUnlessOff,
    /// It waits to be asked for.
    Waits,
}

/// The globs of the files that a rule is for, with none for all files. `None` for a rule that waits to be asked for.
pub fn globs_of(text: &str, without_globs: WithoutGlobs) -> Option<Vec<String>> {
    let settings = settings(text);
    let has = |key: &str, wanted: &[&str]| {
        settings.get(key).is_some_and(|all| all.iter().any(|it| wanted.contains(&it.as_str())))
    };
    let written = GLOB_KEYS.iter().filter_map(|key| settings.get(key)).flatten();
    let mut globs: Vec<String> = written.flat_map(|glob| readings(glob)).collect();
    // Exceptions that come first are exceptions from what follows.
    let exceptions = globs.iter().take_while(|glob| glob.starts_with('!')).count();
    globs.rotate_left(exceptions);
    let holds_by_default = match without_globs {
        WithoutGlobs::Holds => true,
        WithoutGlobs::HoldsUnlessOff => !has("alwaysApply", &["false"]),
        WithoutGlobs::Waits => false,
    };
    if has("excludeAgent", &["code-review"])
        || has("trigger", &["manual", "model_decision"])
        || has("inclusion", &["manual", "auto"])
        || has("type", &["manual", "agent_requested"])
    {
        None
    } else if has("alwaysApply", &["true"]) || has("trigger", &["always_on"]) || has("inclusion", &["always"]) {
        Some(Vec::new())
    } else {
        (!globs.is_empty() || holds_by_default).then_some(globs)
    }
}

/// In `app/[id]/**`, the brackets are more likely a folder's name than a choice of letters.
fn readings(glob: &str) -> Vec<String> {
    let literal = (glob.contains('[') && !glob.contains('\\')).then(|| glob.replace('[', "\\[").replace(']', "\\]"));
    [glob.to_owned()].into_iter().chain(literal).collect()
}

/// Each key's values, whether they are written with commas, in brackets or as a list of lines.
fn settings(text: &str) -> HashMap<&str, Vec<String>> {
    let mut lines = text.trim_start().lines().map(str::trim_end);
    let mut settings = HashMap::<_, Vec<_>>::new();
    let mut key = "";
    if lines.next() != Some("---") {
        return settings;
    }
    for line in lines.take_while(|line| *line != "---").filter(|line| !line.trim_start().starts_with('#')) {
        let line = line.split(" #").next().unwrap_or(line);
        let value = match line.split_once(':').filter(|_| line.starts_with(char::is_alphabetic)) {
            Some((name, value)) => {
                key = name.trim();
                value.trim()
            }
            None => line.trim().trim_start_matches("- "),
        };
        let value = value.strip_prefix('[').map_or(value, |inner| inner.strip_suffix(']').unwrap_or(inner));
        // Between double quotes, YAML writes a backslash twice.
        let value = if value.contains('"') { value.replace("\\\\", "\\") } else { value.into() };
        let values = Globs::split(&value.replace(['"', '\''], "")).into_iter();
        settings
            .entry(key)
            .or_default()
            .extend(values.filter(|item| !matches!(item.as_str(), "" | "]" | "null" | ">" | "|")));
    }
    settings
}
