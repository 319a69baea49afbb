//! Tests each rule on the examples of its page, and on similar cases.

use std::fs;
use std::path::Path;

use crate::support::Sandbox;

/// The rule of each finding, with the text that it points at.
fn findings(files: &[(&str, &str)]) -> Vec<String> {
    let sandbox = Sandbox::new();
    files.iter().for_each(|(name, text)| _ = sandbox.write(name, text));
    let report = sandbox.moot(&["lint", files[0].0, "--format", "json"]).json();
    let describe = |finding: &serde_json::Value| {
        let at = |key: &str| finding["range"][key].as_u64().unwrap() as usize - 1;
        let text = sandbox.read(finding["path"].as_str().unwrap());
        let line = text.lines().nth(at("line")).unwrap();
        let end = if at("line") == at("end_line") { at("end_column") } else { line.len() };
        format!("{} {}", finding["rule"].as_str().unwrap(), &line[at("column")..end])
    };
    report["findings"].as_array().unwrap().iter().map(describe).collect()
}

#[track_caller]
fn finds(kdl: &str, expected: &[&str]) {
    assert_eq!(findings(&[("test.kdl", kdl)]), expected, "in {kdl}");
}

#[test]
fn every_page_shows_a_file_that_breaks_its_rule_alone_and_one_that_breaks_none() {
    let reference = Sandbox::new().moot(&["lint", "--explain"]).exits(0).stdout;
    let pages: Vec<&str> = reference.split("\n## ").skip(1).collect();
    assert!(pages.len() > 20);
    for page in pages {
        let name = page.lines().next().unwrap();
        let block = |fence: &str| page.split_once(fence).unwrap().1.split_once("```").unwrap().0;
        let found = findings(&[("test.kdl", block("```kdl invalid\n"))]);
        assert!(!found.is_empty() && found.iter().all(|it| it.starts_with(&format!("{name} "))), "{name}: {found:?}");
        finds(block("```kdl\n"), &[]);
    }
}

#[test]
fn the_reference_page_is_what_explain_prints() {
    let reference = Sandbox::new().moot(&["lint", "--explain"]).exits(0).stdout;
    let page = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/lint-rules.md")).unwrap();
    assert!(page == reference, "run `moot lint --explain > docs/lint-rules.md`");
    Sandbox::new().moot(&["lint", "--explain", "stuck-until"]).exits(0).prints("## stuck-until");
    Sandbox::new().moot(&["lint", "--explain", "unused-stop"]).exits(2).prints_error("did you mean `unused-step`?");
}

#[test]
fn a_step_is_used_by_its_error_its_prints_or_either_arm() {
    finds(
        r#"workflow w {
            agent probe on-fail=continue { prompt "Hello" }
            each shown in="{{ [1] }}" { print $item }
            when run.can_ask { let word "'a'" }; else { let word "'b'"; let spare 1 }
            let _later 1
            print "{{ errors.probe }} {{ word }} {{ gaps | length }}"
            let last 1
        }"#,
        &["unused-step spare"],
    );
}

#[test]
fn a_library_offers_its_declarations_but_must_read_its_inputs() {
    finds(
        r#"import "moot:std/checks.kdl"; persona p; lane l; formation f { input a int; input b int; let c b }"#,
        &["unused-input a"],
    );
}

