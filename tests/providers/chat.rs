use super::*;
use crate::support::answer;

fn delta(delta: Value) -> Value {
    json!({"choices": [{"index": 0, "delta": delta}]})
}

fn finish(reason: &str) -> Value {
    json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]})
}

#[test]
fn a_request_is_bounded_streamed_named_and_has_no_temperature() {
    let server = serving([answer(JUDGEMENT)]);
    let sandbox = Sandbox::new().chatting(&server).env("OPENAI_API_KEY", " sk-test\n");
    let usage = sandbox.run_json(JUDGE, &[]).exits(0).prints("noted fine").json()["usage"].clone();
    assert_eq!([&usage["calls"], &usage["input_tokens"], &usage["output_tokens"]], [1, 100, 10]);

    let request = &server.requests()[0];
    assert_eq!(request.path, "/v1/chat/completions");
    assert_eq!((request.header("authorization"), request.header("x-moot-step")), (Some("Bearer sk-test"), Some("a")));
    let body = request.json();
    let fields: Vec<_> = body.as_object().unwrap().keys().collect();
    assert_eq!(
        fields,
        ["model", "messages", "response_format", "reasoning_effort", "max_tokens", "stream", "stream_options"]
    );
    assert!(body["messages"].as_array().unwrap().iter().all(|message| message["content"].is_string()));
    assert_eq!(body["response_format"]["json_schema"]["schema"]["properties"]["notes"]["maxItems"], 3);
}

#[test]
fn a_server_that_needs_no_key_and_does_not_stream_works() {
    let whole = json!({"choices": [{"message": {"content": "hello"}, "finish_reason": "stop"}]});
    let server = serving([Response::new(200, "application/json", format!("{whole:#}"))]);
    Sandbox::new().chatting(&server).env("OPENAI_API_KEY", "").run(ASK, &[]).exits(0).prints("said hello");
    assert_eq!(server.requests()[0].header("authorization"), None);
}

#[test]
fn reasoning_and_signatures_go_back_with_their_tool_calls() {
    let signature = json!({"google": {"thought_signature": "sig"}});
    let first = json!({"index": 0, "id": "c1", "function": {"name": "read_file"}, "extra_content": signature});
    let calling = Response::events([
        delta(json!({"reasoning_content": "Let me "})),
        delta(json!({"reasoning_content": "look.", "tool_calls": [first]})),
        delta(json!({"tool_calls": [{"index": 0, "function": {"arguments": "{\"path\": "}}]})),
        delta(json!({"tool_calls": [{"index": 0, "function": {"arguments": "\"kept.txt\"}"}}]})),
        delta(json!({"tool_calls": [{"index": 0, "id": "c2", "function": {"name": "list_files", "arguments": ""}}]})),
        finish("tool_calls"),
    ]);
    let server = serving([calling, answer(JUDGEMENT)]);
    branch().chatting(&server).run(LOOK, &[]).exits(0).prints("noted fine");

    let body = &bodies(&server)[1];
    assert!(body["tools"].is_array() && body["response_format"].is_object() && body["tool_choice"].is_null());
    let asked = &body["messages"][2];
    let result = &body["messages"][3];
    assert_eq!(asked["reasoning_content"], "Let me look.");
    assert_eq!(asked["tool_calls"][0]["extra_content"], signature);
    assert_eq!(asked["tool_calls"][1]["function"], json!({"name": "list_files", "arguments": "{}"}));
    assert_eq!(result["tool_call_id"], "c1");
    assert!(result["content"].as_str().unwrap().contains("found by a tool"));
}

#[test]
fn broken_arguments_are_not_sent_back_to_a_server_that_would_parse_them() {
    let call = json!({"index": 0, "id": "c1", "function": {"name": "read_file", "arguments": "{\"path\": "}});
    let calling = Response::events([delta(json!({"tool_calls": [call]})), finish("tool_calls")]);
    let server = serving([calling, answer(JUDGEMENT)]);
    branch().chatting(&server).run(LOOK, &[]).exits(0).prints("noted fine");
    assert_eq!(bodies(&server)[1]["messages"][2]["tool_calls"][0]["function"]["arguments"], "{}");
}

