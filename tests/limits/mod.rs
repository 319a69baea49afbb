//! Each limit refuses within a cap on memory, and says how to raise it.

mod calls;
mod changes;
mod runs;

use std::fs::File;
use std::process::Command;

use crate::support::{RunResult, Sandbox};

/// On all that a process can write to, its stacks included. Linux enforces it, for git too.
const CAP_KIB: usize = 256 << 10;

fn under_cap(sandbox: &Sandbox, args: &[&str]) -> Command {
    let mut command = sandbox.program("sh");
    command.args(["-c", &format!(r#"ulimit -d {CAP_KIB} && exec "$0" "$@""#), env!("CARGO_BIN_EXE_moot")]).args(args);
    // Otherwise the stacks grow with the number of cores.
    command.env("TOKIO_WORKER_THREADS", "2");
    command
}

/// `moot run` on a workflow of these steps.
fn capped(sandbox: &Sandbox, steps: &str) -> RunResult {
    let workflow = sandbox.workflow(&format!("workflow w {{\n{steps}\n}}"));
    under_cap(sandbox, &["run", &workflow]).output().unwrap().into()
}

/// A file of zeros that takes no room on disk.
fn sparse(sandbox: &Sandbox, name: &str, mib: u64) {
    File::create(sandbox.dir().join(name)).unwrap().set_len(mib << 20).unwrap();
}

#[test]
fn a_variable_that_would_have_no_effect_is_refused() {
    let with = |name, value| capped(&Sandbox::new().env(name, value), "print a");
    with("MOOT_LIMIT_ITEM", "5").exits(2).prints_error("did you mean `MOOT_LIMIT_ITEMS`");
    for value in ["0", "-1", "1GiB", "1.5", "99999999999"] {
        with("MOOT_LIMIT_FILE_MIB", value).exits(2).prints_error("from 1 to 4294967295; unset, it is 128");
    }
    for value in ["", " 200_000\n", "4294967295"] {
        with("MOOT_LIMIT_ITEMS", value).exits(0);
    }
}

#[test]
fn a_repository_cannot_raise_the_size_of_the_store() {
    let sandbox = Sandbox::new();
    sandbox.write(".moot/config.kdl", "cache-mib 999999");
    capped(&sandbox, "print a").exits(2).prints_error("a repository's configuration cannot");
}
