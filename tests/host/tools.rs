//! A task's tools.

use super::*;

#[test]
fn tools_read_the_runs_snapshot_from_any_folder_after_the_checkout_has_moved_on() {
    let sandbox = project();
    sandbox.write("src/db.py", "uncommitted = True\n");
    start(&sandbox, &reviewing("tools=read").replace("target=branch", "target=local"));
    sandbox.git(&["checkout", "-q", "--force", "main"]);
    std::fs::remove_file(sandbox.workflow("")).unwrap();

    let elsewhere = |options: &[&str]| {
        let mut command = sandbox.command(&[&["task", "last", "t1"], options].concat());
        RunResult::from(command.current_dir(sandbox.home()).output().unwrap())
    };
    elsewhere(&[]).exits(0).prints("uncommitted = True");
    elsewhere(&["--tool", "read_file", r#"{"path": "src/db.py"}"#]).exits(0).prints("uncommitted = True");
    elsewhere(&["--tool", "search", r#"{"pattern": "SQL"}"#]).exits(0).prints("src/users.py:5");
    elsewhere(&["--tool", "read_file", r#"{"path": "../home/x"}"#]).exits(1).prints("There is no file");
    elsewhere(&["--tool", "write_file", r#"{"path": "a", "text": ""}"#]).exits(1).prints("There is no tool");
    elsewhere(&["--tool", "search", "{"]).exits(1).prints("not JSON");
}

#[test]
fn a_secret_reaches_neither_the_host_nor_the_store() {
    let token = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6");
    let line = format!("token = \"{token}\"\n");
    let sandbox = Sandbox::branch(&[("old.py", &line)], &[("src/users.py", &format!("{USERS}{line}"))]);
    start(&sandbox, &reviewing("tools=read"));
    for ran in [task(&sandbox, "t1", &[]), call(&sandbox, "read_file", json!({"path": "old.py"}))] {
        assert!(!ran.exits(0).prints("[SECRET:").stdout.contains(&token));
    }
    call(&sandbox, "search", json!({"pattern": token})).exits(0);
    reply(&sandbox, "t1", json!({"findings": [finding("error", &format!("It leaks {token}."), FAULTY)]})).exits(0);
    assert!(!resume(&sandbox).exits(0).stdout.contains(&token));
    for file in ignore::Walk::new(sandbox.home()).map(Result::unwrap).filter(|file| file.path().is_file()) {
        assert!(!String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).contains(&token), "{file:?}");
    }
}

#[test]
fn the_limit_on_tool_turns_holds_and_a_repeated_call_is_no_turn() {
    let sandbox = one_task("tools=read").env("MOOT_LIMIT_TOOL_TURNS", "2");
    let read = |path| call(&sandbox, "read_file", json!({"path": path}));
    (0..3).for_each(|_| _ = read("src/db.py").exits(0).prints("execute(query)"));
    read("src/users.py").exits(0).prints(FAULTY).prints("your last call");
    call(&sandbox, "list_files", json!({})).exits(1).prints("no tools");
    reply(&sandbox, "t1", the_error()).exits(0);
    assert_eq!(resume(&sandbox).exits(0).json()["usage"]["calls"], 3);

    call(&one_task(""), "list_files", json!({})).exits(1).prints("no tools");
}

#[test]
fn a_long_result_comes_in_pages() {
    let text: String = (1..=400).map(|number| format!("{}{number}\n", "x".repeat(90))).collect();
    let sandbox = Sandbox::branch(&[("long.txt", &text)], &[("a.py", "a = 1\n")]);
    start(&sandbox, &reviewing("tools=read"));
    let read = |page| task(&sandbox, "t1", &["--tool", "read_file", r#"{"path": "long.txt"}"#, "--page", page]);
    assert!(!read("1").exits(0).prints("--page 2").stdout.contains("x400"));
    read("2").exits(0).prints("x400");
}

#[test]
fn edits_build_a_patch_that_only_the_workflow_applies() {
    let sandbox = project();
    let workflow = r#"workflow fix {
        action change change.load target=branch
        agent fixer change=$change tools=edit paths="src/**" { prompt "Fix it." }
        confirm go ask="Apply it?" { action applied patch.apply patch=$fixer.patch }
        print $fixer.text
    }"#;
    start(&sandbox, workflow);
    let edit = json!({"path": "src/users.py", "old": "SQL % name", "new": "SQL, [name]"}).to_string();
    sandbox.moot_with_stdin(&["task", "last", "t1", "--tool", "replace", "-"], edit).exits(0);
    call(&sandbox, "write_file", json!({"path": "Makefile", "text": "all:\n"})).exits(1).prints("you may edit");
    call(&sandbox, "read_file", json!({"path": "src/users.py"})).exits(0).prints("SQL, [name]");
    task(&sandbox, "t1", &[]).exits(0).prints("any edits stand");
    reply(&sandbox, "t1", "Bound the name.").exits(0);

    let asked = resume(&sandbox).exits(3).json();
    assert_eq!((&asked["question"]["name"], &asked["tasks"]), (&json!("go"), &json!([])));
    reply(&sandbox, "go", "yes").exits(2).prints_error("has no task `go`");
    task(&sandbox, "t1", &["--approve", "go"]).exits(2);
    assert_eq!(sandbox.read("src/users.py"), USERS);

    sandbox.moot(&["resume", "last", "--approve", "go"]).exits(0).prints("Bound the name.");
    assert_eq!(sandbox.read("src/users.py"), USERS.replace("SQL % name", "SQL, [name]"));
}

#[test]
fn edits_from_many_processes_at_once_all_count() {
    let sandbox = project();
    let workflow = r#"workflow fix {
        action change change.load target=branch
        agent fixer change=$change tools=edit { prompt "Write." }
        result files="{{ fixer.patch.files | length }}"
    }"#;
    start(&sandbox, workflow);
    std::thread::scope(|scope| {
        for number in 0..6 {
            let sandbox = &sandbox;
            scope.spawn(move || {
                call(sandbox, "write_file", json!({"path": format!("{number}.txt"), "text": "x\n"})).exits(0)
            });
        }
    });
    reply(&sandbox, "t1", "Written.").exits(0);
    assert_eq!(resume(&sandbox).exits(0).json()["result"]["files"], 6);
}
