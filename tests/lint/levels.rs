//! Levels: from the configuration, on a node, and on the command line.

use super::lint;
use crate::support::Sandbox;

const UNUSED: &str = "workflow w { flag spare; print Hello }";

#[test]
fn a_warning_fails_only_under_deny_and_never_stops_a_run() {
    let sandbox = Sandbox::new();
    sandbox.write("w.kdl", UNUSED);
    let warned = sandbox.moot(&["lint", "w.kdl"]).exits(0);
    warned.prints_error("warning[unused-argument]: nothing reads").prints_error("0 errors in 1 file, and 1 warning");
    sandbox.moot(&["lint", "w.kdl", "--deny", "warnings"]).exits(1).prints_error("error[unused-argument]");
    assert!(!sandbox.moot(&["run", "w.kdl"]).exits(0).prints("Hello").stderr.contains("spare"));
}

#[test]
fn a_node_wins_over_the_repository_which_wins_over_the_user() {
    let sandbox = Sandbox::new().configured("lint { unused-argument deny }");
    sandbox.write("w.kdl", UNUSED).moot(&["lint", "w.kdl"]).exits(1);
    sandbox.write(".moot/config.kdl", "lint { unused-argument allow }");
    sandbox.moot(&["lint", "w.kdl", "--deny", "warnings"]).exits(0);
    sandbox.moot(&["run", "w.kdl"]).exits(0);
    sandbox.write("w.kdl", format!("// lint: deny(unused-argument)\n{UNUSED}")).moot(&["lint", "w.kdl"]).exits(1);
}

#[test]
fn a_directive_covers_its_node_and_its_block_and_no_more() {
    let ran = lint(
        r#"workflow w {
            // lint: allow(unused-argument, unused-step) Kept for old scripts.
            // Another comment may stand between.
            command a {
                flag one
                flag two // lint: warn(unused-argument)
                flag three
            }
            command b {
                print "// lint: allow(unused-argument) This is text."
                flag four
            }
        }"#,
    );
    ran.exits(0).prints_error("`two`").prints_error("`four`").prints_error("and 2 warnings");
}

#[test]
fn a_level_that_cannot_apply_is_reported() {
    for (comment, complaint) in [
        ("allow unused-step", "cannot be read"),
        ("allow(unused-step)", "gives no reason"),
        ("allow(unused-stop) Why not.", "did you mean `unused-step`?"),
        ("allow(unguarded-value) Why not.", "always an error"),
    ] {
        lint(format!("// lint: {comment}\nworkflow w")).exits(0).prints_error(complaint).prints_error("1 warning");
    }
    lint("workflow w\n// lint: deny(unused-step)").prints_error("no node follows");
    for (setting, complaint) in [("unused-stop deny", "no rule `unused-stop`"), ("unused-step off", "no level `off`")] {
        let sandbox = Sandbox::new().configured(&format!("lint {{ {setting} }}"));
        sandbox.write("w.kdl", UNUSED).moot(&["lint", "w.kdl"]).exits(2).prints_error(complaint);
    }
}

#[test]
fn lint_does_not_mind_other_settings() {
    Sandbox::new().configured("jobs many").write("w.kdl", "workflow w").moot(&["lint", "w.kdl"]).exits(0);
}
