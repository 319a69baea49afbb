//! In both eras of the protocol.

use serde_json::{Value, json};

use super::project;
use crate::support::{Forge, Model, RunResult, Sandbox, github, tool_path};

const ERAS: [(&str, &str); 2] = [("legacy", "2025-11-25"), ("auto", "2026-07-28")];

const POST: &str = r#"
workflow post {
    arg request
    flag post
    action change change.load target=$args.request
    confirm publish ask="Post this?" assume=args.post {
        action posted forge.comment change=$change body="Looks fine."
    }
    print "posted: {{ publish }}"
}"#;

/// What the client saw. With no `answers` it cannot show forms. `None` where the SDK is not installed.
fn session(sandbox: &Sandbox, mode: &str, served: &[&str], calls: Value, answers: Value) -> Option<Value> {
    let python = tool_path("MOOT_TEST_PYTHON")?;
    let moot = env!("CARGO_BIN_EXE_moot");
    let args = [&["mcp"], served].concat();
    let plan = json!({ "moot": moot, "args": args, "mode": mode, "calls": calls, "answers": answers });
    let client = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mcp/client.py");
    Some(RunResult::from(sandbox.program(&python).args([client, &plan.to_string()]).output().unwrap()).exits(0).json())
}

fn texts(seen: &Value) -> Vec<&str> {
    seen["results"].as_array().unwrap().iter().map(|result| result["content"][0]["text"].as_str().unwrap()).collect()
}

fn accept(content: Value) -> Value {
    json!({ "action": "accept", "content": content })
}

#[test]
fn workflows_are_tools_with_typed_arguments() {
    let finding =
        json!({"path": "a.py", "line": 1, "quote": "x = compute(2)", "severity": "error", "message": "Slow."});
    let model = Model::saying(json!({ "findings": [finding] }));
    let sandbox = project().model(&model);
    sandbox.write(".moot/broken.kdl", "workflow broken { print $nothing }").write(
        ".moot/look.kdl",
        r#"shape seen { findings "[finding]" }
        workflow look { action change change.load; agent eye change=$change returns=seen { prompt "Look." }
            result findings=$eye.findings }"#,
    );
    for (mode, version) in ERAS {
        let calls = json!([["greet", {"who": "you", "loud": true, "also": ["a", "b"], "times": 2}], ["look", {}]]);
        let Some(seen) = session(&sandbox, mode, &[], calls, json!([])) else { return };
        assert_eq!(seen["version"], version);
        let tools = seen["tools"].as_object().unwrap();
        let greet = &seen["tools"]["greet"];
        assert!(!tools.contains_key("moot_task"));
        assert!(tools.contains_key("mithrandir") && !tools.contains_key("broken"), "{:?}", tools.keys());
        let properties = &greet["inputSchema"]["properties"];
        assert_eq!(properties["subcommand"]["enum"], json!(["hello", "sulk"]));
        assert_eq!(properties["also"]["description"], "Others. Only for: hello");
        assert_eq!([&properties["times"]["type"], &properties["loud"]["type"]], ["integer", "boolean"]);
        let hints = ["greet", "mithrandir"].map(|name| &tools[name]["annotations"]["readOnlyHint"]);
        assert_eq!(hints, [true, false]);

        assert_eq!(texts(&seen)[0], "HELLO you|a|b x2");
        assert_eq!(seen["results"][1]["structuredContent"]["findings"][0]["message"], "Slow.");
        assert!(seen["progress"].to_string().contains("✓ eye"), "{}", seen["progress"]);
    }
}

#[test]
fn only_the_user_can_say_yes_to_a_post() {
    for (mode, _) in ERAS {
        let forge = github(project());
        let sandbox = forge.log_in(Sandbox::new());
        let served = [&*sandbox.workflow(POST)];
        let call = json!(["post", { "request": forge.url(), "post": true }]);

        let Some(seen) = session(&sandbox, mode, &served, json!([call]), json!([])) else { return };
        assert_eq!(seen["results"][0]["structuredContent"]["status"], "suspended");
        assert!(texts(&seen)[0].contains("--approve publish"), "{seen}");

        let refusals =
            json!([{"action": "decline"}, {"action": "cancel"}, accept(json!({"answer": "No"})), accept(json!({}))]);
        let seen = session(&sandbox, mode, &served, json!([call, call, call, call]), refusals).unwrap();
        let ends: Vec<_> = (0..4).map(|index| &seen["results"][index]["structuredContent"]["status"]).collect();
        assert_eq!(ends, ["done", "suspended", "done", "suspended"]);
        assert!(forge.writes().is_empty());

        let seen = session(&sandbox, mode, &served, json!([call]), json!([accept(json!({"answer": "Yes"}))])).unwrap();
        let shown = seen["forms"][0]["message"].as_str().unwrap();
        assert!(shown.contains("Looks fine.") && shown.ends_with("Post this?"), "{shown}");
        assert_eq!(forge.posted().len(), 1);
    }
}

