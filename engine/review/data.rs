//! Decides which changed files are data rather than code, by name, content and size.

use std::collections::HashMap;

use serde_json::{Map, Value as Json};

use super::{ChangedFile, FileStatus, Hunk, Line, LineKind, file_name};

/// A diff up to these sizes is shown whole. The less certain the file's extension is, the higher the size.
const SMALL_TABLE_BYTES: usize = 32 << 10;
const SMALL_RECORDS_BYTES: usize = 64 << 10;
const SMALL_DOCUMENT_BYTES: usize = 256 << 10;
const SMALL_SETTINGS_BYTES: usize = 1 << 20;
/// If a change's small tables add up to more than this, only the tiny ones are shown whole.
const ALL_TABLES_BYTES: usize = 64 << 10;
const TINY_TABLE_BYTES: usize = 4 << 10;
/// How many lines may precede a table's rows. A sample shows them.
const HEADER_LINES: usize = 5;
const MIN_RECORDS: usize = 100;

const TABLE_EXTENSIONS: [&str; 21] = [
    "arff", "csv", "dat", "fasta", "fastq", "geojson", "gpx", "har", "jsonl", "kml", "lcov", "log", "map", "ndjson",
    "obj", "ply", "psv", "stl", "svg", "topojson", "tsv",
];
/// These files decide what is installed or run, so they are never data.
const MANIFESTS: [&str; 7] =
    ["package.json", "composer.json", "deno.json", "pom.xml", "cmakelists.txt", "action.yml", "action.yaml"];
/// Parts of the names of JSON, XML and YAML settings files. Such files must be larger to count as data.
const SETTINGS: [&str; 13] = [
    "config",
    "conf.",
    "setting",
    "schema",
    "openapi",
    "swagger",
    "policy",
    "policies",
    "rules",
    "permission",
    "route",
    "redirect",
    "manifest",
];

/// Marks the files that only their content, or the change as a whole, shows to be data. `new_text` reads a file.
pub fn mark(files: &mut [ChangedFile], new_text: &mut dyn FnMut(&str) -> Option<String>) {
    let mut small = Vec::new();
    for file in files.iter_mut().filter(|file| !file.named && !file.generated && !is_data(file)) {
        let Some(extension) = extension(file) else { continue };
        let size = size(file.lines());
        let max = match extension.as_str() {
            extension if TABLE_EXTENSIONS.contains(&extension) => SMALL_TABLE_BYTES,
            _ if size <= TINY_TABLE_BYTES => continue,
            _ if matches!(file.language.as_deref(), None | Some("text")) && is_table(file) => SMALL_TABLE_BYTES,
            "json" if is_settings(file) && size <= SMALL_DOCUMENT_BYTES => continue,
            "json" if has_records(file, size, new_text) => SMALL_RECORDS_BYTES,
            _ => continue,
        };
        if size > max { file.data = true } else { small.push((size, file)) }
    }
    if small.iter().map(|(size, _)| size).sum::<usize>() > ALL_TABLES_BYTES {
        small.into_iter().for_each(|(size, file)| file.data = size > TINY_TABLE_BYTES);
    }
}

pub fn is_data(file: &ChangedFile) -> bool {
    let statements = || sql_lines(file).filter(|(_, is_row)| !is_row).map(|(line, _)| line);
    let small = match extension(file).as_deref() {
        _ if file.data => return true,
        Some(extension) if TABLE_EXTENSIONS.contains(&extension) => SMALL_TABLE_BYTES,
        Some(_) if is_settings(file) => SMALL_SETTINGS_BYTES,
        Some("golden" | "json" | "po" | "pot" | "snap" | "txt" | "xml") => SMALL_DOCUMENT_BYTES,
        Some("sql") if size(statements()) <= SMALL_TABLE_BYTES => SMALL_DOCUMENT_BYTES,
        Some("yaml" | "yml") => SMALL_SETTINGS_BYTES,
        _ => return false,
    };
    size(file.lines()) > small
}

