use super::*;
use crate::support::answer;

const EVERY_TIER: &str = r#"
workflow w {
    agent a model=large { prompt "One." }
    agent b model=medium { prompt "After {{ a }}." }
    agent c model=small { prompt "After {{ b }}." }
}"#;

fn models(server: &Server) -> Vec<Value> {
    bodies(server).iter().map(|body| body["model"].clone()).collect()
}

#[test]
fn an_unset_tier_takes_the_nearest_that_is_set() {
    let server = serving([answer("hello")]);
    let sandbox = Sandbox::new().chatting(&server).env("MOOT_MODEL", "");
    sandbox.env("MOOT_MODEL_LARGE", "openai/l").env("MOOT_MODEL_SMALL", "openai/s").run(EVERY_TIER, &[]).exits(0);
    assert_eq!(models(&server), ["l", "l", "s"]);
}

#[test]
fn a_fallback_takes_over_and_the_turn_counts_once() {
    let server = Server::start(|request| match request.json()["model"].as_str().unwrap() {
        "gone" => refusal(404, "No such model"),
        "busy" => refusal(429, "Slow down").header("Retry-After", "3600"),
        _ => answer("hello"),
    });
    let args = ["--model", "openai/gone, openai/busy, openai/spare", "--max-calls", "3"];
    Sandbox::new().chatting(&server).run(EVERY_TIER, &args).exits(0).prints_error("falling back to openai/spare");
    assert_eq!(models(&server), ["gone", "busy", "spare", "busy", "spare", "busy", "spare"]);
}

#[test]
fn a_provider_that_asked_for_a_long_wait_is_left_alone_while_a_fallback_serves() {
    let busy = serving([refusal(429, "Slow down").header("Retry-After", "600")]);
    let spare = serving([answer("hello")]);
    let sandbox = Sandbox::new().chatting(&busy).configured(&format!(r#"provider spare url="{}""#, spare.url()));
    sandbox.run(EVERY_TIER, &["--model", "openai/x,spare/x"]).exits(0);
    assert_eq!((busy.requests().len(), spare.requests().len()), (1, 3));
}

#[test]
fn a_key_alone_chooses_the_models_and_says_so() {
    let server = serving([anthropic::saying("hello", "end_turn")]);
    let sandbox = Sandbox::new().env("ANTHROPIC_BASE_URL", server.url()).env("ANTHROPIC_AUTH_TOKEN", "a-token");
    sandbox.run(EVERY_TIER, &[]).exits(0).prints_error("no model is set and ANTHROPIC_AUTH_TOKEN is");
    assert_eq!(models(&server), ["claude-opus-5-5", "claude-sonnet-5-5", "claude-haiku-5-5"]);
    assert_eq!(server.requests()[0].header("authorization"), Some("Bearer a-token"));
}

#[test]
fn with_no_model_the_choices_are_listed_but_only_when_one_is_needed() {
    let sandbox = Sandbox::new();
    sandbox
        .run(ASK, &[])
        .exits(2)
        .prints_error("ANTHROPIC_API_KEY")
        .prints_error("ollama/NAME")
        .prints_error(if cfg!(feature = "local") { "--model local" } else { "--model local, in a wheel" });
    sandbox.run(r#"workflow w { print "hello" }"#, &[]).exits(0);
}

#[test]
fn a_mistake_in_naming_a_model_is_found_before_any_request() {
    let server = serving([answer("hello")]);
    let config = format!(r#"provider work url="{}" key-env=WORK_KEY"#, server.url());
    let sandbox = Sandbox::new().chatting(&server).configured(&config).env("OPENAI_API_KEY", "two\nlines");
    for (model, complaint) in [
        ("wrok/x", "did you mean `work`?"),
        ("gpt", "provider/name"),
        ("work/x", "WORK_KEY is not set"),
        ("openai/x", "OPENAI_API_KEY holds"),
    ] {
        sandbox.run(ASK, &["--model", model]).exits(2).prints_error(complaint);
    }
    assert!(server.requests().is_empty());
}

#[test]
fn a_mistake_in_the_option_is_said_also_where_no_agent_runs() {
    let run = |model| Sandbox::new().run(r#"workflow w { print "hello" }"#, &["--model", model]);
    run("antropic/x").exits(2).prints_error("did you mean `anthropic`?");
    run("gpt").exits(2).prints_error("names no provider");
    run("openai/x,").exits(2).prints_error("names no provider");
    run("anthropic/needs-no-key-yet").exits(0);
}
