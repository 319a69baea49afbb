//! `change.load` for a request.

use serde_json::{Value, json};

use super::{mocks, numbered, on_all, refusal, result, run, shop, workflow};
use crate::support::{Forge, Model, Response, Sandbox, answer, gitea, github, github_spec, gitlab};

const SUMMARY: &str = r#"
    each files in=$change.files as=file {
        result said="{{ file.status }} {{ file.path }} +{{ file.additions }} -{{ file.deletions }}"
    }
    result files="{{ files | pluck('said') | sort }}" searchable=$change.searchable checked_out=$change.checked_out \
        has_diff=$change.has_diff state=$change.state draft=$change.draft issues=$change.issues number=$change.number"#;

fn shop_files() -> Value {
    json!(["added added.py +2 -0", "modified cart.py +2 -2", "renamed new.py +1 -1"])
}

fn gaps(report: &Value) -> String {
    report["gaps"].to_string()
}

#[test]
fn a_request_loads_by_its_url_without_a_clone() {
    on_all(shop, |forge| {
        assert_eq!(result(run(forge, &workflow(SUMMARY), &[]))["files"], shop_files());
        let facts = "print \"{{ [change.kind, change.forge, change.title, change.author, change.head.name, \
                     change.base.name, \
                     change.state, change.searchable, change.checked_out, change.url] | join('|') }}\"";
        let pasted = format!("{}/files/?w=1#diff-1", forge.url());
        let expected =
            format!("pull|{}|Add the feature|alice|feature|main|open|false|false|{}", forge.name(), forge.url());
        let ran = forge.log_in(Sandbox::new()).run(&workflow(facts), &[&pasted]).exits(0);
        assert_eq!(ran.stdout.trim().to_lowercase(), expected.to_lowercase());
    });
}

#[test]
fn a_local_change_has_the_same_fields() {
    let fields = "result all=\"{{ [change.state, change.forge, change.url, change.number, change.owner, \
                  change.issues] }}\" \
                  here=$change.checked_out";
    let repository = shop();
    let found = result(repository.run_json(&workflow(fields), &[]));
    assert_eq!(found, json!({ "all": ["local", null, null, null, null, []], "here": true }));
    repository.git(&["checkout", "-q", "main"]);
    assert_eq!(result(repository.run_json(&workflow(fields), &["feature"]))["here"], false);
}

#[test]
fn a_project_in_nested_groups_under_a_sub_path_is_one_segment() {
    let gitlab = gitlab(shop());
    assert_eq!(result(run(&gitlab, &workflow("result owner=$change.owner"), &[]))["owner"], "acme/web");
    assert_eq!(gitlab.requests()[0].path, "/gitlab/api/v4/projects/acme%2Fweb%2Fshop/merge_requests/7");
}

#[test]
fn a_url_that_names_no_request_is_wrong_usage() {
    let github = github(shop());
    let issue = github.url().replace("/pull/", "/issues/");
    Sandbox::new().run(&workflow(SUMMARY), &[&issue]).exits(2).prints_error("names no pull or merge request");
    Sandbox::new().run(&workflow(SUMMARY), &["#7"]).exits(2).prints_error("needs a clone");
    assert!(github.requests().is_empty());
    let absent = github.url().replace("/7", "/8");
    Sandbox::new().run(&workflow(SUMMARY), &[&absent]).exits(4).prints_error("404").prints_error("GITHUB_TOKEN");
}

#[test]
fn a_number_is_looked_up_on_the_clone_s_remote() {
    for (mock, target) in mocks(shop).iter().zip(["#7", "!7"]) {
        let found = result(mock.git_clone(&[]).run_json(&workflow(SUMMARY), &[target]));
        assert_eq!(
            [&found["files"], &found["searchable"], &found["checked_out"]],
            [&shop_files(), &json!(true), &json!(true)]
        );
    }
}

#[test]
fn a_clone_fetches_the_head_and_leaves_branches_index_and_tree_alone() {
    for mock in mocks(shop) {
        let clone = mock.git_clone(&["--single-branch", "--branch", "main"]);
        clone.write("cart.py", "mine\n").git(&["add", "cart.py"]);
        let state =
            || [clone.git(&["for-each-ref"]), clone.git(&["status", "--porcelain"]), clone.git(&["ls-files", "-s"])];
        let before = state();
        let found = result(clone.run_json(&workflow(SUMMARY), &[&mock.url()]));
        assert_eq!(
            [&found["files"], &found["searchable"], &found["checked_out"]],
            [&shop_files(), &json!(true), &json!(false)]
        );
        assert_eq!(state(), before);
        assert!(!clone.dir().join(".git/FETCH_HEAD").exists());
    }
}

