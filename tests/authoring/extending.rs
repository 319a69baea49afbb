//! `workflow extends=` and `override`.

use super::*;

const DUTY: &str = "Look for personal data in logs.";
const COMPLAINT: &str = "An address is logged.";
const BASE: &str = r#"
persona critic model="openai/first" effort=low { prompt "Be harsh."; prompt "Be brief."; facts { title Critic; mood sour } }
persona deputy extends=critic { prompt "Stand in." }
lane style paths="*.py" { prompt "Naming." }
workflow base about="The original" {
    flag word string default=plain
    confirm go ask="Go?" assume="args.word == 'plain'"
    agent look persona=deputy lane=style { prompt "Say {{ args.word }}." }
    print "{{ lanes | join(',') }} {{ personas.critic.facts.title }} {{ personas.critic.facts.mood }} {{ lanes.style.paths[0] }}"
}"#;

fn building_on_base(model: &Model, kdl: &str) -> Sandbox {
    let sandbox = Sandbox::new().model(model);
    sandbox.write(".moot/base.kdl", BASE).write(".moot/ours.kdl", kdl);
    sandbox
}

/// Finds something only when it is told of the duty, and otherwise has what each built-in's other steps ask for.
fn dutiful(asked: &ModelRequest, key: &str, own_fields: Value) -> Response {
    let mut finding = json!({"path": "app.py", "quote": BUG, "message": COMPLAINT, "fix": "Log the id."});
    finding.as_object_mut().unwrap().extend(own_fields.as_object().unwrap().clone());
    let is_told = !asked.step.contains("missed") && asked.text().contains(DUTY)
        || asked.step.contains("lead") && asked.text().contains(COMPLAINT);
    let found = Vec::from_iter(is_told.then_some(finding));
    answer(json!({
        key: found, "evidence_gaps": [], "checks": [], "touched": [], "keep": [], "highlights": [], "sensitive": false,
        "specs_read": ["principles"], "summary": "Seen.", "why": "So.", "clauses": [], "closing": [], "reason": "It holds.",
        "verdict": "AGREE", "choice": "STANDS",
    }))
}

/// Runs a built-in with an addition, which must show in the report and in its findings.
fn report_with(built_in: &str, addition: &str, words: &[&str], key: &'static str, fields: Value) -> String {
    let model = Model::start(move |asked| dutiful(asked, key, fields.clone()));
    let sandbox = shop().model(&model);
    let kdl = format!("workflow ours extends=\"moot:{built_in}.kdl\"\n{}\n", addition.replace("DUTY", DUTY));
    let report = sandbox.run_json(&kdl, words).exits(0).json();
    assert_eq!((&report["status"], &report["findings"][0]["message"]), (&json!("done"), &json!(COMPLAINT)));
    let told = model.asked().into_iter().filter(|asked| asked.text().contains("Soon."));
    assert_ne!(told.count(), 0, "a lane for some files hid the others");
    report["output"].as_str().unwrap().into()
}

const LANE: &str = r#"lane privacy paths="*.py" { prompt "DUTY" }"#;

#[test]
fn review_looks_for_what_an_added_lane_names() {
    let output = report_with("review", LANE, &[], "findings", json!({"severity": "error", "lane": "privacy"}));
    assert!(output.contains(COMPLAINT), "{output}");
}

#[test]
fn review_council_seats_an_added_lane() {
    let fields = json!({"severity": "FIX", "title": "Leak", "trigger": "A login.", "impact": "It is kept."});
    let output = report_with("review-council", LANE, &[], "findings", fields);
    assert!(output.contains("Lanes: privacy\n") && output.contains("thermo, privacy"), "{output}");
}

#[test]
fn mithrandir_weighs_an_added_lane_that_has_no_facts() {
    let output = report_with("mithrandir", LANE, &[], "rows", json!({"axis": "privacy", "severity": "Blocker"}));
    assert!(output.contains("**privacy**") && output.contains(COMPLAINT), "{output}");
}

#[test]
fn mx_team_review_applies_an_added_lane() {
    let fields = json!({"severity": "error", "category": "privacy", "lane": "privacy"});
    let output = report_with("mx-team-review", LANE, &["main..HEAD"], "issues", fields);
    assert!(output.contains(COMPLAINT), "{output}");
}

#[test]
fn diffwarden_gives_an_added_lane_a_reader() {
    let fields = json!({"severity": "P1", "kind": "actionable", "proven": true, "security": false});
    let output = report_with("diffwarden", LANE, &["review", "workspace"], "findings", fields);
    assert!(output.contains(COMPLAINT), "{output}");
}

