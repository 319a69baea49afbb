//! Bedrock and Vertex.

use serde_json::{Value, json};

use super::{ASK, ASK_THRICE, JUDGE, JUDGEMENT, LOOK, ask_about, bodies, branch, serving};
use crate::support::{Response, Sandbox, Server};

const CLAUDE: &str = "bedrock/eu.anthropic.claude-sonnet-5-5-v1:0";

fn frame(kind: &str, payload: &Value) -> Vec<u8> {
    let (family, name) =
        if kind.ends_with("Exception") { ("exception", ":exception-type") } else { ("event", ":event-type") };
    let header = |(name, value): (&str, &str)| {
        [&[name.len() as u8], name.as_bytes(), &[7], &(value.len() as u16).to_be_bytes(), value.as_bytes()].concat()
    };
    let headers = [(":message-type", family), (name, kind)].map(header).concat();
    let payload = payload.to_string();
    let lengths = [16 + headers.len() + payload.len(), headers.len()].map(|it| (it as u32).to_be_bytes()).concat();
    [&lengths, &[0; 4][..], &headers, payload.as_bytes(), &[0; 4]].concat()
}

fn converse(events: &[(&str, Value)], stop: &str) -> Response {
    let usage = json!({"inputTokens": 10, "cacheReadInputTokens": 90, "outputTokens": 5, "totalTokens": 105});
    let start = [("messageStart", json!({"role": "assistant"}))];
    let end = [("messageStop", json!({"stopReason": stop})), ("metadata", json!({"usage": usage}))];
    let frames: Vec<_> = start.iter().chain(events).chain(&end).map(|(kind, payload)| frame(kind, payload)).collect();
    Response::new(200, "application/vnd.amazon.eventstream", frames.concat())
}

fn delta(at: usize, delta: Value) -> (&'static str, Value) {
    ("contentBlockDelta", json!({"contentBlockIndex": at, "delta": delta}))
}

fn saying(text: &str) -> Response {
    converse(&[delta(0, json!({"text": &text[..1]})), delta(0, json!({"text": &text[1..]}))], "end_turn")
}

fn on_bedrock(sandbox: Sandbox, server: &Server, aws: &str) -> Sandbox {
    let sandbox = sandbox.standing_in("aws", aws).env("MOOT_MODEL", CLAUDE);
    sandbox.env("AWS_REGION", "eu-west-1").env("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", server.url())
}

fn with_token(sandbox: Sandbox, server: &Server) -> Sandbox {
    on_bedrock(sandbox, server, "exit 1").env("AWS_BEARER_TOKEN_BEDROCK", "test-token")
}

fn on_vertex(server: &Server, gcloud: &str) -> Sandbox {
    let sandbox = Sandbox::new().standing_in("gcloud", gcloud);
    sandbox.env("GOOGLE_CLOUD_PROJECT", "shop").env("GOOGLE_VERTEX_BASE_URL", server.url())
}

#[test]
fn bedrock_gets_tools_a_schema_and_its_own_reasoning_back() {
    let looking = [
        delta(0, json!({"reasoningContent": {"text": "Let me "}})),
        delta(0, json!({"reasoningContent": {"text": "look."}})),
        delta(0, json!({"reasoningContent": {"signature": "sig"}})),
        (
            "contentBlockStart",
            json!({"contentBlockIndex": 1, "start": {"toolUse": {"toolUseId": "t1", "name": "read_file"}}}),
        ),
        delta(1, json!({"toolUse": {"input": "{\"path\":"}})),
        delta(1, json!({"toolUse": {"input": "\"kept.txt\"}"}})),
    ];
    let server = serving([converse(&looking, "tool_use"), saying(JUDGEMENT)]);
    let report = with_token(branch(), &server).run_json(LOOK, &[]).exits(0).json();
    assert_eq!(report["output"], "noted fine\n");
    assert_eq!([&report["usage"]["input_tokens"], &report["usage"]["cached_tokens"]], [200, 180]);

    let request = &server.requests()[1];
    let body = &bodies(&server)[1];
    assert_eq!(request.path, "/model/eu.anthropic.claude-sonnet-5-5-v1%3A0/converse-stream");
    assert_eq!(request.header("authorization"), Some("Bearer test-token"));
    assert_eq!(body["outputConfig"]["effort"], "high");
    assert!(body["outputConfig"]["textFormat"]["structure"]["jsonSchema"]["schema"].is_string());
    assert!(body["toolConfig"]["tools"][0]["toolSpec"]["inputSchema"]["json"].is_object());
    assert_eq!(
        body["messages"][1]["content"],
        json!([
            {"reasoningContent": {"reasoningText": {"text": "Let me look.", "signature": "sig"}}},
            {"toolUse": {"toolUseId": "t1", "name": "read_file", "input": {"path": "kept.txt"}}},
        ])
    );
    assert!(body["messages"][2]["content"][0]["toolResult"].to_string().contains("found by a tool"), "{body}");
}

