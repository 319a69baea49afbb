//! Where a review's comments land.

use serde_json::{Value, json};

use super::{mocks, numbered, on_all, review, run, shop};
use crate::support::{Forge, Sandbox, github, gitlab};

fn places(forge: &dyn Forge) -> Vec<String> {
    let place = |note: crate::support::Note| note.place.map(|(path, side, line)| format!("{path} {side} {line}"));
    let mut places: Vec<_> = forge.posted().into_iter().filter_map(place).collect();
    places.sort();
    places
}

#[test]
fn comments_land_on_their_line_and_side() {
    let comments = "{'path': 'cart.py', 'line': 11, 'body': 'Added'}, \
                    {'path': 'cart.py', 'line': 13, 'body': 'Context'}, \
                    {'path': 'cart.py', 'line': 70, 'side': 'old', 'body': 'Removed'}, \
                    {'path': 'cart.py', 'line': 68, 'side': 'old', 'body': 'Context, by its old number'}, \
                    {'path': 'added.py', 'line': 2, 'end_line': 2, 'body': 'A range of one'}, \
                    {'path': 'new.py', 'line': 5, 'body': 'Renamed'}, \
                    {'path': 'old.py', 'line': 5, 'side': 'old', 'body': 'Before'}";
    on_all(shop, |forge| {
        run(forge, &review(comments), &[]).exits(0);
        let expected = [
            "added.py new 2",
            "cart.py new 11",
            "cart.py new 13",
            "cart.py new 69",
            "cart.py old 70",
            "new.py new 5",
            "new.py old 5",
        ];
        assert_eq!(places(forge), expected);
    });
}

#[test]
fn a_comment_that_the_forge_would_refuse_moves_into_the_summary() {
    let comments = "{'path': 'cart.py', 'line': 40, 'body': 'Far from any hunk'}, \
                    {'path': 'lib/same.py', 'line': 1, 'body': 'Untouched'}, \
                    {'body': 'Of no file'}, {'path': 'cart.py', 'line': 99999999999, 'body': 'Past the end'}, \
                    {'path': 'cart.py', 'line': 10, 'body': 'Fine'}";
    on_all(shop, |forge| {
        run(forge, &review(comments), &[]).exits(0);
        let summary = &forge.posted()[0].body;
        assert!(
            ["`cart.py:40`\n\nFar from any hunk", "Untouched", "Of no file", "Past the end"]
                .iter()
                .all(|text| summary.contains(text)),
            "{summary}"
        );
        assert_eq!(places(forge), ["cart.py new 10"]);
    });
    for mock in mocks(shop) {
        mock.state().collapsed = vec!["cart.py"];
        let long = "{'path': 'added.py', 'line': 1, 'body': 'word ' * 200001}";
        run(&mock, &review(&format!("{comments}, {long}")), &[]).exits(0);
        assert!(places(&mock).is_empty() && mock.posted()[0].body.contains("Fine"));
    }
}

const RANGES: &str = "{'path': 'cart.py', 'line': 10, 'end_line': 11, 'body': 'Two', 'suggestion': 'doc = 1 # ``` x'}, \
                      {'path': 'cart.py', 'line': 2, 'end_line': 8, 'body': 'From above', 'suggestion': 'y = 2'}, \
                      {'path': 'cart.py', 'line': 13, 'end_line': 70, 'body': 'Across hunks'}";

#[test]
fn on_github_a_range_is_clamped_to_its_hunk_and_then_suggests_nothing() {
    let github = github(shop());
    run(&github, &review(RANGES), &[]).exits(0);
    let [review] = &github.writes()[..] else { panic!("{:?}", github.writes()) };
    let comments = review.json()["comments"].as_array().unwrap().clone();
    let lines: Value = comments.iter().map(|comment| json!([comment["start_line"], comment["line"]])).collect();
    assert_eq!(lines, json!([[7, 8], [10, 11], [13, 14]]));
    assert!(comments[0]["body"].as_str().unwrap().starts_with("From above\n\n```\ny = 2\n```"));
    assert!(comments[1]["body"].as_str().unwrap().starts_with("Two\n\n````suggestion\ndoc = 1 # ``` x\n````"));
}

#[test]
fn on_gitlab_a_range_stands_on_its_first_line() {
    let gitlab = gitlab(shop());
    run(&gitlab, &review(RANGES), &[]).exits(0);
    assert_eq!(places(&gitlab), ["cart.py new 10", "cart.py new 13", "cart.py new 7"]);
    assert!(gitlab.posted()[2].body.contains("````suggestion:-0+1\n"), "{:?}", gitlab.posted());
}

