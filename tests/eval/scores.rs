//! Measures, intervals, matching and parts.

use super::*;

const MIXED: [&str; 6] = ["bad-1", "bad-2", "bad-3", "bad-4", "clean-1", "clean-2"];

/// Finds 3 of 4 defects with 6 findings, of which one is a duplicate and one is on a clean change.
fn middling(asked: &ModelRequest) -> Response {
    let lines: &[u32] = match case_of(asked).as_str() {
        "bad-1" => &[5],
        "bad-2" => &[6, 15],
        "bad-3" => &[4, 5],
        "clean-1" => &[5],
        _ => &[],
    };
    pointing(asked, lines)
}

#[test]
fn a_scripted_reviewer_gets_its_known_scores() {
    let model = Model::start(middling);
    let sandbox = suite(&model, &MIXED).configured(PRICED);
    let known = |args: &[&str], expected: [f64; 4]| {
        let results = evaluate(&sandbox, &[&["plain"], args].concat());
        for (measure, expected) in ["precision", "recall", "f1", "false_alarms"].into_iter().zip(expected) {
            assert_near(&results["scores"][0][measure]["value"], expected, 1e-9);
        }
        results
    };
    let results = known(&[], [0.5, 0.75, 0.6, 0.5]);
    assert_near(&results["scores"][0]["tokens"]["value"], 110.0, 1e-9);
    assert_near(&results["scores"][0]["cost"]["value"], 0.11, 1e-9);
    known(&["--slack", "0"], [2.0 / 6.0, 0.5, 0.4, 0.5]);
    known(&["--level", "warning"], [0.6, 0.75, 6.0 / 9.0, 0.5]);
    known(&["--case", "bad-[12]", "--case", "clean-2"], [2.0 / 3.0, 1.0, 0.8, 0.0]);
    assert_eq!(model.asked().len(), 6, "scoring anew reviews nothing anew");

    assert_eq!(evaluate(&sandbox, &["plain"]), results, "the same seed gives the same intervals");
    assert_ne!(evaluate(&sandbox, &["plain", "--seed", "2"])["scores"], results["scores"]);
    sandbox.moot(&["eval", "suite", "plain"]).exits(0).prints("| plain    | 3 of 4 | 6        | 50 (");
}

#[test]
fn intervals_of_few_cases_that_all_agree_are_the_exact_ones() {
    let model = Model::start(|asked| {
        pointing(asked, if asked.body["model"] == "mute" || !case_of(asked).starts_with("bad") { &[] } else { &[5] })
    });
    let sandbox = suite(&model, &MIXED);
    let results = evaluate(&sandbox, &["plain --model openai/mute", "plain", "plain --jobs 1", "--repeats", "2"]);
    let [mute, perfect] = [0, 1].map(|at| &results["scores"][at]);
    // Clopper–Pearson, for 0 and for 4 of 4, and for 0 of 2. Repeats that agree add nothing.
    assert_near(&mute["recall"]["high"], 0.602, 0.03);
    assert_near(&perfect["recall"]["low"], 0.398, 0.03);
    assert_near(&perfect["false_alarms"]["high"], 0.842, 0.03);
    assert_eq!((&mute["precision"], &mute["cost"]), (&Value::Null, &Value::Null));
    assert_near(&perfect["difference"]["recall"]["value"], 1.0, 1e-9);
    assert!(perfect["difference"]["recall"]["low"].as_f64().unwrap() < 0.0, "four wins of four may be luck");
}

#[test]
fn differences_are_paired_by_case() {
    let model = Model::start(|asked| pointing(asked, if case_of(asked).len() == 5 { &[5] } else { &[] }));
    let names: Vec<String> = (0..20).map(|number| format!("bad-{number}")).collect();
    let sandbox = suite(&model, &names.iter().map(String::as_str).collect::<Vec<_>>());
    let twin = &evaluate(&sandbox, &["plain", "moot:plain"])["scores"][1];
    assert_near(&twin["recall"]["low"], 0.272, 0.02);
    assert_near(&twin["recall"]["high"], 0.728, 0.02);
    // They never disagree, which bounds the difference as 0 of 20 would. Unpaired, it would be about 0.35.
    assert_near(&twin["difference"]["recall"]["high"], 0.168, 0.02);
    assert_near(&twin["difference"]["recall"]["low"], -0.168, 0.02);
}

#[test]
fn a_failed_review_is_a_miss_and_never_a_clean_bill() {
    let model = Model::start(|asked| if case_of(asked).ends_with('2') { refusal() } else { pointing(asked, &[5]) });
    let sandbox = suite(&model, &["bad-1", "bad-2", "clean-1", "clean-2"]);
    let score = &evaluate(&sandbox, &["plain"])["scores"][0];
    assert_eq!(score["failed"], 2);
    assert_near(&score["recall"]["value"], 0.5, 1e-9);
    assert_near(&score["false_alarms"]["value"], 1.0, 1e-9);

    let ran = sandbox.moot(&["eval", "suite", "plain", "--out", "out"]).exits(0);
    ran.prints("## Failed reviews").prints(r"\<b>No\</b> \| never.");
    let page = sandbox.read("out/eval.html");
    assert!(page.contains("&lt;b&gt;No") && !page.contains("<b>No") && page.contains("<circle"), "{page}");

    let stops = sandbox.workflow("workflow idle { stop \"Nothing to do.\"; result findings=\"{{ [] }}\" }");
    sandbox.moot(&["eval", "suite", &stops]).exits(0).prints("4 of 4").prints("Nothing to do.");
}

