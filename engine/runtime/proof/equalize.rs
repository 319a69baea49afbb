//! Makes the text of two versions of a project look alike, without changing their behaviour.
//!
//! Each file gets the other version's text as a comment. A test that runs the code has the same results as before. A
//! test that searches, counts or hashes the files, or asks git about them, can no longer tell the versions apart.

use super::paths::stem;
use super::project::{Project, Version};
use crate::review::{Side, file_name, language};

enum Comments {
    /// `//` and `/* */`.
    LikeC,
    Python,
    Line(&'static str),
}

pub fn apply(project: &Project, mut one: Version, mut other: Version) -> (Version, Version) {
    for (path, file) in &project.changed {
        let content = |version: &Version| match version.edits.get(path) {
            Some(edited) => edited.clone(),
            None => if version.side == Side::Old { &file.old } else { &file.new }.as_deref().map(<[u8]>::to_vec),
        };
        let contents = [content(&one), content(&other)];
        if contents[0] == contents[1] {
            continue;
        } else if is_prose(path) {
            other.edits.insert(path.clone(), contents[0].clone());
            continue;
        }
        let Some(comments) = comments(path) else { continue };
        let [Ok(first), Ok(second)] = contents.each_ref().map(|it| str::from_utf8(it.as_deref().unwrap_or_default()))
        else {
            continue;
        };
        if contents.iter().all(Option::is_some) || may_be_empty(path) {
            one.edits.insert(path.clone(), Some(comments.mix(first, second).into_bytes()));
            other.edits.insert(path.clone(), Some(comments.mix(second, first).into_bytes()));
        }
    }
    (one, other)
}

fn is_prose(path: &str) -> bool {
    matches!(language::of(path), Some("markdown" | "restructuredtext" | "asciidoc"))
        || ["CHANGES", "CHANGELOG", "NEWS", "README"].contains(&file_name(path).trim_end_matches(".txt"))
}

/// Whether a version that lacks this file can safely be given one with only comments.
fn may_be_empty(path: &str) -> bool {
    matches!(language::of(path), Some("python" | "javascript" | "ruby" | "shell"))
        && !["__init__", "index"].contains(&stem(file_name(path)))
}

fn comments(path: &str) -> Option<Comments> {
    Some(match language::of(path)? {
        "c" | "cpp" | "csharp" | "dart" | "go" | "groovy" | "java" | "javascript" | "kotlin" | "objective-c"
        | "protobuf" | "rust" | "scala" | "solidity" | "swift" | "typescript" => Comments::LikeC,
        "python" => Comments::Python,
        "cmake" | "elixir" | "julia" | "make" | "perl" | "r" | "ruby" | "shell" | "toml" | "yaml" => {
            Comments::Line("#")
        }
        "haskell" | "lua" | "sql" => Comments::Line("--"),
        "zig" => Comments::Line("//"),
        _ => return None,
    })
}

impl Comments {
    fn mix(&self, own: &str, other: &str) -> String {
        // Go treats these as directives, even inside a comment.
        let lines = other.lines().filter(|line| !line.contains("//go:") && !line.contains("+build"));
        let lines: Vec<_> = lines.map(|line| line.trim_start_matches('\u{feff}')).collect();
        let (mark, below) = match self {
            Self::LikeC => ("//", format!("/*\n{}\n*/", lines.join("\n").replace("*/", "* /").replace("/*", "/ *"))),
            Self::Python => ("#", format!("r'''\n{}\n'''", lines.join("\n").replace("''", "' ' "))),
            Self::Line(mark) => (*mark, lines.iter().map(|line| format!("{mark} {line}\n")).collect()),
        };
        // An extra line at the top shifts all line numbers. A byte order mark or a shebang must stay above it.
        let stays_first = |line: &&str| line.starts_with(['\u{feff}', '#']) && line.ends_with('\n');
        let top: usize = own.split_inclusive('\n').take(2).take_while(stays_first).map(str::len).sum();
        format!("{}{mark} .\n{}\n\n{below}\n", &own[..top], &own[top..])
    }
}