#[test]
fn the_same_comment_many_times_is_posted_once() {
    let same = "{'path': 'cart.py', 'line': 11, 'body': 'Negative'}";
    on_all(shop, |forge| {
        run(forge, &review(&format!("{same}, {same}, {}, {same}", same.replace("Negative", "Unrounded"))), &[])
            .exits(0);
        assert_eq!(places(forge), ["cart.py new 11"]);
        assert!(forge.posted()[1].body.starts_with("Negative\n\nUnrounded\n\n<!--"));
    });
}

#[test]
fn equal_lines_each_get_their_comment() {
    let github = github(Sandbox::branch(&[("a.py", "")], &[("a.py", "run(x)\nsafe()\nrun(x)\n")]));
    let comments = "{'path': 'a.py', 'line': 3, 'body': 'Unsafe'}, {'path': 'a.py', 'line': 1, 'body': 'Unsafe'}";
    for _ in 0..2 {
        run(&github, &review(comments), &[]).exits(0);
        assert_eq!(places(&github), ["a.py new 1", "a.py new 3"]);
    }
}

#[test]
fn a_comment_is_not_repeated_when_its_line_moves_and_its_words_change() {
    on_all(shop, |forge| {
        let first = "{'path': 'cart.py', 'line': 11, 'body': 'May go negative'}, \
                     {'path': 'added.py', 'line': 1, 'id': 'f1', 'body': 'Unused'}";
        run(forge, &review(first), &[]).exits(0);
        let edits = [(1, "import a\nimport b\n"), (10, "total = price * count\ntotal -= discount\n"), (70, "")];
        forge.push(&[("cart.py", &numbered("cart", &edits))]);
        let second = "{'path': 'cart.py', 'line': 12, 'body': 'Can be below zero'}, \
                      {'path': 'added.py', 'line': 2, 'id': 'f1', 'body': 'Dead'}, \
                      {'path': 'cart.py', 'line': 1, 'body': 'New'}";
        run(forge, &review(second), &[]).exits(0);
        let bodies: Vec<_> =
            forge.posted().into_iter().map(|note| note.body.lines().next().unwrap().to_owned()).collect();
        assert_eq!(bodies, ["Hello", "Unused", "May go negative", "New"]);
    });
}

#[test]
fn a_suggestion_is_one_click_only_where_it_gives_sound_text() {
    let code = "def pay(user):\n    log(user)\n    total = price(user)\n    charge(total)\n";
    let cases = [
        ("total = cost(user)", Some("    total = cost(user)")),
        ("if user:\n    log(1)\ntotal = 0", Some("    if user:\n        log(1)\n    total = 0")),
        ("```python\n    total = 1\n```", Some("    total = 1")),
        ("total = cost(user)\n    check(total)", None),
        ("  total = 2", None),
        ("    total = cost(user", None),
        ("    total = 3\n    charge(total)", None),
        ("Use the cost of the user here.", None),
        ("Use cost(user) instead of price(user)", None),
        ("use a parameterised query here", None),
        ("call cost(user)", None),
        ("needs bounds checking", None),
        ("Like this instead:\ntotal = 5", None),
        (
            "total = a if user is not None else b  # use the cost",
            Some("    total = a if user is not None else b  # use the cost"),
        ),
        ("use = await cost(user)", Some("    use = await cost(user)")),
        ("    total = '''\nuse the old price here\n'''", Some("    total = '''\nuse the old price here\n'''")),
        ("    total = '''\nold price'''\ncheck(total)", None),
        ("-    total = price(user)\n+    total = 4", None),
    ];
    let github = github(Sandbox::branch(&[], &[("pay.py", code)]));
    let remark = |(at, (text, _)): (usize, &(&str, _))| {
        let text = text.replace('\n', r"\\n").replace('\'', r"\\'");
        format!("{{'path': 'pay.py', 'line': 3, 'id': '{at}', 'body': 'Case {at}', 'suggestion': '{text}'}}")
    };
    run(&github, &review(&cases.iter().enumerate().map(remark).collect::<Vec<_>>().join(", ")), &[]).exits(0);
    let comments = github.writes()[0].json()["comments"].clone();
    for (at, (written, offered)) in cases.into_iter().enumerate() {
        let body = comments[at]["body"].as_str().unwrap();
        let found = body.split_once("```suggestion\n").and_then(|(_, rest)| Some(rest.split_once("\n```")?.0));
        assert_eq!(found, offered, "{written}");
    }
}
