//! What a server refuses is left out, from then on.

use super::*;
use crate::support::answer;

const JUDGE_TWICE: &str = r#"
shape judgement { notes "[string]" max=3 }
workflow w {
    agent a returns=judgement effort=high { prompt "Judge." }
    agent b returns=judgement effort=high { prompt "Judge {{ a.notes | length }} again." }
}"#;

/// The requests of two turns, to a server that answers 400 with whatever `objection` gives.
fn two_turns(objection: impl Fn(&Value) -> Option<&'static str> + Send + Sync + 'static) -> Vec<Value> {
    let server = Server::start(move |it| objection(&it.json()).map_or(answer(JUDGEMENT), |why| refusal(400, why)));
    let ran = Sandbox::new().chatting(&server).run_json(JUDGE_TWICE, &["--max-calls", "2"]).exits(0);
    assert_eq!(ran.json()["usage"]["calls"], 2);
    bodies(&server)
}

#[test]
fn a_refused_field_is_sent_only_once() {
    for (field, why) in [
        ("max_tokens", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        ("stream_options", "Unrecognized request argument supplied: stream_options"),
        ("reasoning_effort", "Unsupported parameter: 'reasoning_effort' is not supported with this model."),
    ] {
        let requests = two_turns(move |body| body.get(field).map(|_| why));
        assert_eq!(requests.len(), 3, "{field}");
        assert!(requests[2]["max_tokens"].is_u64() != requests[2]["max_completion_tokens"].is_u64());
    }
}

#[test]
fn a_refused_schema_becomes_json_mode_and_then_words() {
    let requests = two_turns(|body| body.get("response_format").map(|_| "This response_format type is unavailable"));
    let formats: Vec<_> = requests.iter().map(|body| body["response_format"]["type"].as_str()).collect();
    assert_eq!(formats, [Some("json_schema"), Some("json_object"), None, None]);
    assert!(requests[3]["messages"][1]["content"].as_str().unwrap().contains(r#""maxItems":3"#));
}

#[test]
fn a_refused_bound_is_dropped_and_the_schema_kept() {
    let why = "Invalid schema for response_format: 'maxItems' is not permitted.";
    let requests = two_turns(move |body| body["response_format"].to_string().contains("\"maxItems\"").then_some(why));
    assert_eq!((requests.len(), &requests[2]["response_format"]["type"]), (3, &json!("json_schema")));
}

#[test]
fn the_bound_on_the_answer_shrinks_to_what_the_server_allows() {
    for (most, why) in [
        (4096, "max_tokens is too large: 16384. This model supports at most 4096 completion tokens."),
        (
            8192,
            "It has a maxOutputTokens value of 16384 but the supported range is from 1 (inclusive) to 8193 (exclusive).",
        ),
        (2048, "This model's maximum context length is 8192 tokens. You requested 16500 (16384 in the completion)."),
    ] {
        let requests = two_turns(move |body| (body["max_tokens"].as_u64().unwrap() > most).then_some(why));
        assert_eq!((requests.len(), &requests[2]["max_tokens"]), (3, &json!(most)));
    }
}

#[test]
fn a_server_that_refuses_every_form_is_given_up_on() {
    let server = serving([refusal(400, "Unsupported: max_tokens, stream_options, reasoning_effort, response_format")]);
    Sandbox::new().chatting(&server).run(JUDGE, &[]).exits(4).prints_error("Unsupported: max_tokens");
    assert_eq!(server.requests().len(), 6);
}

#[test]
fn a_refusal_of_tools_costs_no_call() {
    for (why, calls) in [("smol does not support tools", 1), ("response_format cannot be combined with tools", 2)] {
        let server = Server::start(move |request| match request.json() {
            body if body["tools"].is_array() && body["response_format"].is_object() => refusal(400, why),
            _ => answer(JUDGEMENT),
        });
        let ran = branch().chatting(&server).run_json(LOOK, &["--max-calls", &calls.to_string()]).exits(0);
        assert_eq!((server.requests().len(), &ran.json()["usage"]["calls"]), (calls + 1, &json!(calls)));
    }
}

#[test]
fn a_status_or_the_models_name_in_an_error_is_no_limit_and_no_feature() {
    let model = "qwen3-thinking-2507";
    let server = Server::start(move |request| match request.json() {
        body if body["max_tokens"].is_u64() => refusal(
            400,
            &format!(
                "Error code: 400 - Unsupported parameter: 'max_tokens'. Model Group={model}, served by qwen3.5-2601"
            ),
        ),
        body if body["tools"].is_array() => refusal(400, &format!("{model} does not support tools")),
        _ => answer(JUDGEMENT),
    });
    branch().chatting(&server).run(LOOK, &["--model", &format!("openai/{model}")]).exits(0).prints("noted fine");
    let last = &bodies(&server)[2];
    assert_eq!((&last["max_completion_tokens"], &last["reasoning_effort"]), (&json!(16_384), &json!("high")));
}
