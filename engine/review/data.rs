//! Which changed files are data, by their names, their content and their size.

use std::collections::HashMap;

use serde_json::{Map, Value as Json};

use super::{ChangedFile, FileStatus, Hunk, Line, LineKind};

/// Up to these sizes a diff is read like any other. The less an ending tells, the larger the size.
const SMALL_TABLE_BYTES: usize = 32 << 10;
const SMALL_RECORDS_BYTES: usize = 64 << 10;
const SMALL_DOCUMENT_BYTES: usize = 256 << 10;
const SMALL_SETTINGS_BYTES: usize = 1 << 20;
/// Where a change's small tables are together more than this, only the tiny ones are read.
const ALL_TABLES_BYTES: usize = 64 << 10;
const TINY_TABLE_BYTES: usize = 4 << 10;
/// Lines above a table's rows. A sample shows them.
const HEADER_LINES: usize = 5;
const FEWEST_RECORDS: usize = 100;

const TABLE_ENDINGS: [&str; 21] = [
    "arff", "csv", "dat", "fasta", "fastq", "geojson", "gpx", "har", "jsonl", "kml", "lcov", "log", "map", "ndjson",
    "obj", "ply", "psv", "stl", "svg", "topojson", "tsv",
];
/// However large they are, these say what is installed or run.
const MANIFESTS: [&str; 7] =
    ["package.json", "composer.json", "deno.json", "pom.xml", "cmakelists.txt", "action.yml", "action.yaml"];
/// Parts of the names of JSON, XML and YAML files that a program may obey. It takes more for these to count as data.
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

/// Marks the data that takes a look at the content, or at the whole change, to tell. `new_text` gives a file's text.
pub fn mark(files: &mut [ChangedFile], new_text: &mut dyn FnMut(&str) -> Option<String>) {
    let mut small = Vec::new();
    for file in files.iter_mut().filter(|file| !file.named && !file.generated && !file.is_data()) {
        let Some(ending) = ending(file) else { continue };
        let size = size(file.lines());
        let most = match ending.as_str() {
            ending if TABLE_ENDINGS.contains(&ending) => SMALL_TABLE_BYTES,
            _ if size <= TINY_TABLE_BYTES => continue,
            _ if matches!(file.language.as_deref(), None | Some("text")) && is_table(file) => SMALL_TABLE_BYTES,
            "json" if is_settings(file) && size <= SMALL_DOCUMENT_BYTES => continue,
            "json" if has_records(file, size, new_text) => SMALL_RECORDS_BYTES,
            _ => continue,
        };
        if size > most { file.data = true } else { small.push((size, file)) }
    }
    if small.iter().map(|(size, _)| size).sum::<usize>() > ALL_TABLES_BYTES {
        small.into_iter().for_each(|(size, file)| file.data = size > TINY_TABLE_BYTES);
    }
}

impl ChangedFile {
    pub(super) fn is_data(&self) -> bool {
        let statements = || self.sql_lines().filter(|(_, is_row)| !is_row).map(|(line, _)| line);
        let small = match ending(self).as_deref() {
            _ if self.data => return true,
            Some(ending) if TABLE_ENDINGS.contains(&ending) => SMALL_TABLE_BYTES,
            Some(_) if is_settings(self) => SMALL_SETTINGS_BYTES,
            Some("golden" | "json" | "po" | "pot" | "snap" | "txt" | "xml") => SMALL_DOCUMENT_BYTES,
            Some("sql") if size(statements()) <= SMALL_TABLE_BYTES => SMALL_DOCUMENT_BYTES,
            Some("yaml" | "yml") => SMALL_SETTINGS_BYTES,
            _ => return false,
        };
        size(self.lines()) > small
    }

    /// Each line, and whether as SQL it only holds a table's values.
    pub(super) fn sql_lines(&self) -> impl Iterator<Item = (&Line, bool)> {
        self.hunks.iter().flat_map(|hunk| {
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
}

/// What ends the rows of PostgreSQL's `COPY … FROM stdin`.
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

fn name(file: &ChangedFile) -> String {
    file.path.rsplit('/').next().unwrap_or_default().to_ascii_lowercase()
}

/// In lower case. `None` for a file that is never data.
fn ending(file: &ChangedFile) -> Option<String> {
    let name = name(file);
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    let is_list = ["requirements", "constraints"].iter().any(|start| name.starts_with(start)) && ending == "txt";
    let is_manifest = is_list
        || MANIFESTS.contains(&name.as_str())
        || file.path.starts_with(".git") && matches!(ending, "yml" | "yaml");
    (!is_manifest).then(|| ending.into())
}

fn is_settings(file: &ChangedFile) -> bool {
    let name = name(file);
    [".json", ".xml", ".yaml", ".yml"].iter().any(|ending| name.ends_with(ending))
        && (SETTINGS.iter().any(|part| name.contains(part)) || file.path.starts_with(".git"))
}

/// Below a header, every changed line holds only numbers, or one word, or a number and then as many columns as the others.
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
                && ['\t', ',', ';', '|'].into_iter().any(|mark| have_columns(rows.clone(), mark, 3)))
}

fn fields(row: &str) -> impl Iterator<Item = &str> {
    row.split([' ', '\t', ',', ';', '|']).filter(|field| !field.is_empty())
}

fn have_columns<'r>(rows: impl Iterator<Item = &'r str>, mark: char, fewest: usize) -> bool {
    let mut counts = rows.map(|row| row.split(mark).count());
    counts.next().is_some_and(|first| first >= fewest && counts.all(|count| count == first))
}

/// Whether it is one JSON array of many objects, most of which have the same keys.
fn has_records(file: &ChangedFile, size: usize, new_text: &mut dyn FnMut(&str) -> Option<String>) -> bool {
    let text = match file.status {
        FileStatus::Added => Some(file.lines().map(|line| line.text.as_str()).collect()),
        // To read it may take a request to a forge.
        _ if size > SMALL_RECORDS_BYTES => new_text(&file.path),
        _ => None,
    };
    let items: Vec<Json> = text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
    let mut alike = HashMap::<Vec<&String>, usize>::new();
    for keys in items.iter().filter_map(Json::as_object).map(Map::keys) {
        *alike.entry(keys.collect()).or_default() += 1;
    }
    alike.into_values().any(|count| count >= FEWEST_RECORDS && count * 2 > items.len())
}