#[test]
fn picks_and_text_are_forms_too() {
    let sandbox = Sandbox::new();
    let workflow = sandbox.workflow(
        r#"workflow order {
            let dishes "['salt, pepper', 'oil', 'bread, butter']"
            confirm many pick=many from=$dishes preset="{{ ['oil'] }}"
            confirm one pick=one from=$dishes
            confirm note text=#true preset="none"
            print "{{ many | join('+') }} / {{ one }} / {{ note }}"
        }"#,
    );
    for (mode, _) in ERAS {
        let answers =
            [json!({"#1": true, "#2": false, "#3": true}), json!({"answer": "oil"}), json!({"answer": "-x=1"})];
        let answers = answers.map(accept).into();
        let Some(seen) = session(&sandbox, mode, &[&workflow], json!([["order", {}]]), answers) else { return };
        assert_eq!(texts(&seen), ["salt, pepper+bread, butter / oil / -x=1"]);
        assert_eq!(seen["forms"][0]["requestedSchema"]["properties"]["#2"]["default"], true);
    }
}

#[test]
fn with_no_model_set_the_assistant_does_the_tasks_and_the_user_answers_the_question() {
    let workflow = r#"shape seen { findings "[finding]" }
    workflow look {
        action change change.load
        agent eye change=$change tools=read returns=seen { prompt "Look." }
        agent ear on-fail=continue { prompt "Listen." }
        confirm go ask="Go on?"
        print "{{ eye.findings | length }} found, and the user said {{ go }}"
    }"#;
    let on = |tool: &str, id: &str, mut arguments: Value| {
        arguments["run"] = "last".into();
        arguments["id"] = id.into();
        json!([tool, arguments])
    };
    let quoting =
        |quote| json!({"findings": [{"path": "a.py", "quote": quote, "severity": "error", "message": "Slow."}]});
    let calls = json!([
        ["look", {}],
        on("moot_task", "t2", json!({})),
        on("moot_task_tool", "t2", json!({"name": "read_file", "arguments": r#"{"path": "a.py"}"#})),
        on("moot_task_answer", "t2", json!({"answer": quoting("never_written()").to_string()})),
        on("moot_task_answer", "t2", json!({"answer": quoting("x = compute(2)")})),
        on("moot_task_answer", "t2", json!({"answer": "Again."})),
        on("moot_task_give_up", "t1", json!({"reason": "no ears"})),
        ["moot_resume", {"run": "--approve=go"}],
        ["moot_resume", {"run": "last", "approve": "go"}],
    ]);
    for (mode, _) in ERAS {
        let sandbox = project();
        let served = [&*sandbox.workflow(workflow)];
        let Some(seen) = session(&sandbox, mode, &served, calls.clone(), json!([])) else { return };
        assert_eq!(seen["tools"].as_object().unwrap().len(), 6);
        assert_eq!(
            seen["results"][0]["structuredContent"]["tasks"][1],
            json!({"id": "t2", "step": "eye", "tier": "medium"})
        );
        let expected = [
            ("`moot_task`", false),
            ("`moot_task_answer`", false),
            ("x = compute(2)", false),
            ("never_written()", true),
            ("Accepted", false),
            ("already answered", true),
            ("failure", false),
            ("there is no run", true),
            ("only the user may give", false),
        ];
        for (index, (text, is_error)) in expected.into_iter().enumerate() {
            let result = &seen["results"][index];
            assert!(texts(&seen)[index].contains(text) && result["isError"] == is_error, "{index}: {result}");
        }

        let yes = json!([accept(json!({"answer": "Yes"}))]);
        let seen = session(&sandbox, mode, &served, json!([["moot_resume", {"run": "last"}]]), yes).unwrap();
        assert!(
            texts(&seen)[0].contains("gave up: no ears")
                && texts(&seen)[0].ends_with("1 found, and the user said true"),
            "{seen}"
        );
    }
}
