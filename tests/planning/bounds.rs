//! No run falls outside its plan.

use serde_json::{Value, json};

use super::{BUILT_INS, LINES, shop, shop_for};
use crate::support::{Model, Sandbox, random_model, with_usage};

#[track_caller]
fn assert_within(bounds: &Value, actual: f64, what: &str) {
    let least = bounds["least"].as_f64().unwrap();
    let most = bounds["most"].as_f64().unwrap_or(f64::INFINITY);
    assert!(least <= actual && actual <= most, "{what}: {actual} is outside {bounds}");
}

/// In total, and step by step.
#[track_caller]
fn assert_kept(plan: &Value, report: &Value, model: &Model) {
    for measure in ["calls", "input_tokens", "output_tokens", "cost"] {
        assert_within(&plan["total"]["all_turns"][measure], report["usage"][measure].as_f64().unwrap(), measure);
    }
    let index = regex::Regex::new(r"\[\d+\]").unwrap();
    let mut asked = model.steps();
    for step in plan["steps"].as_array().unwrap() {
        let name = step["step"].as_str().unwrap();
        let mut own: Vec<_> = asked.extract_if(.., |path| index.replace_all(path, "") == name).collect();
        assert_within(&step["all_turns"]["calls"], own.len() as f64, name);
        own.dedup();
        assert_within(&step["agents"], own.len() as f64, name);
    }
    assert_eq!(asked, [""; 0], "these are not in the plan");
}

#[test]
fn the_built_in_workflows_keep_to_their_plans() {
    for (words, seed) in BUILT_INS.iter().zip(0..) {
        let model = random_model(seed, LINES);
        let sandbox = shop_for(words, &model);
        let moot = |verb| sandbox.moot(&[&[verb], *words, &["--format", "json"]].concat());
        let plan = moot("plan").exits(0).json();
        assert!(model.asked().is_empty());
        assert!(plan["total"]["all_turns"]["calls"]["least"].as_u64() > Some(0), "{words:?}: {plan}");
        assert_kept(&plan, &moot("run").exits(0).json(), &model);
    }
}

const WINDING: &str = r#"
    persona strict { prompt "Be strict." }
    persona kind model=small { prompt "Be kind." }
    shape triage { crew "[persona]" max=2; deep bool }
    shape review { findings "[finding]" max=2 }
    workflow winding {
        action change change.load
        agent triage change=$change returns=triage { prompt "Who should read this?" }
        each reads in=$triage.crew as=who {
            agent read persona=$who change=$change tools=read returns=review retries=1 on-fail=continue { prompt "Read." }
        }
        repeat hunt max=3 until="not fresh" when=triage.deep {
            carry known "reads | pluck('findings')"
            agent look change=$change returns=review { evidence $known when=known; prompt "Look again." }
            let fresh "look.findings | without(known)"
            result known="{{ known + fresh }}"
        }
        vote jury on="{{ (hunt.known if hunt else reads | pluck('findings')) | merge }}" {
            options STANDS REFUTED
            voter one { prompt "Is it so?" }
            voter two { prompt "Really?" }
            drop when="count('REFUTED') == 2"
        }
        each notes in="{{ (jury.kept | ranked)[:3] }}" as=finding {
            agent note { evidence $finding; prompt "Explain." }
            break enough when="finding.level == 'error'"
        }
        stop when="not notes"
        agent summary { evidence $notes; prompt "Sum up." }
    }"#;

#[test]
fn a_workflow_whose_lists_all_have_a_max_is_bounded() {
    let plan = |sandbox: &Sandbox| sandbox.moot(&["plan", &sandbox.workflow(WINDING), "--format", "json"]);
    let plan = plan(&shop().env("MOOT_MODEL", "openai/mock")).exits(0).json();
    let most = |step: &Value| (step["step"].as_str().unwrap().to_owned(), step["agents"]["most"].clone());
    let most: Value = plan["steps"].as_array().unwrap().iter().map(most).collect();
    let expected = json!({
        "triage": 1, "reads/read": 2, "hunt/look": 3, "jury/one": 10, "jury/two": 10, "notes/note": 3, "summary": 1,
    });
    assert_eq!(most, expected);
    assert!(plan["total"]["all_turns"]["input_tokens"]["most"].is_u64());
    for seed in 0..5 {
        let model = random_model(seed, LINES);
        assert_kept(&plan, &shop().model(&model).run_json(WINDING, &[]).exits(0).json(), &model);
    }
}

#[test]
fn the_worst_model_reaches_the_most_calls() {
    let kdl = r#"
        shape remark extends=citation { note string }
        workflow stubborn {
            action change change.load
            agent look change=$change returns=remark retries=1 on-fail=continue { prompt "Quote." }
        }"#;
    // In each attempt it misquotes once, and then never gives JSON.
    let model = Model::start(|asked| {
        let misquote = json!({"note": "x", "path": "src/cart.py", "line": 1, "quote": "never_written()"}).to_string();
        with_usage(asked, json!({"content": if asked.messages().len() == 2 { &misquote } else { "No." }}))
    });
    let sandbox = shop().model(&model);
    let plan = sandbox.moot(&["plan", &sandbox.workflow(kdl), "--format", "json"]).exits(0).json();
    assert_kept(&plan, &sandbox.run_json(kdl, &[]).json(), &model);
    assert_eq!((model.asked().len(), &plan["total"]["all_turns"]["calls"]), (8, &json!({"least": 1, "most": 8})));
}
