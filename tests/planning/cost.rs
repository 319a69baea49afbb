//! What a run typically costs, the most that it can, and what a small budget buys.

use serde_json::{Value, json};

use super::{BUILT_INS, shop, shop_for};
use crate::support::{Model, ModelRequest, Response, Sandbox};

const DEAR: &str = "openai/gpt-6.2-astra";
/// The same prices, at a server that speaks Chat Completions.
const DEAR_MOCK: &str = r#"model "openai/mock" input=8 output=40 cache-write=10 window=922000 answer=32000"#;
const ENDLESS: &str = r#"workflow w { each all in="{{ range(500) }}" as=n { agent a { prompt "Say {{ n }}." } } }"#;
const LOOKING: &str = r#"
    workflow w {
        action change change.load
        agent look change=$change tools=read { prompt "Read." }
    }"#;

fn bound(asked: &ModelRequest) -> u64 {
    asked.body["max_tokens"].as_u64().or(asked.body["max_completion_tokens"].as_u64()).unwrap()
}

fn charging(message: Value, reason: &str, input: usize, output: u64) -> Response {
    let usage = json!({"prompt_tokens": input, "completion_tokens": output});
    Response::json(200, json!({"choices": [{"message": message, "finish_reason": reason}], "usage": usage}))
}

/// Bills a token for each byte, and the longest answer that it may give.
fn greedy() -> Model {
    Model::start(|asked| charging(json!({"content": "ok"}), "stop", asked.text().len(), bound(asked)))
}

fn cost(report: &Value) -> f64 {
    report["usage"]["cost"].as_f64().unwrap()
}

#[test]
fn a_plan_leads_with_the_typical_cost_and_a_bound_under_a_hundred_dollars() {
    let lead = regex::Regex::new(r"^Typically \$([\d.]+) .*\nAt most \$(\d+\.\d+)").unwrap();
    for words in BUILT_INS.into_iter().chain([&["review"][..], &["plain"]]) {
        let sandbox = shop_for(words, &Model::saying(""));
        let plan = sandbox.moot(&[&["plan"], words, &["--model", DEAR]].concat()).exits(0).stdout;
        let found = lead.captures(&plan).unwrap_or_else(|| panic!("{plan}"));
        let [typical, most] = [1, 2].map(|group| found[group].parse::<f64>().unwrap());
        assert!(0.01 < typical && typical < most && most <= 50.0, "{plan}");
        assert!(!plan.contains("unbounded"), "{plan}");
    }
}

#[test]
fn the_typical_run_follows_the_stated_assumptions() {
    let kdl = r#"
        shape review { findings "[finding]" }
        workflow w {
            action change change.load
            each reads in="{{ [1, 2, 3] }}" as=n { agent look change=$change returns=review { prompt "Look, {{ n }}." } }
            each notes in="{{ reads | pluck('findings') }}" as=it { agent note { evidence $it; prompt "Explain." } }
        }"#;
    let sandbox = shop().env("MOOT_MODEL", "openai/mock");
    let plan = sandbox.moot(&["plan", &sandbox.workflow(kdl), "--format", "json"]).exits(0).json();
    let typical = |step: usize, key: &str| plan["steps"][step]["typical"][key].as_f64().unwrap();
    assert_eq!(typical(0, "calls"), 3.0);
    assert!((3.0..=12.0).contains(&typical(1, "calls")), "{plan}");
    let priced = (typical(0, "input_tokens") * 3.0 + typical(0, "output_tokens") * 15.0) / 1e6;
    assert!((typical(0, "cost") - priced).abs() < 1e-9, "{plan}");
}

