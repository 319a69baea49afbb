//! `tools=edit`: writing, replacing and deleting, on an overlay.

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::overlay::Overlay;
use super::tool::{Tool, ToolContext, arguments};

pub static TOOLS: [Tool; 3] = [
    Tool {
        name: "replace",
        about: "Replace the text `old`, which must occur exactly once in the file, with `new`. Give no line numbers.",
        parameters: || texts(&["path", "old", "new"]),
        run: replace,
    },
    Tool {
        name: "write_file",
        about: "Create a file, or replace all of its text.",
        parameters: || texts(&["path", "text"]),
        run: write_file,
    },
    Tool { name: "delete_file", about: "Delete a file.", parameters: || texts(&["path"]), run: delete_file },
];

fn texts(names: &[&str]) -> Json {
    let properties: Json = names.iter().map(|name| (*name, json!({"type": "string"}))).collect();
    json!({"type": "object", "properties": properties, "required": names})
}

fn replace(context: &ToolContext, given: Json) -> Result<String, String> {
    #[derive(Deserialize)]
    struct Replace {
        path: String,
        #[serde(alias = "old_string", alias = "old_text")]
        old: String,
        #[serde(alias = "new_string", alias = "new_text")]
        new: String,
    }
    let Replace { path, old, new } = arguments(given)?;
    let (overlay, path) = open(context, &path)?;
    let text = overlay.text(&path)?.ok_or_else(|| missing(&path))?;
    let old = old.replace("\r\n", "\n");
    match text.matches(&old).count() {
        _ if old.is_empty() => Err("`old` is empty. Give the text to replace, or use `write_file`.".into()),
        0 => Err(format!("`old` is not in `{path}`. Read the file, and copy the text exactly, without line numbers.")),
        1 => overlay.set(&path, Some(&text.replacen(&old, &new, 1))).map(|()| format!("Edited `{path}`.")),
        count => Err(format!("`old` is in `{path}` {count} times. Give more of the text around it.")),
    }
}

fn write_file(context: &ToolContext, given: Json) -> Result<String, String> {
    #[derive(Deserialize)]
    struct Write {
        path: String,
        #[serde(alias = "content")]
        text: String,
    }
    let Write { path, text } = arguments(given)?;
    let (overlay, path) = open(context, &path)?;
    overlay.set(&path, Some(&text)).map(|()| format!("Wrote `{path}`."))
}

fn delete_file(context: &ToolContext, given: Json) -> Result<String, String> {
    #[derive(Deserialize)]
    struct Delete {
        path: String,
    }
    let Delete { path } = arguments(given)?;
    let (overlay, path) = open(context, &path)?;
    overlay.text(&path)?.ok_or_else(|| missing(&path))?;
    overlay.set(&path, None).map(|()| format!("Deleted `{path}`."))
}

fn open<'a>(context: &'a ToolContext, path: &str) -> Result<(&'a Overlay, String), String> {
    let overlay = context.overlay.as_deref().ok_or("You may not edit.")?;
    Ok((overlay, overlay.editable(path)?))
}

fn missing(path: &str) -> String {
    format!("There is no file `{path}`. Give its path from the repository's root.")
}
