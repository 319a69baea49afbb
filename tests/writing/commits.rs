use super::*;

const COMMIT: &str = "action saved git.commit paths=$applied.paths message=\"--Fix it\"\nresult saved=$saved";

/// Edits the working tree as it is, and commits that.
fn fixing(between: &str) -> String {
    let edit = "action tree change.reload change=$change\nagent edit change=$tree tools=edit { prompt Edit }";
    workflow(&format!("{edit}\n{APPLY}\n{between}\n{COMMIT}"))
}

#[test]
fn a_commit_leaves_the_user_s_other_work_as_it_is() {
    let model = editor(&[replace("a.txt", "two", "2"), write("*.txt", "star\n"), delete("gone.md")]);
    let project = project().model(&model);
    project.commit("More", &[("gone.md", "x")]).write("b.txt", "staged\n").git(&["add", "b.txt"]);
    project.write("b.txt", "and more\n").write("c.txt", "unstaged\n").write("mine.txt", "");
    let before = status(&project);
    let saved = result(project.run_json(&fixing(""), &[]))["saved"].take();
    assert_eq!(json!([saved["committed"], saved["sha"]]), json!([true, project.git(&["rev-parse", "HEAD"])]));
    assert_eq!(project.git(&["show", "--name-status", "--format=%s"]), "--Fix it\n\nA\t*.txt\nM\ta.txt\nD\tgone.md");
    assert_eq!((status(&project), &*project.git(&["show", ":b.txt"])), (before, "staged"));
}

#[test]
fn a_file_with_the_user_s_own_edits_is_committed_only_if_they_were_the_change() {
    let model = editor(&[replace("a.txt", "two", "2")]);
    for (target, code, left) in [("branch", 4, " M a.txt"), ("local", 0, "")] {
        let project = project().model(&model);
        let ran = project.write("a.txt", "mine\ntwo\n").run(&fixing(""), &[target]).exits(code);
        assert_eq!(ran.stderr.contains("had uncommitted work of yours"), code == 4);
        assert_eq!((&*status(&project), &*project.read("a.txt")), (left, "mine\n2\n"));
    }
}

#[test]
fn work_that_is_only_in_the_index_is_not_lost_to_a_commit() {
    let model = editor(&[replace("a.txt", "two", "2")]);
    let project = project().model(&model);
    project.write("a.txt", "staged\n").git(&["add", "a.txt"]);
    project.write("a.txt", "one\ntwo\n").run(&fixing(""), &[]).exits(4).prints_error("has staged work of yours");
    assert_eq!(project.git(&["show", ":a.txt"]), "staged");
}

#[test]
fn nothing_to_commit_is_data() {
    let model = editor(&[("list_files", json!({}))]);
    let project = project().model(&model);
    project.write("b.txt", "staged\n").git(&["add", "b.txt"]);
    let head = project.git(&["rev-parse", "HEAD"]);
    let saved = result(project.run_json(&fixing(""), &[]))["saved"].take();
    assert_eq!(json!([saved["committed"], saved["sha"], status(&project)]), json!([false, head, "M  b.txt"]));
}

#[test]
fn a_hook_that_refuses_leaves_the_index_as_it_was() {
    let model = editor(&[write("new.txt", "x\n")]);
    let project = project().model(&model);
    project.write(".git/hooks/pre-commit", "#!/bin/sh\necho \"not today$OPENAI_API_KEY.\"; exit 1\n");
    make_executable(project.dir().join(".git/hooks/pre-commit"));
    project.run(&fixing(""), &[]).exits(4).prints_error("not today.");
    assert_eq!(status(&project), "?? new.txt");
}

#[test]
fn a_written_file_is_committed_over_an_old_report_but_not_over_the_user_s_edits() {
    for (path, code) in [("report.md", 0), ("b.txt", 4)] {
        let steps = format!(
            "action report files.write path={path} text=New\naction saved git.commit paths={path} message=Report"
        );
        project().write(path, "older").run(&workflow(&steps), &[]).exits(code);
    }
}

#[test]
fn a_link_is_committed_and_not_the_file_behind_it() {
    let project = project();
    std::os::unix::fs::symlink("b.txt", project.write("b.txt", "mine").dir().join("link")).unwrap();
    project.run(&workflow("action saved git.commit paths=link message=Link"), &[]).exits(0);
    assert_eq!(status(&project), " M b.txt");
}

#[test]
fn a_resumed_run_still_tells_its_edits_from_the_user_s() {
    let model = editor(&[replace("a.txt", "two", "2")]);
    for (before, meanwhile, code) in [(false, false, 0), (true, false, 4), (false, true, 4)] {
        let project = project().model(&model);
        before.then(|| project.write("a.txt", "mine\ntwo\n"));
        project.run(&fixing("confirm pause"), &[]).exits(3);
        meanwhile.then(|| project.write("a.txt", "mine\n2\n"));
        project.moot(&["resume", "last", "--approve", "pause"]).exits(code);
        assert_eq!(status(&project).is_empty(), code == 0);
    }
}

#[test]
fn nothing_is_committed_to_a_branch_that_was_checked_out_while_the_run_waited() {
    let kdl = r#"workflow w {
        action change change.load
        confirm go ask="Go?" { action saved git.commit $change paths=note.txt message=Note }
    }"#;
    for checkout in [&["main"][..], &["-b", "elsewhere"]] {
        let project = Sandbox::branch(&[("a.txt", "one\n")], &[("a.txt", "two\n")]);
        project.run(kdl, &[]).exits(3);
        project.write("note.txt", "A note.\n").git(&[&["checkout", "-q"], checkout].concat());
        project
            .moot(&["resume", "last", "--approve", "go"])
            .exits(2)
            .prints_error("`feature` is no longer checked out");
        project.git(&["checkout", "-q", "feature"]);
        project.moot(&["resume", "last"]).exits(0);
        assert_eq!(project.git(&["branch", "--format=%(refname:short)", "--contains", "HEAD"]), "feature");
        assert_eq!(project.git(&["log", "-1", "--format=%s"]), "Note");
    }
}