#[test]
fn reviewers_are_used_by_name_by_iteration_and_by_choice() {
    let reviewers =
        r#"persona base; persona p extends=base; persona q; lane a persona=p { prompt "A" }; lane b { prompt "B" }"#;
    let with = |steps: &str| format!("{reviewers}\nworkflow w {{ {steps} }}");
    finds(&with("agent x lane=$lanes.a"), &["unused-persona q", "unused-lane b"]);
    finds(&with("each all in=$lanes { agent x lane=$item persona=q }"), &[]);
    finds(&with("flag who persona; flag what lane default=a; agent x lane=$args.what persona=$args.who"), &[]);
    finds(&with(r#"agent x lane="{{ 'a' if run.can_ask else 'b' }}" persona=$personas.q"#), &[]);
}

#[test]
fn an_argument_is_used_by_any_command_template_or_persona() {
    let kdl = r#"persona p { prompt "{{ args.tone }}" }
        workflow w {
            flag tone string; flag deep; flag wide
            command a { flag own; agent x persona=p }
            command b { flag own; print file="t.md" when=args.own }
        }"#;
    let found = findings(&[("test.kdl", kdl), ("t.md", "{{ args.deep }}")]);
    assert_eq!(found, ["unused-argument wide", "unused-argument own"]);
}

#[test]
fn an_import_is_used_through_its_own_imports_its_types_and_its_lanes() {
    let kdl = "import a.kdl\nimport b.kdl\nimport c.kdl\nimport e.kdl\nworkflow w { agent x lane=$lanes returns=s; call y f; print $x }";
    let files = [
        ("test.kdl", kdl),
        ("a.kdl", "import d.kdl"),
        ("b.kdl", "shape s { n int }"),
        ("c.kdl", "lane l { prompt Look }"),
        ("d.kdl", "formation f { print Hello }"),
        ("e.kdl", "formation g { print Hello }; formation h { call g g }"),
    ];
    assert_eq!(findings(&files), ["unused-import e.kdl"]);
}

#[test]
fn a_case_is_reported_only_where_it_is_certain_never_to_hold() {
    for (first, second, is_hidden) in [
        ("n > 5", "n >= 6", true),
        ("n > 5", "n >= 5", false),
        ("5 < n", "n == 9", true),
        ("n > -1", "n == 0", true),
        ("n > 0.6", "n > 0.5", false),
        ("n > 5", "n < 2 and n > 3", true),
        ("n > 5", "false", true),
        ("n > 5", "n + 1 > 9", false),
        ("args.a", "args.a and n", true),
        ("args.a and n", "args.a", false),
        ("args.s in ['x', 'y']", "args.s == 'y'", true),
        ("args.s != 'x'", "args.s", false),
        ("not args.s", "args.s == 'x'", false),
        ("all", "all | length > 3", true),
        ("all | length > 3", "all", false),
        ("all | length == 0", "not all", true),
        ("all | at_least('warning')", "all | at_least('error')", true),
        ("all | at_least('error')", "all | at_least('warning')", false),
        ("all | at_least('warning')", "all", false),
    ] {
        let kdl = format!(
            r#"formation f {{ input all "[finding]"; input n number; print "{{{{ all }}}} {{{{ n }}}}"
                gate g {{ case a when="{first}"; case b when="{second}"; case c }} }}"#
        );
        let expected = format!("unreachable-case \"{second}\"");
        finds(&kdl, &Vec::from_iter(is_hidden.then_some(expected.as_str())));
    }
}

#[test]
fn a_vote_rule_is_tried_on_every_way_to_vote() {
    for (when, can_fire) in [
        ("count('NO') == 2", true),
        ("count('NO') > 2", false),
        ("count('NO') == 1 and count('YES') == 1", true),
        ("count('NO') == 2 and count('YES') >= 1", false),
        ("count('NO') == 0 and count('YES') == 0", true),
        ("a == 'YES' and count('NO') == 2", false),
        ("a == 'YES' and b_2 == 'YES' and count('YES') < 2", false),
        ("a == 'YES' and a == 'NO'", false),
        ("a is none and count('NO') == 1", true),
        ("item > 7 and count('NO') > count('YES')", true),
    ] {
        let kdl = format!(
            r#"workflow w {{ vote v on="{{{{ [1] }}}}" {{
                options YES NO; voter a model=large; voter b-2 model=small; drop when="{when}" }} }}"#
        );
        let expected = format!("unreachable-vote-rule \"{when}\"");
        finds(&kdl, &Vec::from_iter((!can_fire).then_some(expected.as_str())));
    }
}

