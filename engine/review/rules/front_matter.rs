//! Parses the front matter of a rule file. It only resembles YAML: Cursor writes `globs: *.ts,*.tsx`, which no YAML
//! parser accepts.

use std::collections::HashMap;

use crate::review::Globs;

/// The keys under which the various assistants list a rule's files.
const GLOB_KEYS: [&str; 4] = ["applyTo", "paths", "globs", "fileMatchPattern"];

/// When a rule without globs applies.
#[derive(Clone, Copy)]
pub enum WithoutGlobs {
    /// To all files.
    Always,
    /// To all files, unless it says `alwaysApply: false`.
    UnlessDisabled,
    /// Only when someone asks for it, and so never in a review.
    OnRequest,
}

/// The globs of the files that a rule applies to; empty for all files. `None` if it applies only on request.
pub fn globs_of(text: &str, without_globs: WithoutGlobs) -> Option<Vec<String>> {
    let settings = settings(text);
    let has = |key: &str, wanted: &[&str]| {
        settings.get(key).is_some_and(|all| all.iter().any(|it| wanted.contains(&it.as_str())))
    };
    let written = GLOB_KEYS.iter().filter_map(|key| settings.get(key)).flatten();
    let mut globs: Vec<String> = written.flat_map(|glob| variants(glob)).collect();
    // Leading `!` patterns are meant as exceptions to the patterns after them.
    let exceptions = globs.iter().take_while(|glob| glob.starts_with('!')).count();
    globs.rotate_left(exceptions);
    let applies_by_default = match without_globs {
        WithoutGlobs::Always => true,
        WithoutGlobs::UnlessDisabled => !has("alwaysApply", &["false"]),
        WithoutGlobs::OnRequest => false,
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
        (!globs.is_empty() || applies_by_default).then_some(globs)
    }
}

/// The glob, and a variant with literal brackets: in `app/[id]/**` they are probably part of a folder's name.
fn variants(glob: &str) -> Vec<String> {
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
        let mut values = Globs::split(&value.replace(['"', '\''], ""));
        values.retain(|item| !matches!(item.as_str(), "" | "]" | "null" | ">" | "|"));
        settings.entry(key).or_default().extend(values);
    }
    settings
}
