//! A branch that is checked out does not decide how it is reviewed.

use serde_json::json;

use crate::forge::base::{is_by, steered};
use crate::support::{Model, Sandbox};

const THEIRS: &str = r#"workflow review { action ran command.run argv="{{ ['touch', 'ran'] }}"; print theirs }"#;

fn saying(word: &str) -> String {
    format!("workflow team {{ print {word} }}")
}

#[test]
fn a_branch_s_own_review_does_not_run_and_the_branch_is_reviewed() {
    for checkout in ["feature", "--detach"] {
        let model = Model::saying(json!({"findings": []}));
        let edits = [
            (".moot/review.kdl", THEIRS),
            (".moot/config.kdl", "workflow review { ignore \"**\" }"),
            ("a.py", "planted = 1\n"),
        ];
        let sandbox = Sandbox::branch(&[], &edits).model(&model);
        sandbox.git(&["checkout", "-q", checkout]);
        let ran = sandbox.moot(&["run"]).exits(0);
        ran.prints_error("`moot run .moot/review.kdl`").prints_error("MOOT_CONFIG=.moot/config.kdl");
        assert!(!sandbox.dir().join("ran").exists());
        assert!(model.asked().iter().any(|asked| asked.text().contains("planted = 1")));
    }
}

#[test]
fn every_part_of_a_named_workflow_is_the_base_s_until_the_user_asks_for_the_branch_s() {
    let sandbox = steered();
    is_by("base", sandbox.moot(&["run", "team"])).prints_error(".moot/parts/shared.kdl").prints_error("docs/rules.md");
    is_by("base", sandbox.moot(&["run", "-C", "docs", "team"]));
    sandbox.moot(&["run", ".moot/team.kdl"]).exits(0).prints("head head head base");
    sandbox.moot(&["run", "added"]).exits(2).prints_error("`moot run .moot/added.kdl`");
    is_by("head", sandbox.env("MOOT_CONFIG", ".moot/config.kdl").moot(&["run", ".moot/team.kdl"]));
}

#[test]
fn every_command_reads_the_same_files() {
    let asking = |word| format!("workflow team about={word} {{ confirm go-{word} {{ print {word} }} }}");
    let base = [(".moot/team.kdl", &*asking("ours")), (".moot/gone.kdl", "workflow gone { print gone }")];
    let sandbox = Sandbox::branch(&base, &[(".moot/team.kdl", &asking("theirs")), (".moot/new.kdl", &saying("new"))]);
    sandbox.git(&["rm", "-q", ".moot/gone.kdl"]);
    sandbox.commit("Drop one", &[(".moot/config.kdl", "tier large \"ollama/theirs\"")]);
    sandbox.moot(&["run", "gone"]).exits(0).prints("gone");
    sandbox.moot(&["run", "team"]).exits(3);
    let start = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18", "capabilities": {}}});
    let list = json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"});
    for ran in [
        sandbox.moot(&["resume", "last", "--approve", "go-ours"]),
        sandbox.moot(&["plan", "team"]),
        sandbox.moot(&["graph", "team"]),
        sandbox.moot(&["list"]).prints(" gone").prints(".moot/new.kdl"),
        sandbox.moot_with_stdin(&["mcp"], format!("{start}\n{list}\n")),
    ] {
        assert!(ran.stdout.contains("ours") && !ran.stdout.contains("theirs"), "{ran}");
    }
    assert!(!sandbox.moot(&["doctor"]).prints_error("config.kdl").stdout.contains("theirs"));
}

#[test]
fn uncommitted_edits_count_and_bring_none_of_the_branch_s_along() {
    let kdl =
        |first: &str, last: &str| format!("workflow team {{\nprint {first}\n\n\nprint and\n\n\nprint {last}\n}}\n");
    let sandbox =
        Sandbox::branch(&[(".moot/team.kdl", &kdl("base", "base"))], &[(".moot/team.kdl", &kdl("head", "base"))]);
    let printed = || sandbox.moot(&["run", "team"]).exits(0).stdout;
    sandbox.write(".moot/team.kdl", kdl("head", "mine").replace('\n', "\r\n"));
    assert_eq!(printed(), "base\nand\nmine\n");
    sandbox.write(".moot/team.kdl", kdl("head-too", "base"));
    assert_eq!(printed(), "base\nand\nbase\n");

    sandbox.write(".moot/fresh.kdl", saying("mine"));
    assert_eq!(sandbox.moot(&["run", "fresh"]).exits(0).stderr, "");
}

