use super::*;

#[test]
fn a_huge_workflow_prompt_test_or_configuration_is_not_read() {
    let sandbox = Sandbox::new();
    ["huge.kdl", "huge.test.kdl", "huge.md"].iter().for_each(|name| sparse(&sandbox, name, 4096));
    sandbox.write("w.kdl", "workflow w { agent a { prompt file=huge.md } }");
    let refuses = |args: &[&str]| {
        let ran = RunResult::from(under_cap(&sandbox, args).output().unwrap());
        assert!(matches!(ran.prints_error("limit of 1 MiB a file; split it").code, Some(1 | 2)), "{args:?}");
    };
    for args in
        [["run", "huge.kdl"], ["lint", "huge.kdl"], ["fmt", "huge.kdl"], ["test", "huge.test.kdl"], ["run", "w.kdl"]]
    {
        refuses(&args);
    }
    sparse(sandbox.write(".moot/config.kdl", ""), ".moot/config.kdl", 4096);
    refuses(&["run", "review"]);
}

#[test]
fn what_protects_the_stack_says_what_to_do_instead() {
    let sandbox = Sandbox::new();
    capped(&sandbox, &"a {".repeat(300_000)).exits(2).prints_error("limit of 64").prints_error("into a formation");
    (0..=1_001).for_each(|n| _ = sandbox.write(format!("f{n}.kdl"), format!("import f{}.kdl", n + 1)));
    let ran = RunResult::from(under_cap(&sandbox, &["run", "f0.kdl"]).output().unwrap());
    ran.exits(2).prints_error("limit of 1000").prints_error("join some of the files");
}

#[test]
fn a_template_stops_at_the_limit_of_its_text() {
    let print =
        |mib| format!(r#"let mib "'x' * 1048576"; print "{{% for n in range({mib}) %}}{{{{ mib }}}}{{% endfor %}}""#);
    capped(&Sandbox::new(), &print(900)).exits(4).prints_error("limit of 64 MiB").prints_error("MOOT_LIMIT_TEXT_MIB");
    let list = r#"let mib "'x' * 1048576"; print "All: {{ [dict(a=mib)] * 200 }}""#;
    capped(&Sandbox::new(), list).exits(4).prints_error("limit of 64 MiB");
    capped(&Sandbox::new().env("MOOT_LIMIT_TEXT_MIB", "1"), &print(2)).exits(4).prints_error("limit of 1 MiB");
}

#[test]
fn items_and_rounds_can_be_raised() {
    let each = r#"each all in="{{ range(100000) | list + [0] }}" { fail "Begun." }"#;
    capped(&Sandbox::new(), each).exits(4).prints_error("set MOOT_LIMIT_ITEMS above 100000");
    capped(&Sandbox::new().env("MOOT_LIMIT_ITEMS", "100001"), each).exits(4).prints_error("Begun.");
    let repeat = r#"repeat all max=1001 { let a 1 }; print "{{ all.count }}""#;
    capped(&Sandbox::new(), repeat).exits(2).prints_error("set MOOT_LIMIT_ROUNDS above 1000");
    capped(&Sandbox::new().env("MOOT_LIMIT_ROUNDS", "1001"), repeat).exits(0).prints("1001");
}

#[test]
fn loops_within_loops_end_at_the_limit_of_steps() {
    let loops = "repeat a max=1000 { repeat b max=1000 { repeat c max=1000 on-fail=continue { let d 1 } } }";
    let sandbox = Sandbox::new().env("MOOT_LIMIT_STEPS", "20000");
    capped(&sandbox, loops).exits(4).prints_error("limit of 20000 steps").prints_error("set MOOT_LIMIT_STEPS above");
}

#[test]
fn a_command_ends_at_its_limits_of_output_and_time() {
    let run = |sandbox: &Sandbox, inputs: &str| {
        let workflow = format!(r#"workflow w {{ action c command.run {inputs}; print "{{{{ c.output }}}}" }}"#);
        RunResult::from(
            under_cap(sandbox, &["run", &sandbox.workflow(&workflow), "--yes", "run_commands"]).output().unwrap(),
        )
    };
    let usual = Sandbox::new();
    let long = r#"argv="{{ ['true'] }}" seconds=3601"#;
    run(&usual, r#"argv="{{ ['yes'] }}""#).exits(0).prints("limit of 16 MiB").prints("MOOT_LIMIT_OUTPUT_MIB");
    run(&usual, long).exits(2).prints_error("set MOOT_LIMIT_COMMAND_SECONDS above 3600");
    run(&usual.env("MOOT_LIMIT_COMMAND_SECONDS", "3601"), long).exits(0);
    let hasty = Sandbox::new().env("MOOT_LIMIT_COMMAND_SECONDS", "1");
    run(&hasty, r#"argv="{{ ['sleep', '600'] }}""#).exits(0).prints("Killed after 1 s");
}

#[test]
fn a_value_that_explodes_is_refused_before_it_takes_the_memory() {
    let sandbox = Sandbox::new().env("MOOT_LIMIT_TEXT_MIB", "4").env("MOOT_LIMIT_VALUE_MIB", "4");
    let forty = |step: &str| {
        let steps = (0..40).map(|n| step.replace("next", &format!("v{}", n + 1)).replace("prev", &format!("v{n}")));
        format!("let v0 run.id\n{}", steps.collect::<Vec<_>>().join("\n"))
    };
    let with_mib = |steps: &str| format!("let mib \"'x' * 1048576 if run.id else ''\"; {steps}");
    let texts = [
        with_mib(r#"let all "range(9999) | join(mib)""#),
        forty(r#"let next "prev ~ prev""#),
        forty(r#"text next "{{ prev }}{{ prev }}""#),
        r#"let wide "'%999999999s' | format(run.id)""#.into(),
    ];
    for steps in texts {
        capped(&sandbox, &steps).exits(4).prints_error("MOOT_LIMIT_TEXT_MIB");
    }
    let values = [
        forty(r#"let next "[prev, prev]""#),
        forty(r#"let next "[prev] | chain([prev]) | list""#),
        forty(r#"let next { - prev; - prev }"#),
        forty(r#"each next in="{{ [1, 2] }}" { let both prev }"#),
        with_mib(r#"let size "([mib] * 9999) | tojson | length""#),
        with_mib(r#"each all in="{{ range(9999) }}" { let one "mib ~ item" }"#),
        format!(r#"print "{{% set a = run.id %}}{}{{{{ a | pprint }}}}""#, "{% set a = [a, a] %}".repeat(40)),
        "repeat all max=60 { result before=$rounds }".into(),
    ];
    for steps in values {
        capped(&sandbox, &steps).exits(4).prints_error("MOOT_LIMIT_VALUE_MIB");
    }
}
