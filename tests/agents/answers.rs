use super::*;

const BRIEF: &str = r#"
    shape brief { title string words=3; points "[string]" max=2 }
    workflow test {
        agent sum returns=brief { prompt "Sum up." }
        print "{{ sum.title }}"
    }"#;

#[test]
fn a_chatty_answer_is_read_at_once() {
    let json = json!({"findings": [finding("ERROR", "Injection", FAULTY)], "confidence": 1});
    let model = Model::saying(format!("<think>{{\"findings\": []}}?</think>Here:\n```json\n{json}\n```\nDone."));
    let report = review(&model).exits(0).json();
    assert_eq!(report["findings"][0]["severity"], "error");
    assert_eq!(model.asked().len(), 1);
}

#[test]
fn an_invalid_answer_goes_back_with_its_error() {
    let model =
        in_turn([findings([finding("grave", "Injection", FAULTY)]), findings([finding("error", "Injection", FAULTY)])]);
    assert_eq!(messages_of(&review(&model).exits(0).json()), ["Injection"]);
    assert!(last_message(&model.asked()[1]).contains("findings[0].severity: expected one of"));
}

#[test]
fn promise_4_an_answer_that_stays_invalid_is_a_failure() {
    let example_first = r#"A clean review is {"findings": []}. Mine: {"findings": [{"quote": "x"""}]}"#;
    for reply in ["{}", "", "Looks good to me!", r#"{"findings": null}"#, example_first] {
        let model = Model::saying(reply);
        let report = review(&model).exits(4).json();
        assert_eq!(report["status"], "failed", "{reply}");
        assert!(reply.is_empty() || model.asked().len() == 3, "{reply}");
    }
}

#[test]
fn a_text_that_stays_too_long_is_cut_but_a_list_is_not() {
    let model = Model::saying(json!({"title": "one two three four five", "points": []}));
    Sandbox::new().model(&model).run(BRIEF, &[]).exits(0).prints("one two three…");
    assert!(last_message(&model.asked()[1]).contains("title: 5 words are too many; the most is 3"));

    let model = Model::saying(json!({"title": "one", "points": ["a", "b", "c"]}));
    Sandbox::new().model(&model).run(BRIEF, &[]).exits(4).prints_error("points: 3 items are too many");
}

#[test]
fn a_text_answer_has_no_reasoning_and_is_never_empty() {
    let workflow = r#"workflow test { agent say { prompt "Hello?" }; print "<{{ say }}>"; }"#;
    let run = |reply| Sandbox::new().model(&Model::saying(reply)).run(workflow, &[]);
    run("<think>Hm.</think>\nHello.").exits(0).prints("<Hello.>");
    run("<think>Hm.</think>\n").exits(4).prints_error("empty");
}

#[test]
fn retries_start_the_conversation_afresh() {
    let model = in_turn([answer("no"), answer("no"), answer("no"), findings([])]);
    project(&model).run(&reviewing("retries=1"), &[]).exits(0);
    let asked = model.asked();
    assert_eq!(asked.len(), 4);
    assert_eq!(asked[3].messages(), asked[0].messages());
}

#[test]
fn a_wrong_key_is_never_retried() {
    let model = in_turn([refusal(401, "Incorrect API key provided")]);
    project(&model).run(&reviewing("retries=3"), &[]).exits(4).prints_error("Incorrect API key provided");
    assert_eq!(model.asked().len(), 1);
}
