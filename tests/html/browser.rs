//! Pages in Chromium. Each test makes one, and `checks.mjs` has what is then done to it.

use serde_json::{Value, json};

use super::{PANEL, finding, html, panel, refusal, reviewing, shop};
use crate::support::{Model, RunResult, Sandbox, answer, tool_path};

const MARKUP: &str = "</script><img src=x onerror=alert(1)><!--";

#[track_caller]
fn check(name: &str, make: impl FnOnce() -> RunResult) {
    check_page(name, || make().stdout);
}

#[track_caller]
pub fn check_page(name: &str, make: impl FnOnce() -> String) {
    let Some(tools) = tool_path("MOOT_TEST_NODE_TOOLS") else { return };
    let Some(chromium) = tool_path("MOOT_TEST_CHROMIUM") else { return };
    let sandbox = Sandbox::new();
    sandbox.write("page.html", make());
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/html/checks.mjs");
    RunResult::from(sandbox.program("node").args([script, &tools, &chromium, name, "page.html"]).output().unwrap())
        .exits(0);
}

#[test]
fn a_review_is_read_and_filtered_by_keyboard() {
    check("review", || {
        let (sandbox, _model) = panel();
        html(&sandbox, PANEL, &[]).exits(0)
    });
}

#[test]
fn the_search_finds_a_file_with_its_line_and_a_vote() {
    let (sandbox, _model) = panel();
    check("search", || html(&sandbox, PANEL, &[]).exits(0));
}

#[test]
fn the_address_follows_the_selected_step_and_going_back_restores_the_position() {
    let (sandbox, _model) = panel();
    check("navigation", || html(&sandbox, PANEL, &[]).exits(0));
}

#[test]
fn a_printout_has_every_finding_and_vote_and_says_if_it_is_filtered() {
    let kdl = r#"workflow long {
        each all in="{{ range(30) }}" as=number {
            result path="{{ 'file_%02d.py' | format(number) }}" line=1 message="Fault {{ number }}." {
                votes { - voter=juror choice=STANDS reason="I traced it." }
            }
        }
        result findings=$all
    }"#;
    check("print", || html(&Sandbox::new(), kdl, &[]).exits(0));
}

#[test]
fn a_proof_is_shown_as_code() {
    let workflow = format!(
        r#"workflow proved {{
            action change change.load
            let proof command="python3 test_proof.py" output={MARKUP:?} control=base reason="It is wrong." {{
                files {{ - path="test_proof.py" content="assert total([])" }}
            }}
            let findings {{ - path="cart.py" line=3 severity=error message="Runs its input." $proof }}
            result $findings
        }}"#
    );
    check("proof", || html(&shop(), &workflow, &[]).exits(0));
}

#[test]
fn gaps_and_failures_stand_above_everything() {
    check("trouble", || {
        let model = Model::start(|asked| if asked.step == "second" { refusal() } else { reviewing(asked) });
        html(&shop().model(&model), &PANEL.replace("print ", r#"fail "It broke."; print "#), &[]).exits(4)
    });
}

#[test]
fn a_run_without_a_change_or_findings_opens_at_its_text() {
    check("bare", || {
        html(&Sandbox::new(), r#"workflow bare { print "| a |\n|---|\n| b |\n\n3. third" }"#, &[]).exits(0)
    });
}

#[test]
fn findings_of_any_shape_are_shown() {
    let kdl =
        r#"workflow odd { result findings="{{ ['Just words.', dict(title='Odd', line='x', by=dict(a=1)), 7] }}" }"#;
    check("odd", || html(&Sandbox::new(), kdl, &[]).exits(0));
}

#[test]
#[cfg(unix)]
fn markup_stays_text_everywhere() {
    check("markup", || {
        let path = format!("{MARKUP}.js");
        let line = format!("run(\"{MARKUP}\u{202e}\")");
        let found = finding(&path, MARKUP, "error", &format!("{MARKUP} [go](javascript:alert(1)) ![](x.png)"));
        let model = Model::start(move |asked| match asked.step.as_str() {
            "first" => {
                answer(json!({ "findings": [found, finding(MARKUP, "<b>nowhere at all</b>", "error", MARKUP)] }))
            }
            "second" => answer(MARKUP),
            _ => answer(json!({ "choice": "REAL", "reason": MARKUP })),
        });
        let sandbox = shop().model(&model);
        sandbox.commit(MARKUP, &[(&path, &line)]);
        html(&sandbox, &PANEL.replace("Look for faults.", MARKUP), &[])
    });
}

#[test]
fn of_two_thousand_findings_on_a_large_diff_only_those_in_view_are_drawn() {
    check("large", || {
        let line = |number: usize| format!("let value_{number} = compute({number});\n");
        let path = |number: usize| format!("src/part_{:02}.rs", number / 500);
        let findings = (0..20_000).step_by(10).map(|number| {
            let message = format!("Fault number {number}.");
            json!({ "path": path(number), "line": number % 500 + 1, "quote": line(number), "message": message })
        });
        let sandbox = Sandbox::branch(&[("README", "\n")], &[]);
        for start in (0..20_000).step_by(500) {
            sandbox.write(path(start), String::from_iter((start..start + 500).map(line)));
        }
        sandbox.commit("Add much", &[]);
        let model = Model::saying(json!({ "findings": Value::from_iter(findings) }));
        let kdl = r#"
            shape remark { path string; line int; quote string; message string }
            shape found { findings "[remark]" }
            workflow large {
                action change change.load
                agent all returns=found { prompt Look }
                result findings=$all.findings
            }"#;
        html(&sandbox.model(&model), kdl, &[]).exits(0)
    });
}
