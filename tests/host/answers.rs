//! One task: reading it, and answering it.

use super::*;

#[test]
fn a_task_is_complete_and_its_answer_becomes_the_report() {
    let sandbox = project();
    let started = sandbox.run(&reviewing("model=large tools=read"), &["--model", "host/sage"]).exits(3);
    let report = sandbox.moot(&["show", "last", "--format", "json"]).json();
    let run = report["run"].as_str().unwrap();
    started.prints(&format!("moot task {run} t1")).prints(&format!("moot resume {run}"));
    assert_eq!(report["tasks"], json!([{"id": "t1", "step": "look", "tier": "large"}]));
    assert_eq!(report["status"], "suspended");

    let brief = task(&sandbox, "t1", &["--format", "json"]).exits(0).json();
    let prompt = brief["prompt"].as_str().unwrap();
    assert!(prompt.contains(FAULTY) && prompt.contains("Find the bugs."), "{prompt}");
    assert!(jsonschema::is_valid(&brief["schema"], &the_error()));
    assert_eq!(brief["tools"][0]["name"], "read_file");
    let text = task(&sandbox, "t1", &[]).exits(0).prints(prompt).prints(&brief["schema"].to_string()).stdout;

    // Its command can be pasted as it stands, whatever the answer holds.
    let block = text.split("```").find(|block| block.contains("--answer -")).unwrap();
    let answer = json!({"findings": [finding("error", "It's `$(false)` \\ \"SQL\".", FAULTY)]});
    let script = block.trim_start_matches("sh\nmoot").replace("YOUR ANSWER", &answer.to_string());
    let pasted = sandbox.program("sh").args(["-c", &format!("\"$0\"{script}"), env!("CARGO_BIN_EXE_moot")]).output();
    RunResult::from(pasted.unwrap()).exits(0).prints("Accepted");

    let done = resume(&sandbox).exits(0).prints_error("(estimated)").json();
    assert_eq!(done["findings"][0]["message"], answer["findings"][0]["message"]);
    assert_eq!((&done["findings"][0]["line"], &done["tasks"]), (&json!(5), &json!([])));
    let usage = &done["usage"];
    assert_eq!(json!([usage["models"], usage["calls"], usage["estimated"]]), json!([["host/sage"], 1, true]));
    assert!(usage["input_tokens"].as_u64().unwrap() > prompt.len() as u64 / 4);
}

#[test]
fn an_invented_quote_goes_back_once_and_is_then_dropped() {
    let mended = one_task("");
    reply(&mended, "t1", quoting("never_written()")).exits(1).prints("never_written()");
    task(&mended, "t1", &[]).exits(0).prints("An earlier answer was not accepted");
    assert_eq!(open(&resume(&mended).exits(3).json(), "id"), ["t1"]);
    reply(&mended, "t1", the_error()).exits(0);
    let report = resume(&mended).exits(0).json();
    assert_eq!(
        json!([report["status"], report["findings"][0]["line"], report["usage"]["calls"]]),
        json!(["done", 5, 2])
    );

    let stubborn = one_task("");
    reply(&stubborn, "t1", quoting("never_written()")).exits(1);
    reply(&stubborn, "t1", quoting("never_written()")).exits(0).prints("1 dropped");
    let report = resume(&stubborn).exits(0).json();
    assert_eq!(json!([report["status"], report["findings"], report["ungrounded"]]), json!(["partial", [], 1]));
}

#[test]
fn the_third_invalid_answer_fails_the_step_and_resuming_asks_again() {
    let sandbox = one_task("");
    reply(&sandbox, "t1", "\n").exits(1).prints("empty");
    reply(&sandbox, "t1", "Looks fine.").exits(1).prints("Correct this");
    reply(&sandbox, "t1", json!({"findings": 3})).exits(1).prints("findings");
    reply(&sandbox, "t1", "No.").exits(1).prints("No tries are left");
    reply(&sandbox, "t1", the_error()).exits(2).prints_error("has failed");
    resume(&sandbox).exits(4).prints_error("the model's answer is invalid");

    assert_eq!(open(&resume(&sandbox).exits(3).json(), "id"), ["t2"]);
    reply(&sandbox, "t2", the_error()).exits(0);
    assert_eq!(resume(&sandbox).exits(0).json()["usage"]["calls"], 4);
}

#[test]
fn a_step_with_retries_starts_again() {
    let sandbox = one_task("retries=1");
    (0..2).for_each(|_| _ = reply(&sandbox, "t1", "No.").exits(1));
    reply(&sandbox, "t1", "No.").exits(1).prints("again from its start");
    reply(&sandbox, "t1", the_error()).exits(0);
    assert_eq!(resume(&sandbox).exits(0).json()["findings"][0]["line"], 5);
}

