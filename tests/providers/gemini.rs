use super::*;

fn sandbox(sandbox: Sandbox, server: &Server) -> Sandbox {
    let sandbox = sandbox.env("GEMINI_BASE_URL", server.url()).env("GEMINI_API_KEY", "gem-key");
    sandbox.env("MOOT_MODEL", "gemini/gemini-3.5-flash")
}

fn chunk(parts: Value, finish_reason: Option<&str>) -> Value {
    let usage = json!({"promptTokenCount": 100, "candidatesTokenCount": 10, "thoughtsTokenCount": 5});
    json!({"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": finish_reason}], "usageMetadata": usage})
}

fn saying(text: &str) -> Response {
    let thought = chunk(json!([{"text": "Thinking.", "thought": true}]), None);
    Response::events([thought, chunk(json!([{"text": text}]), Some("STOP"))])
}

#[test]
fn thought_signatures_go_back_and_thoughts_are_counted() {
    let parts =
        json!([{"functionCall": {"name": "read_file", "args": {"path": "kept.txt"}}, "thoughtSignature": "sig"}]);
    let calling = Response::events([chunk(parts.clone(), None), chunk(json!([{"text": ""}]), Some("STOP"))]);
    let server = serving([calling, saying(JUDGEMENT)]);
    let ran = sandbox(branch(), &server).run_json(LOOK, &[]).exits(0).prints("noted fine");
    assert_eq!(ran.json()["usage"]["output_tokens"], 30);

    let request = &server.requests()[1];
    assert_eq!(request.path, "/v1beta/models/gemini-3.5-flash:streamGenerateContent?alt=sse");
    assert_eq!(request.header("x-goog-api-key"), Some("gem-key"));
    let body = request.json();
    assert_eq!(body["generationConfig"]["responseMimeType"], "application/json");
    assert_eq!(body["contents"][1]["parts"], parts);
    let response = &body["contents"][2]["parts"][0]["functionResponse"];
    assert!(response["id"].is_null() && response["response"]["output"].as_str().unwrap().contains("found by a tool"));
}

#[test]
fn a_blocked_prompt_or_an_odd_finish_is_a_failure() {
    for (event, complaint) in [
        (json!({"promptFeedback": {"blockReason": "SAFETY"}}), "SAFETY"),
        (chunk(json!([{"text": "hello"}]), Some("RECITATION")), "RECITATION"),
    ] {
        let server = serving([Response::events([event])]);
        sandbox(Sandbox::new(), &server).run(ASK, &[]).exits(4).prints_error(complaint);
    }
}

#[test]
fn a_quota_for_the_minute_is_waited_out_and_one_for_the_day_is_not() {
    let exhausted = |quota: &str| {
        let details = json!([{"violations": [{"quotaId": quota}]}, {"retryDelay": "0.3s"}]);
        let message = "You exceeded your current quota, please check your plan and billing details.";
        Response::json(429, json!({"error": {"code": 429, "message": message, "details": details}}))
    };
    let server = serving([exhausted("RequestsPerMinute"), saying("hello"), exhausted("RequestsPerDay")]);
    let sandbox = sandbox(Sandbox::new(), &server);
    sandbox.run(ASK, &[]).exits(0).prints("said hello");
    sandbox.run(ASK, &["--model", "gemini/other"]).exits(4).prints_error("daily quota");
    assert_eq!(server.requests().len(), 3);
}

#[test]
fn a_malformed_call_is_asked_for_again() {
    for reason in ["MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE", "UNEXPECTED_TOOL_CALL"] {
        let server = serving([Response::events([chunk(json!([]), Some(reason))]), saying("hello")]);
        sandbox(Sandbox::new(), &server).run(ASK, &[]).exits(0).prints("said hello");
    }
}

#[test]
fn a_free_key_gets_a_model_that_it_can_use_unless_one_was_named() {
    let server = Server::start(|request| {
        let message = "You exceeded your current quota.\n* Quota exceeded for metric: \
            generativelanguage.googleapis.com/generate_content_free_tier_requests, limit: 0, model: gemini-3.1-pro\n\
            Please retry in 50.4s.";
        let error = json!({"error": {"code": 429, "message": message, "details": [{"retryDelay": "50s"}]}});
        if request.path.contains("-pro") { Response::json(429, error) } else { saying("hello") }
    });
    let sandbox = sandbox(Sandbox::new(), &server).env("MOOT_MODEL", "");
    let large = ASK_THRICE.replace("agent a", "agent a model=large");
    let report = sandbox.run_json(&large, &["--jobs", "1", "--max-calls", "3"]).exits(0).json();
    let [warning] = &report["warnings"].as_array().unwrap()[..] else { panic!("{report}") };
    assert!(warning.as_str().unwrap().contains("so gemini/gemini-3.5-flash answered in its place"), "{warning}");
    assert_eq!(server.requests().len(), 4);
    sandbox.run(ASK, &["--model", "gemini/gemini-3.1-pro-preview"]).exits(4).prints_error("lacks this model");
}