#[test]
fn the_page_starts_with_the_result_and_fits_a_phone() {
    let model = Model::start(|asked| pointing(asked, if asked.body["model"] == "mock" { &[5] } else { &[9] }));
    let sandbox = suite(&model, &["bad-1", "bad-2"]);
    sandbox.moot(&["eval", "suite", "plain --model=openai/weak", "plain", "--out", "out"]).exits(0);
    let page = sandbox.read("out/eval.html");
    for sentence in ["plain scored highest, with an F1 of 100% against 0%", "plain found 2 of 2 defects and reported 0"]
    {
        assert!(page.find(sentence).is_some_and(|at| Some(at) < page.find("Cases: ")), "{page}");
    }
    crate::html::browser::check_page("evaluation", || page);
}

#[test]
fn a_judge_turns_down_the_right_place_for_the_wrong_reason() {
    let model = Model::start(|asked| match asked.body["model"].as_str() {
        Some("wise") => answer(json!({"reason": "So.", "same": asked.text().contains("Line 5 is wrong.")})),
        Some("broken") => refusal(),
        _ => middling(asked),
    });
    let sandbox = suite(&model, &MIXED);
    let broken = sandbox.moot(&["eval", "suite", "plain", "--judge", "--judge-model", "openai/broken"]);
    assert_eq!(broken.exits(2).prints_error("the judge failed").stdout, "");
    let score = &evaluate(&sandbox, &["plain", "--judge", "--judge-model", "openai/wise"])["scores"][0];
    assert_eq!((&score["found"], &score["findings"]), (&json!(2), &json!(6)));
    sandbox.moot(&["eval", "suite", "plain", "--judge=plain"]).exits(2).prints_error("is no judge");
}

#[test]
fn each_lane_voter_and_round_is_credited_with_what_it_did() {
    let workflow = r#"
        lane keen { prompt "Be keen." }
        lane noisy { prompt "Be noisy." }
        shape review { findings "[finding]" }
        workflow panel {
            action change change.load
            repeat sweep max=2 {
                each reviews in=$lanes as=lane {
                    agent look lane=$lane change=$change returns=review { prompt "Sweep {{ round }}." }
                }
                result findings="{{ reviews | pluck('findings') }}"
            }
            vote jury on="{{ sweep.rounds | pluck('findings') }}" as=finding {
                options KEEP DROP
                voter harsh { prompt "Judge." }
                drop when="harsh == 'DROP'"
            }
            result findings=$jury.kept
        }"#;
    let model = Model::start(|asked| {
        let says = |text| asked.text().contains(text);
        if asked.step.starts_with("jury") {
            return answer(
                json!({"reason": "So.", "choice": if says("step_5 = run(\"bad-1\")") { "KEEP" } else { "DROP" }}),
            );
        }
        let lines: &[u32] = match (says("Be keen."), says("Sweep 2.")) {
            (true, true) => &[5],
            (false, false) => &[12],
            _ => &[],
        };
        pointing(asked, lines)
    });
    let sandbox = suite(&model, &["bad-1", "bad-2"]);
    let early = "agent early lane=keen change=$change returns=review { prompt \"Sweep 2.\" }\nrepeat sweep";
    let known = evaluate(&sandbox, &[&sandbox.workflow(&workflow.replace("repeat sweep", early))]);
    let round = &known["scores"][0]["parts"][3];
    assert_eq!(json!([round["name"], round["added"]]), json!(["sweep[2]", 0]), "it was known before the loop");

    let results = evaluate(&sandbox, &[&sandbox.workflow(workflow)]);
    let row =
        |part: &Value| json!(["name", "right", "wrong", "added", "lost", "weeded", "tokens"].map(|key| &part[key]));
    let expected = [
        json!(["keen", 2, 0, 1, 1, 0, 440]),
        json!(["noisy", 0, 2, 0, 0, 2, 440]),
        json!(["sweep[1]", 0, 2, 0, 0, 2, 440]),
        json!(["sweep[2]", 2, 0, 1, 1, 0, 440]),
        json!(["jury/harsh: DROP", 1, 2, 0, 1, 2, 330]),
        json!(["jury/harsh: KEEP", 1, 0, 0, 0, 0, 110]),
    ];
    assert_eq!(results["scores"][0]["parts"].as_array().unwrap().iter().map(row).collect::<Vec<_>>(), expected);
}

#[test]
fn each_juror_of_the_default_review_has_its_own_account_and_lanes_add_no_more_than_was_found() {
    let model = Model::start(|asked| {
        if asked.step.ends_with("reviewer") {
            let line = |number| format!("step_{number} = run(\"{}\")", case_of(asked));
            let claim = |number| json!({ "quote": line(number), "severity": "error", "message": format!("At {number}."), "lane": "security", "doubt": "Is it run?" });
            return answer(json!({ "findings": [claim(5), claim(12)] }));
        }
        let citation = json!({ "quote": format!("step_12 = run(\"{}\")", case_of(asked)) });
        let is_wrong = asked.text().contains("At 12.") && !asked.text().contains("Is it what was meant?");
        answer(json!({ "reason": "So.", "choice": if is_wrong { "REFUTED" } else { "STANDS" }, "citation": citation }))
    });
    let score = &evaluate(&suite(&model, &["bad-1", "bad-2"]), &["review"])["scores"][0];
    let parts = score["parts"].as_array().unwrap();
    let weeded = |name: &str| parts.iter().find(|part| part["name"] == name).map(|part| &part["weeded"]);
    let jurors = [
        "trial/mechanism: REFUTED",
        "trial/context: REFUTED",
        "trial/Can it happen, and does nothing…: STANDS",
        "trial/intent: REFUTED",
    ];
    assert_eq!(json!(jurors.map(weeded)), json!([2, 2, 0, null]), "{parts:#?}");
    assert_eq!(parts.iter().map(|part| part["added"].as_u64().unwrap()).sum::<u64>(), score["found"]);
}
