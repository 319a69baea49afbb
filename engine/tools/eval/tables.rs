//! The results as tables, which the terminal and the page both show.

use serde::Serialize;

use super::bootstrap::Estimate;
use super::record::{PartKind, Review};
use super::score::{Contribution, Measures, Results, Score};
use crate::review::text;

const MAX_FAILURE_BYTES: usize = 200;

#[derive(Serialize)]
pub struct Table {
    title: String,
    note: &'static str,
    head: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    fn new(title: &str, note: &'static str, head: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Self {
        Self { title: title.into(), note, head: head.iter().map(|it| (*it).into()).collect(), rows: rows.collect() }
    }

    fn markdown(&self) -> String {
        let escape = |row: &Vec<String>| row.iter().map(|cell| escaped(cell)).collect::<Vec<_>>();
        let mut rows: Vec<_> = [&self.head].into_iter().chain(&self.rows).map(escape).collect();
        let width = |at| rows.iter().filter_map(|row| row.get(at)).map(|it: &String| it.chars().count()).max();
        let widths: Vec<usize> = (0..self.head.len()).map(|at| width(at).unwrap_or_default()).collect();
        rows.insert(1, widths.iter().map(|width| "-".repeat(*width)).collect());
        let line = |row: &Vec<String>| {
            row.iter().zip(&widths).map(|(cell, width)| format!("| {cell:width$} ")).collect::<String>() + "|\n"
        };
        format!("\n## {}\n\n{}\n{}\n", escaped(&self.title), rows.iter().map(line).collect::<String>(), self.note)
    }
}

/// The columns are aligned, so that the Markdown is also readable as plain text.
pub fn markdown(results: &Results) -> String {
    let summary: Vec<String> = summary(results).iter().map(|line| escaped(line)).collect();
    let tables: String = tables(results).iter().map(Table::markdown).collect();
    format!("# Evaluation on {}\n\n{}\n{}", escaped(&results.method.suite), summary.join("\n"), tables.trim_end())
}

fn escaped(text: &str) -> String {
    let line = text::one_line(text);
    ["\\", "|", "`", "<", "*", "[", "@"].iter().fold(line, |line, mark| line.replace(mark, &format!("\\{mark}")))
}

/// Sentences that say how the results were measured.
pub fn summary(results: &Results) -> Vec<String> {
    let Results { method, cases, clean_cases, missing, .. } = results;
    let models: std::collections::BTreeSet<&str> =
        results.scores.iter().flat_map(|score| &score.models).map(String::as_str).collect();
    let judged = method.judge.as_ref().map(|judge| format!(", then by the judge {judge}")).unwrap_or_default();
    let lines = [
        (*missing > 0).then(|| format!("Incomplete: {missing} of {} reviews are not scored.", method.planned)),
        Some(format!("Cases: {} with defects, {clean_cases} clean. Repeats: {}.", cases - clean_cases, method.repeats)),
        (!models.is_empty()).then(|| format!("Models: {}.", Vec::from_iter(models).join(", "))),
        (results.reviews.iter().any(|review| review.is_estimated)).then(|| {
            "The host's tokens are estimates, its dollars are not counted, and its seconds include all waiting.".into()
        }),
        Some(format!("Findings from level {} up, matched by place (±{}){judged}.", method.level.name(), method.slack)),
        (!method.about.is_empty()).then(|| method.about.clone()),
    ];
    lines.into_iter().flatten().collect()
}

