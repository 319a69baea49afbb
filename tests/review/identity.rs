//! Which findings are the same, and what a dismissal covers.

use super::planted::*;
use super::*;

fn branch(team: &Team, code: &str) -> Sandbox {
    Sandbox::branch(&[("README.md", "An app.\n")], &[("app.py", code)]).model(&team.model)
}

#[test]
fn a_wrong_claim_and_an_error_on_one_line_get_two_trials() {
    let team = Team::new();
    let first = team.review(&branch(&team, "def go(a):\n    return suspect_1(unsafe_2(a))\n"), &[]);
    assert_eq!(
        (first.list("findings"), first.list("refuted")),
        (vec!["app.py:2 unsafe_2".into()], vec!["app.py:2 suspect_1".into()])
    );
    assert_eq!((first.verdict(), first.calls("matcher"), first.calls("juror")), ("block", 1, 5));
    assert_ne!(first.report["result"]["refuted"][0]["id"], first.report["findings"][0]["id"]);
}

#[test]
fn one_defect_in_two_wordings_is_one_finding_at_the_worse_severity() {
    let team = Team::new();
    let says = |severity, message| claim("app.py", "return unsafe_1(a)", severity, message);
    team.have(
        "reviewer",
        raising(&[
            says("note", "unsafe_1 is odd."),
            says("error", "unsafe_1 runs it."),
            says("note", "Unsafe_1 runs it"),
        ]),
    );
    let first = team.review(&branch(&team, "def go(a):\n    return unsafe_1(a)\n"), &[]);
    assert_eq!((first.verdict(), first.ids().len(), first.calls("matcher")), ("block", 1, 1));
    let fates =
        Vec::from_iter(first.report["fates"].as_array().unwrap().iter().map(|it| json!([it["fate"], it["into"]])));
    assert_eq!(json!(fates), json!([["reported", null], ["merged", 0], ["merged", 0]]));
}

#[test]
fn findings_stay_apart_when_nobody_can_compare_them() {
    let team = Team::new();
    team.have("matcher", outage());
    let first = team.review(&branch(&team, "def go(a):\n    return unsafe_1(unsafe_2(a))\n"), &[]);
    assert_eq!((&first.report["status"], first.ids().len()), (&json!("partial"), 2));
    assert_ne!(first.ids()[0], first.ids()[1]);
}

#[test]
fn a_dismissed_note_hides_no_error_that_holds_its_text_here_or_on_another_branch() {
    let team = Team::new();
    let sandbox = branch(&team, "def go(a):\n    noisy_1(a)\n\ndef stop(a):\n    return a\n");
    let id = team.review(&sandbox, &[]).ids().remove(0);
    assert_eq!(team.review(&sandbox, &["--dismiss", &id]).list("dismissed"), ["app.py:2 noisy_1"]);

    sandbox
        .commit("More", &[("app.py", "def go(a):\n    noisy_1(a)\n\ndef stop(a):\n    return unsafe_2(noisy_1(a))\n")]);
    for branch in ["feature", "other"] {
        sandbox.git(&["checkout", "-qB", branch]);
        let later = team.review(&sandbox, &[]);
        assert_eq!(later.list("findings"), ["app.py:5 noisy_1", "app.py:5 unsafe_2"]);
        assert_eq!((later.verdict(), later.list("dismissed")), ("block", vec!["app.py:2 noisy_1".into()]));
    }
}

#[test]
fn a_dismissal_hides_neither_another_claim_on_its_line_nor_a_worse_one() {
    let line = "return noisy_1(a)";
    for (severity, message) in
        [("error", "unsafe_2 runs it."), ("note", "noisy_2 is slow."), ("error", "noisy_1 logs.")]
    {
        for target in ["branch", "HEAD"] {
            let team = Team::new();
            let sandbox = branch(&team, "def go(a):\n    return noisy_1(a)\n");
            let note = claim("app.py", line, "note", "noisy_1 logs.");
            team.have("reviewer", raising(std::slice::from_ref(&note)));
            let id = team.review(&sandbox, &["review", target]).ids().remove(0);

            team.have("reviewer", raising(&[claim("app.py", line, severity, message), note]));
            for args in [&["review", target, "--full", "--dismiss", &id][..], &["review", target, "--full"]] {
                let later = team.review(&sandbox, args);
                assert_eq!(later.report["findings"][0]["message"], message, "{:#}", later.report);
                assert_eq!(later.report["findings"][0]["severity"], severity);
                assert!(later.ids().len() == 1 && later.ids()[0] != id, "{:#}", later.report);
            }
        }
    }
}

#[test]
fn a_dismissal_follows_its_code_and_ends_when_that_changes() {
    let team = Team::new();
    let sandbox = branch(&team, "def go(a):\n    return unsafe_1(a, 'x')\n");
    let id = team.review(&sandbox, &[]).ids().remove(0);
    team.review(&sandbox, &["--dismiss", &id]);

    sandbox.git(&["mv", "app.py", "main.py"]);
    sandbox.commit("Format", &[("main.py", "import os\ndef go(a):\n    return unsafe_1( a, \"x\" )\n")]);
    let moved = team.review(&sandbox, &[]);
    assert_eq!((moved.verdict(), moved.calls("juror") + moved.calls("rechecker")), ("pass", 0));
    assert_eq!(moved.report["result"]["dismissed"][0]["id"], id);

    sandbox.commit("Edit", &[("main.py", "import os\ndef go(a):\n    return unsafe_1(a, input())\n")]);
    assert_eq!(team.review(&sandbox, &[]).list("findings"), ["main.py:3 unsafe_1"]);
}