#[test]
fn a_request_from_a_fork_is_read_with_and_without_a_clone() {
    let Some(gitea) = gitea(shop()) else { return };
    let fork = gitea.api("bot", "POST", "forks", json!({}))["full_name"].as_str().unwrap().to_owned();
    gitea.repository.git(&["checkout", "-q", "-b", "theirs", "main"]);
    gitea.repository.commit("Theirs", &[("fork.py", "forked = 1\n")]).git(&[
        "push",
        "-q",
        &gitea.remote("bot", &fork),
        "theirs",
    ]);

    let theirs = gitea.log_in(Sandbox::new());
    theirs.git(&["clone", "-q", "--branch", "theirs", &gitea.remote("bot", &fork), "."]);
    theirs.git(&["remote", "add", "upstream", &gitea.remote("bot", &gitea.path)]);
    let open =
        "workflow open { confirm post ask=Open { action opened forge.open title=Theirs; }; result opened=$opened; }";
    let url = result(theirs.run_json(open, &["--yes", "post"]))["opened"]["url"].clone();
    assert_eq!(url, gitea.url().replace("/pulls/1", "/pulls/2"));

    let clone = gitea.log_in(Sandbox::new());
    clone.git(&["clone", "-q", &gitea.remote("bot", &gitea.path), "."]);
    let steps =
        workflow("action read files.read change=$change path=fork.py\nresult read=$read searchable=$change.searchable");
    for (sandbox, target, searchable) in
        [(&clone, "#2", true), (&gitea.log_in(Sandbox::new()), url.as_str().unwrap(), false)]
    {
        let found = result(sandbox.run_json(&steps, &[target]));
        assert!(found["read"].to_string().contains("forked = 1") && found["searchable"] == searchable, "{found}");
    }
}

#[test]
fn drafts_and_closed_and_merged_requests_say_so() {
    for mock in mocks(shop) {
        for (state, draft) in [("open", true), ("closed", false), ("merged", false)] {
            mock.state().state = state;
            mock.state().draft = draft;
            let found = result(run(&mock, &workflow(SUMMARY), &[]));
            assert_eq!(
                [&found["state"], &found["draft"], &found["files"]],
                [&json!(state), &json!(draft), &shop_files()]
            );
        }
    }
}

#[test]
fn the_issues_that_it_closes_come_with_it() {
    for mock in mocks(shop) {
        mock.state().description = "Fixes #3 and #404. See #4, and closes other/secret#5.".into();
        mock.state().issues = [(3, ("Wrong total", "It is too high.")), (4, ("Other", "")), (5, ("Secret", ""))].into();
        let issues = result(run(&mock, &workflow(SUMMARY), &[]))["issues"].clone();
        assert_eq!(
            issues,
            json!([{ "number": 3, "title": "Wrong total", "body": "It is too high.", "url": issues[0]["url"] }])
        );
    }
}

fn many_files(count: usize) -> Sandbox {
    let paths: Vec<_> = (0..count).map(|number| format!("f{number:03}.txt")).collect();
    Sandbox::branch(&[("keep", "")], &paths.iter().map(|path| (&**path, &**path)).collect::<Vec<_>>())
}

#[test]
fn every_page_of_301_files_is_read() {
    on_all(
        || many_files(301),
        |forge| {
            let report = run(forge, &workflow("result added=$change.additions"), &[]).exits(0).json();
            assert_eq!((&report["result"]["added"], &report["status"]), (&json!(301), &json!("done")));
        },
    );
}

