use super::*;

/// What the tools said, and the patch.
fn edited(project: Sandbox, properties: &str, edits: &[Call]) -> (Vec<String>, Value) {
    let model = editor(edits);
    let project = project.model(&model);
    let steps = format!("agent edit change=$change tools=edit {properties} {{ prompt Edit }}\nresult edit=$edit");
    let edit = result(project.run_json(&workflow(&steps), &[]))["edit"].take();
    assert_eq!((edit["text"].as_str(), &*status(&project)), (Some("Done."), ""));
    (tool_results(&model.asked()[1]).into_iter().map(String::from).collect(), edit["patch"].clone())
}

#[test]
fn edits_show_in_the_read_tools_and_the_patch_but_never_on_disk() {
    let read = ("read_file", json!({"path": "a.txt"}));
    let looks = [read.clone(), ("list_files", json!({})), ("search", json!({"pattern": "2|bee|fresh"}))];
    let edits = [read, replace("a.txt", "two", "2"), write("new/d.txt", "fresh"), delete("b.txt")];
    let (said, patch) = edited(project(), "", &[&edits[..], &looks].concat());
    assert_eq!(
        said[4..],
        ["=== a.txt\n   1   one\n   2   2", "a.txt\nc.txt\nnew/d.txt", "a.txt:2: 2\nnew/d.txt:1: fresh"]
    );
    let statuses: Vec<_> = patch["files"].as_array().unwrap().iter().map(|file| file["status"].clone()).collect();
    assert_eq!((json!(statuses), &patch["lines"]), (json!(["modified", "deleted", "added"]), &json!(4)));

    let other = project();
    other.write("../edit.diff", patch["diff"].as_str().unwrap()).git(&["apply", "../edit.diff"]);
    assert_eq!(status(&other), " M a.txt\n D b.txt\n?? new/d.txt");
}

#[test]
fn only_the_given_paths_can_be_edited() {
    let paths = ["a.txt", "app/[id].js", "docs/x.md", "b.txt", "sub/a.txt", "app/i.js"];
    let (said, patch) =
        edited(project(), r#"paths="{{ ['a.txt', 'app/[id].js', '*.md'] }}""#, &paths.map(|path| write(path, "x\n")));
    assert_eq!(patch["files"].as_array().unwrap().len(), 3);
    assert!(said[3..].iter().all(|said| said.contains("not among the files that you may edit")), "{said:?}");
    assert_eq!(edited(project(), r#"paths="{{ [] }}""#, &[write("a.txt", "x")]).1["files"], json!([]));
}

#[test]
fn a_wrong_edit_is_explained_and_changes_nothing() {
    let cases = [
        (write("../out.txt", "x"), "not a path among"),
        (write(".git/config", "x"), "not a path among"),
        (write("a.txt/inner", "x"), "cannot be a file"),
        (replace("a.txt", "three", "3"), "is not in"),
        (replace("a.txt", "o", "0"), "2 times"),
        (delete("nothing.txt"), "no file"),
        (write("b.txt", "bee\n"), "Wrote"),
    ];
    let (said, patch) = edited(project(), "", &cases.clone().map(|(call, _)| call));
    said.iter().zip(cases).for_each(|(said, (_, expected))| assert!(said.contains(expected), "{said}"));
    assert_eq!((&patch["files"], &patch["diff"]), (&json!([]), &json!("")));
}

#[test]
fn a_secret_stays_in_its_file_and_out_of_the_patch() {
    const SECRET: &str = "value-of-the-deploy-token";
    let model = Model::start(|asked| match tool_results(asked)[..] {
        [] => calls(&[("read_file", json!({"path": "app.py"}))]),
        [read] => {
            let hidden = &read[read.find("[SECRET:").unwrap()..][..13];
            calls(&[replace("app.py", "login", "sign_in"), write("app.py", &format!("login('{hidden}')\nx = 2\n"))])
        }
        _ => answer("Done."),
    });
    let project = Sandbox::branch(&[], &[("app.py", &format!("login('{SECRET}')\nx = 1\n"))]);
    let project = project.model(&model).env("DEPLOY_TOKEN", SECRET);
    let ran = project.run_json(&workflow(&format!("{EDIT}\n{APPLY}\nresult edit=$edit")), &[]).exits(0);
    assert!(tool_results(&model.asked()[2])[1].contains("stands for a hidden secret"));
    assert!(!ran.stdout.contains(SECRET));
    assert_eq!(project.read("app.py"), format!("login('{SECRET}')\nx = 2\n"));
}

#[test]
fn a_model_without_tools_fails_the_step_and_does_not_yield_an_empty_patch() {
    let model = in_turn([crate::agents::refusal(400, "this model does not support tools"), answer("Done.")]);
    project().model(&model).run(&workflow(EDIT), &[]).exits(4).prints_error("cannot edit");
}

#[test]
fn only_an_agent_can_edit() {
    let vote = "vote jury on=$change.files as=file { options A B; voter one tools=edit { prompt Judge } }";
    project().run(&workflow(vote), &[]).exits(2).prints_error("edit");
    project().run(&workflow("agent look paths=src { prompt Look }"), &[]).exits(2).prints_error("add `tools=edit`");
    let clash = workflow("agent edit change=$change tools=edit returns=own { prompt Edit }");
    project().run(&format!("shape own {{ patch string }}\n{clash}"), &[]).exits(2).prints_error("has a field `patch`");
}