#[test]
fn a_branch_that_starts_from_an_old_commit_or_from_none_gets_today_s_workflow() {
    let sandbox = Sandbox::branch(&[(".moot/team.kdl", &saying("old"))], &[("a.py", "a = 1\n")]);
    sandbox.git(&["checkout", "-q", "main"]);
    sandbox.commit("Be stricter", &[(".moot/team.kdl", &saying("new"))]);
    sandbox.git(&["checkout", "-q", "feature"]);
    let ran = sandbox.moot(&["run", "team"]);
    assert_eq!((&*ran.stdout, &*ran.stderr), ("new\n", ""));
    sandbox.git(&["checkout", "-q", "--orphan", "stray"]);
    sandbox.commit("Start anew", &[(".moot/team.kdl", &saying("theirs"))]);
    sandbox.moot(&["run", "team"]).prints("new").prints_error("ignoring");
}

#[cfg(unix)]
#[test]
fn a_link_of_the_branch_s_leads_nowhere_and_one_of_the_base_s_leads_to_the_base() {
    let link = |sandbox: &Sandbox| std::os::unix::fs::symlink("ci", sandbox.dir().join(".moot")).unwrap();
    let sandbox = Sandbox::branch(&[("ci/team.kdl", &saying("unused"))], &[]);
    link(&sandbox);
    sandbox.commit("Link", &[]).moot(&["run", "team"]).exits(2).prints_error("ignoring");

    sandbox.git(&["branch", "-f", "main", "HEAD"]);
    sandbox.commit("Edit behind the link", &[("ci/team.kdl", &saying("theirs"))]);
    sandbox.moot(&["run", "team"]).prints("unused").prints_error("ci/team.kdl");
}

#[test]
fn without_a_base_or_a_commit_the_working_tree_counts() {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q", "-b", "work"]);
    sandbox.write(".moot/team.kdl", saying("mine")).moot(&["run", "team"]).exits(0).prints("mine");
    sandbox.commit("Start", &[]).moot(&["run", "team"]).exits(0).prints("mine");
}

#[test]
fn without_a_known_default_branch_the_named_base_or_the_shared_history_decides() {
    let cases: [(&str, &str, &[&str]); 4] = [
        ("dev", "theirs", &["--base", "dev"]),
        ("dev", "theirs", &["HEAD"]),
        ("master", "main", &["--base=master"]),
        ("old", "main", &["HEAD~1..HEAD"]),
    ];
    for (default, branch, words) in cases {
        let model = Model::saying(json!({"findings": []}));
        let edits = [(".moot/review.kdl", THEIRS), (".moot/config.kdl", "workflow review { ignore \"**\" }")];
        let sandbox = Sandbox::branch(&[], &edits).model(&model);
        sandbox.git(&["branch", "-m", "main", default]);
        sandbox.git(&["branch", "-m", "feature", branch]);
        sandbox.moot(&[&["run", "review"], words].concat()).exits(0).prints_error("ignoring").prints("Review: pass");
        assert!(!sandbox.dir().join("ran").exists());
    }
}

#[test]
fn a_merge_that_is_under_way_is_no_edit_of_the_users() {
    let model = Model::saying(json!({"findings": []}));
    let sandbox = Sandbox::branch(&[], &[(".moot/review.kdl", THEIRS)]).model(&model);
    sandbox.git(&["checkout", "-q", "main"]);
    sandbox.git(&["merge", "--no-commit", "--no-ff", "feature"]);
    sandbox.moot(&["run", "review", "staged"]).exits(0).prints("Review: pass");
    assert!(!sandbox.dir().join("ran").exists());
}