#[test]
fn lotc_deploys_an_added_character() {
    let bilbo =
        r#"persona bilbo { prompt "DUTY"; facts { title Bilbo; tier Sonnet; role Privacy; expertise a; reviews b } }"#;
    let words = ["--with", "bilbo", "--yes", "mode"];
    let output = report_with("lotc", bilbo, &words, "findings", json!({"severity": "critical"}));
    assert!(output.contains("### Bilbo") && output.contains(COMPLAINT), "{output}");
}

#[test]
fn lotc_refuses_an_addition_that_it_could_not_use() {
    for (addition, why) in [(LANE, "declare a `persona` instead"), ("persona bilbo", "bilbo needs the facts title")] {
        shop().run(&format!("workflow ours extends=\"moot:lotc.kdl\"\n{addition}"), &[]).exits(2).prints_error(why);
    }
}

#[test]
fn a_built_in_personas_prompt_and_model_are_replaced() {
    let model = Model::start(|asked| dutiful(asked, "issues", json!({})));
    let kdl = r#"
    workflow ours extends="moot:mx-team-review.kdl"
    override persona tech-lead model="openai/ours" { prompt "Lead as we do." }"#;
    shop().model(&model).run(kdl, &["main..HEAD"]).exits(0);
    let (lead, others): (Vec<_>, Vec<_>) = model.asked().into_iter().partition(|asked| asked.step.ends_with("lead"));
    let original = include_str!("../../prompts/mx-team-review/tech-lead.md").lines().next().unwrap();
    assert!(lead[0].text().contains("Lead as we do.") && !lead[0].text().contains(original), "{}", lead[0].text());
    assert_eq!((&lead[0].body["model"], &others[0].body["model"]), (&json!("ours"), &json!("mock")));
}

#[test]
fn an_override_replaces_what_it_gives_and_keeps_the_rest() {
    let model = Model::saying("said");
    let kdl = r#"
    lane speed { prompt "Hot paths." }
    override persona critic { prompt file="kind.md"; facts { mood sweet } }
    override lane style paths="*.rs"
    workflow ours extends="base.kdl""#;
    let sandbox = building_on_base(&model, kdl);
    sandbox.write(".moot/kind.md", "Be kind.");
    sandbox.moot(&["run", "ours"]).exits(0).prints("style,speed Critic sweet *.rs");
    let asked = model.asked().remove(0);
    let said = ["Be kind.", "Stand in.", "Naming.", "Be harsh.", "Be brief."].map(|text| asked.text().contains(text));
    assert_eq!((said, &asked.body["model"]), ([true, true, true, false, false], &json!("first")));
}

#[test]
fn one_line_is_a_second_name_which_can_be_extended_in_turn() {
    let model = Model::saying("said");
    let sandbox =
        building_on_base(&model, "workflow ours extends=\"base.kdl\"\noverride lane style model=\"openai/ours\"");
    sandbox.write(".moot/mine.kdl", "workflow mine extends=\"ours.kdl\" about=\"My own\"");
    sandbox.moot(&["run", "ours", "--help"]).exits(0).prints("The original").prints("--word");
    sandbox.moot(&["run", "mine", "--help"]).exits(0).prints("My own");
    assert_eq!(sandbox.moot(&["run", "mine", "--format", "json"]).exits(0).json()["workflow"], "mine");
    assert_eq!(model.asked()[0].body["model"], "ours");
}

#[test]
fn both_files_are_pinned_for_a_resume() {
    let model = Model::saying("said");
    let sandbox =
        building_on_base(&model, "workflow ours extends=\"base.kdl\"\noverride persona critic { prompt \"Be kind.\" }");
    sandbox.moot(&["run", "ours", "--word", "odd"]).exits(3);
    std::fs::remove_dir_all(sandbox.dir().join(".moot")).unwrap();
    sandbox.moot(&["resume", "last", "--approve", "go"]).exits(0);
    let text = model.asked()[0].text();
    assert!(text.contains("Be kind.") && text.contains("Say odd."), "{text}");
}

#[test]
fn taking_a_built_in_name_is_announced() {
    let sandbox = Sandbox::new();
    sandbox.write(".moot/lotc.kdl", "workflow lotc extends=\"moot:lotc.kdl\"");
    sandbox.moot(&["run", "lotc", "--help"]).exits(0).prints_error("the built-in workflow of that name is `moot:lotc`");
}

