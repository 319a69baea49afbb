//! `moot eval mine`.

use super::*;

const START: &str = "def total(prices):\n    return sum(prices)\n";
const BROKEN: &str = "def total(prices):\n    return sum(prices)\n\ndef pages(items):\n    return items // 10\n";
const TEST: (&str, &str) = ("tests/test_shop.py", "def test_giveaway(): pass\n");

/// A history whose last commit brings in a bug on line 5, and that commit's hash.
fn shop() -> (Sandbox, String) {
    let sandbox = Sandbox::branch(&[("shop.py", START)], &[("other.py", "other = 1\n")]);
    sandbox.commit("Count pages (#12)\n\nFor the catalogue.", &[("shop.py", BROKEN), ("NEWS.md", "Paging is new.\n")]);
    let cause = sandbox.git(&["rev-parse", "HEAD"]);
    (sandbox, cause)
}

fn mended() -> String {
    BROKEN.replace("items // 10", "(items + 9) // 10")
}

#[track_caller]
fn mined(sandbox: &Sandbox, args: &[&str]) -> Value {
    sandbox.moot(&[&["eval", "mine", "suite"], args].concat()).exits(0);
    serde_json::from_str::<Value>(&sandbox.read("suite/suite.json")).unwrap()["cases"].take()
}

#[track_caller]
fn assert_nothing_is_mined(sandbox: &Sandbox, args: &[&str]) {
    sandbox.moot(&[&["eval", "mine", "none"], args].concat()).exits(2).prints_error("no commit here is a fix");
}

#[test]
fn a_case_is_the_commit_that_brought_the_bug_in_whole_and_with_its_message() {
    let (sandbox, cause) = shop();
    sandbox.git(&["mv", "shop.py", "störe.py"]);
    sandbox.commit("Move the shop", &[("störe.py", &format!("import os\n{BROKEN}"))]);
    sandbox.commit("Fix the giveaway", &[("störe.py", &format!("import os\n{}", mended())), TEST]);
    sandbox.git(&["config", "blame.ignoreRevsFile", "missing"]);
    assert_nothing_is_mined(&sandbox, &["--grep", "^Mend"]);
    assert_nothing_is_mined(&sandbox, &["--max-lines", "1"]);

    let cases = mined(&sandbox, &[]);
    assert_eq!(
        (cases.as_array().unwrap().len(), &cases[0]["head"], &cases[0]["repo"]),
        (1, &json!(cause), &json!(".."))
    );
    assert_eq!(cases[0]["defects"][0]["places"], json!([{"path": "shop.py", "line": 5}]));
    let about = cases[0]["defects"][0]["about"].as_str().unwrap();
    assert!(about.ends_with("Fix the giveaway\n- return items // 10\n+ return (items + 9) // 10"), "{about}");
    sandbox.moot(&["eval", "mine", "suite"]).exits(2).prints_error("is not empty");

    let finding = json!({"severity": "error", "message": "Wrong.", "path": "shop.py", "quote": "items // 10"});
    let model = Model::start(move |_| answer(json!({"findings": [finding]})));
    assert_eq!(evaluate(&sandbox.model(&model), &["plain", "--slack", "0"])["scores"][0]["found"], 1);
    let seen = model.asked()[0].text();
    assert!(["Count pages", "For the catalogue.", "Paging is new."].iter().all(|it| seen.contains(it)), "{seen}");
    assert!(!seen.contains("giveaway"), "{seen}");
}

#[test]
fn a_fix_that_names_its_cause_needs_no_test_and_may_mend_other_lines_too() {
    for message in [
        "Fix paging\n\nFixes: SHA (\"Count pages\")",
        "Round up\n\nThis regressed in\nhttps://example.com/shop/commit/SHA.",
        "Fix paging, broken by #12",
        "Revert \"Count pages\"\n\nThis reverts commit SHA.\nIt breaks the last page.",
    ] {
        let (sandbox, cause) = shop();
        sandbox.commit(&message.replace("SHA", &cause[..9]), &[("shop.py", &mended()), ("other.py", "other = 2\n")]);
        let cases = mined(&sandbox, &[]);
        assert_eq!(cases[0]["head"], cause, "{message}");
        assert_eq!(cases[0]["defects"][0]["places"], json!([{"path": "shop.py", "line": 5}]), "{message}");
    }
}