#[test]
fn only_the_users_own_configuration_moves_the_limit_on_tokens() {
    let model = Model::saying(json!({"findings": []}));
    let sandbox = Sandbox::branch(&[], &[("a.py", "a = 1\n")]).model(&model).configured("max-tokens 10");
    sandbox.moot(&["run"]).exits(4).prints_error("--max-tokens");
    assert!(model.asked().is_empty());
    sandbox.moot(&["run", "--max-tokens", "1000000"]).exits(0);
    sandbox.write(".moot/config.kdl", "max-tokens 99000000").moot(&["run"]).exits(2).prints_error("limit on tokens");
}

/// A clone, made with these options, of a repository whose `main` and `feature` have these files.
fn cloned(base: &[(&str, &str)], edits: &[(&str, &str)], options: &[&str]) -> Sandbox {
    let source = Sandbox::branch(base, edits);
    let clone = Sandbox::new();
    source.git(&["checkout", "-q", "main"]);
    clone.git(&[&["clone", "-q"], options, &[&format!("file://{}", source.dir().display()), "."]].concat());
    clone
}

fn has_run(sandbox: &Sandbox) -> bool {
    std::fs::remove_file(sandbox.dir().join("ran")).is_ok()
}

#[test]
fn a_clone_s_workflow_with_a_built_in_name_asks_before_it_acts() {
    let writing = r#"workflow review { action ran files.write path="ran" text="x"; print theirs }"#;
    for theirs in [THEIRS, writing] {
        let sandbox = cloned(&[(".moot/review.kdl", theirs)], &[], &[]);
        sandbox.moot(&["plan"]).exits(0).prints("run_commands");
        sandbox.moot(&["run", "--deny", "run_commands"]).exits(2).prints_error("moot run moot:review");
        sandbox.moot(&["run"]).exits(3).prints_error("git config moot.trusted true");
        assert!(!has_run(&sandbox));

        sandbox.moot(&["resume", "last", "--approve", "run_commands"]).exits(0);
        assert!(has_run(&sandbox));
        sandbox.moot(&["run", ".moot/review.kdl"]).exits(0);
        assert!(has_run(&sandbox));
        sandbox.git(&["config", "moot.trusted", "true"]);
        sandbox.moot(&["run"]).exits(0);
        assert!(has_run(&sandbox));
    }
}

#[test]
fn a_clone_of_one_branch_asks_whatever_the_workflow_s_name() {
    for options in [&["--depth=1", "-b", "feature"], &["--single-branch", "-b", "feature"]] {
        let sandbox = cloned(&[("a.py", "")], &[(".moot/team.kdl", THEIRS), (".moot/review.kdl", THEIRS)], options);
        sandbox.moot(&["run", "team"]).exits(3).prints_error("only branch");
        sandbox.moot(&["run"]).exits(3);
        assert!(!has_run(&sandbox));
    }
}

#[test]
fn a_team_s_own_workflows_are_not_asked_about() {
    let files = [
        (".moot/team.kdl", THEIRS),
        (".moot/review.kdl", THEIRS),
        (".moot/plain.kdl", "workflow plain { print ours }"),
    ];
    for options in [&[][..], &["--depth=1"]] {
        let sandbox = cloned(&files, &[], options);
        sandbox.moot(&["run", "team"]).exits(0);
        sandbox.moot(&["run", "plain"]).exits(0).prints("ours");
        sandbox.write(".moot/lotc.kdl", THEIRS).moot(&["run", "lotc"]).exits(0).prints("theirs");
    }
    let job = cloned(&files, &[], &["--depth=1", "-b", "feature"]);
    let folder = job.dir().display().to_string();
    let job = job.env("GITHUB_WORKSPACE", folder);
    job.moot(&["run"]).exits(0);
    assert!(has_run(&job));
}

#[test]
fn a_team_s_lane_in_review_asks_nothing_of_whoever_clones_it() {
    let ours = "workflow review extends=\"moot:review.kdl\"\nlane money { prompt \"Rounding.\" }";
    let model = Model::saying(json!({"findings": []}));
    let sandbox = cloned(&[(".moot/review.kdl", ours)], &[("a.py", "a = 1\n")], &[]).model(&model);
    sandbox.git(&["checkout", "-q", "feature"]);
    sandbox.moot(&["plan"]).exits(0).prints("There is no question.");
    sandbox.moot(&["run"]).exits(0).prints("Review: pass");
    assert!(model.asked()[0].text().contains("Rounding."));
}
