use super::*;
use crate::support::answer;

/// A call costs $0.10, and may cost $1.
const PRICED: &str = r#"model "openai/mock" input=0 output=10000 answer=100"#;

fn many(count: usize) -> String {
    ASK_THRICE.replace("[1, 2, 3]", &format!("{:?}", Vec::from_iter(0..count)))
}

#[test]
fn max_calls_is_exact_under_concurrency() {
    let server = serving([answer("hello")]);
    let sandbox = Sandbox::new().chatting(&server);
    sandbox.run(&many(20), &["--jobs", "20", "--max-calls", "7"]).exits(4).prints_error("--max-calls");
    assert_eq!(server.requests().len(), 7);
    sandbox.run(&many(20), &["--jobs", "20", "--max-calls", "20"]).exits(0);
}

#[test]
fn a_budget_waits_for_calls_to_settle_and_is_never_passed() {
    let server = serving([answer("hello")]);
    let sandbox = Sandbox::new().chatting(&server).configured(PRICED);
    let ran = sandbox.run_json(&many(20), &["--jobs", "20", "--budget", "1.55"]).exits(4).prints_error("--budget");
    assert_eq!(server.requests().len(), 6);
    assert!((ran.json()["usage"]["cost"].as_f64().unwrap() - 0.6).abs() < 1e-9, "{ran}");
    sandbox.run(&many(6), &["--jobs", "6", "--budget", "1.55"]).exits(0);
}

#[test]
fn an_answer_without_a_count_of_tokens_takes_its_worst_case_from_the_budget() {
    let server = serving([Response::json(200, json!({"choices": [{"message": {"content": "hello"}}]}))]);
    Sandbox::new().chatting(&server).configured(PRICED).run(&many(5), &["--budget", "2.5"]).exits(4);
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn a_budget_refuses_a_model_of_unknown_price() {
    let server = serving([answer("hello")]);
    Sandbox::new().chatting(&server).run(ASK, &["--budget", "5"]).exits(2).prints_error("price of openai/mock");
    assert!(server.requests().is_empty());
}

#[test]
fn a_small_window_bounds_the_answer_and_refuses_what_cannot_fit() {
    let server = serving([answer("hello")]);
    let sandbox = Sandbox::new().chatting(&server).configured(r#"model "openai/mock" window=4000"#);
    sandbox.run(&ask_about(30_000), &[]).exits(4).prints_error("does not fit");
    sandbox.run(&ask_about(6000), &[]).exits(0);
    let [body] = &bodies(&server)[..] else { panic!("not one request") };
    assert!((1000..2000).contains(&body["max_tokens"].as_u64().unwrap()), "{}", body["max_tokens"]);
}

#[test]
fn a_diff_just_over_the_window_is_split_with_room_for_the_answer() {
    let workflow = r#"
    workflow w {
        action change change.load target=branch
        action parts change.split change=$change
        each all in=$parts as=part { agent a change=$part { prompt "Read." } }
    }"#;
    let text = "a line of some length\n".repeat(400);
    let server = serving([answer("hello")]);
    let sandbox = Sandbox::branch(&[], &[("a", &text), ("b", &text), ("c", &text), ("d", &text)]).chatting(&server);
    sandbox.configured(r#"model "openai/mock" window=8192"#).run(workflow, &[]).exits(0);
    let bodies = bodies(&server);
    assert!(bodies.len() > 1 && bodies.iter().all(|body| body["max_tokens"].as_u64().unwrap() >= 2048));
}

#[test]
fn a_budget_works_with_the_newest_models() {
    let server = serving([refusal(401, "Reached")]);
    let sandbox = Sandbox::new().chatting(&server).env("ANTHROPIC_BASE_URL", server.url());
    let sandbox = sandbox.env("GEMINI_BASE_URL", server.url());
    for model in
        ["anthropic/claude-opus-5-6", "anthropic/claude-sonnet-5-6", "openai/gpt-6.3-astra", "gemini/gemini-3.8-flash"]
    {
        sandbox.run(ASK, &["--model", model, "--budget", "5"]).exits(4).prints_error("Reached");
        sandbox.run(ASK, &["--model", model, "--budget", "0.005"]).exits(4).prints_error("would be passed");
    }
}