#[test]
fn only_models_that_cache_get_cache_points() {
    for (model, is_marked) in [(CLAUDE, true), ("bedrock/meta.llama4", false)] {
        let server = serving([saying("Hi.")]);
        with_token(Sandbox::new(), &server).run(&ask_about(6000), &["--model", model]).exits(0);
        assert_eq!(bodies(&server)[0].to_string().contains("cachePoint"), is_marked);
    }
}

#[test]
fn a_broken_bedrock_stream_is_retried_and_a_stopped_one_fails() {
    let throttled = converse(&[("throttlingException", json!({"message": "Slow down."}))], "end_turn");
    let garbled = Response::new(200, "application/vnd.amazon.eventstream", vec![0; 40]);
    let server = serving([throttled, saying("Hello.").cut_after(120), garbled, saying("Hello.")]);
    with_token(Sandbox::new(), &server)
        .run(ASK, &[])
        .exits(0)
        .prints("said Hello.")
        .prints_error("HTTP 429: Slow down.");

    for (stop, said) in [("max_tokens", "cut short"), ("guardrail_intervened", "guardrail_intervened")] {
        let server = serving([converse(&[delta(0, json!({"text": "Hel"}))], stop)]);
        with_token(Sandbox::new(), &server).run(ASK, &[]).exits(4).prints_error(said);
    }
}

#[test]
fn a_model_on_bedrock_that_takes_no_schema_gets_it_in_words() {
    let refusal =
        Response::json(400, json!({"message": "This model doesn't support the outputConfig.textFormat field."}));
    let server = serving([refusal, saying(JUDGEMENT)]);
    with_token(Sandbox::new(), &server).run(JUDGE, &[]).exits(0).prints("noted fine");
    assert!(bodies(&server)[1]["outputConfig"].get("textFormat").is_none());
}

#[test]
fn an_aws_login_is_asked_for_once_signs_each_request_and_is_never_shown() {
    let aws = r#"echo "$@" >> "$HOME/asked"
        echo '{"Version": 1, "AccessKeyId": "AKID", "SecretAccessKey": "very-secret", "SessionToken": "for-an-hour"}'"#;
    let server = serving([saying("Hi.")]);
    let sandbox = on_bedrock(Sandbox::new(), &server, aws);
    sandbox.run(ASK_THRICE, &[]).exits(0);
    assert_eq!(sandbox.read(sandbox.home().join("asked")), "configure export-credentials --format process\n");
    let request = &server.requests()[2];
    assert_eq!(request.header("x-amz-security-token"), Some("for-an-hour"));
    assert!(request.header("authorization").unwrap().contains("/eu-west-1/bedrock/aws4_request"));

    let server = serving([Response::json(403, json!({"Message": "No match for x-amz-security-token:for-an-hour"}))]);
    on_bedrock(Sandbox::new(), &server, aws).run(ASK, &[]).exits(4).prints_error("x-amz-security-token:[key]");
}

#[test]
fn what_a_cloud_lacks_is_named_before_any_request() {
    let server = serving([saying("Hi.")]);
    let expired = || on_bedrock(Sandbox::new(), &server, "echo 'The session has expired' >&2; exit 1");
    expired().run(ASK, &[]).exits(2).prints_error("`aws` says: The session has expired");
    expired().env("AWS_REGION", "").run(ASK, &[]).exits(2).prints_error("AWS_REGION is not set");
    expired().env("AWS_REGION", "example.test/").run(ASK, &[]).exits(2).prints_error("only letters, digits");
    expired()
        .run(ASK, &["--model", "vertex/gemini-3.5-flash"])
        .exits(2)
        .prints_error("GOOGLE_CLOUD_PROJECT is not set");
    on_vertex(&server, "exit 1").run(ASK, &["--model", "vertex/a"]).exits(2).prints_error("application-default login");
    assert!(server.requests().is_empty());
}

