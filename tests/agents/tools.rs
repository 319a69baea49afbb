use super::*;

/// What these calls give an agent that has `tools=read`.
fn results(prepare: impl Fn(&Sandbox), wanted: &[(&str, Value)]) -> Vec<String> {
    let model = in_turn([calls(wanted), findings([])]);
    let project = project(&model);
    prepare(&project);
    project.run(&reviewing("tools=read"), &[]).exits(0);
    tool_results(&model.asked()[1]).into_iter().map(String::from).collect()
}

fn has_tools(asked: &ModelRequest) -> bool {
    asked.body["tools"].is_array()
}

#[test]
fn the_tools_read_the_snapshot_and_not_the_disk() {
    let results = results(
        |project| {
            _ = project.commit("More", &[("café/文件.go", "package execute\n")]).write("src/db.py", "edited since")
        },
        &[
            ("search", json!({"pattern": r"execute\b"})),
            ("read_file", json!({"path": "./café/文件.go"})),
            ("read_file", json!({"path": "db.py", "start": "2"})),
            ("list_files", json!({"path": "src"})),
        ],
    );
    let expected = [
        "café/文件.go:1: package execute\nsrc/db.py:2:     return execute(query, args)",
        "=== café/文件.go\n   1   package execute",
        "=== src/db.py\n   2       return execute(query, args)\n(Showing 2-2 of 2 lines.)",
        "src/db.py\nsrc/users.py",
    ];
    assert_eq!(results, expected);
}

#[test]
fn a_page_says_what_it_left_out() {
    let long = format!("{}\n", "word ".repeat(100)).repeat(1000);
    let results = results(
        |project| _ = project.commit("More", &[("long.txt", &long)]),
        &[
            ("read_file", json!({"path": "long.txt"})),
            ("read_file", json!({"path": "long.txt", "end": 1000})),
            ("search", json!({"pattern": "word"})),
        ],
    );
    assert!(results[0].ends_with("(Showing 1-400 of 1000 lines. Go on with start=401.)"));
    assert!(results[1].len() <= 256 * 1024 && results[1].contains("a result holds 256 KiB. Go on with start="));
    assert!(results[2].contains("The first 100 matches; there are more"));
}

#[test]
fn a_wrong_call_is_explained_to_the_model() {
    let wrong = [
        (("read_file", json!({})), "missing field `path`"),
        (("read_file", json!({"path": "src/db.py", "start": 9})), "only 2 lines"),
        (("search", json!({"pattern": "("})), "pattern is not valid"),
        (("write_file", json!({})), "no tool `write_file`"),
    ];
    let (wanted, errors): (Vec<_>, Vec<_>) = wrong.into_iter().unzip();
    let results = results(|_| {}, &wanted);
    assert_eq!(results.len(), errors.len());
    for (result, error) in results.iter().zip(errors) {
        assert!(result.contains(error), "{result}");
    }
}

#[cfg(unix)]
#[test]
fn promise_7_no_tool_reads_outside_the_repository() {
    let prepare = |project: &Sandbox| {
        project.write("../private.txt", "the diary");
        std::os::unix::fs::symlink("../private.txt", project.dir().join("link")).unwrap();
        project.commit("Link", &[]);
    };
    let read = |path| ("read_file", json!({"path": path}));
    let wanted = [read("../private.txt"), read(".git/config"), read("link"), ("search", json!({"pattern": "diary"}))];
    let results = results(prepare, &wanted);
    assert!(results[..2].iter().all(|result| result.contains("There is no file")), "{results:?}");
    assert_eq!(results[2..], ["=== link\n   1   ../private.txt", "(No matches.)"]);
}

#[test]
fn a_model_that_repeats_its_call_is_brought_to_answer() {
    let read = calls(&[("read_file", json!({"path": "src/db.py"}))]);
    let model = Model::start(move |asked| if has_tools(asked) { read.clone() } else { findings([]) });
    project(&model).run(&reviewing("tools=read"), &[]).exits(0);
    let asked = model.asked();
    assert!(last_message(&asked[2]).contains("Give your answer now"));
    assert_eq!(asked.len(), 4);
    assert_eq!(asked[3].text().matches("return execute(query, args)").count(), 1);
}

