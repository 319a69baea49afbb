//! Turns a `confirm` into a form that the client shows to the user directly, so that the assistant cannot answer it.

use serde_json::{Map, Value as Json, json};

use crate::runtime::report::{QuestionKind, Waiting};

const ANSWER: &str = "answer";

/// An `elicitation/create` request, without its id.
pub fn request(question: &Waiting) -> Json {
    let Waiting { ask, kind, options, preset, preview, .. } = question;
    // Every form has a field, since some clients accept an empty form without showing it.
    let (fields, required): (Map<String, Json>, &[&str]) = match kind {
        QuestionKind::Many => {
            let field = |option| json!({ "type": "boolean", "title": option, "default": preset.contains(option) });
            (options.iter().enumerate().map(|(index, option)| (pick(index), field(option))).collect(), &[])
        }
        QuestionKind::Text => {
            let default = preset.first().map_or("", String::as_str);
            ([(ANSWER.into(), json!({ "type": "string", "default": default }))].into_iter().collect(), &[])
        }
        _ => ([(ANSWER.into(), json!({ "type": "string", "enum": options }))].into_iter().collect(), &[ANSWER]),
    };
    let message = preview.iter().chain([ask]).map(|text| text.trim_end()).collect::<Vec<_>>().join("\n\n");
    let schema = json!({ "type": "object", "properties": fields, "required": required });
    json!({ "method": "elicitation/create", "params": { "message": message, "requestedSchema": schema } })
}

/// The option of `moot resume` that says what the user did with the form. Returns `None` if they gave no answer.
pub fn answer(question: &Waiting, response: &Json) -> Option<String> {
    let Waiting { name, kind, options, .. } = question;
    let content = &response["content"];
    let no = format!("--deny={name}");
    let chosen = options.iter().position(|option| content[ANSWER] == **option);
    match response["action"].as_str()? {
        "decline" => Some(no),
        "accept" => match kind {
            QuestionKind::YesOrNo => chosen.map(|index| if index == 0 { format!("--approve={name}") } else { no }),
            QuestionKind::Text => Some(format!("--answer={name}={}", content[ANSWER].as_str().unwrap_or_default())),
            QuestionKind::One => chosen.map(|index| format!("--answer={name}={}", pick(index))),
            QuestionKind::Many => {
                let picks: Vec<String> = (0..options.len()).map(pick).filter(|key| content[key] == true).collect();
                Some(format!("--answer={name}={}", picks.join(",")))
            }
        },
        _ => None,
    }
}

fn pick(index: usize) -> String {
    format!("#{}", index + 1)
}
