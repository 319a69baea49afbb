//! `--format html`: what a page holds, and how it behaves in a browser.

pub mod browser;
mod contents;
mod opening;

use serde_json::{Value, json};

use crate::support::{Model, ModelRequest, Response, RunResult, Sandbox, answer};

const BASE: &str = "def total(items):\n    return sum(items)\n";
const CART: &str = "def total(items):\n    # Sums them.\n    items = eval(items)\n    print(\"adding\", 1)\n    return sum(items) / len(items)\n";

/// Two reviewers of one change, and two voters on each finding.
const PANEL: &str = r#"
    shape found { findings "[finding]" }
    workflow panel {
        flag ask
        action change change.load
        agent first change=$change returns=found { prompt "Look for faults." }
        agent second change=$change returns=found on-fail=continue { prompt "Look again." }
        let claims "first.findings + (second.findings if second else [])"
        confirm go ask="Go on to the vote?" when=args.ask
        vote jury on=$claims as=claim {
            options REAL WRONG
            voter kind
            voter harsh
            drop when="count('WRONG') == 2"
            mark contested when="count('WRONG') == 1"
        }
        print "**{{ jury.kept | length }} stand.** {{ jury.kept | pluck('message') | join(' ') }}"
        result findings=$jury.kept verdict=look
    }"#;

fn shop() -> Sandbox {
    let base = [("cart.py", BASE), ("tax.py", "RATE = load_rate_from(settings)\n")];
    Sandbox::branch(&base, &[("cart.py", CART), ("notes.txt", "Nothing wrong here.\n")])
}

fn finding(path: &str, quote: &str, severity: &str, message: &str) -> Value {
    json!({ "path": path, "quote": quote, "severity": severity, "message": message })
}

fn refusal() -> Response {
    Response::json(400, json!({ "error": { "message": "Not today." } }))
}

/// One finding stands, one is contested, one is outside the diff, one is voted out and one is ungrounded.
fn reviewing(asked: &ModelRequest) -> Response {
    let vote = |is_wrong: bool| match is_wrong {
        true => answer(json!({ "choice": "WRONG", "reason": "It does no harm." })),
        false => answer(json!({ "choice": "REAL", "reason": "I traced it." })),
    };
    match asked.step.as_str() {
        "first" => answer(json!({ "findings": [
            finding("cart.py", "items = eval(items)", "error", "Runs its input."),
            finding("cart.py", "print(\"adding\", 1)", "note", "Too chatty."),
            finding("cart.py", "os.system(command)", "warning", "Made up."),
        ] })),
        "second" => answer(json!({ "findings": [
            finding("cart.py", "return sum(items) / len(items)", "warning", "Divides by zero."),
            finding("tax.py", "RATE = load_rate_from(settings)", "note", "Read only once."),
        ] })),
        step => {
            vote(asked.text().contains("Too chatty") || step.ends_with("harsh") && asked.text().contains("Divides"))
        }
    }
}

fn html(sandbox: &Sandbox, kdl: &str, args: &[&str]) -> RunResult {
    sandbox.run(kdl, &[args, &["--format", "html"]].concat())
}

fn panel() -> (Sandbox, Model) {
    let model = Model::start(reviewing);
    (shop().model(&model), model)
}
