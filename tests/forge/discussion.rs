//! Comments, threads and checks; replying and resolving.

use serde_json::{Value, json};

use super::{COMMENT, mocks, on_all, publishing, refusal, result, run, shop, workflow};
use crate::support::{Forge, Gitea, Job, Response, Sandbox, TOKEN, gitea, github};

const COMMENTS: &str = "action comments forge.comments change=$change";
const THREADS: &str = "action threads forge.threads change=$change";

fn fields(records: &Value, names: &[&str]) -> Value {
    records
        .as_array()
        .unwrap()
        .iter()
        .map(|record| names.iter().map(|name| record[name].clone()).collect::<Value>())
        .collect()
}

#[test]
fn a_tag_reads_back_only_on_the_same_account_s_comments() {
    on_all(shop, |forge| {
        run(forge, &publishing("", COMMENT), &[]).exits(0);
        forge.say(&forge.posted()[0].body, None);
        let found =
            result(run(forge, &workflow(&format!("{COMMENTS}\nresult comments=$comments head=$change.head.sha")), &[]));
        let expected = json!([["bot", "Hello", true, "verdict", found["head"]], ["alice", "Hello", false, null, null]]);
        assert_eq!(fields(&found["comments"], &["author", "body", "own", "tag", "commit"]), expected);
    });
}

#[test]
fn a_reply_to_a_comment_joins_its_thread_or_links_to_it() {
    let steps =
        format!("{COMMENTS}\nlet prior \"comments | where(tag='verdict') | last\"\nstop \"None.\" when=\"not prior\"");
    let reply = publishing(&steps, "forge.reply change=$change to=$prior body=Mended tag=blessing");
    on_all(shop, |forge| {
        let verdict = result(run(forge, &publishing("", COMMENT), &[]))["posted"].clone();
        let [first, again] = [(); 2].map(|()| result(run(forge, &reply, &[]))["posted"].clone());
        assert_eq!([&first["existed"], &again["existed"], &again["url"]], [&json!(false), &json!(true), &first["url"]]);
        let [prior, blessing] = &forge.posted()[..] else { panic!("{:?}", forge.posted()) };
        if forge.name() == "gitlab" {
            assert_eq!((blessing.thread, &first["discussion"]), (prior.id, &verdict["discussion"]));
        } else {
            assert!(blessing.body.starts_with(&format!("In reply to {}\n\nMended", verdict["url"].as_str().unwrap())));
        }
    });
}

#[test]
fn threads_are_read_answered_and_resolved() {
    let last = format!("{THREADS}\nlet thread \"threads | last\"\nstop \"None.\" when=\"not thread\"");
    on_all(shop, |forge| {
        (10..13).for_each(|line| forge.say("Why?", Some(("cart.py", line))));
        let reply = publishing(&last, "forge.reply change=$change to=$thread body=Because tag=answered");
        let resolve = publishing(&last, "forge.resolve change=$change thread=$thread");
        for (kdl, existed) in [(&reply, false), (&resolve, false), (&reply, true), (&resolve, true)] {
            assert_eq!(result(run(forge, kdl, &[]))["posted"]["existed"], existed);
        }
        let threads =
            result(run(forge, &workflow(&format!("{THREADS}\nresult threads=$threads")), &[]))["threads"].clone();
        let expected =
            json!([["cart.py", 10, "new", false], ["cart.py", 11, "new", false], ["cart.py", 12, "new", true]]);
        assert_eq!(fields(&threads, &["path", "line", "side", "resolved"]), expected);
        let said = fields(&threads[2]["comments"], &["body", "tag"]);
        assert_eq!([&said[0], &said[1]], [&json!(["Why?", null]), &json!(["Because", "answered"])]);

        let preview = forge.log_in(Sandbox::new()).run(&resolve, &[&forge.url()]).exits(3).to_string();
        assert_eq!(preview.contains("cannot resolve a thread"), forge.name() == "gitea", "{preview}");
    });
}

#[test]
fn threads_whose_state_cannot_be_read_are_a_gap() {
    let github = github(shop());
    github.say("Why?", Some(("cart.py", 10)));
    let report = Sandbox::new()
        .run_json(&workflow(&format!("{THREADS}\nresult threads=$threads")), &[&github.url()])
        .exits(0)
        .json();
    assert_eq!((&report["status"], &report["result"]["threads"][0]["line"]), (&json!("partial"), &json!(10)));
}

#[test]
fn a_rate_limit_of_graphql_is_waited_out_until_its_reset() {
    let github = github(shop());
    github.say("Why?", Some(("cart.py", 10)));
    let mut limits = vec!["RATE_LIMIT", "RATE_LIMITED"];
    github.fault(move |request, forge| {
        let Some(kind) = limits.pop_if(|_| request.body.contains("reviewThreads")) else { return forge() };
        Response::json(200, json!({ "errors": [{ "type": kind, "message": "API rate limit already exceeded" }] }))
            .header("X-RateLimit-Remaining", "0")
            .header("X-RateLimit-Reset", "1")
    });
    let ran = run(&github, &workflow(&format!("{THREADS}\nresult threads=$threads")), &[]).exits(0);
    assert_ne!(ran.json()["status"], "partial");
    assert_eq!(github.requests().iter().filter(|request| request.body.contains("reviewThreads")).count(), 3);
}

