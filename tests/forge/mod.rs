//! Pull and merge requests: against loopback GitHub and GitLab servers, and a real Gitea.

pub mod base;
pub mod ci;
mod discussion;
mod in_place;
mod inline;
mod load;
mod open;
mod outages;
mod promises;
mod tokens;
mod writes;

use serde_json::{Value, json};

use crate::support::{Forge, Mock, Response, RunResult, Sandbox, gitea, github, gitlab};

/// A file of 80 numbered lines, with some replaced.
fn numbered(name: &str, edits: &[(usize, &str)]) -> String {
    let line = |number| {
        edits
            .iter()
            .find(|(at, _)| *at == number)
            .map_or(format!("{name}_{number} = {number}\n"), |(_, text)| (*text).into())
    };
    (1..=80).map(line).collect()
}

/// In `cart.py`, line 10 becomes two and line 70 goes. `old.py` is renamed with one edit, and `added.py` is new.
fn shop() -> Sandbox {
    let cart = numbered("cart", &[]);
    let moved = numbered("moved", &[]);
    let base =
        [("cart.py", &*cart), ("old.py", &moved), ("lib/same.py", "untouched = True\n"), ("AGENTS.md", "Be strict.\n")];
    let cart = numbered("cart", &[(10, "total = price * count\ntotal -= discount\n"), (70, "")]);
    let moved = numbered("moved", &[(5, "edited = 5\n")]);
    let repository =
        Sandbox::branch(&base, &[("cart.py", &cart), ("new.py", &moved), ("added.py", "first = 1\nsecond = 2\n")]);
    repository.git(&["rm", "-q", "old.py"]);
    repository.commit("Rename", &[]);
    repository
}

fn mocks(repository: impl Fn() -> Sandbox) -> [Mock; 2] {
    [github(repository()), gitlab(repository())]
}

/// Runs a test on each forge.
fn on_all(repository: impl Fn() -> Sandbox, test: impl Fn(&dyn Forge)) {
    let named = |forge: &dyn Forge| {
        eprintln!("on {}", forge.name());
        test(forge);
    };
    mocks(&repository).iter().for_each(|mock| named(mock));
    gitea(repository()).iter().for_each(|gitea| named(gitea));
}

/// Loads the target as `change`, and goes on with these steps.
fn workflow(steps: &str) -> String {
    format!(
        "workflow test {{\narg target default=branch\narg text default=Hello\n\
         action change change.load target=$args.target\n{steps}\n}}"
    )
}

/// Publishes with this action and these inputs, after these steps.
fn publishing(steps: &str, action: &str) -> String {
    workflow(&format!("{steps}\nconfirm post ask=\"Post?\" {{\naction posted {action}\n}}\nresult posted=$posted"))
}

/// Runs outside any clone, with a yes to `post` if it is asked.
fn run(forge: &dyn Forge, kdl: &str, args: &[&str]) -> RunResult {
    let yes: &[&str] = if kdl.contains("confirm post") { &["--yes", "post"] } else { &[] };
    forge.log_in(Sandbox::new()).run_json(kdl, &[&[&*forge.url()], yes, args].concat())
}

#[track_caller]
fn result(ran: RunResult) -> Value {
    ran.exits(0).json()["result"].clone()
}

fn refusal(status: u16, message: &str) -> Response {
    Response::json(status, json!({ "message": message }))
}

const COMMENT: &str = "forge.comment change=$change body=$args.text tag=verdict";

/// A `forge.review` of these comments, which are an expression's items.
fn review(comments: &str) -> String {
    publishing("", &format!("forge.review change=$change body=$args.text comments=\"{{{{ [{comments}] }}}}\""))
}
