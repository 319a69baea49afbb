//! Plays the coding assistant of a `--model host` run: does each task through `moot task`, with faults and kills.

use serde_json::{Value, json};

use super::fault::Fault;
use super::model::{Reply, items};
use super::process::Runner;
use super::tally;
use crate::support::ModelRequest;

const MAX_TURNS: usize = 20;

/// Takes turns until the task ends. Says whether moot confirmed that it accepted the answer.
pub fn do_task(runner: &Runner, id: &str) -> Result<bool, String> {
    let printed = runner.run(&format!("task last {id}"), "", None)?;
    if printed.code != Some(0) {
        return Err(format!("lost answer: the run waits for {id}, which cannot be done: {printed}"));
    }
    let task = printed.json();
    let mut messages = vec![json!({"role": "user", "content": task["prompt"]})];
    for _ in 0..MAX_TURNS {
        let (reply, fault) = runner.chaos().reply(&as_request(&task, &messages));
        let (option, input) = match (reply, fault) {
            (_, Some((Fault::Quota | Fault::Stall | Fault::Oversized, _))) => ("--give-up overloaded", String::new()),
            (_, Some((Fault::Empty, _))) => ("--answer -", String::new()),
            (_, Some((Fault::Cut | Fault::Truncated, _))) => ("--answer -", r#"{"summary": "I w"#.into()),
            (_, Some(_)) => ("--answer -", "Looks good to me!".into()),
            (Reply::Answer(answer, _), None) => ("--answer -", answer.to_string()),
            (Reply::ToolCalls(calls), None) => {
                messages.push(json!({"role": "assistant"}));
                for (name, arguments) in calls {
                    let result = take_turn(runner, &format!("{id} --tool {name} -"), &arguments.to_string())?;
                    messages.push(json!({"role": "tool", "content": result["text"]}));
                    runner.chaos().record.tally.add(tally::TOOL_CALLS, 1);
                }
                continue;
            }
        };
        match take_turn(runner, &format!("{id} {option}"), &input)?["status"].as_str() {
            Some("rejected") => runner.chaos().record.tally.add("host: answers rejected", 1),
            Some("restarted") => messages.truncate(1),
            status => {
                let name = match status {
                    Some("accepted") => tally::TASKS_ANSWERED,
                    Some(_) => "host: tasks failed",
                    None => "host: tasks ended by a process that was then killed",
                };
                runner.chaos().record.tally.add(name, 1);
                return Ok(status == Some("accepted"));
            }
        }
    }
    Err(format!("hang: the task {id} has not ended after {MAX_TURNS} turns"))
}

/// The task as the Chat Completions request that the model would get for it.
fn as_request(task: &Value, messages: &[Value]) -> ModelRequest {
    let tools: Value = items(&task["tools"]).iter().map(|tool| json!({"function": tool})).collect();
    let format = json!({"json_schema": {"schema": task["schema"]}});
    let body = json!({"messages": messages, "tools": tools, "response_format": format});
    ModelRequest { step: task["step"].as_str().unwrap().into(), body }
}

/// A turn whose process is killed is sent again. The result is null if the killed process had already ended the task.
fn take_turn(runner: &Runner, args: &str, input: &str) -> Result<Value, String> {
    let args = format!("task last {args}");
    let kill = runner.chaos().next_host_kill();
    let mut ran = runner.run(&args, input, kill)?;
    if ran.code.is_none() {
        runner.chaos().record.tally.add("host: kills of `moot task`", 1);
        ran = runner.run(&args, input, None)?;
        if ran.code == Some(2) && !args.contains("--tool") {
            return Ok(Value::Null);
        }
    }
    serde_json::from_str(&ran.stdout).map_err(|_| format!("lost answer: `moot {args}` took no turn: {ran}"))
}
