//! From nothing to a workflow of one's own.

mod creating;
mod doctor;
mod embedding;
mod extending;
mod manual;

use serde_json::{Value, json};

use crate::support::{Model, ModelRequest, Response, Sandbox, answer};

const BUG: &str = "log(user.email)";

fn shop() -> Sandbox {
    Sandbox::branch(&[("app.py", "pass\n")], &[("app.py", &format!("{BUG}\n")), ("notes.txt", "Soon.\n")])
}
