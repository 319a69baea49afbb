//! The store, resuming and the answer cache.

mod cache;
mod kills;
mod pins;
mod questions;
mod store;

use std::fs;
use std::process::{Child, Stdio};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use serde_json::{Value, json};

use crate::agents::{FAULTY, calls, finding, findings, in_turn, project, refusal, reviewing, tool_results};
use crate::support::{Forge, Model, ModelRequest, Response, RunResult, Sandbox, answer};

const ASK: &str = r#"workflow one { agent a { prompt "Say it." }; print "{{ a }}" }"#;

/// One agent before a question, and one after it.
const PAUSED: &str = r#"
workflow paused {
    agent before { prompt "First." }
    confirm go ask="Go on?" { agent after { prompt "Second." } }
    print "{{ before }} {{ go }} {{ after }}"
}"#;

fn resume(sandbox: &Sandbox, args: &[&str]) -> RunResult {
    sandbox.moot(&[&["resume", "last"], args].concat())
}

fn runs(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.moot(&["runs", "--format", "json"]).exits(0).json().as_array().unwrap().clone()
}

fn statuses(sandbox: &Sandbox) -> Vec<String> {
    runs(sandbox).iter().map(|run| run["status"].as_str().unwrap().into()).collect()
}

fn store_file(sandbox: &Sandbox) -> std::path::PathBuf {
    sandbox.home().join("moot/store.db")
}

/// A model that never answers the first request which `stalls` picks, and a run that has sent that request.
fn stalled(
    script: impl Fn(&ModelRequest) -> Response + Send + Sync + 'static,
    stalls: fn(&ModelRequest) -> bool,
    kdl: &str,
    args: &[&str],
) -> (Model, Sandbox, Child) {
    let (arrived, has_arrived) = mpsc::channel();
    let arrived = Mutex::new(Some(arrived));
    let model = Model::start(move |asked| {
        let first = arrived.lock().unwrap().take_if(|_| stalls(asked));
        if let Some(arrived) = first {
            arrived.send(()).unwrap();
            loop {
                std::thread::park();
            }
        }
        script(asked)
    });
    let sandbox = project(&model);
    let mut command = sandbox.command(&[&["run", &sandbox.workflow(kdl)], args].concat());
    let child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    has_arrived.recv_timeout(Duration::from_secs(120)).unwrap();
    (model, sandbox, child)
}

fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

/// Reads a file, and then reports the fault.
fn reading(asked: &ModelRequest) -> Response {
    match tool_results(asked).len() {
        0 => calls(&[("read_file", json!({"path": "src/db.py"}))]),
        _ => findings([finding("error", "Injection.", FAULTY)]),
    }
}