#[test]
fn a_token_that_may_not_resolve_is_told_what_github_wants() {
    let github = github(shop());
    github.say("Why?", Some(("cart.py", 10)));
    github.fault(|request, forge| {
        let errors = json!([{ "type": "FORBIDDEN", "message": "Resource not accessible by integration" }]);
        if request.body.contains("mutation") { Response::json(200, json!({ "errors": errors })) } else { forge() }
    });
    let last = format!("{THREADS}\nlet thread \"threads | last\"\nstop \"None.\" when=\"not thread\"");
    let resolve = publishing(&last, "forge.resolve change=$change thread=$thread");
    run(&github, &resolve, &[]).exits(4).prints_error("`contents: write`");
}

#[test]
fn a_team_that_only_reads_gives_no_writers_on_gitea() {
    let Some(mut gitea) = gitea(shop()) else { return };
    let kdl =
        workflow("action found forge.writers change=$change among=\"{{ ['alice', 'bot'] }}\"\nresult found=$found");
    let seen_by = |gitea: &Gitea, user: &str| {
        let sandbox = gitea.log_in(Sandbox::new()).env("GITEA_TOKEN", gitea.token(user));
        result(sandbox.run_json(&kdl, &[&gitea.url()]))["found"].take()
    };
    assert_eq!(seen_by(&gitea, "bot"), json!(["alice"]));

    gitea.api("alice", "POST", "/orgs", json!({ "username": "guild" }));
    gitea.api("alice", "POST", "transfer", json!({ "new_owner": "guild" }));
    gitea.path = gitea.path.replace("alice/", "guild/");
    assert_eq!(seen_by(&gitea, "bot"), json!(["alice"]));

    let join = |code: &str| {
        let units = json!({ "repo.code": code, "repo.pulls": "read" });
        let team = json!({ "name": code, "permission": "read", "units_map": units, "includes_all_repositories": true });
        let team = gitea.api("alice", "POST", "/orgs/guild/teams", team);
        gitea.api("alice", "PUT", &format!("/teams/{}/members/bot", team["id"]), Value::Null);
    };
    join("read");
    assert_eq!([seen_by(&gitea, "alice"), seen_by(&gitea, "bot")], [json!(["alice"]), json!([])]);
    join("write");
    assert_eq!(seen_by(&gitea, "alice"), json!(["alice", "bot"]));
}

const CHECKS: &str = "action ci forge.checks change=$change\nresult ci=$ci";

#[test]
fn checks_have_a_state_and_a_failed_one_its_log() {
    let noise = "2026-01-01T00:00:00.000Z noise\n".repeat(500);
    let log = format!("{noise}\u{1b}[31mFAILED test_total\u{1b}[0m with {TOKEN}\n##[error]exit 1\n{noise}");
    for mock in mocks(shop) {
        let job = |name, status, required| Job { name, status, required, log: log.clone() };
        mock.state().jobs = (0..120).map(|_| job("lint", "success", false)).collect();
        mock.state().jobs.extend([job("test", "failed", true), job("docs", "running", false)]);
        let checks = result(run(&mock, &workflow(CHECKS), &[]))["ci"].clone();
        let states = fields(&checks, &["name", "state", "required"]);
        let expected =
            [json!(["lint", "passed", false]), json!(["test", "failed", true]), json!(["docs", "pending", false])];
        assert_eq!(states.as_array().unwrap()[119..], expected);
        let excerpt = checks[120]["log"].as_str().unwrap();
        assert!(excerpt.contains("\nnoise\nFAILED test_total with [SECRET:") && excerpt.len() < 1000, "{excerpt}");

        mock.fault(|request, forge| {
            if request.path.ends_with("/logs") || request.path.ends_with("/trace") {
                refusal(410, "Gone")
            } else {
                forge()
            }
        });
        assert_eq!(
            fields(&result(run(&mock, &workflow(CHECKS), &[]))["ci"], &["state", "log"])[120],
            json!(["failed", null])
        );
    }
}

#[test]
fn a_required_check_that_has_not_reported_is_pending() {
    let Some(gitea) = gitea(shop()) else { return };
    let rule = json!({ "rule_name": "main", "enable_status_check": true, "status_check_contexts": ["ci/*", "audit"] });
    gitea.api("alice", "POST", "branch_protections", rule);
    let statuses = format!("statuses/{}", gitea.repository.git(&["rev-parse", "HEAD"]));
    for (context, state) in [("ci/test", "pending"), ("ci/test", "failure"), ("lint", "success")] {
        gitea.api("alice", "POST", &statuses, json!({ "context": context, "state": state }));
    }
    let mut checks = fields(&result(run(&gitea, &workflow(CHECKS), &[]))["ci"], &["name", "state", "required"]);
    checks.as_array_mut().unwrap().sort_by_key(Value::to_string);
    assert_eq!(checks, json!([["audit", "pending", true], ["ci/test", "failed", true], ["lint", "passed", false]]));
}

#[test]
fn a_local_change_has_no_comments_threads_or_checks() {
    let steps = format!("{COMMENTS}\n{THREADS}\n{CHECKS} comments=$comments threads=$threads");
    assert_eq!(result(shop().run_json(&workflow(&steps), &[])), json!({ "ci": [], "comments": [], "threads": [] }));
    shop().run(&publishing("", COMMENT), &["--yes", "post"]).exits(2).prints_error("not a pull or merge request");
}
