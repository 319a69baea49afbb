//! What one machine remembers of a branch.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::*;

#[test]
fn a_finding_is_carried_along_its_line_until_it_is_fixed() {
    let model = finding(vec![injection()]);
    let sandbox = shop().model(&model);
    assert_eq!(review(&sandbox, &model, &[]).0["verdict"], "block");

    let calls = model.asked().len();
    let (again, _) = review(&sandbox, &model, &[]);
    says(&again, "Nothing is new");
    assert_eq!((&again["verdict"], model.asked().len()), (&json!("block"), calls));

    sandbox.commit("Tax", &[("tax.py", "rate = 19\n")]);
    let (later, shown) = review(&sandbox, &model, &[]);
    says(&later, "`cart.py:2` (still open)");
    assert!(shown.contains("rate = 19") && !shown.contains("eval"), "{shown}");

    sandbox.commit("Move", &[("cart.py", &format!("import os\n{FAULTY}"))]);
    let (moved, _) = review(&sandbox, &model, &[]);
    says(&moved, "`cart.py:3` (still open)");
    assert_eq!(moved["findings"].as_array().unwrap().len(), 1);

    sandbox.commit("Fix", &[("cart.py", SOUND)]);
    let (fixed, _) = review(&sandbox, &model, &[]);
    assert_eq!(
        (&fixed["verdict"], &fixed["result"]["fixed"][0]["message"]),
        (&json!("pass"), &json!("Runs its input."))
    );
    assert!(review(&sandbox, &model, &["--full"]).1.contains("rate = 19"));
}

#[test]
fn a_rebase_that_moves_every_line_brings_nothing_new() {
    let model = finding(vec![injection()]);
    let top = "a = 1\nb = 2\nc = 3\nd = 4\n";
    let sandbox = Sandbox::branch(&[("cart.py", &format!("{top}{BASE}"))], &[("cart.py", &format!("{top}{FAULTY}"))])
        .model(&model);
    review(&sandbox, &model, &[]);
    sandbox.git(&["checkout", "-q", "main"]);
    sandbox
        .commit("Import", &[("cart.py", &format!("import os\n{top}{BASE}"))])
        .git(&["rebase", "-q", "main", "feature"]);
    let (report, shown) = review(&sandbox, &model, &[]);
    says(&report, "`cart.py:7` (still open)");
    assert_eq!(shown, "");
}

#[test]
fn of_a_new_file_only_the_edited_definition_is_read_again_but_all_when_one_is_taken_out() {
    let file = |last: &str| format!("def first():\n    return 111\n\ndef second():\n    return 222\n\n{last}");
    let model = finding(Vec::new());
    let sandbox =
        Sandbox::branch(&[("cart.py", BASE)], &[("new.py", &file("def third():\n    return 3\n"))]).model(&model);
    review(&sandbox, &model, &[]);
    sandbox.commit("Edit", &[("new.py", &file("def third():\n    return 333\n"))]);
    let (_, shown) = review(&sandbox, &model, &[]);
    assert!(shown.contains("return 333") && !shown.contains("return 111"), "{shown}");
    sandbox.commit("Remove", &[("new.py", &file(""))]);
    assert!(review(&sandbox, &model, &[]).1.contains("return 111"));
}

#[test]
fn a_partial_review_has_covered_nothing() {
    let is_down = Arc::new(AtomicBool::new(true));
    let switch = is_down.clone();
    let model = Model::start(move |asked| match switch.load(Ordering::Relaxed) && asked.step.contains("reads[1]") {
        true => answer("No JSON."),
        false => reply(&[], asked),
    });
    let sandbox = Sandbox::branch(&[("cart.py", BASE)], &[("long.py", &"count += 1\n".repeat(250))]).model(&model);
    assert_eq!(review(&sandbox, &model, &["--effort", "high"]).0["verdict"], "incomplete");
    is_down.store(false, Ordering::Relaxed);
    let (report, _) = review(&sandbox, &model, &["--effort", "high"]);
    says(&report, "Read 250 changed lines");
    assert_eq!(report["verdict"], "pass");
}

#[test]
fn a_dismissal_holds_in_the_whole_repository_until_it_is_restored() {
    let model = finding(vec![injection()]);
    let sandbox = shop().model(&model);
    let id = review(&sandbox, &model, &[]).0["findings"][0]["id"].as_str().unwrap().to_owned();
    assert_eq!(review(&sandbox, &model, &["--dismiss", &id]).0["verdict"], "pass");
    sandbox.git(&["checkout", "-qb", "other"]);
    sandbox.write("sub/notes.txt", "");
    says(&review(&sandbox, &model, &["-C", "sub"]).0, "Dismissed: `cart.py:2`");
    assert_eq!(review(&sandbox, &model, &["--restore", &id]).0["verdict"], "block");
}

#[test]
fn damaged_memory_means_a_whole_review() {
    let model = finding(vec![injection()]);
    let sandbox = shop().model(&model);
    review(&sandbox, &model, &[]);
    fs::read_dir(sandbox.home().join("moot/memory"))
        .unwrap()
        .for_each(|file| fs::write(file.unwrap().path(), "{").unwrap());
    let (report, shown) = review(&sandbox, &model, &[]);
    assert!(shown.contains("eval") && report["warnings"].to_string().contains("damaged"), "{report:#}");
}
