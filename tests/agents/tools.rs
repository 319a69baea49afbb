use super::*;

/// What these calls give an agent that has `tools=read`.
fn results(prepare: impl Fn(&Sandbox), wanted: &[(&str, Value)]) -> Vec<String> {
    let model = in_turn([calls(wanted), findings([])]);
    let project = project(&model);
    prepare(&project);
    project.run(&reviewing("tools=read"), &[]).exits(0);
    tool_results(&model.asked()[1]).into_iter().map(String::from).collect()
}

fn has_tools(asked: &Asked) -> bool {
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

#[test]
fn an_agent_that_never_stops_looking_meets_the_limit() {
    let model = Model::start(|asked| calls(&[("list_files", json!({"start": asked.messages().len()}))]));
    project(&model).run(&reviewing("tools=read"), &[]).exits(4).complains("limit of 200 tool turns");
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