#[test]
fn files_that_the_forge_does_not_list_are_found_or_else_a_gap() {
    for mock in mocks(|| many_files(12)) {
        mock.state().max_files = 5;
        let count = workflow("result added=$change.additions");
        assert_eq!(result(run(&mock, &count, &[]))["added"], 12);

        mock.fault(|request, forge| if request.path.contains("tree") { refusal(403, "No") } else { forge() });
        let report = run(&mock, &count, &[]).exits(0).json();
        assert_eq!((&report["result"]["added"], &report["status"]), (&json!(5), &json!("partial")));
        assert!(gaps(&report).contains("lists only 5"), "{report}");

        let report = mock.git_clone(&[]).run_json(&count, &["#7"]).exits(0).json();
        assert_eq!((&report["result"]["added"], &report["status"]), (&json!(12), &json!("done")));
    }
}

#[test]
fn a_collapsed_diff_is_rebuilt_against_the_merge_base() {
    for mock in mocks(shop) {
        let mut state = mock.state();
        state.repository.git(&["checkout", "-q", "main"]);
        state.repository.commit("Move on", &[("cart.py", &numbered("cart", &[(40, "later = 1\n")]))]);
        state.refresh();
        state.collapsed = vec!["cart.py", "new.py", "added.py"];
        drop(state);
        let report = run(&mock, &workflow(SUMMARY), &[]).exits(0).json();
        assert_eq!((&report["result"]["files"], &report["status"]), (&shop_files(), &json!("done")));
    }
}

#[test]
fn a_collapsed_diff_that_cannot_be_rebuilt_is_a_gap_unless_it_is_excluded() {
    for mock in mocks(|| Sandbox::branch(&[("a.py", "a\n")], &[("a.py", "b\n"), ("Cargo.lock", "locked\n")])) {
        mock.state().collapsed = vec!["Cargo.lock"];
        mock.fault(
            |request, forge| if request.path.contains("Cargo.lock") { refusal(403, "Too large") } else { forge() },
        );
        let report = run(&mock, &workflow(SUMMARY), &[]).exits(0).json();
        assert_eq!((&report["gaps"][0]["kind"], &report["result"]["has_diff"]), (&json!("unread"), &json!(true)));
        assert!(gaps(&report).contains("`Cargo.lock`") && gaps(&report).contains("Too large"), "{report}");
        let excluding = workflow(SUMMARY).replace("change.load", "change.load exclude=\"*.lock\"");
        assert_eq!(run(&mock, &excluding, &[]).exits(0).json()["status"], "done");
    }
}

#[test]
fn without_any_diff_the_change_has_its_file_list_and_a_gap() {
    for mock in mocks(shop) {
        mock.state().collapsed = vec!["cart.py", "new.py", "added.py"];
        mock.fault(|request, forge| if request.path.contains(".py") { refusal(403, "No") } else { forge() });
        let steps = workflow(
            "result paths=\"{{ change.files | pluck('path') }}\" \
             hunks=\"{{ change.files | pluck('hunks') }}\" has_diff=$change.has_diff",
        );
        let report = run(&mock, &steps, &[]).exits(0).json();
        assert_eq!(
            report["result"],
            json!({ "paths": ["added.py", "cart.py", "new.py"], "hunks": [], "has_diff": false })
        );
        assert_eq!(report["status"], "partial");

        mock.fault(|request, forge| if request.path.ends_with("/7") { forge() } else { refusal(403, "No") });
        let report = run(&mock, &steps, &[]).exits(0).json();
        assert_eq!((&report["result"]["has_diff"], &report["status"]), (&json!(false), &json!("partial")));
    }
}

#[test]
fn binary_files_and_any_spelling_of_a_path_load() {
    let repository = || {
        let edits = [
            ("Ávila/a b#1.py", "x = 1\r\n"),
            ("café/文件.go", "package a"),
            ("a.gz", "\u{1f}\0\0"),
            ("hid.rs", "fn a() {}\n"),
        ];
        Sandbox::branch(&[(".gitattributes", "*.rs -diff\n")], &edits)
    };
    on_all(repository, |forge| {
        let steps = "action read files.read change=$change path=\"Ávila/a b#1.py\"\n\
                     result read=$read added=$change.additions binary=\"{{ change.files | where(binary=true) | \
                     pluck('path') }}\"";
        let found = result(run(forge, &workflow(steps), &[]));
        assert_eq!((&found["binary"], &found["added"]), (&json!(["a.gz"]), &json!(3)));
        assert!(found["read"].to_string().contains("x = 1"), "{found}");
    });
}