#[test]
fn each_mistake_has_a_hint() {
    let model = Model::saying("said");
    let extending = |rest: &str| format!("workflow ours extends=\"base.kdl\"\n{rest}");
    for (kdl, message, hint) in [
        (extending("override persona critik"), "there is no persona `critik` to override", "did you mean `critic`?"),
        (extending("override lane critic"), "there is no lane `critic`", "write `override persona critic`"),
        (extending("override critic model=small"), "expected `persona` or `lane`", "write `override persona NAME`"),
        (extending("override lane style modle=small"), "no property `modle`", "did you mean `model`?"),
        (extending("override lane style\noverride lane style"), "of lane `style` is declared twice", "remove one"),
        (extending("lane style"), "lane `style` is declared twice", "write `override lane`"),
        ("workflow ours extends=\"bsae.kdl\"".into(), "cannot read", "did you mean `base.kdl`?"),
        ("workflow ours extends=\"moot:lotk.kdl\"".into(), "cannot read", "did you mean `lotc.kdl`?"),
        ("workflow ours extends=\"moot:std/review.kdl\"".into(), "has no workflow to extend", "`import` it"),
        ("workflow ours extends=\"base.kdl\" { print hi }".into(), "cannot stand directly", "`before STEP`"),
        (
            "workflow ours extends=\"base.kdl\" { after lok { print hi } }".into(),
            "no step `lok`",
            "did you mean `look`?",
        ),
        ("workflow ours extends=\"base.kdl\" { flag word }".into(), "`word` is declared twice", "rename this one"),
        ("workflow ours extends=\"base.kdl\" { before go { print $look } }".into(), "`look`", "ours.kdl"),
        ("workflow ours extends=\"ours.kdl\"".into(), "import cycle", "a file of its own"),
    ] {
        building_on_base(&model, &kdl).moot(&["run", "ours"]).exits(2).prints_error(message).prints_error(hint);
    }
}

#[test]
fn steps_go_before_after_or_in_place_of_those_that_are_extended() {
    let sandbox = Sandbox::new();
    let base = r#"workflow base {
        let first "'a'"
        when "first == 'a'" { let inner-step "first ~ 'b'" }
        command one default=#true { let twice "1"; print "one {{ inner_step }}" }
        command two { let twice "2"; print "two" }
    }"#;
    let ours = r#"workflow ours extends="parts/base.kdl" {
        flag letter string default=c
        before first { print file="hello.md" }
        replace inner-step { let inner-step "first ~ args.letter" }
        after first { print "after {{ first }}" }
    }"#;
    sandbox.write(".moot/parts/base.kdl", base).write(".moot/ours.kdl", ours).write(".moot/hello.md", "hello");
    let ran = sandbox.moot(&["run", "ours", "--letter", "z"]).exits(0);
    assert_eq!(ran.stdout.split_whitespace().collect::<Vec<_>>(), ["hello", "after", "a", "one", "az"]);

    sandbox.write(".moot/theirs.kdl", r#"workflow theirs extends="ours.kdl" { replace twice { let twice "3" } }"#);
    sandbox.moot(&["run", "theirs"]).exits(2).prints_error("2 steps named `twice`");
}

#[test]
fn a_team_adds_a_reviewer_to_review_and_changes_its_gate_as_the_manual_shows() {
    let page = include_str!("../../docs/customizing.md");
    let kdl = page.split("```kdl\n").find(|block| block.contains("replace verdict")).unwrap();
    let model = Model::start(|asked| {
        let finding = json!({"path": "app.py", "quote": BUG, "severity": "warning", "message": COMPLAINT});
        let found = Vec::from_iter(asked.step.ends_with("privacy").then_some(finding));
        answer(json!({ "findings": found, "choice": "STANDS", "reason": "It holds." }))
    });
    let sandbox = Sandbox::branch(&[(".moot/review.kdl", kdl.split("```").next().unwrap())], &[("app.py", BUG)]);
    let sandbox = sandbox.model(&model);
    sandbox.moot(&["lint", "--deny", "warnings"]).exits(0);
    sandbox.moot(&["run", "--effort", "high"]).exits(0).prints("Review: warn").prints(COMPLAINT);
    assert!(model.steps().iter().any(|step| step.ends_with("juror")));
    sandbox.moot(&["run", "--strict", "--fail-on", "block"]).exits(1).prints("Review: block");
}