#[test]
fn vertex_speaks_to_each_model_in_its_makers_dialect() {
    let gemini = json!({"candidates": [{"content": {"parts": [{"text": "Hi."}]}, "finishReason": "STOP"}]});
    let claude = json!({"type": "message", "content": [{"type": "text", "text": "Ho."}], "stop_reason": "end_turn"});
    let server = serving([Response::events([gemini]), Response::events([claude])]);
    let sandbox = on_vertex(&server, r#"[ "$2" = print-access-token ] && echo own-token"#);
    sandbox.run(ASK, &["--model", "vertex/gemini-3.5-flash"]).exits(0).prints("said Hi.");
    let sandbox = sandbox.env("GOOGLE_CLOUD_LOCATION", "europe-west1").env("GOOGLE_OAUTH_ACCESS_TOKEN", "given");
    sandbox.run(ASK, &["--model", "vertex/claude-haiku-4-5@20251001"]).exits(0).prints("said Ho.");

    let requests = server.requests();
    let body = &bodies(&server)[1];
    let start = "/v1/projects/shop/locations";
    assert!(requests[0].path.starts_with(&format!("{start}/global/publishers/google/models/gemini-3.5-flash:streamG")));
    assert_eq!(
        requests[1].path,
        format!("{start}/europe-west1/publishers/anthropic/models/claude-haiku-4-5@20251001:streamRawPredict")
    );
    assert_eq!([0, 1].map(|it| requests[it].header("authorization").unwrap()), ["Bearer own-token", "Bearer given"]);
    assert_eq!((body.get("model"), &body["anthropic_version"]), (None, &json!("vertex-2023-10-16")));
}

#[test]
fn a_gateway_that_the_user_called_bedrock_or_codex_stays_theirs() {
    let server = serving([crate::support::answer("Hi.")]);
    for name in ["bedrock", "codex"] {
        let sandbox = Sandbox::new().configured(&format!("provider {name} url=\"{}/v1\"", server.url()));
        let sandbox = sandbox.standing_in("aws", "exit 1");
        sandbox.run(ASK, &["--model", &format!("{name}/any")]).exits(0).prints("said Hi.");
    }
}

#[test]
fn claude_on_vertex_gets_the_schema_in_words_where_a_policy_forbids_structured_outputs() {
    let message = "Organization Policy constraint constraints/vertexai.allowedPartnerModelFeatures violated for \
        `projects/1` attempting to use a disallowed feature structured_outputs for Partner model claude-sonnet-5-5.";
    let forbidden = json!([{"error": {"code": 400, "message": message, "status": "FAILED_PRECONDITION"}}]);
    let server = serving([Response::json(400, forbidden), super::anthropic::saying(JUDGEMENT, "end_turn")]);
    let sandbox = on_vertex(&server, "echo own-token");
    sandbox.run(JUDGE, &["--model", "vertex/claude-sonnet-5-5"]).exits(0).prints("noted fine");
    assert_eq!(bodies(&server)[1]["output_config"], json!({"effort": "high"}));
    assert!(server.requests()[1].body.contains("follows this JSON Schema"));
}

#[test]
fn what_bedrock_calls_malformed_is_asked_for_again() {
    let broken = json!({"message": "Model produced invalid sequence as part of ToolUse."});
    let stopped = |reason| converse(&[delta(0, json!({"text": "Hel"}))], reason);
    for malformed in [stopped("malformed_tool_use"), stopped("malformed_model_output"), Response::json(424, broken)] {
        let server = serving([malformed, saying("Hello.")]);
        with_token(Sandbox::new(), &server).run(ASK, &[]).exits(0).prints("said Hello.");
    }
}

#[test]
fn a_quota_for_the_minute_is_waited_out_though_no_wait_is_named() {
    let throttled = Response::json(429, json!({"message": "Too many tokens, please wait before trying again."}));
    let server = serving(std::iter::repeat_n(throttled, 9).chain([saying("Hello.")]));
    let ran = with_token(Sandbox::new(), &server).env("MOOT_HURRY", "1").run(ASK, &[]).exits(0).prints("said Hello.");
    // Hurried 200 times, a wait of 10 s is the least that shows as 0.1.
    assert!(ran.stderr.matches("trying again in 0.1 s").count() >= 3, "{ran}");
}
