use super::*;

fn sandbox(sandbox: Sandbox, server: &Server) -> Sandbox {
    sandbox.env("OLLAMA_HOST", server.url().trim_start_matches("http://")).env("MOOT_MODEL", "ollama/qwen3:8b")
}

fn lines(message: Value, prompt_tokens: u64) -> Response {
    let end = json!({"done": true, "done_reason": "stop", "prompt_eval_count": prompt_tokens, "eval_count": 9});
    Response::new(200, "application/x-ndjson", format!("{}\n{end}\n", json!({"message": message, "done": false})))
}

#[test]
fn the_context_is_set_to_hold_the_prompt_and_nothing_may_be_cut() {
    let server = serving([lines(json!({"content": "hello"}), 30_500)]);
    sandbox(Sandbox::new(), &server).run(&ask_about(90_000), &["--budget", "0.01"]).exits(0);
    assert_eq!(server.requests()[0].path, "/api/chat");
    let body = &bodies(&server)[0];
    assert_eq!(body["options"], json!({"num_ctx": 65_536, "num_predict": 8192}));
    assert_eq!([&body["truncate"], &body["shift"]], [false, false]);
}

#[test]
fn a_prompt_that_was_cut_all_the_same_is_a_failure() {
    let server = serving([lines(json!({"content": "hello"}), 3000)]);
    sandbox(Sandbox::new(), &server).run(&ask_about(90_000), &[]).exits(4).prints_error("cut the prompt short");
}

#[test]
fn a_cut_is_noticed_behind_its_chat_completions_endpoint_too() {
    let whole = json!({"choices": [{"message": {"content": "hello"}}], "usage": {"prompt_tokens": 4096}});
    let server = serving([Response::json(200, whole)]);
    Sandbox::new().chatting(&server).run(&ask_about(90_000), &[]).exits(4).prints_error("ollama/NAME");
}

#[test]
fn tools_and_the_schema_never_share_a_request_and_that_costs_no_call() {
    let call = json!({"function": {"name": "read_file", "arguments": {"path": "kept.txt"}}});
    let messages = [json!({"tool_calls": [call]}), json!({"content": "Fine."}), json!({"content": JUDGEMENT})];
    let server = serving(messages.map(|message| lines(message, 500)));
    sandbox(branch(), &server).run(LOOK, &["--max-calls", "3"]).exits(0).prints("noted fine");

    let bodies = bodies(&server);
    let sent: Vec<_> = bodies.iter().map(|body| (body["tools"].is_array(), body["format"].is_object())).collect();
    assert_eq!(sent, [(true, false), (true, false), (false, true)]);
    assert_eq!(bodies[1]["messages"][2]["tool_calls"], json!([call]));
    assert_eq!(bodies[1]["messages"][3]["tool_name"], "read_file");
}

#[test]
fn tokens_from_its_cache_are_counted() {
    let whole =
        json!({"message": {"content": "hello"}, "done": true, "prompt_eval_count": 21, "prompt_eval_cached_count": 16});
    let server = serving([Response::json(200, whole)]);
    let report = sandbox(Sandbox::new(), &server).run_json(ASK, &[]).exits(0).json();
    assert_eq!(["input_tokens", "cached_tokens"].map(|key| &report["usage"][key]), [21, 16]);
}