#[test]
fn an_answer_that_is_cut_filtered_or_refused_is_a_failure() {
    for (end, complaint) in [
        (finish("length"), "answer=TOKENS"),
        (finish("content_filter"), "content_filter"),
        (json!({"choices": [{"delta": {"refusal": "I will not."}, "finish_reason": "stop"}]}), "I will not."),
    ] {
        let server = serving([Response::events([delta(json!({"content": JUDGEMENT})), end])]);
        Sandbox::new().chatting(&server).run(JUDGE, &[]).exits(4).prints_error(complaint);
        assert_eq!(server.requests().len(), 1);
    }
}

#[test]
fn a_stream_that_breaks_off_or_carries_an_error_is_asked_again() {
    let half = delta(json!({"content": "hel"}));
    let server = serving([
        answer("broken").cut_after(30),
        Response::events([&half]),
        Response::events([&half, &json!({"error": {"message": "upstream died"}})]),
        answer("hello"),
    ]);
    let ran = Sandbox::new().chatting(&server).run_json(ASK, &[]).exits(0).prints("said hello");
    assert_eq!((server.requests().len(), &ran.json()["usage"]["calls"]), (4, &json!(1)));
}

#[test]
fn an_answer_past_the_size_limit_is_refused() {
    let server = serving([Response::events(vec![delta(json!({"content": "x".repeat(1 << 20)})); 17])]);
    Sandbox::new().chatting(&server).run(ASK, &[]).exits(4).prints_error("16 MiB");
}

#[test]
fn azure_and_openrouter_read_their_own_variables() {
    let server = serving([answer("hello")]);
    let sandbox = (Sandbox::new().env("AZURE_OPENAI_ENDPOINT", server.url()).env("AZURE_OPENAI_API_KEY", "az-key"))
        .env("OPENROUTER_BASE_URL", format!("{}/api/v1/", server.url()))
        .env("OPENROUTER_API_KEY", "or-key");
    sandbox.run(ASK, &["--model", "azure/deployment"]).exits(0);
    sandbox.run(ASK, &["--model", "openrouter/maker/model"]).exits(0);

    let [azure, router] = &server.requests()[..] else { panic!("not two requests") };
    assert_eq!((&*azure.path, azure.header("api-key")), ("/openai/v1/chat/completions", Some("az-key")));
    assert!(azure.json()["max_completion_tokens"].is_u64());
    assert_eq!((&*router.path, router.header("authorization")), ("/api/v1/chat/completions", Some("Bearer or-key")));
    assert_eq!(router.json()["model"], "maker/model");
}

#[test]
fn an_answer_that_was_filed_under_reasoning_is_recovered() {
    let reasoning = |field: &str, text: &str| {
        let (start, rest) = text.split_at(3);
        Response::events([delta(json!({field: start})), delta(json!({field: rest, "content": ""})), finish("stop")])
    };
    for field in ["reasoning_content", "reasoning"] {
        for text in [JUDGEMENT.to_owned(), format!("Nothing is wrong.\n```json\n{JUDGEMENT}\n```\n")] {
            let server = serving([reasoning(field, &text)]);
            Sandbox::new().chatting(&server).run(JUDGE, &[]).exits(0).prints("noted fine");
        }
    }
    // Neither a draft nor plain reasoning is an answer.
    let server = serving([reasoning("reasoning", &format!("{JUDGEMENT}\nBut wait, line 5 is unsafe."))]);
    Sandbox::new().chatting(&server).run(JUDGE, &[]).exits(4);
    Sandbox::new().chatting(&server).run(ASK, &[]).exits(4).prints_error("empty");
}
