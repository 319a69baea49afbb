//! Many tasks, in rounds.

use super::*;
use crate::support::Model;

const TWO_ROUNDS: &str = r#"workflow w {
    each all in="{{ ['a', 'b', 'c'] }}" {
        agent first model=small { prompt "Say {{ item }}." }
        agent second model=large { evidence $first; prompt "Say more." }
    }
    print "{{ all | join(' ') }}"
}"#;

#[test]
fn all_tasks_that_can_be_open_are_and_keep_their_ids() {
    let sandbox = Sandbox::new();
    assert_eq!(open(&start(&sandbox, TWO_ROUNDS), "step"), ["all[0]/first", "all[1]/first", "all[2]/first"]);
    reply(&sandbox, "t2", "Bravo").exits(0);
    assert_eq!(open(&resume(&sandbox).exits(3).json(), "id"), ["t1", "t4", "t3"]);
    task(&sandbox, "t4", &[]).exits(0).prints("Bravo");

    let wide = r#"workflow w { each all in="{{ range(200) | list }}" jobs=2 { agent one { prompt "{{ item }}" } } }"#;
    assert_eq!(open(&start(&sandbox, wide), "id").len(), 200);
    task(&sandbox, "t200", &[]).exits(0);
}

#[test]
fn processes_answer_at_once_while_the_run_goes_on_and_one_answer_wins() {
    let sandbox = Sandbox::new();
    start(
        &sandbox,
        r#"workflow w { each all in="{{ [1, 2, 3] }}" { agent one { prompt "{{ item }}" } }; result all=$all }"#,
    );
    let accepted: Vec<_> = std::thread::scope(|scope| {
        let sandbox = &sandbox;
        scope.spawn(move || resume(sandbox));
        let answering = ["t1", "t2", "t3"].map(|id| {
            ["this", "that"].map(|text| scope.spawn(move || (reply(sandbox, id, text).code == Some(0)).then_some(text)))
        });
        answering.into_iter().flatten().filter_map(|process| process.join().unwrap()).collect()
    });
    assert_eq!(resume(&sandbox).exits(0).json()["result"]["all"], json!(accepted));
}

#[test]
fn a_kill_at_any_write_loses_no_answer() {
    for write in 1.. {
        let sandbox = one_task("");
        let dying = |args: &[&str], write: usize| {
            RunResult::from(sandbox.command(args).env("MOOT_DIE_AT_WRITE", write.to_string()).output().unwrap())
        };
        sandbox.write("answer.json", the_error().to_string());
        dying(&["task", "last", "t1", "--answer", "answer.json"], 1).exits(137);
        reply(&sandbox, "t1", the_error()).exits(0);
        let was_killed = dying(&["resume", "last"], write).code == Some(137);
        assert_eq!(resume(&sandbox).exits(0).json()["findings"][0]["line"], 5, "at write {write}");
        if !was_killed {
            return assert!(write > 2);
        }
    }
}

#[test]
fn the_host_serves_one_tier_beside_a_provider() {
    let model = Model::saying("Cheap");
    let sandbox = Sandbox::new().model(&model).env("MOOT_MODEL_LARGE", "host");
    let report = sandbox.run_json(TWO_ROUNDS, &[]).exits(3).json();
    assert_eq!(open(&report, "tier"), ["large"; 3]);
    for id in open(&report, "id") {
        task(&sandbox, id, &[]).exits(0).prints("Cheap");
        reply(&sandbox, id, id).exits(0);
    }
    let report = resume(&sandbox).exits(0).json();
    assert_eq!(
        (&report["output"], &report["usage"]["models"]),
        (&json!("t1 t2 t3\n"), &json!(["host", "openai/mock"]))
    );
    assert_eq!(model.asked().len(), 3);
}

#[test]
fn a_task_can_be_read_after_steps_whose_inputs_held_a_secret() {
    let model = Model::saying("Cheap");
    let sandbox = Sandbox::new().model(&model).env("MOOT_MODEL_LARGE", "host").env("DEPLOY_TOKEN", "k8Zp1mQw7Lr4TbX29");
    sandbox.write("notes.txt", "Deploy with k8Zp1mQw7Lr4TbX29.");
    let workflow = r#"workflow w {
        action notes files.read path="notes.txt"
        agent first model=small { evidence $notes; prompt "Sum it up." }
        agent second model=large { evidence $first; prompt "Say more." }
    }"#;
    sandbox.run(workflow, &[]).exits(3);
    task(&sandbox, "t1", &[]).exits(0).prints("Cheap");
}

#[test]
fn max_calls_holds_before_the_host_works_and_no_answer_is_lost_to_it() {
    let sandbox = Sandbox::new();
    sandbox.run(TWO_ROUNDS, &["--model", "host", "--max-calls", "2"]).exits(4).prints_error("--max-calls");

    let sandbox = project();
    sandbox.run(&reviewing("tools=read"), &["--model", "host", "--max-calls", "1", "--budget", "0"]).exits(3);
    call(&sandbox, "list_files", json!({})).exits(0);
    reply(&sandbox, "t1", the_error()).exits(0);
    resume(&sandbox).exits(4).prints_error("--max-calls");
    sandbox.moot(&["resume", "last", "--max-calls", "2"]).exits(0);
}

#[test]
fn a_caught_failure_waits_for_the_tasks_before_it() {
    let sandbox = Sandbox::new();
    let workflow = r#"
        formation both { agent one { prompt "Speak." }; action two files.read path="missing.txt" }
        workflow w { call it both on-fail=continue; agent later { evidence $errors.it; prompt "Go on." } }"#;
    assert_eq!(open(&start(&sandbox, workflow), "step"), ["it/one"]);
    task(&sandbox, "t1", &["--give-up", "first"]).exits(0);
    resume(&sandbox).exits(3);
    task(&sandbox, "t2", &[]).exits(0).prints("gave up: first");
}

#[test]
fn a_run_that_waits_reads_as_unfinished_in_every_format() {
    let sandbox = one_task("");
    for format in ["sarif", "gitlab", "github"] {
        sandbox.moot(&["resume", "last", "--format", format]).exits(3).prints("not finished");
    }
}

#[test]
fn the_default_review_runs_to_its_verdict() {
    let sandbox = project();
    let mut ran = sandbox.moot(&["run", "--model", "host/sage", "--format", "json"]);
    for _ in 0..3 {
        for id in open(&ran.json(), "id") {
            let brief = task(&sandbox, id, &["--format", "json"]).exits(0).json();
            reply(&sandbox, id, agreeing(&brief["schema"])).exits(0);
        }
        ran = resume(&sandbox);
    }
    let report = ran.exits(0).json();
    assert_eq!((&report["verdict"], &report["findings"][0]["line"]), (&json!("block"), &json!(5)));
}

/// An answer that takes each first choice, and quotes the faulty line wherever it must quote.
fn agreeing(schema: &Value) -> Value {
    match (schema["type"].as_str(), schema["enum"].get(0)) {
        (_, Some(first)) => first.clone(),
        (Some("object"), _) => {
            let field = |(name, field): (&String, &Value)| match name.as_str() {
                "path" => (name.clone(), json!("src/users.py")),
                "quote" => (name.clone(), json!(FAULTY)),
                _ => (name.clone(), agreeing(field)),
            };
            schema["properties"].as_object().unwrap().iter().map(field).collect()
        }
        (Some("array"), _) => json!([agreeing(&schema["items"])]),
        (Some("string"), _) => json!("The name is pasted into SQL."),
        (Some("integer" | "number"), _) => json!(5),
        (Some("boolean"), _) => json!(true),
        _ => Value::Null,
    }
}