/// Makes the calls for each turn as long as it has tools, and then reports the injection.
fn restless(wanted: impl Fn(usize) -> Vec<(&'static str, Value)> + Send + Sync + 'static) -> Model {
    Model::start(move |asked| match has_tools(asked) {
        true => calls(&wanted(asked.messages().iter().filter(|message| message["role"] == "assistant").count())),
        false => findings([finding("error", "Injection", FAULTY)]),
    })
}

#[test]
fn an_agent_that_never_stops_looking_is_told_to_answer_and_its_answer_counts() {
    let model = restless(|turn| vec![("read_file", json!({"path": "src/db.py", "end": turn + 1}))]);
    let report = project(&model).run_json(&reviewing("tools=read"), &[]).exits(0).json();
    assert_eq!((messages_of(&report), &report["gaps"]), (vec!["Injection"], &json!([])));
    let asked = model.asked();
    assert_eq!(asked.len(), 21);
    assert!(last_message(&asked[17]).ends_with("(You have 3 more turns with tools. Finish your task.)"));
    assert!(last_message(&asked[20]).contains("You have no tools any more"));
}

#[test]
fn many_large_results_use_up_the_room_sooner() {
    let read = |end| ("read_file", json!({"path": "long.txt", "end": end}));
    let model = restless(move |turn| (0..50).map(|call| read(400 + turn * 50 + call)).collect());
    let project = project(&model);
    project.commit("More", &[("long.txt", &format!("{}\n", "word ".repeat(20)).repeat(400))]);
    assert_eq!(messages_of(&project.run_json(&reviewing("tools=read"), &[]).exits(0).json()), ["Injection"]);
    let asked = model.asked();
    assert_eq!(asked.len(), 4);
    assert!(asked.iter().all(|asked| asked.text().len() < 800_000));
}

#[test]
fn results_that_overflow_the_context_are_left_out_of_the_last_request() {
    let model = Model::start(|asked| match (asked.text().contains("execute(query"), has_tools(asked)) {
        (true, _) => refusal(400, "The prompt is too long"),
        (false, true) => calls(&[("read_file", json!({"path": "src/db.py"}))]),
        (false, false) => findings([finding("error", "Injection", FAULTY)]),
    });
    assert_eq!(messages_of(&project(&model).run_json(&reviewing("tools=read"), &[]).exits(0).json()), ["Injection"]);
}

#[test]
fn each_edit_renews_the_allowance_up_to_five_times_the_limit() {
    let model = restless(|turn| vec![("write_file", json!({"path": format!("new{turn}.txt"), "content": "a"}))]);
    let workflow =
        reviewing("tools=edit").replace("result findings", r#"print "{{ look.patch.diff }}"; result findings"#);
    project(&model).env("MOOT_LIMIT_TOOL_TURNS", "2").run(&workflow, &[]).exits(0).prints("new9.txt");
    assert_eq!(model.asked().len(), 11);
}

#[test]
fn where_tools_and_schema_clash_the_agent_looks_first() {
    let model = Model::start(|asked| match (has_tools(asked), asked.body["response_format"].is_object()) {
        (true, true) => refusal(400, "response_format cannot be combined with tools"),
        (true, false) if tool_results(asked).is_empty() => calls(&[("read_file", json!({"path": "src/db.py"}))]),
        (true, false) => answer("The query is unsafe."),
        (false, _) => findings([finding("error", "Injection", FAULTY)]),
    });
    let report = project(&model).run_json(&reviewing("tools=read"), &[]).exits(0).json();
    assert_eq!(messages_of(&report), ["Injection"]);
    let last = model.asked().pop().unwrap();
    assert!(last.body["response_format"].is_object());
    assert!(last.text().contains("return execute(query, args)") && last.text().contains("The query is unsafe."));
}

#[test]
fn a_model_without_tools_reviews_without_them_and_says_so() {
    let model =
        Model::start(|asked| if has_tools(asked) { refusal(400, "mock does not support tools") } else { findings([]) });
    let ran = project(&model).run(&reviewing("tools=read"), &[]).exits(0);
    assert!(format!("{}{}", ran.stdout, ran.stderr).contains("takes no tools"), "{ran}");
}