#[test]
fn giving_up_leaves_a_gap_and_no_clean_review() {
    let sandbox = Sandbox::new();
    start(&sandbox, r#"workflow w { agent a retries=2 on-fail=continue { prompt "Think." }; print "End." }"#);
    task(&sandbox, "t1", &["--give-up", "it is too long"]).exits(0);
    let report = resume(&sandbox).exits(0).json();
    assert_eq!(report["status"], "partial");
    assert_eq!(report["gaps"][0]["message"], "the assistant gave up: it is too long");
}

#[test]
fn a_task_that_is_not_open_says_why() {
    let sandbox = one_task("");
    sandbox.moot(&["task", "1999", "t1"]).exits(2).prints_error("there is no run `1999`");
    task(&sandbox, "t7", &[]).exits(2).prints_error("has no task `t7`").prints_error("`t1`");
    task(&sandbox, "t1", &["--answer", "missing.json"]).exits(2).prints_error("cannot read `missing.json`");
    task(&sandbox, "t1", &["--answer", "a", "--give-up", "b"]).exits(2);

    // As PowerShell saves a file.
    let utf16 = format!("\u{feff}{}\r\n", the_error()).encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    sandbox.write("answer.json", utf16);
    task(&sandbox, "t1", &["--answer", "answer.json"]).exits(0);
    reply(&sandbox, "t1", json!({"findings": []})).exits(2).prints_error("already answered");
    assert_eq!(resume(&sandbox).exits(0).json()["findings"][0]["line"], 5);
    task(&sandbox, "t1", &[]).exits(2).prints_error("has finished");
}

#[test]
fn a_long_task_comes_in_pages_that_leave_nothing_out() {
    let lines: Vec<String> = (0..1500).map(|number| format!("größe_{number} = compute({number})\n")).collect();
    let sandbox = Sandbox::branch(&[("a.py", "")], &[("a.py", &lines.concat())]);
    start(&sandbox, &reviewing(""));
    let pages = ["1", "2", "3"].map(|page| task(&sandbox, "t1", &["--page", page]).exits(0).stdout);
    assert!(pages.iter().all(|page| page.len() < 25_000));
    assert!(pages[0].starts_with("[moot: page 1 of 3") && pages[1].ends_with(" t1 --page 3]\n"));
    assert!(pages[2].ends_with("(End of task t1.)\n"));
    let whole = pages.concat();
    assert!(lines.iter().all(|line| whole.contains(line)));
    task(&sandbox, "t1", &["--page", "4"]).exits(2).prints_error("the last is page 3");
}

#[test]
fn only_a_named_host_shares_its_answers() {
    let sandbox = project();
    let workflow = reviewing("tools=read");
    let run = |options: &[&str]| sandbox.run_json(&workflow, &[&["--model"], options].concat());
    for model in ["host", "host/sage"] {
        run(&[model]).exits(3);
        call(&sandbox, "read_file", json!({"path": "src/db.py"})).exits(0);
        reply(&sandbox, "t1", the_error()).exits(0);
        resume(&sandbox).exits(0);
    }
    let cached = run(&["host/sage"]).exits(0).json();
    assert_eq!(
        json!([cached["findings"][0]["line"], cached["usage"]["calls"], cached["usage"]["cached_calls"]]),
        json!([5, 0, 2])
    );
    for options in [&["host"][..], &["host/other"], &["host/sage", "--no-cache"]] {
        run(options).exits(3);
    }
    // The diff is the same, but what the tool read is not.
    sandbox.git(&["checkout", "-q", "main"]);
    sandbox.commit("Escape", &[("src/db.py", "def run(query):\n    return execute(escape(query))\n")]);
    sandbox.git(&["rebase", "-q", "main", "feature"]);
    run(&["host/sage"]).exits(3);
}

#[test]
fn a_named_host_s_answers_are_still_cached_on_the_next_day() {
    // These two zones are more than a day apart, so they never have the same date.
    let today = project().env("TZ", "WEST12");
    today.run_json(&reviewing(""), &["--model", "host/sage"]).exits(3);
    reply(&today, "t1", the_error()).exits(0);
    resume(&today).exits(0);
    let tomorrow = today.env("TZ", "EAST-14");
    let cached = tomorrow.run_json(&reviewing(""), &["--model", "host/sage"]).exits(0).json();
    assert_eq!(cached["usage"]["cached_calls"], 1);
}
