//! Expressions and templates, as a workflow's author meets them.

use crate::support::Sandbox;

fn project() -> Sandbox {
    Sandbox::branch(&[("src/a.py", "old\n")], &[("src/a.py", "new\n"), ("docs/{{ 7 * 7 }}.md", "one\ntwo\n")])
}

#[test]
fn filters_compute_over_a_real_change() {
    let workflow = r#"
        workflow w {
            action change change.load target=branch
            let added "change.files | where(status='added') | matching('*.md') | pluck('path')"
            print "{{ change.files | length | plural('file') }}, {{ change.lines }} lines, new: {{ added | first | code }}"
        }"#;
    project().run(workflow, &[]).exits(0).prints("2 files, 4 lines, new: `docs/{{ 7 * 7 }}.md`");
}

#[test]
fn every_mistake_is_reported_with_a_hint_before_anything_runs() {
    let workflow = r#"
        workflow w {
            flag no-verify
            print "started"
            action change change.load target=branch when="not args.no-verify"
            print "{{ change.title }}"
            print "{{ change and change.files | selectattr('generatd') }}"
            stop "Nothing." when="change and change.kind == 'brnch'"
        }"#;
    let ran = project().run(workflow, &[]).exits(2);
    assert!(!ran.stdout.contains("started"));
    ran.prints_error("write `args.no_verify`")
        .prints_error("`change` can be none here")
        .prints_error("did you mean `generated`?")
        .prints_error("did you mean `branch`?");
}

#[test]
fn a_step_is_known_to_have_run_where_its_condition_holds() {
    let workflow = r#"
        workflow w {
            flag quick
            action change change.load target=branch when="not args.quick"
            print "{{ 'skipped' if args.quick else change.additions }} added"
        }"#;
    let project = project();
    project.run(workflow, &[]).exits(0).prints("3 added");
    project.run(workflow, &["--quick"]).exits(0).prints("skipped added");
}

#[test]
fn a_persona_equals_its_name() {
    let workflow = r#"
        persona uruk-hai { facts { role "Bugs" }; prompt "Hunt." }
        persona gollum { prompt "Nitpick." }
        workflow w {
            each hunters in=$personas as=who where="who == 'uruk-hai'"
            print "{{ hunters | pluck('facts.role') | join }} {{ 'gollum' in hunters }}"
        }"#;
    project().run(workflow, &[]).exits(0).prints("Bugs false");
}

#[test]
fn a_mistake_in_an_included_template_is_shown_in_that_file() {
    let project = project();
    project
        .write("w.kdl", "workflow w {\n    action change change.load target=branch\n    print file=\"t/all.md\"\n}\n")
        .write("t/all.md", "{% for file in change.files %}\n{% include 'one.html' %}\n{% endfor %}\n")
        .write("t/one.html", "Changed:\n<{{ file.pth }}>\n");
    project.moot(&["run", "w.kdl"]).exits(2).prints_error("one.html:2:10").prints_error("did you mean `path`?");

    project.write("t/one.html", "{{ '<' ~ file.path ~ '>' }}\n");
    project.moot(&["run", "w.kdl"]).exits(0).prints(".md>\n<src/a.py>");
}

#[test]
fn what_only_a_run_can_find_fails_it_at_the_expression() {
    let workflow = r#"
        workflow w {
            action change change.load target=branch
            print "Sixth: {{ change.files[5].path }}"
        }"#;
    project().run(workflow, &[]).exits(4).prints_error("`change.files[5]` does not exist");
}

#[test]
fn a_workflow_can_tell_typed_flags_from_defaults() {
    let workflow = r#"
        workflow w {
            flag first-name string? env=FIRST
            flag last-name string? env=LAST
            print "{{ args.first_name }} {{ args.last_name }} {{ run.typed }}"
        }"#;
    Sandbox::new().env("FIRST", "a").run(workflow, &["--last-name", "b"]).exits(0).prints(r#"a b ["last_name"]"#);
}
