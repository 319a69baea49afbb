//! Model providers, each played by a server on loopback.

mod anthropic;
mod chat;
mod clouds;
mod failures;
mod gemini;
mod learning;
mod limits;
pub mod network;
mod ollama;
mod programs;
mod responses;
mod tiers;
mod tokens;
mod warming;

use std::os::unix::fs::{PermissionsExt, symlink};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs};

use serde_json::{Value, json};

use crate::support::{Response, Sandbox, Server};

/// One question, answered in text.
const ASK: &str = r#"workflow w { agent a { prompt "Say hello." }; print "said {{ a }}" }"#;

/// Three questions, side by side.
const ASK_THRICE: &str = r#"workflow w { each all in="{{ [1, 2, 3] }}" as=n { agent a { prompt "Say {{ n }}." } } }"#;

/// One question with a schema that has a bound, and an effort.
const JUDGE: &str = r#"
shape judgement { notes "[string]" max=3 }
workflow w { agent a returns=judgement effort=high { prompt "Judge." }; print "noted {{ a.notes | join(' ') }}" }"#;

/// A change, tools and a schema.
const LOOK: &str = r#"
shape judgement { notes "[string]" max=3 }
workflow w {
    action change change.load target=branch
    agent a change=$change tools=read returns=judgement effort=high { prompt "Judge." }
    print "noted {{ a.notes | join(' ') }}"
}"#;

const JUDGEMENT: &str = r#"{"notes": ["fine"]}"#;

/// A branch for [`LOOK`]. Only a tool shows `kept.txt`.
fn branch() -> Sandbox {
    Sandbox::branch(&[("kept.txt", "found by a tool\n")], &[("new.txt", "added\n")])
}

/// Asks about `bytes` of evidence.
fn ask_about(bytes: usize) -> String {
    format!(r#"workflow w {{ agent a {{ evidence "{{{{ 'ab ' * {} }}}}"; prompt "Read." }} }}"#, bytes / 3)
}

/// Gives these responses in turn, and the last from then on.
fn serving(responses: impl IntoIterator<Item = Response>) -> Server {
    let responses = Vec::from_iter(responses);
    let served = AtomicUsize::new(0);
    Server::start(move |_| responses[served.fetch_add(1, Ordering::SeqCst).min(responses.len() - 1)].clone())
}

fn refusal(status: u16, message: &str) -> Response {
    Response::json(status, json!({"error": {"message": message}}))
}

fn bodies(server: &Server) -> Vec<Value> {
    server.requests().iter().map(|request| request.json()).collect()
}

impl Sandbox {
    /// With this shell script as the only `program` that moot can find, whatever the machine has installed.
    fn standing_in(self, program: &str, script: &str) -> Self {
        let bin = self.home().join("bin");
        let path = env::var_os("PATH").unwrap();
        self.write(bin.join(program), format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n"));
        fs::set_permissions(bin.join(program), fs::Permissions::from_mode(0o755)).unwrap();
        let git = env::split_paths(&path).map(|folder| folder.join("git")).find(|git| git.is_file()).unwrap();
        let _ = symlink(git, bin.join("git"));
        self.env("PATH", bin.to_str().unwrap())
    }

    /// With `server` as a Chat Completions server that needs no key.
    fn chatting(self, server: &Server) -> Self {
        self.env("MOOT_MODEL", "openai/mock").env("OPENAI_BASE_URL", format!("{}/v1", server.url()))
    }
}
