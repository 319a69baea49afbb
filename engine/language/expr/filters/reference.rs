//! Generates the manual's page on filters, tests and functions from their tables.

use super::signature::Signature;
use super::{builtin, findings, lists, predicates, sameness, text};

const INTRODUCTION: &str = "\
# Filters, tests and functions

What an [expression](expressions.md) can call. This page is the output of `moot reference filters`.

Write `value | FILTER`, `value is TEST` or `FUNCTION(…)`. A parameter in `[ ]` may be left out, and one with `=` is given by
name. moot's own filters read `none` as an empty list or text. [Expressions](expressions.md#filters) explains paths, globs,
and when two findings are the same.
";

pub fn reference() -> String {
    let sections = [
        ("For lists", "filter | takes | gives", lists::FILTERS),
        ("For findings", "filter | takes | gives", findings::FILTERS),
        ("For telling findings apart", "filter | takes | gives", sameness::FILTERS),
        ("For text", "filter | takes | gives", text::FILTERS),
        ("MiniJinja's filters", "filter | takes | gives", builtin::FILTERS),
        ("Tests", "test | takes | holds when", predicates::TEST_ENTRIES),
        ("Functions", "function | gives", predicates::FUNCTION_ENTRIES),
        ("In a vote's rules", "function | gives", predicates::VOTE_ENTRIES),
    ];
    let sections = sections.map(|(title, columns, entries)| {
        let rule = " --- |".repeat(columns.split('|').count());
        let rows: String = entries.iter().map(|entry| row(&entry.signature, columns.contains("takes"))).collect();
        format!("\n## {title}\n\n| {columns} |\n|{rule}\n{rows}")
    });
    INTRODUCTION.to_owned() + &sections.concat()
}

fn row(entry: &Signature, has_input: bool) -> String {
    let aliases: String = entry.names().skip(1).map(|alias| format!(", `{alias}`")).collect();
    let input = if has_input { format!(" {} |", entry.input.noun()) } else { String::new() };
    format!("| `{}`{aliases} |{input} {} |\n", entry.usage(), entry.about)
}
