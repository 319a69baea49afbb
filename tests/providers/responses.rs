use super::*;

fn sandbox(sandbox: Sandbox, server: &Server) -> Sandbox {
    sandbox.chatting(server).env("MOOT_MODEL", "openai-responses/gpt-6.2-sol")
}

fn message(text: &str) -> Value {
    json!({"type": "message", "id": "msg_1", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
}

fn response(items: &[Value]) -> Value {
    let usage = json!({"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 800}, "output_tokens": 50});
    json!({"object": "response", "status": "completed", "error": null, "output": items, "usage": usage})
}

fn stream(items: &[Value]) -> Response {
    let created = json!({"type": "response.created", "response": {"status": "in_progress", "error": null}});
    let done = items.iter().map(|item| json!({"type": "response.output_item.done", "item": item}));
    let completed = json!({"type": "response.completed", "response": response(items)});
    Response::events([created].into_iter().chain(done).chain([completed]))
}

#[test]
fn nothing_is_stored_and_reasoning_is_replayed() {
    let asked = [
        json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}),
        json!({"type": "function_call", "call_id": "c1", "name": "read_file", "arguments": r#"{"path": "kept.txt"}"#}),
    ];
    let server = serving([stream(&asked), stream(&[message(JUDGEMENT)])]);
    let ran = sandbox(branch(), &server).run_json(LOOK, &[]).exits(0).prints("noted fine");
    let each = (200.0 * 2.0 + 800.0 * 0.1 + 50.0 * 10.0) / 1e6;
    assert!((ran.json()["usage"]["cost"].as_f64().unwrap() - 2.0 * each).abs() < 1e-9, "{ran}");

    assert_eq!(server.requests()[1].path, "/v1/responses");
    let body = &bodies(&server)[1];
    assert_eq!((&body["store"], &body["include"]), (&json!(false), &json!(["reasoning.encrypted_content"])));
    assert_eq!([&body["text"]["format"]["type"], &body["reasoning"]["effort"]], ["json_schema", "high"]);
    let input = body["input"].as_array().unwrap();
    assert_eq!(input[0]["content"][0]["prompt_cache_breakpoint"], json!({"mode": "explicit"}));
    assert_eq!(input[1..3], asked);
    assert_eq!([&input[3]["type"], &input[3]["call_id"]], ["function_call_output", "c1"]);
}

#[test]
fn broken_arguments_are_not_replayed() {
    let call = json!({"type": "function_call", "call_id": "c1", "name": "read_file", "arguments": "{\"path\": "});
    let server = serving([stream(&[call]), stream(&[message(JUDGEMENT)])]);
    sandbox(branch(), &server).run(LOOK, &[]).exits(0).prints("noted fine");
    assert_eq!(bodies(&server)[1]["input"][1]["arguments"], "{}");
}

#[test]
fn a_whole_response_is_read_too() {
    let server = serving([Response::json(200, response(&[message("hello")]))]);
    sandbox(Sandbox::new(), &server).run(ASK, &[]).exits(0).prints("said hello");
}

#[test]
fn failures_with_status_200_are_failures() {
    let end = |kind: &str, response: Value| Response::events([json!({"type": kind, "response": response})]);
    let cut = json!({"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}});
    let failed = json!({"status": "failed", "error": {"code": "insufficient_quota", "message": "Pay first."}});
    for (response, complaint) in [
        (end("response.incomplete", cut), "cut short"),
        (end("response.failed", failed), "Pay first."),
        (stream(&[json!({"type": "message", "content": [{"type": "refusal", "refusal": "Never."}]})]), "Never."),
    ] {
        let server = serving([response]);
        sandbox(Sandbox::new(), &server).run(ASK, &[]).exits(4).prints_error(complaint);
        assert_eq!(server.requests().len(), 1);
    }
}

const NEEDS_RESPONSES: &str = "Function tools with reasoning_effort are not supported for gpt-5.6 in \
    /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.";

#[test]
fn a_model_that_refuses_tools_on_chat_completions_is_asked_through_responses() {
    for (model, root, key) in [("azure/reviews", "/openai/v1", Some("az-key")), ("openai/gpt-5.6", "/v1", None)] {
        let look = json!({"type": "function_call", "call_id": "c1", "name": "list_files", "arguments": "{}"});
        let server = serving([refusal(400, NEEDS_RESPONSES), stream(&[look]), stream(&[message(JUDGEMENT)])]);
        let sandbox = branch().chatting(&server).env("AZURE_OPENAI_ENDPOINT", server.url());
        let ran = sandbox.env("AZURE_OPENAI_API_KEY", "az-key").run(LOOK, &["--model", model, "--max-calls", "2"]);
        ran.exits(0).prints("noted fine");
        let requests = server.requests();
        let paths: Vec<_> = requests.iter().map(|request| request.path.strip_prefix(root).unwrap()).collect();
        assert_eq!(paths, ["/chat/completions", "/responses", "/responses"]);
        assert_eq!(requests[2].header("api-key"), key);
        assert_eq!(requests[2].json()["reasoning"]["effort"], "high");
    }
}

#[test]
fn a_gateway_without_responses_gets_tools_without_reasoning() {
    let server = serving([refusal(400, NEEDS_RESPONSES), refusal(404, "Not found"), crate::support::answer(JUDGEMENT)]);
    branch().chatting(&server).run(LOOK, &[]).exits(0).prints("noted fine").prints_error("reasoning off");
    assert_eq!(bodies(&server)[2]["reasoning_effort"], "none");
}