/// Each line of the diff, and whether, read as SQL, it only holds a table's values.
pub fn sql_lines(file: &ChangedFile) -> impl Iterator<Item = (&Line, bool)> {
    file.hunks.iter().flat_map(|hunk| {
        let mut is_copying = starts_within_copy(hunk);
        hunk.lines.iter().map(move |line| {
            let text = line.text.trim();
            is_copying &= text != END_OF_COPY;
            let is_row = is_copying
                || starts_with(text, "insert into")
                || text.starts_with(|c: char| c == '(' || c.is_ascii_digit());
            is_copying |= starts_with(text, "copy ") && text.to_ascii_lowercase().contains(" from stdin");
            (line, is_row)
        })
    })
}

/// The line that ends the rows of PostgreSQL's `COPY … FROM stdin`.
const END_OF_COPY: &str = "\\.";

fn starts_within_copy(hunk: &Hunk) -> bool {
    let rows = hunk.lines.iter().map(|line| line.text.as_str()).take_while(|text| *text != END_OF_COPY);
    hunk.new_start > 1 && rows.clone().all(|row| !row.starts_with('\t')) && have_columns(rows, '\t', 2)
}

fn starts_with(text: &str, start: &str) -> bool {
    text.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start))
}

pub fn size<'l>(lines: impl Iterator<Item = &'l Line>) -> usize {
    lines.map(|line| line.text.len() + 1).sum()
}

/// The file's extension in lower case. `None` for a file that is never data.
fn extension(file: &ChangedFile) -> Option<String> {
    let name = file_name(&file.path).to_ascii_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_list = ["requirements", "constraints"].iter().any(|start| name.starts_with(start)) && extension == "txt";
    let is_manifest = is_list
        || MANIFESTS.contains(&name.as_str())
        || file.path.starts_with(".git") && matches!(extension, "yml" | "yaml");
    (!is_manifest).then(|| extension.into())
}

fn is_settings(file: &ChangedFile) -> bool {
    let name = file_name(&file.path).to_ascii_lowercase();
    [".json", ".xml", ".yaml", ".yml"].iter().any(|extension| name.ends_with(extension))
        && (SETTINGS.iter().any(|part| name.contains(part)) || file.path.starts_with(".git"))
}

/// Whether all changed lines below the header are numbers, or single words, or equally wide rows that start with a
/// number.
fn is_table(file: &ChangedFile) -> bool {
    let is_below_header = |line: &&Line| line.new.or(line.old).is_some_and(|number| number as usize > HEADER_LINES);
    let changed: Vec<_> = file.lines().filter(|line| line.kind != LineKind::Context).filter(is_below_header).collect();
    let rows = changed.iter().map(|line| line.text.as_str()).filter(|row| !row.trim().is_empty());
    let is_number = |field: &str| field == "NA" || field.parse::<f64>().is_ok();
    let is_word = |row: &str| row.trim_end().chars().all(|c| c.is_alphanumeric() || "_-'".contains(c));
    rows.clone().next().is_some()
        && (rows.clone().all(|row| fields(row).all(is_number))
            || rows.clone().all(is_word)
            || rows.clone().all(|row| fields(row).next().is_some_and(is_number))
                && ['\t', ',', ';', '|'].into_iter().any(|separator| have_columns(rows.clone(), separator, 3)))
}

fn fields(row: &str) -> impl Iterator<Item = &str> {
    row.split([' ', '\t', ',', ';', '|']).filter(|field| !field.is_empty())
}

fn have_columns<'r>(rows: impl Iterator<Item = &'r str>, separator: char, min: usize) -> bool {
    let mut counts = rows.map(|row| row.split(separator).count());
    counts.next().is_some_and(|first| first >= min && counts.all(|count| count == first))
}

/// Whether the file is one JSON array of many objects, most of which have the same keys.
fn has_records(file: &ChangedFile, size: usize, new_text: &mut dyn FnMut(&str) -> Option<String>) -> bool {
    let text = match file.status {
        FileStatus::Added => Some(file.lines().map(|line| line.text.as_str()).collect()),
        // Reading the file may take a request to a forge, so it is done only for a large diff.
        _ if size > SMALL_RECORDS_BYTES => new_text(&file.path),
        _ => None,
    };
    let items: Vec<Json> = text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
    let mut alike = HashMap::<Vec<&String>, usize>::new();
    for keys in items.iter().filter_map(Json::as_object).map(Map::keys) {
        *alike.entry(keys.collect()).or_default() += 1;
    }
    alike.into_values().any(|count| count >= MIN_RECORDS && count * 2 > items.len())
}
