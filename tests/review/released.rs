//! A history in format 1, as the first release wrote it, still opens. It has two errors on equal lines, and a note.

use std::fs;

use super::planted::*;
use super::*;
use crate::support::{Forge, github};

const ERRORS: [&str; 2] = ["63c43794ffca7441", "9e5838b35f59fa04"];
const NOTE: &str = "b21a79c17d44fdaf";

fn released(file: &str) -> String {
    fs::read_to_string(format!("{}/tests/released/history-1/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn branch() -> Sandbox {
    Sandbox::branch(&[("README.md", "An app.\n")], &[("app.py", &released("app.py.txt"))])
}

/// A memory file is named after the repository's folder, so moot itself has to create it.
fn remember(sandbox: &Sandbox, key: &str, file: &str) {
    sandbox.run(&format!(r#"workflow put {{ action put memory.write key="{key}" value=here }}"#), &[]).exits(0);
    let mut files = fs::read_dir(sandbox.home().join("moot/memory")).unwrap().map(|file| file.unwrap().path());
    fs::write(files.find(|path| fs::read_to_string(path).unwrap() == "\"here\"").unwrap(), released(file)).unwrap();
}

#[test]
fn its_findings_stay_open_and_its_dismissal_holds() {
    for imports in [0, 24] {
        let team = Team::new();
        let sandbox = branch().model(&team.model);
        remember(&sandbox, "review of feature", "branch.json");
        remember(&sandbox, "review dismissals", "dismissals.json");
        sandbox.commit("Import", &[("app.py", &("import os\n".repeat(imports) + &released("app.py.txt")))]);

        team.have("reviewer", raising(&[]));
        let first = team.review(&sandbox, &[]);
        assert_eq!((first.ids(), &first.report["warnings"]), (ERRORS.map(String::from).into(), &json!([])));
        assert_eq!(first.report["findings"][1]["line"], imports + 5);
        assert_eq!(first.report["result"]["dismissed"][0]["id"], NOTE);
        assert!(imports > 0 || first.calls("rechecker") == 0);

        team.restore();
        sandbox.git(&["checkout", "-qb", "other"]);
        assert_eq!(team.review(&sandbox, &[]).list("dismissed").len(), 1);
        assert_eq!(team.review(&sandbox, &["--restore", NOTE]).ids().len(), 3);
    }
}

#[test]
fn a_dismissal_whose_claim_is_lost_hides_a_note_but_no_error() {
    for (severity, verdict, dismissed) in [("note", "pass", 1), ("error", "block", 0)] {
        let team = Team::new();
        let sandbox = branch().model(&team.model);
        remember(&sandbox, "review dismissals", "dismissals.json");
        team.have("reviewer", raising(&[claim("app.py", "noisy_2(a)", severity, "noisy_2 logs.")]));
        for _ in 0..2 {
            let review = team.review(&sandbox, &[]);
            assert_eq!((review.verdict(), review.list("dismissed").len()), (verdict, dismissed));
        }
    }
}

#[test]
fn its_comments_are_carried_on_from() {
    let mock = github(branch());
    let team = Team::new();
    for comment in serde_json::from_str::<Vec<Value>>(&released("comments.json")).unwrap() {
        mock.say(comment["body"].as_str().unwrap(), comment["line"].as_u64().map(|line| ("app.py", line as u32)));
    }
    mock.state().notes.iter_mut().for_each(|note| note.author = "bot".into());
    mock.say(&format!("/dismiss {NOTE}"), None);
    let review = team.review(&mock.log_in(Sandbox::new()).model(&team.model), &[&mock.url(), "--post"]);
    assert_eq!((review.ids(), review.list("dismissed").len()), (ERRORS.map(String::from).into(), 1));
    let threads = mock.posted().into_iter().filter(|note| note.place.is_some() && note.thread == note.id);
    assert_eq!((review.calls("juror"), threads.count()), (0, 3));
}

#[test]
fn its_summaries_give_way_to_one_and_its_threads_go_on() {
    threads::on_all(branch, |forge| {
        let comments: Vec<Value> = serde_json::from_str(&released("comments.json")).unwrap();
        let body = |comment: &Value| comment["body"].as_str().unwrap().to_owned();
        let inline: Vec<_> =
            comments[1..].iter().map(|it| ("app.py", it["line"].as_u64().unwrap() as u32, body(it))).collect();
        forge.review_as_bot(&body(&comments[0]), &inline);
        forge.review_as_bot(&body(&comments[0]).replace("id=0bb1", "id=1bb1"), &[]);

        let team = Team::new();
        assert_eq!(threads::post(forge, &team).calls("juror"), 0);
        threads::summary(forge, "block");
        forge.push(&[("app.py", &released("app.py.txt").replace("noisy_2", "quiet"))]);
        threads::post(forge, &team);
        says(&threads::post(forge, &team).report, "Already posted");
        threads::summary(forge, "block");
        threads::thread(forge, "noisy_2", &["Fixed"], true);
        let pointers = forge.posted().into_iter().filter(|note| note.body.starts_with("This review is out of date"));
        assert_eq!(pointers.count(), if forge.name() == "gitea" { 2 } else { 1 });
        assert_eq!(forge.posted().iter().filter(|note| note.place.is_some()).count(), 4);
    });
}

#[test]
fn marks_are_as_they_were() {
    let kdl = "workflow marks { action change change.load; action news change.since $change; result $news.marks }";
    let marks = &branch().run_json(kdl, &[]).exits(0).json()["result"]["marks"];
    assert_eq!(marks, &serde_json::from_str::<Value>(&released("branch.json")).unwrap()["seen"]);

    let renamed = Sandbox::branch(&[("it's \"é\".py", BASE)], &[]);
    renamed.git(&["mv", "it's \"é\".py", "b\\c.py"]);
    renamed.commit("Rename", &[]);
    assert_eq!(renamed.run_json(kdl, &[]).exits(0).json()["result"]["marks"], json!(["991fb3f5e45ff2adce1fa9d4"]));
}