#[test]
fn a_run_stops_at_the_bound_of_its_plan_and_goes_on_with_the_flag_that_it_names() {
    let model = greedy();
    let sandbox = Sandbox::new().model(&model).configured(DEAR_MOCK);
    let plan = |words: &[&str]| sandbox.moot(&[&["plan", &sandbox.workflow(ENDLESS)], words].concat()).exits(0);
    plan(&[]).prints("At most $50.00");
    plan(&["--budget", "3"]).prints("At most $3.00");
    plan(&["--max-tokens", "10000000"]).prints("At most $100.00");

    let report = sandbox.run_json(ENDLESS, &[]).exits(4).prints_error("past $50").json();
    assert!((48.0..=50.0).contains(&cost(&report)), "{report}");
    let words: Vec<_> = report["error"]["resume"].as_str().unwrap().split(' ').skip(1).collect();
    let report = sandbox.moot(&[&words[..], &["--format", "json"]].concat()).exits(4).json();
    assert!((99.0..=102.0).contains(&cost(&report)), "{report}");
}

#[test]
fn a_budget_shortens_answers_and_is_never_passed() {
    for budget in [0.1, 0.5, 1.7, 3.0] {
        let model = greedy();
        let sandbox = Sandbox::new().model(&model).configured(DEAR_MOCK);
        let report =
            sandbox.run_json(ENDLESS, &["--budget", &budget.to_string()]).exits(4).prints_error("--budget").json();
        assert!(budget - 0.09 < cost(&report) && cost(&report) <= budget, "{report}");
    }
}

#[test]
fn half_a_dollar_buys_a_small_review_on_a_dear_model() {
    let model = Model::start(|asked| {
        charging(json!({"content": r#"{"findings": []}"#}), "stop", asked.body.to_string().len() / 4, 800)
    });
    let sandbox = shop().model(&model).configured(DEAR_MOCK);
    sandbox.moot(&["run", "--budget", "0.5"]).exits(0).prints("Review: pass");
    assert!(model.asked().iter().all(|asked| (2_048..12_500).contains(&bound(asked))));
}

#[test]
fn what_a_turn_was_billed_bounds_the_next_one() {
    let model = Model::start(|asked| {
        let turn = asked.messages().len() / 2;
        let input = asked.body.to_string().len() / 4;
        let arguments = json!({"path": "big.py", "start": turn, "end": turn}).to_string();
        let call = json!({"id": format!("c{turn}"), "type": "function", "function": {"name": "read_file", "arguments": arguments}});
        match turn {
            ..4 => charging(json!({"tool_calls": [call]}), "tool_calls", input, 50),
            _ => charging(json!({"content": "ok"}), "stop", input, 50),
        }
    });
    // A token for each of its bytes takes $0.35 of the budget, which is not there after the second turn.
    let sandbox = Sandbox::branch(&[], &[("big.py", &"total = total + price * count\n".repeat(900))]).model(&model);
    let report = sandbox.configured(DEAR_MOCK).run_json(LOOKING, &["--budget", "0.5"]).exits(0).json();
    assert_eq!(report["usage"]["calls"], 4);
}

#[test]
fn an_answer_that_the_budget_cuts_short_ends_the_run_and_says_why() {
    let model = Model::start(|asked| charging(json!({"content": "It is"}), "length", 10, bound(asked)));
    let kdl = r#"workflow w { agent a on-fail=continue { prompt "Think." } }"#;
    let ran = Sandbox::new().model(&model).configured(DEAR_MOCK).run(kdl, &["--budget", "0.2"]);
    ran.exits(4).prints_error("the budget left it").prints_error("raise --budget");
}

#[test]
fn the_list_of_runs_has_the_cost_of_each() {
    let model = Model::start(|_| charging(json!({"content": "ok"}), "stop", 10_000, 3_000));
    let sandbox = Sandbox::new().model(&model).configured(DEAR_MOCK);
    let ask = r#"workflow w { agent a { prompt "Think." } }"#;
    sandbox.run(ask, &[]).exits(0);
    sandbox.run(ask, &[]).exits(0);
    sandbox.run(ask, &["--model", "openai/unpriced"]).exits(0);
    sandbox.moot(&["runs"]).exits(0).prints("COST").prints("$0.20").prints("$0.00").prints("unknown");
    let runs = sandbox.moot(&["runs", "--format", "json"]).json();
    assert_eq!([0, 1, 2].map(|at| runs[at]["cost"].as_f64()), [None, Some(0.0), Some(0.2)]);
}
