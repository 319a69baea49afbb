//! A summary that is edited in place, large data, commit statuses, and the list of requests.

use serde_json::json;

use super::{mocks, on_all, publishing, refusal, result, run, shop, workflow};
use crate::support::{Forge, Sandbox, TOKEN, gitea, github, gitlab};

const UPDATE: &str = "forge.review $change update=#true body=$args.text tag=t";
const STATUS: &str = "forge.status $change name=\"moot/t\" state=passed description=$args.text";

#[test]
fn a_summary_is_edited_and_its_further_parts_go_with_it() {
    let long = publishing("let long \"args.text * 20000\"", "forge.review $change update=#true body=$long tag=t");
    on_all(shop, |forge| {
        let first = result(run(forge, &publishing("", UPDATE), &["One"]))["posted"].clone();
        run(forge, &long, &["word "]).exits(0);
        assert_eq!(forge.posted().len(), if forge.name() == "gitlab" { 1 } else { 2 });
        for existed in [false, true] {
            let last = result(run(forge, &publishing("", UPDATE), &["Two @all"]))["posted"].clone();
            assert_eq!((&last["url"], &last["existed"]), (&first["url"], &json!(existed)));
        }
        let [summary] = &forge.posted()[..] else { panic!("{:?}", forge.posted()) };
        assert!(summary.body.starts_with("Two") && !summary.body.contains("@all"), "{}", summary.body);
    });
}

#[test]
fn large_data_reads_back_whole_and_leaves_nothing_behind() {
    let keep = publishing("let data \"range(args.text | int) | list\"", &format!("{UPDATE} $data"));
    let read = workflow(
        "action all forge.comments $change\nresult sums=\"{{ all | map(attribute='data') | map('sum') | list }}\"",
    );
    on_all(shop, |forge| {
        for (count, comments) in [(20_000, 4), (9_000, 2), (3, 1)] {
            run(forge, &keep, &[&count.to_string()]).exits(0);
            assert_eq!(result(run(forge, &read, &[]))["sums"], json!([count * (count - 1) / 2]));
            assert_eq!(forge.posted().len(), if forge.name() == "gitlab" { 1 } else { comments });
        }
    });
}

#[test]
fn large_data_is_whole_after_a_failure_midway_and_cannot_be_supplied_by_others() {
    let keep = publishing("let data \"range(args.text | int) | list\"", &format!("{UPDATE} $data"));
    let read = workflow("action all forge.comments $change\nresult count=\"{{ all | pluck('data') | length }}\"");
    let github = github(shop());
    run(&github, &keep, &["9000"]).exits(0);
    github.fault(|request, forge| if request.method == "PATCH" { refusal(400, "No") } else { forge() });
    run(&github, &keep, &["9001"]).exits(4);
    assert_eq!(result(run(&github, &read, &[]))["count"], 9000);
    github.state().notes[0].author = "guest".into();
    assert_eq!(result(run(&github, &read, &[]))["count"], 0);
}

#[test]
fn comments_go_one_by_one_where_a_review_needs_a_body() {
    let github = github(shop());
    github.fault(|request, forge| match request.method == "POST" && request.path.ends_with("/reviews") {
        true => refusal(422, "Body cannot be blank"),
        false => forge(),
    });
    let comments = "[{'path': 'cart.py', 'line': 10, 'body': 'A'}, {'path': 'cart.py', 'line': 11, 'body': 'B'}]";
    run(&github, &publishing("", &format!("{UPDATE} comments=\"{{{{ {comments} }}}}\"")), &[]).exits(0);
    assert_eq!(Vec::from_iter(github.posted().iter().map(|note| &note.body[..1])), ["H", "A", "B"]);
}

#[test]
fn a_review_that_is_edited_cannot_approve() {
    let kdl = publishing("", &format!("{UPDATE} event=approve"));
    run(&github(shop()), &kdl, &[]).exits(2).prints_error("cannot approve");
}

#[test]
fn replies_with_the_same_data_are_the_same_whatever_they_say() {
    let steps = "action all forge.threads $change\nlet to \"all | first\"\nstop None when=\"not to\"\nlet words \"args.text | split\"";
    let reply = publishing(steps, "forge.reply $change $to body=\"{{ words[0] }}\" data=\"{{ words[1] }}\"");
    on_all(shop, |forge| {
        forge.say("Why?", Some(("cart.py", 10)));
        for (words, existed) in [("Because 1", false), ("Since 1", true), ("Because 2", false)] {
            assert_eq!(result(run(forge, &reply, &[words]))["posted"]["existed"], existed, "{words}");
        }
    });
}

