//! The review's command line, and how a team extends the workflow.

use super::*;
use crate::support::{Forge, github};

#[test]
fn it_runs_where_no_workflow_is_named() {
    let model = finding(vec![injection()]);
    let sandbox = shop().model(&model);
    sandbox.moot(&["run"]).exits(0).prints("## Review: block");
    sandbox.moot(&["run", "--fail-on", "warn"]).exits(1);
    sandbox.moot(&["run", "--ignore", "*.py"]).exits(0).prints("Nothing to review");
    sandbox.moot(&["run", "review", "HEAD"]).exits(0).prints("Runs its input.");
    sandbox.moot(&["run", "reveiw"]).exits(2).prints_error("`review`");
    sandbox.moot(&["run", "staged"]).exits(2).prints_error("moot run review staged");
}

#[test]
fn a_workflow_that_is_named_too_late_is_pointed_out() {
    let model = finding(Vec::new());
    let sandbox = shop().model(&model);
    sandbox.moot(&["run", "--deep", "mithrandir"]).exits(2).prints_error("start with `moot run mithrandir`");
    sandbox.moot(&["run", "--full", "review"]).exits(2).prints_error("start with `moot run review`");

    sandbox.git(&["branch", "plain"]);
    sandbox.moot(&["run", "--full", "plain"]).exits(0).prints("## Review").prints_error("`moot run plain`");
    let named = sandbox.moot(&["run", "review", "--full", "plain"]).exits(0);
    assert!(!named.stderr.contains("`moot run plain`"), "{}", named.stderr);
}

#[test]
fn a_request_alone_is_reviewed() {
    let mock = github(shop());
    let model = finding(vec![injection()]);
    let clone = mock.git_clone(&[]).model(&model);
    for target in [&*mock.url(), "#7"] {
        clone.moot(&["run", target]).exits(0).prints("Runs its input.").prints("Not posted");
    }
    assert!(mock.posted().is_empty());
}

#[test]
fn a_team_adds_a_lane_and_a_pattern_to_ignore() {
    let model = finding(Vec::new());
    let sandbox = shop().model(&model);
    sandbox.commit("Vendor", &[("vendor/lib.py", "vendored = 1\n")]);
    sandbox.write(".moot/config.kdl", "workflow review { ignore vendor; }");
    assert!(!review(&sandbox, &model, &[]).1.contains("vendored"));

    let kdl = "workflow review extends=\"moot:review.kdl\"\nlane money paths=\"cart.py\" { prompt \"Rounding.\" }";
    sandbox.write(".moot/review.kdl", kdl);
    assert!(review(&sandbox, &model, &[]).1.contains("Rounding."), "a new lane has seen nothing yet");
}