#[test]
fn a_fix_without_a_test_counts_if_it_names_a_failure() {
    let (sandbox, cause) = shop();
    sandbox.commit("Fix an off-by-one in paging", &[("shop.py", &mended())]);
    assert_eq!(mined(&sandbox, &[])[0]["head"], cause);
}

#[test]
fn what_is_no_bug_or_has_no_clear_cause_is_passed_over() {
    let mended = mended();
    let commented = BROKEN.replace("    return items", "    # Rounds down.\n    return  items");
    let guarded = BROKEN.replace("    return items", "    assert items\n    return items");
    let fixes: [(&str, &[(&str, &str)]); 10] = [
        ("Fix test_pages on macOS", &[("shop.py", &mended), TEST]),
        ("Fix a typo", &[("shop.py", &mended), TEST]),
        ("Fix lint errors", &[("shop.py", &mended), TEST]),
        ("fix: add rounding", &[("shop.py", &mended), TEST]),
        ("Revert \"Fix paging\"\n\nThis reverts commit SHA.", &[("shop.py", START), TEST]),
        ("Fix paging without proof", &[("shop.py", &mended)]),
        ("Fix paging in no code", &[TEST]),
        ("Fix paging in words", &[("shop.py", &commented), TEST]),
        ("Fix paging with more code", &[("shop.py", &guarded), TEST]),
        ("Fix the lines of two commits", &[("shop.py", &mended), ("other.py", "other = 2\n"), TEST]),
    ];
    for (message, files) in fixes {
        let (sandbox, cause) = shop();
        sandbox.commit(&message.replace("SHA", &cause), files);
        assert_nothing_is_mined(&sandbox, &[]);
    }
}

#[test]
fn a_commit_that_only_rewrote_a_broken_line_is_not_its_cause() {
    let (sandbox, _) = shop();
    sandbox.commit("Count in a variable", &[("shop.py", &BROKEN.replace("return items // 10", "count = items // 10"))]);
    sandbox.commit("Fix paging", &[("shop.py", &BROKEN.replace("return items // 10", "count = items // 12")), TEST]);
    assert_nothing_is_mined(&sandbox, &[]);
}

#[test]
fn a_commit_that_broke_a_line_is_its_cause_when_the_fix_puts_it_back() {
    let (sandbox, _) = shop();
    sandbox.commit("Simplify the total", &[("shop.py", &BROKEN.replace("sum(prices)", "sum(items)"))]);
    sandbox.commit("Tidy", &[("other.py", "other = 2\n")]);
    sandbox.commit("Fix the total", &[("shop.py", BROKEN), TEST]);
    assert_eq!(mined(&sandbox, &[])[0]["head"], sandbox.git(&["rev-parse", "HEAD~2"]));
}

#[test]
fn fixes_of_one_commit_make_one_case_and_the_limit_keeps_the_newest() {
    let (sandbox, cause) = shop();
    sandbox.commit("Mend other", &[("other.py", "other = 2\n"), TEST]);
    sandbox.commit("Mend paging", &[("shop.py", &mended()), ("tests/test_pages.py", "pass\n")]);
    let defaulted = mended().replace("pages(items)", "pages(items=0)");
    sandbox.commit("Mend calls", &[("shop.py", &defaulted), ("tests/test_calls.py", "pass\n")]);
    let cases = mined(&sandbox, &["--grep", "^Mend"]);
    let defects = cases.as_array().unwrap().iter().map(|case| case["defects"].as_array().unwrap().len());
    assert_eq!((&cases[0]["head"], defects.collect::<Vec<_>>()), (&json!(cause), vec![2, 1]));
    sandbox.moot(&["eval", "mine", "one", "--grep", "^Mend", "--limit", "1"]).exits(0).prints_error("Wrote 1 case");
}