#[test]
fn a_status_is_set_once_and_is_one_short_line_without_secrets() {
    let text = format!("Fine 🎉\r\n{TOKEN} {}", "é".repeat(200));
    for mock in mocks(shop) {
        for _ in 0..2 {
            assert_eq!(result(run(&mock, &publishing("", STATUS), &[&text]))["posted"]["set"], true);
        }
        let [status] = &mock.statuses()[..] else { panic!("{:?}", mock.statuses()) };
        assert_eq!((&*status.name, &*status.state), ("moot/t", "success"));
        assert!(status.description.starts_with("Fine [SECRET:") && status.description.len() <= 140);
    }
}

#[test]
fn a_partial_run_sets_no_passing_status() {
    let gitlab = gitlab(shop());
    let steps = format!("action lost change.load target=\"{}04\" on-fail=continue", gitlab.url());
    run(&gitlab, &publishing(&steps, STATUS), &[]).exits(0);
    assert_eq!(gitlab.statuses()[0].state, "failure");
}

#[test]
fn a_status_that_is_refused_is_a_warning() {
    let Some(gitea) = gitea(shop()) else { return };
    let report = run(&gitea, &publishing("", STATUS), &[]).exits(0).json();
    assert_eq!((&report["status"], &report["result"]["posted"]["set"]), (&json!("done"), &json!(false)));
    assert!(report["warnings"][0].as_str().unwrap().contains("may write the repository's code"), "{report}");
    gitea.let_bot_push();
    for _ in 0..2 {
        run(&gitea, &publishing("", STATUS), &[]).exits(0);
    }
    assert_eq!(Vec::from_iter(gitea.statuses().into_iter().map(|status| status.state)), ["success"]);
}

#[test]
fn a_status_that_is_lost_in_an_outage_is_a_gap() {
    let github = github(shop());
    github
        .fault(|request, forge| if request.path.contains("/statuses/") { super::refusal(500, "No") } else { forge() });
    let sandbox = github.log_in(Sandbox::new().env("MOOT_HURRY", "1"));
    let report = sandbox.run_json(&publishing("", STATUS), &[&github.url(), "--yes", "post"]).json();
    assert_eq!((&report["status"], &report["result"]["posted"]["set"]), (&json!("partial"), &json!(false)));
    assert!(report["gaps"][0]["message"].as_str().unwrap().contains("was not set"), "{report}");
}

#[test]
fn a_run_from_a_file_sets_a_status_only_if_it_is_trusted() {
    let github = github(shop());
    let stranger = github.log_in(Sandbox::new());
    let file = Sandbox::new();
    let bundle = file.dir().join("run.json").display().to_string();
    let run = stranger.run_json(&publishing("", STATUS), &[&github.url()]).exits(3).json()["run"].clone();
    std::fs::write(&bundle, stranger.moot(&["export", run.as_str().unwrap()]).exits(0).stdout).unwrap();
    github.log_in(Sandbox::new()).moot(&["resume", &bundle, "--approve", "post"]).exits(0).prints("--trust");
    assert!(github.statuses().is_empty());
    github.log_in(Sandbox::new()).moot(&["resume", &bundle, "--approve", "post", "--trust"]).exits(0);
    assert_eq!(github.statuses().len(), 1);
}

#[test]
fn recent_requests_include_closed_ones() {
    let kdl = "workflow list { action recent forge.pulls limit=1; result urls=\"{{ recent | pluck('url') }}\" }";
    for mock in mocks(shop) {
        mock.state().state = "merged";
        assert_eq!(result(mock.git_clone(&[]).run_json(kdl, &[]))["urls"], json!([mock.url()]));
    }
    Sandbox::new().run(kdl, &[]).exits(2).prints_error("known forge");
    let Some(gitea) = gitea(shop()) else { return };
    gitea.api("alice", "PATCH", "pulls/1", json!({ "state": "closed" }));
    let clone = gitea.log_in(Sandbox::new());
    clone.git(&["clone", "-q", &gitea.remote("bot", &gitea.path), "."]);
    assert_eq!(result(clone.run_json(kdl, &[]))["urls"], json!([gitea.url()]));
}
