//! `moot new`, `moot eject` and `moot list`.

use super::*;

#[test]
fn a_new_workflow_lints_passes_its_tests_and_runs() {
    let model = Model::saying(json!({"findings": []}));
    let sandbox = shop().model(&model);
    sandbox.moot(&["new", "house-rules"]).exits(0).prints("  moot test\n  moot run house-rules\n");
    sandbox.moot(&["lint", "--deny", "warnings"]).exits(0);
    sandbox.moot(&["fmt", "--check"]).exits(0);
    let tested = sandbox.moot(&["test"]).exits(0).prints("4 tests passed");
    assert!(!tested.stdout.contains("no test reached"), "{tested}");
    sandbox.moot(&["run", "house-rules"]).exits(0).prints("Verdict: pass");
}

#[test]
fn it_goes_to_the_repositorys_root_under_any_valid_name() {
    let sandbox = shop();
    sandbox.write("src/a.py", "");
    let ran = sandbox.command(&["new", "null"]).current_dir(sandbox.dir().join("src")).output().unwrap();
    crate::support::RunResult::from(ran).exits(0).prints("moot test ../.moot\n");
    sandbox.moot(&["lint", ".moot/null.kdl"]).exits(0);
}

#[test]
fn a_name_that_could_not_run_is_refused() {
    let sandbox = Sandbox::new();
    for (name, why) in
        [("../up", "not a valid"), ("a.kdl", "not a valid"), ("config", "configuration"), ("lotc", "eject")]
    {
        sandbox.moot(&["new", name]).exits(2).prints_error(why);
    }
    sandbox.moot(&["eject", "lotk"]).exits(2).prints_error("did you mean `lotc`?");
    assert!(!sandbox.dir().join(".moot").exists());
}

#[test]
fn nothing_is_overwritten_and_nothing_is_half_written() {
    for (words, mine, absent) in [
        (["new", "mine"], ".moot/mine.kdl", ".moot/mine.test.kdl"),
        (["new", "mine"], ".moot/mine.test.kdl", ".moot/mine.kdl"),
        (["new", "mine"], ".moot/workflows/mine.kdl", ".moot/mine.kdl"),
        (["eject", "lotc"], ".moot/lotc.kdl", ".moot/prompts"),
        (["eject", "lotc"], ".moot/templates/lotc/review.md", ".moot/prompts"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(mine, "// Mine.").moot(&words).exits(2).prints_error(mine);
        assert_eq!((sandbox.read(mine).as_str(), sandbox.dir().join(absent).exists()), ("// Mine.", false));
    }
}

#[test]
fn all_built_ins_can_be_ejected_side_by_side_with_all_that_they_need() {
    let sandbox = Sandbox::new();
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/workflows")).unwrap() {
        let file = file.unwrap().file_name().into_string().unwrap();
        // A second name brings along the workflow that it extends.
        let is_copied = sandbox.dir().join(".moot/workflows").join(&file).exists();
        if let Some(name) = file.strip_suffix(".kdl").filter(|name| !name.contains('.') && !is_copied) {
            sandbox.moot(&["eject", name]).exits(0);
        }
    }
    // Every test file, and its workflow, is compiled before the filter is applied.
    sandbox.moot(&["test", "--filter", "no test is called this"]).exits(2).prints_error("there is no test to run");
}

#[test]
fn an_ejected_copy_passes_its_tests_asks_the_same_and_can_be_edited() {
    let model =
        Model::saying(json!({"issues": [], "highlights": [], "specs_read": ["principles"], "sensitive": false}));
    let sandbox = shop().model(&model);
    sandbox.moot(&["eject", "mx-team-review"]).exits(0).prints(".moot/workflows/mx-team-review.kdl");
    sandbox.moot(&["lint", "--deny", "warnings"]).exits(0);
    sandbox.moot(&["test", ".moot/workflows/mx-team-review/team.test.kdl"]).exits(0);

    let asked_anew = |name| {
        let before = model.asked().len();
        sandbox.moot(&["run", name, "main..HEAD"]).exits(0);
        model.asked().split_off(before)
    };
    assert_eq!(asked_anew("moot:mx-team-review").len(), 4);
    assert_eq!(asked_anew("mx-team-review").len(), 0, "the same requests are answered from the cache");
    sandbox.write(".moot/prompts/mx-team-review/tech-lead.md", "Lead as we do.");
    assert!(asked_anew("mx-team-review")[0].text().contains("Lead as we do."));
}

#[test]
fn the_list_gives_each_workflow_by_a_name_that_runs_it() {
    let sandbox = Sandbox::new();
    sandbox.write(".moot/mine.kdl", "workflow w about=\"My own\" { print hi }");
    sandbox.write(".moot/workflows/lotc.kdl", "workflow lotc extends=\"moot:lotc.kdl\"");
    sandbox.write(".moot/broken.kdl", "workflow {").write(".moot/parts.kdl", "lane a");
    sandbox.write(".moot/config.kdl", "jobs 2").write(".moot/mine.test.kdl", "test a");

    let listed = sandbox.moot(&["list", "--format", "json"]).exits(0).json();
    let (built_in, own): (Vec<_>, Vec<_>) = listed.as_array().unwrap().iter().partition(|it| it["built_in"] == true);
    assert_eq!(own.iter().map(|it| it["name"].as_str().unwrap()).collect::<Vec<_>>(), ["broken", "mine", "lotc"]);
    assert_eq!(
        *own[1],
        json!({"name": "mine", "file": ".moot/mine.kdl", "built_in": false, "about": "My own", "error": null})
    );
    assert!(built_in.iter().any(|it| it["name"] == "moot:lotc" && it["about"] == own[2]["about"]), "{listed}");
    assert!(built_in.iter().all(|it| it["about"].is_string()), "{listed}");
    sandbox
        .moot(&["list"])
        .exits(0)
        .prints("  My own\n")
        .prints("see `moot lint .moot/broken.kdl`")
        .prints("Built in:");
}

#[test]
fn the_ci_files_go_where_each_forge_looks_and_overwrite_nothing() {
    for (forge, path, example) in [
        ("github", ".github/workflows/moot.yml", include_str!("../../examples/ci/github-post.yml")),
        ("gitlab", ".gitlab/moot-post.yml", include_str!("../../examples/ci/gitlab-post.yml")),
        ("gitea", ".gitea/workflows/moot.yml", include_str!("../../examples/ci/gitea-post.yml")),
    ] {
        let sandbox = shop();
        sandbox.moot(&["new", "--ci", forge]).exits(0).prints(path).prints("in place of OWNER/moot");
        assert_eq!(sandbox.read(path), example);
        sandbox.moot(&["new", "--ci", forge]).exits(0).prints("Created nothing");
        sandbox.write(path, "mine").moot(&["new", "--ci", forge]).exits(2).prints_error("is in the way");
        assert_eq!(sandbox.read(path), "mine");
    }
    shop().moot(&["new"]).exits(2).prints_error("<NAME>");
}
