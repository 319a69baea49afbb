use super::*;

fn writing(path: &str) -> String {
    format!("workflow test {{\naction saved files.write path={path:?} text=Report\nresult saved=$saved\n}}")
}

#[test]
fn a_file_that_is_overwritten_is_backed_up() {
    let project = project();
    let saved = result(project.write("a.txt", "mine").run_json(&writing("a.txt"), &[]))["saved"].take();
    assert_eq!([project.read("a.txt"), project.read(saved["backup"].as_str().unwrap())], ["Report", "mine"]);
    let again = result(project.run_json(&writing("a.txt"), &[]))["saved"].take();
    assert_eq!(json!([saved["changed"], again["changed"], again["backup"]]), json!([true, false, null]));
}

#[test]
fn a_file_goes_into_new_folders_of_the_project_or_of_the_run() {
    for path in ["docs/reviews/one.md", "{{ run.dir }}/notes/one.md"] {
        let outside_git = Sandbox::new();
        let saved = result(outside_git.run_json(&writing(path), &[]))["saved"].take();
        assert_eq!(outside_git.read(saved["path"].as_str().unwrap()), "Report");
    }
}

#[test]
fn nothing_is_written_outside_the_repository_s_files() {
    let project = project();
    std::os::unix::fs::symlink("../home", project.dir().join("link")).unwrap();
    std::os::unix::fs::symlink("../home/x", project.dir().join("dangling")).unwrap();
    let absolute = project.home().join("x");
    let paths = ["../home/x", "new/../../home/x", "link/x", "dangling", ".git/x", "{{ run.dir }}/../../../x"];
    for path in paths.into_iter().chain(absolute.to_str()) {
        project.run(&writing(path), &[]).exits(4).prints_error("cannot write");
    }
    assert!(!absolute.exists() && !project.dir().join(".git/x").exists());
}

#[test]
fn a_linked_worktree_knows_the_main_checkout() {
    let project = project();
    project.git(&["worktree", "add", "-q", "../linked", "main"]);
    let steps = "action repo repo.info; action saved files.write dir=$repo.main_root path=out.md text=$repo.root";
    project.run(&format!("workflow test {{ {steps}; }}"), &["-C", "../linked"]).exits(0);
    assert!(project.read("out.md").ends_with("/linked"));
}

#[test]
fn a_placeholder_is_not_written_over_its_secret() {
    let project = project().env("DEPLOY_TOKEN", "value-of-the-token");
    let steps = r#"action shown command.run argv="{{ ['cat', '.env'] }}"
        action saved files.write path=".env" text=$shown.output"#;
    project.write(".env", "A=value-of-the-token\n").run(&workflow(steps), &[]).exits(4).prints_error("placeholder");
    assert_eq!(project.read(".env"), "A=value-of-the-token\n");
}