#[test]
fn reads_are_tried_again_after_a_failure_and_a_rate_limit() {
    for mock in mocks(shop) {
        let mut faults = vec![
            refusal(403, "You have exceeded a secondary rate limit").header("Retry-After", "0"),
            refusal(429, "Slow down").header("Retry-After", "0"),
            Response::new(502, "text/html", "<html>Bad gateway</html>"),
            Response::json(200, json!({ "cut": "short" })).cut_after(3),
        ];
        mock.fault(move |_, forge| faults.pop().unwrap_or_else(forge));
        assert_eq!(result(run(&mock, &workflow(SUMMARY), &[]))["files"], shop_files());

        mock.fault(|_, _| refusal(403, "API rate limit exceeded").header("Retry-After", "3000"));
        run(&mock, &workflow(SUMMARY), &[]).exits(4).prints_error("API rate limit exceeded").prints_error("50 min");
    }
}

/// Reads `lib/same.py`, searches, and says what it was given.
pub fn reader() -> Model {
    Model::start(|asked| {
        let results: Vec<_> = asked.messages().iter().filter(|message| message["role"] == "tool").collect();
        if !results.is_empty() {
            return answer(results.iter().map(|result| result["content"].as_str().unwrap()).collect::<String>());
        }
        let calls = [
            ("read_file", json!({ "path": "lib/same.py" })),
            ("read_file", json!({ "path": "../../../user" })),
            ("search", json!({ "pattern": "discount" })),
        ];
        let call = |(index, (name, given)): (usize, (&str, Value))| {
            let function = json!({ "name": name, "arguments": given.to_string() });
            json!({ "index": index, "id": format!("c{index}"), "type": "function", "function": function })
        };
        let calls: Value = calls.into_iter().enumerate().map(call).collect();
        let chunk =
            json!({ "choices": [{ "index": 0, "delta": { "tool_calls": calls }, "finish_reason": "tool_calls" }] });
        Response::events([chunk.to_string(), "[DONE]".into()])
    })
}

pub const READ: &str = "agent seen change=$change tools=read { prompt \"Look.\" }\nprint $seen";

#[test]
fn an_agent_s_tools_see_the_request_s_head() {
    on_all(shop, |forge| {
        let model = reader();
        let ran = forge.log_in(Sandbox::new().model(&model)).run(&workflow(READ), &[&forge.url()]).exits(0);
        ran.prints("untouched = True").prints("cart.py:11: total -= discount").prints("There is no file");
    });
}

#[test]
fn the_check_against_github_s_description_catches_a_misspelt_key() {
    if !github_spec::is_available() {
        return;
    }
    let review = |body: Value| {
        let request = crate::support::Request {
            method: "POST".into(),
            path: "/".into(),
            headers: [].into(),
            body: body.to_string(),
        };
        github_spec::violations(&request, &["repos", "o", "r", "pulls", "1", "reviews"], 200, &json!({ "id": 1 }))
    };
    assert_eq!(review(json!({ "event": "COMMENT", "comments": [{ "path": "a", "body": "b", "line": 1 }] })), [""; 0]);
    for wrong in [json!({ "event": "APPROVED" }), json!({ "commit": "a" }), json!({ "comments": [{ "body": "b" }] })] {
        assert_eq!(review(wrong).len(), 1);
    }
}

#[test]
fn a_bug_in_the_last_file_of_a_long_diff_reaches_a_reviewer() {
    let filler: String = (0..2500).map(|line| format!("filler_{line} = {line}\n")).collect();
    let kdl = format!(
        "import \"moot:std/review.kdl\"\nlane bugs {{ prompt Bugs. }}\n{}",
        workflow("call found review change=$change\nresult findings=$found.findings")
    );
    let quote = "share = total / 0";
    let model = Model::start(move |asked| {
        let found = json!({ "path": "z.py", "line": 1, "quote": quote, "severity": "error", "message": "By zero" });
        crate::support::answer(json!({ "findings": Vec::from_iter(asked.text().contains(quote).then_some(found)) }))
    });
    for mock in mocks(|| Sandbox::branch(&[], &[("a.py", &filler), ("z.py", quote)])) {
        let report = mock.log_in(Sandbox::new().model(&model)).run_json(&kdl, &[&mock.url()]).exits(0).json();
        assert_eq!((&report["status"], &report["findings"][0]["path"]), (&json!("done"), &json!("z.py")));
    }
}