#[test]
fn until_must_depend_on_something_that_a_round_changes() {
    for (body, is_stuck) in [
        ("let done run.can_ask", true),
        ("result done=$run.can_ask", true),
        ("carry done #false; print Again", true),
        (r#"let done "round > 2""#, false),
        (r#"let done #true when="round > 2""#, false),
        ("agent done { prompt Well }", false),
        (r#"result done="{{ rounds | length }}""#, false),
        ("carry done #false; result done=#true", false),
    ] {
        let kdl = format!("workflow w {{ repeat r max=3 until=done {{ {body} }} }}");
        finds(&kdl, if is_stuck { &["stuck-until done"] } else { &[] });
    }
    finds("workflow w { repeat r max=3 until=#true { agent a on-fail=continue { prompt Try } } }", &[]);
}

#[test]
fn only_text_that_can_reach_the_prompt_is_reported() {
    for (prompt, leaks) in [
        ("{{ change }}", true),
        ("{{ change.title | upper }}", true),
        ("{% for f in change.files %}{{ f.hunks }}{% endfor %}", true),
        ("{% set t = look.note %}{{ t }}", true),
        ("{{ look.found | pluck('message') | join }}", true),
        ("{{ both.theirs }}", true),
        ("{{ both }}", true),
        ("{{ both.ours }}", false),
        ("{{ change.lines }} {{ change.kind }} {{ change.files | pluck('path') | join }}", false),
        ("{% if change.description %}It has one.{% endif %}", false),
        ("{{ 'long' if look.note | length > 9 else 'short' }} {{ look.mood }}", false),
        ("{% for f in look.found %}{{ f.path }}:{{ f.line }} {{ f.severity }}{% endfor %}", false),
    ] {
        let kdl = format!(
            r#"shape s {{ note string; mood {{ one-of good bad }}; found "[finding]" }}
            workflow w {{
                action change change.load
                agent look change=$change returns=s {{ prompt Look }}
                let both "dict(ours=run.id, theirs=look.note)"
                print $both
                agent next {{ prompt "{prompt}" }}
            }}"#
        );
        let found = findings(&[("test.kdl", &kdl)]);
        assert_eq!(found.len(), usize::from(leaks), "{prompt}: {found:?}");
        assert!(found.iter().all(|it| it.starts_with("untrusted-prompt")), "{found:?}");
    }
}

#[test]
fn text_is_followed_through_formations_carries_and_templates() {
    let kdl = r#"import "moot:std/fix.kdl"
        formation ask { input topic string; agent asked { prompt file="p.md" } }
        workflow w {
            action change change.load
            call safe ask topic=bugs
            call unsafe ask topic=$change.title
            call mended fix change=$change task=$unsafe items="{{ [] }}" paths=src
            repeat r max=2 {
                carry next "'ls'"
                action ran command.run argv=$next
                result next=$safe
            }
        }"#;
    let found = findings(&[("test.kdl", kdl), ("p.md", "{% include 'q.md' %}"), ("q.md", "{{ topic }}")]);
    assert_eq!(found, ["untrusted-prompt asked", "untrusted-prompt mended", "model-text-in-command $next"]);
}

#[test]
fn a_fan_out_is_bounded_by_a_slice_a_max_or_a_break() {
    for (list, body, is_open) in [
        ("change.files | matching('src/**')", "", true),
        ("files", "", true),
        ("look.open", "", true),
        ("look.capped", "", false),
        ("files[:20]", "", false),
        ("files", "break when=a", false),
    ] {
        let kdl = format!(
            r#"shape s {{ open "[string]"; capped "[string]" max=5 }}
            workflow w {{
                action change change.load
                agent look returns=s {{ prompt Look }}
                let files change.files
                each free in=$files {{ print "{{{{ item.path }}}} {{{{ look }}}}" }}
                each all in="{{{{ {list} }}}}" {{ agent a {{ evidence $item; prompt Look }}; {body} }}
            }}"#
        );
        let expected = format!("unbounded-fan-out \"{{{{ {list} }}}}\"");
        finds(&kdl, &Vec::from_iter(is_open.then_some(expected.as_str())));
    }
}

#[test]
fn an_edit_may_be_checked_by_the_user_or_by_the_caller() {
    let edit = "formation edit { action c change.load; agent e change=$c tools=edit { prompt Fix }\n\
                action applied patch.apply patch=$e.patch }";
    finds(edit, &[]);
    finds(
        &format!("{edit}\nworkflow w {{ action t command.run argv=make; call e edit }}"),
        &["unchecked-edit applied"],
    );
    finds(&format!("{edit}\nworkflow w {{ call e edit; action t command.run argv=make }}"), &[]);
    let asked = "workflow w { action c change.load; agent e change=$c tools=edit { prompt Fix }\n\
                 confirm go ask=$e.patch.diff { action applied patch.apply patch=$e.patch } }";
    finds(asked, &[]);
}

#[test]
fn a_secret_is_found_in_a_prompt_file_too_and_never_printed() {
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let sandbox = Sandbox::new();
    sandbox.write("w.kdl", r#"workflow w { agent a { prompt file="p.md" } }"#).write("p.md", format!("Use {token}."));
    let ran =
        sandbox.moot(&["lint", "w.kdl"]).exits(0).prints_error("warning[literal-secret]").prints_error("p.md:1:5");
    assert!(!ran.stderr.contains(&token[4..]), "{}", ran.stderr);
    let ran = sandbox.write("w.kdl", format!("workflow w {{ flag spare; print {token} }}")).moot(&["lint", "w.kdl"]);
    assert!(!ran.prints_error("2 warnings").stderr.contains(&token[4..]));
}

#[test]
fn a_colon_among_the_properties_is_known_as_yaml() {
    finds("persona critic model: large", &["yaml-syntax model:"]);
}

#[test]
fn a_shared_formation_is_checked_with_the_types_of_each_caller() {
    let sandbox = Sandbox::new();
    sandbox.write("lib.kdl", r#"formation f { input row any; print "{{ row.size }}" }"#);
    for (file, field) in [("a.kdl", "size"), ("b.kdl", "weight"), ("c.kdl", "size")] {
        sandbox
            .write(file, format!(r#"import lib.kdl; workflow w {{ call c f row="{{{{ dict({field}=run.id) }}}}" }}"#));
    }
    sandbox.moot(&["lint", "."]).exits(1).prints_error("`{weight}` has no field `size`").prints_error("1 error in 4");
}

#[test]
fn text_that_spells_a_name_in_scope_or_a_file_is_noticed() {
    let workflow = |step: &str| format!("workflow w {{ action change change.load; print $change.title; {step} }}");
    finds(&workflow("print change.lines"), &["mistaken-text change.lines"]);
    finds(&workflow(r#"print "${change.lines} lines""#), &[r#"mistaken-text "${change.lines} lines""#]);
    finds(&workflow("result change=change"), &["mistaken-text change"]);
    finds(&workflow("result findings=change.files"), &["compile-error change.files"]);
    finds(&workflow(r#"print change.md; print "${HOME}"; result kind=change"#), &[]);
    let files = [("test.kdl", &*workflow("print intro.md")), ("intro.md", "Hello.")];
    assert_eq!(findings(&files), ["mistaken-text intro.md"]);
}

#[test]
fn hints_name_what_a_newcomer_left_out() {
    for (kdl, hint) in [
        ("workflow w { call tried jury }", r#"add `import "moot:std/jury.kdl"`"#),
        (r#"import "moot:std/jury""#, "did you mean `jury.kdl`?"),
        (r#"workflow w { stop "No." if="true" }"#, "did you mean `when`?"),
        (r#"workflow w { let a "1" if="true" }"#, "did you mean `when`?"),
    ] {
        Sandbox::new().write("w.kdl", kdl).moot(&["lint", "w.kdl"]).exits(1).prints_error(hint);
    }
}

#[test]
fn the_repositorys_workflows_are_found_from_a_folder_inside_it() {
    let sandbox = Sandbox::branch(&[(".moot/w.kdl", "workflow w { print $nothing }"), ("src/deep/a.py", "")], &[]);
    let output = sandbox.command(&["lint"]).current_dir(sandbox.dir().join("src/deep")).output().unwrap();
    crate::support::RunResult::from(output).exits(1).prints_error("../../.moot/w.kdl");
}

#[test]
fn a_library_is_held_to_the_rules_whether_or_not_a_workflow_imports_it() {
    let sandbox = Sandbox::new();
    let library = |name: &str| format!("formation {name} {{ input idle int; print Hello }}");
    sandbox
        .write(".moot/used.kdl", library("used") + "\n" + &library("uncalled"))
        .write(".moot/alone.kdl", library("alone"));
    for step in ["call it used idle=1", "print $nothing"] {
        sandbox.write(".moot/w.kdl", format!("import used.kdl\nworkflow w {{ {step} }}"));
        let said = sandbox.moot(&["lint"]).stderr;
        assert!(["used", "uncalled", "alone"].iter().all(|it| said.contains(&format!("`{it}` never reads"))), "{said}");
    }
}

#[test]
fn what_an_action_read_of_the_change_is_untrusted() {
    for (action, hole, leaks) in [
        ("code.definitions change=$change", "found.definitions", true),
        ("code.definitions change=$change", "found.cut", false),
        ("code.callers change=$change", "found.symbols[0].uses[0].text", true),
        ("code.callers change=$change", "found.symbols[0].uses[0].path", false),
        ("forge.checks change=$change", "found[0].summary", true),
        ("memory.read key=notes", "found", true),
    ] {
        let kdl = format!(
            r#"workflow w {{
                action change change.load
                action found {action}
                agent look change=$change {{ prompt "See {{{{ {hole} }}}}" }}
            }}"#
        );
        let found = findings(&[("test.kdl", &kdl)]);
        assert_eq!(found.iter().any(|it| it.starts_with("untrusted-prompt")), leaks, "{hole}: {found:?}");
    }
}
