//! Escapes text so that it cannot control a terminal, or a CI runner that reads the log.

use std::borrow::Cow;

use serde::Serialize;

use crate::review::text::is_active;

/// What a GitHub Actions runner obeys after `::` at the start of a line.
const LOG_COMMANDS: [&str; 16] = [
    "add-mask",
    "add-matcher",
    "add-path",
    "debug",
    "echo",
    "endgroup",
    "error",
    "group",
    "internal-set-repo-path",
    "notice",
    "remove-matcher",
    "save-state",
    "set-env",
    "set-output",
    "stop-commands",
    "warning",
];

/// Control characters and bidirectional overrides become visible, and log commands are broken up.
pub fn for_terminal(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) && !text.contains("::") && !text.contains("##") {
        return text.into();
    }
    let visible: String = text.replace("\r\n", "\n").chars().map(visible).collect();
    let lines = visible.split_inclusive('\n').map(|line| match line.trim_start().strip_prefix("::") {
        Some(rest) if is_log_command(rest) => line.replacen("::", ": :", 1),
        _ => line.into(),
    });
    lines.collect::<String>().replace("##[", "## [").replace("##vso[", "## vso[").into()
}

/// JSON that is safe to print to a terminal or a log, and that still parses to the same value.
pub fn inert_json(value: &impl Serialize) -> String {
    inert(&serde_json::to_string_pretty(value).unwrap_or_default())
}

/// Like `inert_json`, but on one line, and with nothing that could end a `<script>`.
pub(super) fn embedded_json(value: &impl Serialize) -> String {
    inert(&serde_json::to_string(value).unwrap_or_default()).replace('<', "\\u003c")
}

fn inert(json: &str) -> String {
    let mut inert = String::with_capacity(json.len());
    for character in json.chars() {
        let is_unseen = matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}' | '\u{2029}');
        let opens_command = character == '[' && (inert.ends_with("##") || inert.ends_with("##vso"));
        if is_active(character) || is_unseen || opens_command {
            inert += &format!("\\u{:04x}", u32::from(character));
        } else {
            inert.push(character);
        }
    }
    inert
}

/// Breaks up Markdown links and images, which some viewers render even in plain text.
pub(super) fn without_links(text: &str) -> String {
    text.replace("](", "] (")
}

fn is_log_command(text: &str) -> bool {
    let name = text.split([' ', ':']).next().unwrap_or_default();
    LOG_COMMANDS.iter().any(|command| command.eq_ignore_ascii_case(name))
}

fn visible(character: char) -> char {
    const CONTROL_PICTURES: u32 = 0x2400;
    match character {
        _ if !is_active(character) => character,
        '\0'..' ' => char::from_u32(CONTROL_PICTURES + u32::from(character)).unwrap_or(char::REPLACEMENT_CHARACTER),
        _ => char::REPLACEMENT_CHARACTER,
    }
}
