//! `moot completions` and `moot man`.

use super::*;
use crate::support::{RunResult, has_program};

/// `None`, with a message, where the program is not installed.
fn outside(sandbox: &Sandbox, program: &str, words: &[&str]) -> Option<RunResult> {
    has_program(program).then(|| sandbox.program(program).args(words).output().unwrap().into())
}

#[test]
fn every_shell_is_told_the_options_of_run() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        Sandbox::new().moot(&["completions", shell]).exits(0).prints("fail-on").prints("doctor");
    }
}

#[test]
fn bash_completes_commands_workflows_options_and_their_values() {
    let sandbox = Sandbox::new();
    sandbox.write("moot.bash", sandbox.moot(&["completions", "bash"]).exits(0).stdout);
    let script = r#"source moot.bash; COMP_WORDS=(moot "$@"); COMP_CWORD=$#
        _moot moot "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"; echo "${COMPREPLY[*]}""#;
    for (typed, offered) in [
        (&["ej"][..], "eject"),
        (&["run", "mith"], "mithrandir"),
        (&["run", "lotc", "--fa"], "--fail-on"),
        (&["run", "lotc", "--format", "sa"], "sarif"),
        (&["eject", "lot"], "lotc"),
    ] {
        let Some(ran) = outside(&sandbox, "bash", &[&["-c", script, "bash"], typed].concat()) else { return };
        assert_eq!(ran.exits(0).stdout.trim(), offered);
    }
}

#[test]
fn one_page_has_every_command_with_its_options() {
    let sandbox = Sandbox::new();
    let page =
        sandbox.moot(&["man"]).exits(0).prints(".SS \"moot run\"").prints(r"\-\-fail\-on").prints(r"\-\-approve");
    sandbox.write("moot.1", page.stdout);
    let Some(shown) = outside(&sandbox, "groff", &["-man", "-Tutf8", "-ww", "moot.1"]) else { return };
    assert_eq!(shown.exits(0).stderr, "");
}
