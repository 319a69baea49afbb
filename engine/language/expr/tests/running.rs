//! Tests of evaluation, and of the wrappers that keep it to its types.

use super::Syntax::{Expression, Template, Text};
use super::*;

#[test]
fn nothing_undefined_gets_out() {
    Workflow::new().gives(
        Expression,
        &[
            "loose.nope => error: `loose.nope` does not exist",
            "[1, {'a': loose.b.x}] => error: `loose.b.x` does not exist",
            "(rows + [])[7].quote => error: `(rows + [])[7]` does not exist",
            "loose.nope is defined => false",
            "loose.nope | default(1) => 1",
            "none | default(1) => 1",
            "[1 if skipped] == [none] => true",
            "[[] | max] == [none] => true",
            "([{'a': 1}, {'b': 2}] | last).a is none and [{'a': 1}, {'b': 2}][1].a == none => true",
            "[{'a': 1}, {'b': 2}] | map(attribute='a') => [1,null]",
            "{'a': 1}[said] => none",
            "personas.hermit.facts.is_boss => none",
        ],
    );
}

#[test]
fn what_the_checker_cannot_know_is_checked_as_it_runs() {
    let workflow = Workflow::new();
    workflow.gives(Expression, &["loose.a > 1 => error: cannot order the text \"x\" and 1", "loose.a > 'a' => true"]);
    workflow.gives(Template, &["{% for x in loose.b %}{% endfor %} => error: cannot loop over none"]);
    let error = workflow.run("{{ who == 'shadow' }} é {{ 1 + loose.nope }}", Text).unwrap_err();
    assert_eq!(error.span, Some(32..42));
}

#[test]
fn a_member_equals_its_name() {
    Workflow::new().gives(
        Expression,
        &[
            "who == 'shadow' => true",
            "('shadow') != (who) => false",
            "not who == loose.name => false",
            "'hunt-dog' in crew and 'hunt_dog' in crew and 'hermit' in crew => true",
            "who not  in ['shadow'] => false",
            "who in crew or personas.hermit not in crew => false",
            "crew == ['hermit', 'hunt-dog'] => true",
            "{'shadow': 1}[who] => 1",
            "personas[who].facts.role => Eye",
            "personas[crew[0]] => cave.hermit",
            "rows | where(who='shadow') | length => 3",
            "rows | selectattr('who', 'eq', 'shadow') | length => 3",
            "who is eq loose.name => true",
            "'is_boss' in personas.hermit.facts => false",
            "personas | join(', ') => shadow, hunt-dog, cave.hermit",
        ],
    );
}

#[test]
fn text_stays_as_written_and_values_print_one_way() {
    Workflow::new().gives(
        Text,
        &[
            "$5 off => $5 off",
            "$args.n and more => $args.n and more",
            "$args.n => 3",
            " {#12} {{ args.n }}\r\n  {% if rows %}\nx{% endif %}\n =>  {#12} 3\r\n  \nx\n",
            "{{ said }}! => {{ 1 + 1 }} <b>!",
            "{{ true }} {{ skipped }} {{ ['a', who] }} {{ 'x' if skipped }}. => true none [\"a\",\"shadow\"] .",
            "{{ true ~ skipped ~ ('x' if skipped) ~ [false] | join }}. => truenonefalse.",
        ],
    );
}

#[test]
fn a_wrapper_takes_in_the_not_before_a_comparison() {
    let workflow = Workflow::new();
    workflow.gives(Expression, &["(not args.n == 2) ~ '!' => true!", "(not 1 not in [args.n]) ~ '!' => false!"]);
    workflow.gives(Template, &["{% set x = not args.n == 2 and [1] %}{{ x }} => [1]"]);
}

#[test]
fn one_hole_keeps_its_type() {
    let workflow = Workflow::new();
    for source in ["{{ args.n }}", "{{- args.n -}}", "{{args.n}}", "$args.n"] {
        assert_eq!(workflow.run(source, Text).unwrap(), Value::from(3));
    }
    assert_eq!(workflow.run("{{ args.n }} ", Text).unwrap(), Value::from("3 "));
    assert_eq!(workflow.run("{{ args.n }}", Template).unwrap(), Value::from("3"));
}

#[test]
fn work_and_output_are_limited() {
    Workflow::new().gives(Template, &[
        "{% set mb = 'x' * 1000000 * args.n %}{% for i in range(30) %}{{ mb }}{% endfor %} => error: the text is longer than the limit of 64 MiB; print less of it, or set MOOT_LIMIT_TEXT_MIB above 64",
        "{% set mb = 'x' * 1000000 * args.n %}{% for i in range(1000) %}{% set y = mb ~ i %}{% endfor %} => error: this takes more than the limit of 16777216 steps; split the work with `each`",
    ]);
}

#[test]
fn a_change_has_its_fields() {
    let workflow = Workflow::new();
    workflow.gives(
        Expression,
        &[
            "[change.kind, change.additions, change.deletions, change.lines] => [\"branch\",2,1,3]",
            "change.files | matching('*') == change.files => true",
            "change.files | matching('*.md') == change.files => false",
            "change.files | pluck('hunks.lines.text') => [\"old\",\"new\",\"more\"]",
            "'1 + new' in change | string => true",
        ],
    );
    for name in Type::Change.fields().unwrap().fields.keys() {
        workflow.run(&format!("change.{name}"), Expression).unwrap();
    }
    let names = Vec::from_iter(Type::changed_file().fields().unwrap().fields.keys().cloned());
    assert_eq!(workflow.run("change.files[0] | list", Expression).unwrap(), Value::from(names));
}
