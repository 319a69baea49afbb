use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

fn applying(steps: &str) -> String {
    workflow(&format!("{EDIT}\n{APPLY}\n{steps}"))
}

#[test]
fn a_patch_keeps_modes_line_ends_marks_and_untouched_bytes() {
    let files: [(&str, &[u8], &[u8]); 4] = [
        ("windows.txt", b"\xEF\xBB\xBFold\r\nend\r\n", b"\xEF\xBB\xBFn\xC3\xA9w\r\nmore\r\nend\r\n"),
        ("mixed.txt", b"a\r\nold\nb\r\nend", b"a\r\nn\xC3\xA9w\nmore\nb\r\nend"),
        ("latin.txt", b"caf\xE9\nold\n", b"caf\xE9\nnew\nmore\n"),
        ("run.sh", b"\told", b"\tn\xC3\xA9w\nmore"),
    ];
    // The Latin-1 file refuses a line that is not ASCII, and takes the second try.
    let edits = files.map(|(path, ..)| replace(path, "old", "néw\nmore"));
    let model = editor(&[&edits[..], &[replace("latin.txt", "old", "new\nmore")]].concat());
    let project = project().model(&model);
    files.iter().for_each(|(path, before, _)| _ = project.write(path, before));
    make_executable(project.dir().join("run.sh"));
    project.commit("More", &[]).run(&applying(""), &[]).exits(0);
    for (path, _, after) in files {
        assert_eq!(fs::read(project.dir().join(path)).unwrap(), after, "{path}");
    }
    assert_eq!(fs::metadata(project.dir().join("run.sh")).unwrap().permissions().mode() & 0o777, 0o755);
}

#[test]
fn a_checkout_whose_line_ends_git_converts_takes_the_patch() {
    let model = editor(&[replace("a.txt", "two", "2\n3")]);
    let project = project().model(&model);
    project.git(&["config", "core.autocrlf", "true"]);
    fs::remove_file(project.dir().join("a.txt")).unwrap();
    project.git(&["checkout", "a.txt"]);
    project.run(&applying("action saved git.commit paths=$applied.paths message=Count"), &[]).exits(0);
    assert_eq!((&*project.read("a.txt"), &*status(&project)), ("one\r\n2\r\n3\r\n", ""));
}

#[test]
fn one_file_that_the_agent_did_not_see_stops_the_whole_patch() {
    let model = editor(&[write("a.txt", "x\n"), write("b.txt", "x\n"), write("new.txt", "x\n")]);
    for mine in ["b.txt", "new.txt"] {
        let project = project().model(&model);
        project.write(mine, "mine\n").run(&applying(""), &[]).exits(4).prints_error("is not as the agent saw it");
        assert_eq!((&*project.read(mine), status(&project).lines().count()), ("mine\n", 1));
    }
}

#[test]
fn a_patch_follows_no_link() {
    let model = editor(&[write("a.txt", "x\n"), write("link/file", "x\n")]);
    for target in ["../home", ".git", "inside"] {
        let project = project().model(&model);
        symlink(target, project.write("inside/kept", "").dir().join("link")).unwrap();
        project.run(&applying(""), &[]).exits(4).prints_error("cannot write");
        assert!(!project.dir().join("link/file").exists() && project.read("a.txt") == "one\ntwo\n");
    }
}

#[test]
fn a_patch_goes_to_the_checkout_that_was_reviewed() {
    let model = editor(&[write("a.txt", "x\n")]);
    let reviewed = project();
    let steps = format!("action change change.load dir={:?}\n{EDIT}\n{APPLY}", reviewed.dir());
    let elsewhere = project().model(&model);
    elsewhere.run(&format!("workflow test {{\n{steps}\n}}"), &[]).exits(0);
    assert_eq!((&*status(&reviewed), &*status(&elsewhere)), (" M a.txt", ""));
}

#[test]
fn a_copy_beside_the_file_never_overwrites_an_older_one() {
    let model = editor(&[write("a.txt", "x\n")]);
    let project = project().model(&model);
    let steps = workflow(&format!("{EDIT}\n{APPLY} backup=\".orig\"\nresult copies=$applied.backups"));
    assert_eq!(result(project.write("a.txt.orig", "older").run_json(&steps, &[]))["copies"], json!(["a.txt.orig.2"]));
    assert_eq!([project.read("a.txt.orig"), project.read("a.txt.orig.2")], ["older", "one\ntwo\n"]);
}

#[test]
fn a_revert_undoes_patches_newest_first_and_keeps_later_edits() {
    let first = [write("a.txt", "1\n"), write("b.txt", "1\n"), delete("c.txt"), write("new/d.txt", "1\n")];
    let model = in_turn([calls(&first), answer("Done."), calls(&[write("a.txt", "2\n")]), answer("Done.")]);
    let project = project().model(&model);
    let steps = r#"action tree change.reload change=$change
        agent again change=$tree tools=edit { prompt Again }
        action second patch.apply patch=$again.patch
        action user command.run argv="{{ ['sh', '-c', 'echo mine >> b.txt'] }}"
        action undone patch.revert applied="{{ [applied, second] }}"
        result paths=$undone.paths kept=$undone.kept"#;
    let expected = json!({"paths": ["a.txt", "c.txt", "new/d.txt"], "kept": ["b.txt"]});
    assert_eq!(result(project.run_json(&applying(steps), &[])), expected);
    assert_eq!((&*status(&project), &*project.read("b.txt")), (" M b.txt", "1\nmine\n"));
    assert!(!project.dir().join("new").exists());
}

#[test]
fn a_kill_in_the_middle_of_a_patch_leaves_all_files_or_none() {
    let names: Vec<String> = (100..400).map(|number| format!("many/{number}")).collect();
    let model = editor(&names.iter().map(|name| write(name, "new\n")).collect::<Vec<_>>());
    for while_staging in [true, false] {
        let old: Vec<_> = names.iter().map(|name| (name.as_str(), "old\n")).collect();
        let project = Sandbox::branch(&old, &[("a.txt", "")]).model(&model);
        let is_staged = || fs::read_dir(project.dir().join("many")).unwrap().count() > names.len();
        let steps = applying("confirm pause\naction undone patch.revert applied=$applied");
        kill_when(&project, &steps, || while_staging && is_staged() || project.read(&names[0]) == "new\n");
        wait_until(|| !is_staged());
        let all_are = |text: &str| names.iter().all(|name| project.read(name) == text);
        assert!(all_are("old\n") || all_are("new\n"));

        project.moot(&["resume", "last"]).exits(3);
        assert!(all_are("new\n"));
        project.moot(&["resume", "last", "--approve", "pause"]).exits(0);
        assert_eq!(status(&project), "");
    }
}
