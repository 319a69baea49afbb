//! `moot task` and `moot resume` as tools. None of them takes an answer to a question.

use serde_json::{Map, Value as Json, json};

use crate::external::config::Env;
use crate::runtime::agent::{HostTurn, ResponseStatus};
use crate::runtime::app::{Directions, Error, Task, paginate};

// The names have a prefix, since a team's own workflow may be called `task`.
const READ: &str = "moot_task";
const CALL: &str = "moot_task_tool";
const ANSWER: &str = "moot_task_answer";
const GIVE_UP: &str = "moot_task_give_up";
pub const RESUME: &str = "moot_resume";

pub const HOW: &str = "Give each task to a new subagent if you can, so that none sees another's work: it calls \
    `moot_task` with the run and the task's id, and does what that says. Then call `moot_resume`.";

pub fn is_tool(name: &str) -> bool {
    [READ, CALL, ANSWER, GIVE_UP].contains(&name)
}

pub fn descriptions() -> Vec<Json> {
    let run = ("run", "The run's id");
    let id = ("id", "The task's id, such as t1");
    vec![
        description(READ, "Read one task of a moot run that waits for you, with how to answer it", &[run, id]),
        description(
            CALL,
            "Call one of the tools that a task lists. Edits go into a patch, and change no file",
            &[run, id, ("name", "The tool, such as read_file"), ("arguments", "Its arguments, as a JSON object")],
        ),
        description(ANSWER, "Answer a task", &[run, id, ("answer", "JSON if the task has a schema, and else text")]),
        description(GIVE_UP, "End a task that you cannot do, as a failure", &[run, id, ("reason", "Why")]),
        description(RESUME, "Go on with a run once its tasks are done, to more tasks or to its report", &[run]),
    ]
}

fn description(name: &str, about: &str, texts: &[(&str, &str)]) -> Json {
    let mut properties: Json =
        texts.iter().map(|(name, about)| (*name, json!({ "type": "string", "description": about }))).collect();
    if [READ, CALL].contains(&name) {
        properties["page"] = json!({ "type": "integer", "description": "Which page of a long text, from 1" });
    }
    let required: Vec<&str> = texts.iter().map(|(name, _)| *name).collect();
    json!({
        "name": name,
        "description": about,
        "inputSchema": { "type": "object", "properties": properties, "required": required, "additionalProperties": false },
        // A turn changes only moot's own record of the task.
        "annotations": { "readOnlyHint": name == READ, "destructiveHint": name == RESUME, "openWorldHint": name == RESUME },
    })
}

/// The text for the assistant. A turn that was not accepted is an error. This blocks while the run is replayed.
pub fn call(env: Env, name: &str, arguments: &Map<String, Json>) -> Result<String, Error> {
    // Models pass JSON either as an object or inside a string, so both are accepted.
    let text = |key: &str| match arguments.get(key) {
        None | Some(Json::Null) => Err(Error::usage(format!("`{name}` needs `{key}`"), None)),
        Some(given) => Ok(given.as_str().map_or_else(|| given.to_string(), String::from)),
    };
    let page = text("page").map_or(Ok(1), |page| page.parse());
    let page = page.map_err(|_| Error::usage("`page` is a whole number, from 1", None))?;
    let turn = match name {
        CALL => Some(HostTurn::Call { name: text("name")?, arguments: text("arguments")? }),
        ANSWER => Some(HostTurn::Answer(text("answer")?)),
        GIVE_UP => Some(HostTurn::GiveUp(text("reason")?)),
        _ => None,
    };
    let id = text("id")?;
    let task = Task::open(env, &text("run")?, &id)?;
    let (whole, is_error) = match turn {
        None => (task.brief()?.text(&directions(task.run_id(), &id)), false),
        Some(turn) => {
            let response = task.take(turn)?;
            let is_fine = matches!(response.status, ResponseStatus::ToolResult | ResponseStatus::Accepted);
            (response.to_string(), !is_fine && name != GIVE_UP)
        }
    };
    let text = paginate(&whole, page, |page| format!("the same call with `page` {page}"))?;
    if is_error { Err(Error::usage(text, None)) } else { Ok(text) }
}

fn directions(run: &str, id: &str) -> Directions {
    let task = format!("`run` \"{run}\", `id` \"{id}\"");
    Directions {
        call: format!("Make one with the tool `{CALL}`: give it {task}, and the `name` and `arguments`."),
        edit: String::new(),
        answer: format!(
            "Call `{ANSWER}` with {task} and your `answer`. If moot says what to fix, fix that and give the whole \
             answer again; you have three tries. Once it says that the task is done or has failed, stop."
        ),
        give_up: format!("Only if you cannot do the task at all, call `{GIVE_UP}`."),
    }
}
