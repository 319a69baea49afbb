//! Generates the manual's page on filters, tests and functions from their tables.

use super::builtin::FILTERS;
use super::predicates::{FUNCTIONS, TESTS, VOTE_FUNCTIONS};
use super::table::Filter;

const INTRODUCTION: &str = "\
# Filters, tests and functions

What an [expression](expressions.md) can call. This page is the output of `moot reference filters`.

Write `value | FILTER`, `value is TEST` or `FUNCTION(…)`. A parameter in `[ ]` may be left out, and one with `=` is given by
name. moot's own filters read `none` as an empty list or text. [Expressions](expressions.md#filters) explains paths, globs,
and when two findings are the same.
";

pub fn reference() -> String {
    let mut page = INTRODUCTION.to_owned();
    for (table, columns) in [
        (&FILTERS, "filter | takes | gives"),
        (&TESTS, "test | takes | holds when"),
        (&FUNCTIONS, "function | gives"),
        (&VOTE_FUNCTIONS, "function | gives"),
    ] {
        let rule = " --- |".repeat(columns.split('|').count());
        for (title, entries) in table.groups {
            page += &format!("\n## {title}\n\n| {columns} |\n|{rule}\n");
            page.extend(entries.iter().map(|entry| row(entry, columns.contains("takes"))));
        }
    }
    page
}

fn row(entry: &Filter, has_input: bool) -> String {
    let aliases: String = entry.names().skip(1).map(|alias| format!(", `{alias}`")).collect();
    let input = if has_input { format!(" {} |", entry.input.noun()) } else { String::new() };
    format!("| `{}`{aliases} |{input} {} |\n", entry.usage(), entry.about)
}