/// The tables that have at least one row.
pub fn tables(results: &Results) -> Vec<Table> {
    let scores = || results.scores.iter();
    let quality = |score: &Score| {
        let Score { workflow, found, defects, findings, measures, .. } = score;
        let counts = [workflow.clone(), format!("{found} of {defects}"), findings.to_string()];
        counts.into_iter().chain(quality(measures, false)).collect()
    };
    let price = |score: &Score| {
        let counts = [score.failed, score.partial].map(|count| format!("{count} of {}", score.reviews));
        [score.workflow.clone()].into_iter().chain(price(&score.measures)).chain(counts).collect()
    };
    let against = |cells: fn(&Measures) -> Vec<String>| {
        scores().filter_map(move |it| Some([vec![it.workflow.clone()], cells(it.difference.as_ref()?)].concat()))
    };
    let first = results.method.workflows.first().map_or("", String::as_str);
    let failure = |review: &Review| {
        let why = text::clip(review.failure.as_ref()?, MAX_FAILURE_BYTES).into_owned();
        Some(vec![review.workflow.clone(), review.case.clone(), review.run.clone(), why])
    };
    let mut tables = vec![
        Table::new(
            "Quality",
            "In parentheses, the 95% interval. False alarms are findings for each clean change.",
            &["workflow", "found", "findings", "precision %", "recall %", "F1 %", "false alarms"],
            scores().map(quality),
        ),
        Table::new(
            "Price of one review",
            "Cached answers count at what they took when they were bought.",
            &["workflow", "tokens", "dollars", "seconds", "failed", "partial"],
            scores().map(price),
        ),
        Table::new(
            &format!("Quality against {first}"),
            "Paired by case. Only a difference marked † has an interval that leaves out zero.",
            &["workflow", "precision", "recall", "F1", "false alarms"],
            against(|difference| self::quality(difference, true)),
        ),
        Table::new(
            &format!("Price against {first}"),
            "How much more one review takes, paired by case.",
            &["workflow", "tokens", "dollars", "seconds"],
            against(self::price),
        ),
        Table::new(
            "Failed reviews",
            "Each misses all defects of its case. --retry-failed runs them again.",
            &["workflow", "case", "run", "why"],
            results.reviews.iter().filter_map(failure),
        ),
    ];
    tables.extend(scores().filter(|score| score.parts.len() > 1).map(|score| {
        Table::new(
            &format!("Parts of {}", score.workflow),
            "Added: defects that only it raised. Lost: defects it had that were dropped. Weeded: wrong findings dropped.",
            &["part", "right", "wrong", "added", "lost", "weeded", "tokens"],
            score.parts.iter().map(contribution),
        )
    }));
    tables.retain(|table| !table.rows.is_empty());
    tables
}

/// A table with a row for each case, and a column for each workflow.
pub fn by_case(results: &Results) -> Table {
    let workflows = &results.method.workflows;
    let outcome = |review: &Review| match (review.found().len(), review.findings.len()) {
        _ if review.failure.is_some() => "failed".into(),
        (_, findings) if review.defects == 0 => format!("clean +{findings}"),
        (found, findings) => format!("{found}/{} +{}", review.defects, findings - found),
    };
    let row = |reviews: &[Review]| {
        let cell = |name: &String| {
            reviews.iter().filter(|review| review.workflow == *name).map(outcome).collect::<Vec<_>>().join(" · ")
        };
        reviews.first().map(|review| review.case.clone()).into_iter().chain(workflows.iter().map(cell)).collect()
    };
    let head: Vec<&str> = ["case"].into_iter().chain(workflows.iter().map(String::as_str)).collect();
    let note = "For each repeat: defects found, and after the plus the other findings.";
    Table::new("Cases", note, &head, results.reviews.chunk_by(|a, b| a.case == b.case).map(row))
}

fn contribution(part: &Contribution) -> Vec<String> {
    let Contribution { kind, name, right, wrong, added, lost, weeded, tokens } = part;
    let (kind, added) = match kind {
        PartKind::Lane => ("lane", added.to_string()),
        PartKind::Round => ("round", added.to_string()),
        PartKind::Voter => ("voter", "–".into()),
    };
    let [right, wrong, lost, weeded] = [right, wrong, lost, weeded].map(usize::to_string);
    vec![format!("{kind} {name}"), right, wrong, added, lost, weeded, tokens.to_string()]
}

fn quality(measures: &Measures, is_difference: bool) -> Vec<String> {
    let shares = [measures.precision, measures.recall, measures.f1].map(|it| cell(it, 100.0, 0, is_difference));
    shares.into_iter().chain([cell(measures.false_alarms, 1.0, 2, is_difference)]).collect()
}

fn price(measures: &Measures) -> Vec<String> {
    let columns = [(measures.tokens, 0), (measures.cost, 4), (measures.seconds, 1)];
    columns.map(|(estimate, digits)| cell(estimate, 1.0, digits, false)).into()
}

fn cell(estimate: Option<Estimate>, scale: f64, digits: usize, is_difference: bool) -> String {
    let Some(Estimate { value, low, high }) = estimate else { return "–".into() };
    // Rounding first, and adding 0.0, avoids printing "-0".
    let unit = 10_f64.powi(digits as i32);
    let [value, low, high] = [value, low, high].map(|number| (number * scale * unit).round() / unit + 0.0);
    let sign = if is_difference && value > 0.0 { "+" } else { "" };
    let mark = if is_difference && (low > 0.0 || high < 0.0) { " †" } else { "" };
    format!("{sign}{value:.digits$} ({low:.digits$} to {high:.digits$}){mark}")
}
