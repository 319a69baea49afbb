//! `moot graph`, `moot plan` and `moot run --record`.

mod bounds;
mod cost;
mod graph;
mod plan;
mod record;

use crate::support::{Model, Sandbox};

const LINES: &[(&str, &str)] =
    &[("src/cart.py", "total = eval(request.body)"), ("src/tax.py", "rate = load_rate() or 0")];
const PRICED: &str = r#"model "openai/mock" input=3 output=15 window=100000 answer=2000"#;

/// The words of a review by each built-in workflow.
const BUILT_INS: [&[&str]; 5] = [
    &["mithrandir", "--verify"],
    &["review-council"],
    &["mx-team-review"],
    &["diffwarden", "review", "local"],
    &["lotc", "review", "--yes", "mode", "--yes", "crew"],
];

/// A branch that adds [`LINES`].
fn shop() -> Sandbox {
    let base = [("src/cart.py", "total = 0\n"), ("src/lib.py", "def load_rate(): return None\n")];
    let sandbox = Sandbox::branch(&base, &[("src/cart.py", "total = eval(request.body)\n")]).configured(PRICED);
    sandbox.commit("Add tax", &[("src/tax.py", "rate = load_rate() or 0\n")]);
    sandbox
}

/// The shop, with its change where these words look for it.
fn shop_for(words: &[&str], model: &Model) -> Sandbox {
    let sandbox = shop().model(model);
    if words.contains(&"local") || words[0] == "mx-team-review" {
        sandbox.git(&["reset", "-q", "--soft", "main"]);
    }
    sandbox
}
