//! `tools=read`: reading, listing and searching the snapshot.

use regex::Regex;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::tool::{MAX_RESULT_BYTES, Tool, ToolContext, arguments};
use crate::review::ground::named_in_tree;
use crate::review::{self, Globs, Side, encoding, text};
use crate::util::suggest;

/// How many lines or paths are returned when the model gives no range.
const PAGE: usize = 400;
const HITS: usize = 100;
/// One line of a minified file must not fill a request.
const MAX_LINE_BYTES: usize = 2000;
/// The bytes reserved for the note at the end of a page.
const NOTE_ROOM: usize = 1024;
const PARTIAL: &str = "(Only some files of this repository are available.)";

pub static TOOLS: [Tool; 3] = [
    Tool {
        name: "read_file",
        about: "Read a file as it is after the change, or a deleted one as it was, with line numbers.",
        parameters: || {
            let properties =
                json!({"path": {"type": "string"}, "start": {"type": "integer"}, "end": {"type": "integer"}});
            json!({"type": "object", "properties": properties, "required": ["path"]})
        },
        run: read_file,
    },
    Tool {
        name: "list_files",
        about: "List the repository's paths, or those in a folder or glob.",
        parameters: || json!({"type": "object", "properties": {"path": {"type": "string"}, "start": {"type": "integer"}}}),
        run: list_files,
    },
    Tool {
        name: "search",
        about: "Find lines that match a regular expression, in all files or in a folder or glob.",
        parameters: || {
            let properties = json!({"pattern": {"type": "string"}, "path": {"type": "string"}});
            json!({"type": "object", "properties": properties, "required": ["pattern"]})
        },
        run: search,
    },
];

/// A position in a file or list, from 1. Models write numbers as text too.
#[derive(Deserialize)]
#[serde(try_from = "Json")]
struct Position(usize);

impl TryFrom<Json> for Position {
    type Error = String;

    fn try_from(json: Json) -> Result<Self, String> {
        let number = json.as_str().map_or_else(|| json.to_string().parse(), str::parse::<usize>);
        number.map(|number| Self(number.max(1))).map_err(|_| format!("{json} is not a line number"))
    }
}

fn read_file(context: &ToolContext, given: Json) -> Result<String, String> {
    #[derive(Deserialize)]
    struct Read {
        path: String,
        start: Option<Position>,
        end: Option<Position>,
    }
    let Read { path, start, end } = arguments(given)?;
    let paths = context.tree.paths().map_err(|error| error.to_string())?;
    let missing = || noting_partial(context, format!("There is no file `{path}` in the repository."));
    let read = |path, side| context.tree.read(path, side).map_err(|error| error.to_string());
    let path = match named_in_tree(&path, &paths)[..] {
        // Try the path anyway: the file may be deleted, and a partial snapshot may have files that it cannot list.
        [] => &path,
        // Do not confuse a deleted file with a file of the same name in another folder.
        [other] if other != path && read(&path, Side::Old)?.is_some() => &path,
        [path] => path,
        ref several => return Err(format!("`{path}` could be {}.", suggest::listing(several))),
    };
    let (bytes, note) = match read(path, Side::New)? {
        Some(bytes) => (bytes, ""),
        None => (read(path, Side::Old)?.ok_or_else(missing)?, " (no longer there; as it was before the change)"),
    };
    let text = encoding::decode_unless_binary(&bytes).ok_or_else(|| format!("`{path}` is binary."))?;
    let lines = (1..).zip(text.lines()).map(|(number, line): (usize, _)| match line.len() {
        ..=MAX_LINE_BYTES => format!("{number:>4}   {line}"),
        bytes => format!("{number:>4}   {} (cut: the line has {bytes} bytes)", text::clip(line, MAX_LINE_BYTES)),
    });
    Ok(format!("=== {path}{note}\n{}", page(lines, text.lines().count(), "lines", start, end)?))
}

fn list_files(context: &ToolContext, given: Json) -> Result<String, String> {
    #[derive(Deserialize)]
    struct List {
        #[serde(alias = "glob")]
        path: Option<String>,
        start: Option<Position>,
    }
    let List { path, start } = arguments(given)?;
    let globs = globs(path)?;
    let paths = context.tree.paths().map_err(|error| error.to_string())?;
    let paths: Vec<_> = paths.iter().filter(|path| globs.as_ref().is_none_or(|globs| globs.matches(path))).collect();
    let listed = page(paths.iter().map(|path| path.to_string()), paths.len(), "files", start, None)?;
    Ok(noting_partial(context, listed))
}

fn search(context: &ToolContext, given: Json) -> Result<String, String> {
    #[derive(Deserialize)]
    struct Search {
        #[serde(alias = "query")]
        pattern: String,
        #[serde(alias = "glob")]
        path: Option<String>,
    }
    let Search { pattern, path } = arguments(given)?;
    let regex = Regex::new(&pattern).map_err(|error| format!("The pattern is not valid: {error}"))?;
    let found =
        review::search(&*context.tree, &regex, globs(path)?.as_ref(), HITS).map_err(|error| error.to_string())?;
    let mut lines: Vec<_> = found.hits.iter().map(|hit| format!("{}:{}: {}", hit.path, hit.line, hit.text)).collect();
    if lines.is_empty() {
        lines.push("(No matches.)".into());
    }
    if found.cut {
        lines.push(format!("(The first {HITS} matches; there are more. Narrow the pattern or the path.)"));
    }
    if found.unread > 0 {
        lines.push(format!("({} files could not be read.)", found.unread));
    }
    Ok(noting_partial(context, lines.join("\n")))
}

fn globs(path: Option<String>) -> Result<Option<Globs>, String> {
    let Some(path) = path.filter(|path| !path.trim().is_empty()) else { return Ok(None) };
    // `app/[id]` is far more often a folder's name than a character class.
    let literal = Globs::new([globset::escape(&path)]);
    Globs::new([&path, &globset::escape(&path)]).or(literal).map(Some).map_err(|error| error.to_string())
}

/// Adds a note if the snapshot is partial, so that a model does not conclude that a missing file does not exist.
fn noting_partial(context: &ToolContext, text: String) -> String {
    if context.tree.is_whole() { text } else { format!("{text}\n{PARTIAL}") }
}

/// The items from `start` to `end`, as many as fit, with a note on how to get the rest.
fn page(
    items: impl Iterator<Item = String>,
    total: usize,
    unit: &str,
    start: Option<Position>,
    end: Option<Position>,
) -> Result<String, String> {
    let start = start.map_or(1, |start| start.0);
    let end = end.map_or(start.saturating_add(PAGE - 1), |end| end.0);
    if total == 0 {
        return Ok(format!("(No {unit}.)"));
    } else if start > total {
        return Err(format!("There are only {total} {unit}."));
    } else if end < start {
        return Err("`end` is before `start`.".into());
    }
    let mut bytes = NOTE_ROOM;
    let fits = |item: &String| {
        bytes += item.len() + 1;
        bytes <= MAX_RESULT_BYTES
    };
    let mut shown: Vec<_> = items.take(end).skip(start - 1).take_while(fits).collect();
    let last = start - 1 + shown.len();
    let limit = if bytes > MAX_RESULT_BYTES { "; a result holds 256 KiB" } else { "" };
    if last < total {
        shown.push(format!("(Showing {start}-{last} of {total} {unit}{limit}. Go on with start={}.)", last + 1));
    } else if start > 1 {
        shown.push(format!("(Showing {start}-{last} of {total} {unit}.)"));
    }
    Ok(shown.join("\n"))
}
