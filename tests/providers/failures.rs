use std::sync::Arc;

use super::*;
use crate::support::answer;

const IN_TURN: &str = r#"
workflow w {
    agent a on-fail=continue { prompt "One." }
    agent b retries=2 { prompt "Two, after {{ a is none }}." }
}"#;

#[test]
fn a_wrong_key_an_unknown_model_and_a_spent_quota_fail_once() {
    let quota = json!({"error": {"type": "insufficient_quota", "message": "You exceeded your current quota."}});
    for (response, words, remedy) in [
        (refusal(401, "Incorrect API key: sk-very-secret"), "Incorrect API key", "OPENAI_API_KEY"),
        (refusal(404, "The model `mock` does not exist"), "does not exist", "check the model's name"),
        (Response::json(429, quota), "You exceeded your current quota.", "top it up"),
    ] {
        let server = serving([response]);
        let sandbox = Sandbox::new().chatting(&server).env("OPENAI_API_KEY", "sk-very-secret");
        let ran = sandbox.run(IN_TURN, &[]).exits(4).prints_error(words).prints_error(remedy);
        assert!(!ran.to_string().contains("very-secret"), "{ran}");
        assert_eq!(server.requests().len(), 1);
    }
}

#[test]
fn a_billing_error_on_a_later_turn_fails_in_the_providers_words() {
    let server = serving([answer("not JSON"), refusal(400, "Your credit balance is too low.")]);
    let ran = Sandbox::new().chatting(&server).run_json(JUDGE, &[]).exits(4).prints_error("credit balance is too low");
    assert_eq!(ran.json()["status"], "failed");
}

#[test]
fn passing_failures_are_retried() {
    let limited = refusal(429, "Slow down").header("Retry-After", "0");
    let server = serving([limited, Response::new(503, "text/html", "<h1>Down</h1>"), answer("hello")]);
    Sandbox::new().chatting(&server).run(ASK, &[]).exits(0).prints("said hello");
}

#[test]
fn a_wait_past_the_limit_is_refused_at_once() {
    let server = serving([refusal(429, "Slow down").header("Retry-After", "86400")]);
    Sandbox::new().chatting(&server).run(ASK, &[]).exits(4).prints_error("15 minutes");
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn what_cannot_pass_is_not_retried() {
    let overflow = json!({"error": {"code": 400, "type": "exceed_context_size_error", "message": "Too long."}});
    for (response, complaint) in [
        (Response::json(400, overflow), "window=TOKENS"),
        (refusal(400, "For more information, ask.\u{1b}[2J"), "For more information, ask. [2J"),
        (
            refusal(429, "Request too large for gpt-4.1 on tokens per min: Limit 30000, Requested 50000"),
            "window=TOKENS",
        ),
        (refusal(500, "Broken for good").header("x-should-retry", "false"), "Broken for good"),
        (Response::new(200, "text/html", "<html>Welcome</html>"), "OPENAI_BASE_URL"),
    ] {
        let server = serving([response]);
        Sandbox::new().chatting(&server).run(JUDGE, &[]).exits(4).prints_error(complaint);
        assert_eq!(server.requests().len(), 1, "{complaint}");
    }
}

#[test]
fn many_calls_get_through_a_server_that_takes_two_at_once() {
    let busy = Arc::new(AtomicUsize::new(0));
    let server = Server::start(move |_| {
        let admitted = busy.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |busy| (busy < 2).then_some(busy + 1));
        if admitted.is_err() {
            return refusal(429, "Too many at once");
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
        busy.fetch_sub(1, Ordering::SeqCst);
        answer("hello")
    });
    let workflow = ASK_THRICE.replace("[1, 2, 3]", &format!("{:?}", Vec::from_iter(0..40)));
    let ran = Sandbox::new().chatting(&server).run_json(&workflow, &["--jobs", "16"]).exits(0);
    assert_eq!(ran.json()["usage"]["calls"], 40);
}

#[test]
fn a_call_that_the_server_cannot_parse_is_asked_for_again_with_its_tools() {
    let groq = json!({"error": {"code": "tool_use_failed", "message": "Failed to call a function. Unknown tool."}});
    for failed in [Response::json(400, groq), refusal(500, "error parsing tool call: unexpected end of JSON input")] {
        let server = serving([failed, answer(JUDGEMENT)]);
        branch().chatting(&server).run(LOOK, &[]).exits(0).prints("noted fine");
        assert_eq!(bodies(&server)[0], bodies(&server)[1]);
    }
}

#[test]
fn a_full_context_is_recognised_in_each_providers_words() {
    for why in [
        "This model's maximum prompt length is 131072 but the request contains 136973 tokens.",
        "Input length 140000 exceeds the maximum allowed input length of 131040 tokens.",
        "Range of input length should be [1, 98304]",
        "Please reduce the length of the messages or completion.",
        "Your request exceeded model token limit: 262144",
    ] {
        let server = serving([refusal(400, why)]);
        Sandbox::new().chatting(&server).run(ASK, &[]).exits(4).prints_error("window=TOKENS");
    }
}
