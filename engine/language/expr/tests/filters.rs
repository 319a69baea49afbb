//! Tests of moot's own filters.

use super::Syntax::Expression;
use super::*;
use crate::language::expr::filters::{FILTERS, FUNCTIONS, TESTS};

#[test]
fn lists() {
    Workflow::new().gives(
        Expression,
        &[
            "[post, skipped] | pluck('url') => [\"u\"]",
            "rows | pluck('by') => [\"ann\",\"bob\",\"ann\"]",
            "nothing | pluck('x') | where(a=1) | merge | ranked | without(nothing) | at_least('note') | first => none",
            "rows | where(by='ann', severity=['Major', 'Nit']) | pluck('path') => [\"lib.py\"]",
            "rows | where(fix=none) | length => 3",
            "rows | matching(['*.py', '!src']) | pluck('path') => [\"lib.py\"]",
            "rows | pluck('path') | matching('src') => [\"src/a.py\"]",
            "rows | group('by.0') | pluck('key') => [\"ann\",\"bob\"]",
            "args | with(n=1, m=2) => {\"no_verify\":true,\"n\":1,\"m\":2}",
            "rows | with(severity='Nit') | pluck('level') | unique => [\"note\"]",
            "[rows | pluck('line') | last, 'ab' | first, [] | last] => [1,\"a\",null]",
            "['a', 'shadow'] | without([who]) => [\"a\"]",
            "count('STANDS') => 6",
        ],
    );
}

#[test]
fn grades() {
    Workflow::new().gives(
        Expression,
        &[
            "rows | at_least('Major') | pluck('severity') => [\"Blocker\",\"Major\"]",
            "rows | at_least('warning') | length => 3",
            "rows | at_least('error') | length => 1",
            "rows | ranked | pluck('severity') => [\"Blocker\",\"Major\",\"Minor\"]",
            "rows | at_least(loose.a) => error: expected a grade or a level, found the text \"x\"",
            "[loose] | at_least('error') => error: expected a grade for `severity`, found none",
        ],
    );
}

#[test]
fn findings_are_the_same_by_a_repeated_message_or_a_models_word() {
    let saying = |finding: Value, message: &str| value::with(&finding, [("message", message.into())]);
    let workflow = Workflow::with_rows(vec![
        saying(finding("a", 10, "total = price * count", "Nit", "ann"), "It overflows."),
        saying(finding("a", 9, "count = read()\ntotal = price * count", "Major", "bob"), "it  overflows"),
        saying(finding("a", 10, "total = price * count", "Minor", "cy"), "It wraps around."),
        saying(finding("a", 40, "total = price * count", "Nit", "ann"), "It overflows."),
        saying(finding("b", 10, "total = price * count", "Nit", "ann"), "It overflows."),
    ]);
    workflow.gives(
        Expression,
        &[
            "rows | merge | map(attribute='by') => [[\"ann\",\"bob\"],[\"cy\"],[\"ann\"],[\"ann\"]]",
            "(rows | merge)[0].severity ~ (rows | merge)[0].message => Majorit  overflows",
            "(rows | merge + rows) | merge | pluck('message') == rows | merge | pluck('message') => true",
            "rows | overlaps | pluck('second.message') => [\"It wraps around.\"]",
            "rows | merge(same=rows | overlaps) | pluck('message') | first => it  overflows\n\nIt wraps around.",
            "rows | without([rows[1]]) | pluck('line') => [10,40,10]",
            "rows | without([rows[0]]) | pluck('by') | first => bob",
            "rows[2:3] | without([rows[1]], same=rows | overlaps) => []",
        ],
    );
}

#[test]
fn a_vague_finding_does_not_tie_two_others_together() {
    let at = |by| finding("a", 1, "eval(input)", "Major", by);
    let same = "[{'first': rows[0], 'second': rows[2]}, {'first': rows[1], 'second': rows[2]}]";
    Workflow::with_rows(vec![at("ann"), at("bob"), at("cy")]).gives(
        Expression,
        &[
            &format!("rows | merge(same={same}) | map(attribute='by') => [[\"ann\",\"cy\"],[\"bob\"]]"),
            "rows | merge | pluck('id') | unique | list | length => 3",
        ],
    );
}

#[test]
fn many_findings_in_one_file_merge() {
    let rows = (0..2_000).map(|n| finding("a", n / 2, &format!("call_{}(x);", n / 2), "Nit", "ann"));
    Workflow::with_rows(rows.collect()).gives(Expression, &["rows | merge | length => 1000"]);
}

#[test]
fn around_shows_the_place() {
    Workflow::new().gives(
        Expression,
        &[
            "change | around(rows[0]) => === src/a.py (modified)\n@@\n   1 - old\n   1 + new\n",
            "change | around(rows[2]) => === lib.py (the file after the change)\n   1   far\n",
            "change | around(rows[0] | with(path=none)) | string == change | string => true",
        ],
    );
}

#[test]
fn text() {
    Workflow::new().gives(Expression, &[
        "'../Feature/Été #12' | slug => feature-été-12",
        "'2026-03-04T05:06:07+02:00' | date('%Y%m%d-%H%M %z') => 20260304-0506 +0200",
        "'2026-03-04T23:06:07.5Z' | date => 2026-03-04",
        "['a  b c' | words(2), 'a b' | words(2)] => [\"a  b…\",\"a b\"]",
        "[1 | plural('file'), 3 | plural('file'), 0 | plural('fix', 'fixes')] | join(', ') => 1 file, 3 files, 0 fixes",
        "' a\n\n b ' | inline => a b",
        "'a`` \n\nb`' | code => ``` a`` b` ```",
        "rows[0].fix | code => ",
    ]);
}

#[test]
fn the_registry_knows_what_minijinja_has() {
    let environment = format!("{:?}", environment::new());
    for (table, section) in [(&FILTERS, "filters: "), (&TESTS, "tests: ")] {
        let listed = environment.split(section).nth(1).unwrap().split(['}', ']']).next().unwrap();
        let mut installed: Vec<_> =
            listed.split('"').skip(1).step_by(2).filter(|name| !name.starts_with('_')).collect();
        let mut known: Vec<_> = table.names().collect();
        installed.sort_unstable();
        known.sort_unstable();
        assert_eq!(installed, known);
    }
    assert!(environment::new().globals().all(|(name, _)| FUNCTIONS.find(name).is_some()));
}