#[test]
fn dismissing_one_of_two_equal_lines_leaves_the_other() {
    let team = Team::new();
    let sandbox = branch(&team, "def go(a):\n    unsafe_1(a)\n\ndef stop(a):\n    unsafe_1(a)\n");
    let id = team.review(&sandbox, &[]).ids().remove(0);
    assert_eq!(team.review(&sandbox, &["--dismiss", &id]).list("findings"), ["app.py:5 unsafe_1"]);
    sandbox.git(&["checkout", "-qb", "other"]);
    sandbox.commit("Drop", &[("app.py", "def stop(a):\n    unsafe_1(a)\n")]);
    assert_eq!(team.review(&sandbox, &[]).list("findings"), ["app.py:2 unsafe_1"]);
}

#[test]
fn an_open_finding_that_is_raised_as_worse_keeps_its_id_and_outlives_a_refutation_of_that() {
    let team = Team::new();
    let sandbox = branch(&team, "def go(a):\n    return noisy_1(a)\n");
    let ids = team.review(&sandbox, &[]).ids();
    let worse = raising(&[claim("app.py", "return noisy_1(a)", "error", "noisy_1 leaks the key.")]);

    let raised = worse.clone();
    team.decide(move |asked| match asked.step.ends_with("juror") {
        true => Some(choosing("REFUTED", "app.py", "def go(a):")),
        false => asked.step.ends_with("reviewer").then(|| raised.clone()),
    });
    let doubted = team.review(&sandbox, &["--model", "openai/second"]);
    assert_eq!((&doubted.report["findings"][0]["severity"], doubted.ids()), (&json!("note"), ids.clone()));

    team.have("reviewer", worse);
    let upheld = team.review(&sandbox, &["--model", "openai/third"]);
    assert_eq!((upheld.verdict(), upheld.ids()), ("block", ids));
}

#[test]
fn a_dismissal_does_not_go_along_to_other_code_or_to_an_error_that_was_never_shown() {
    let team = Team::new();
    let sandbox = branch(&team, "import os\n\ndef test(a):\n    unsafe_1(a)\n");
    let id = team.review(&sandbox, &[]).ids().remove(0);
    team.review(&sandbox, &["--dismiss", &id]);
    sandbox.commit("Serve", &[("app.py", "import os\n"), ("web.py", "def handle(a):\n    unsafe_1(a)\n")]);
    assert_eq!(team.review(&sandbox, &[]).list("findings"), ["web.py:2 unsafe_1"]);

    let elsewhere = branch(&team, "import os\n\ndef test(a):\n    unsafe_1(a)\n");
    let first = team.review(&elsewhere, &["--dismiss", &id]);
    assert!(
        first.verdict() == "block" && first.report["warnings"].to_string().contains("not dismissed"),
        "{:#}",
        first.report
    );
    assert_eq!(team.review(&elsewhere, &["--dismiss", &id]).verdict(), "pass");
}

/// Earlier versions stored the quote from a Latin-1 file just as it is stored from the UTF-8 file here.
#[test]
fn findings_and_dismissals_that_were_stored_from_latin1_are_found_again() {
    let team = Team::new();
    let code = "def go(a):\n    noisy_1(a, 'café')\n\ndef stop(a):\n    return unsafe_2(a, 'thé')\n";
    let sandbox = branch(&team, code);
    let [error, note] = &team.review(&sandbox, &[]).ids()[..] else { panic!("expected two findings") };
    team.review(&sandbox, &["--dismiss", note]);
    sandbox.write("app.py", Vec::from_iter(code.chars().map(|letter| letter as u8))).commit("Latin-1", &[]);
    for _ in 0..2 {
        let later = team.review(&sandbox, &[]);
        assert_eq!((later.ids(), later.list("dismissed")), (vec![error.clone()], vec!["app.py:2 noisy_1".into()]));
    }
}

#[test]
fn the_start_of_an_id_is_refused_if_it_fits_several_findings() {
    let team = Team::new();
    // Of 17 ids, at least two start with the same hex digit.
    let calls: String = (1..=17).map(|number| format!("    noisy_{number}(a)\n")).collect();
    let sandbox = branch(&team, &format!("def go(a):\n{calls}"));
    let mut ids = team.review(&sandbox, &[]).ids();
    ids.sort();
    let start = ids.windows(2).find(|pair| pair[0][..1] == pair[1][..1]).map(|pair| &pair[0][..1]).unwrap();
    let meant: Vec<&str> = ids.iter().map(String::as_str).filter(|id| id.starts_with(start)).collect();

    let refused = sandbox.moot(&["run", "--dismiss", start]).exits(2);
    refused.prints_error(&format!("{start} could mean {}", meant.join(" or "))).prints_error("give more of the id");
    assert_eq!(team.review(&sandbox, &[]).ids().len(), ids.len(), "nothing is dismissed");
}
