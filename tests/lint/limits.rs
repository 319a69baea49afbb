//! Input that exceeds a limit is rejected with a message that names the limit.

use super::lint;
use crate::support::Sandbox;

fn lines(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (1..=count).map(|number| line(number, number - 1) + "\n").collect()
}

#[test]
fn a_file_may_have_one_mebibyte() {
    lint(format!("/*{}*/", " ".repeat((1 << 20) - 4))).exits(0);
    lint(" ".repeat((1 << 20) + 1)).exits(2).prints_error("limit of 1 MiB");
}

#[test]
fn a_chain_may_have_a_thousand_imports() {
    let sandbox = Sandbox::new();
    sandbox.write("f0.kdl", "");
    for number in 1..=1_001 {
        sandbox.write(format!("f{number}.kdl"), format!("import f{}.kdl", number - 1));
    }
    sandbox.moot(&["lint", "f1000.kdl"]).exits(0);
    sandbox.moot(&["lint", "f1001.kdl"]).exits(1).prints_error("limit of 1000");
}

#[test]
fn diamonds_of_imports_do_not_multiply() {
    let sandbox = Sandbox::new();
    sandbox.write("plain0.kdl", "lane one").write("prefixed0.kdl", "lane one");
    for (number, next) in (1..=40).zip(0..) {
        sandbox.write(format!("plain{number}.kdl"), format!("import plain{next}.kdl; import plain{next}.kdl"));
        let both = format!("import prefixed{next}.kdl as=a; import prefixed{next}.kdl as=b");
        sandbox.write(format!("prefixed{number}.kdl"), both);
    }
    sandbox.moot(&["lint", "plain40.kdl"]).exits(0);
    sandbox.moot(&["lint", "prefixed40.kdl"]).exits(1).prints_error("limit of 1000");
}

#[test]
fn formations_that_call_each_other_twice_are_checked_once() {
    let formations = lines(60, |this, next| format!("formation f{this} {{ call a f{next}; call b f{next} }}"));
    lint(format!("formation f0 {{ let a 1 }}\n{formations}workflow w {{ call all f60 }}")).exits(0);
}

#[test]
fn calls_count_as_nesting_in_whatever_order_they_are_checked() {
    let formations = lines(70, |this, next| format!("formation f{this} {{ call a f{next} }}"));
    for calls in ["call all f70".into(), lines(70, |this, _| format!("call c{this} f{this}"))] {
        let kdl = format!("formation f0 {{ let a 1 }}\n{formations}workflow w {{ {calls} }}");
        lint(kdl).exits(1).prints_error("deeper than the limit of 64").prints_error("1 error ");
    }
}

#[test]
fn a_when_may_have_fifty_arms() {
    let chain = |arms: usize| "else when=run.can_ask { print b }\n".repeat(arms - 1);
    lint(format!("workflow w {{ when run.can_ask {{ print a }}\n{} }}", chain(50))).exits(0);
    lint(format!("workflow w {{ when run.can_ask {{ print a }}\n{} }}", chain(51)))
        .exits(1)
        .prints_error("limit of 50");
}

#[test]
fn a_type_cannot_grow_without_end() {
    let deep = lines(200, |this, last| format!("let a{this} \"[a{last}]\""));
    let wide = lines(30, |this, last| format!("let a{this} \"dict(x=a{last}, y=a{last})\""));
    for steps in [deep, wide] {
        lint(format!("workflow w {{ let a0 1\n{steps} }}"))
            .exits(1)
            .prints_error("limit of 128 levels or 100000 fields");
    }
}

#[test]
fn only_the_first_hundred_mistakes_are_shown() {
    let steps = lines(300, |this, _| format!("let name{this} nmae{this}"));
    lint(format!("workflow w {{\n{steps} }}")).exits(1).prints_error("… and 200 more").prints_error("300 errors");
}

#[test]
fn a_run_refuses_too_many_items_or_rounds_whatever_on_fail_says() {
    let each = r#"workflow w { each all in="{{ range(100000) | list + [0] }}" on-fail=continue }"#;
    Sandbox::new().run(each, &[]).exits(4).prints_error("limit of 100000");
    let repeat = "workflow w { arg most int; repeat all max=$args.most on-fail=continue { let a 1 } }";
    assert_eq!(Sandbox::new().run_json(repeat, &["1000"]).exits(0).json()["result"]["count"], 1000);
    Sandbox::new().run(repeat, &["1001"]).exits(4).prints_error("limit of 1000 rounds");
}

#[test]
fn a_carry_cannot_nest_without_end() {
    let wrapping = |turns: usize| {
        let body = r#"carry all "[]"; result all="{{ [dict(inner=all)] }}""#;
        format!(
            r#"workflow w {{ each turns in="{{{{ range({turns}) }}}}" on-fail=continue {{ {body} }}; print Done }}"#
        )
    };
    Sandbox::new().run(&wrapping(60), &[]).exits(0);
    Sandbox::new().run(&wrapping(100_000), &[]).exits(4).prints_error("`all` has grown past the limit of 128 levels");
    let wrap = |name: usize| format!("{}c{name}{}", "[".repeat(10), "]".repeat(10));
    let loops = lines(20, |this, last| format!("each e{this} in=$lanes {{ carry c{this} \"{}\"", wrap(last)));
    lint(format!("workflow w {{ let c0 1\n{loops}{} }}", "}".repeat(20)))
        .exits(1)
        .prints_error("the type of `c13` is past");
}

#[test]
fn a_guard_holds_however_many_come_after_it() {
    let stops = lines(300, |this, _| format!("stop when=\"args.n == {this}\""));
    let kdl =
        |last: &str| format!("workflow w {{ arg n int; flag s string; stop when=\"not args.s\"\n{stops}{last} }}");
    lint(kdl(r#"print "{{ args.s | upper }}""#)).exits(0);
    let shadowed = r#"each e in="{{ [dict(s=none), dict(s='a')] }}" as=args { print "{{ args.s ~ (args.s + 'x') }}" }"#;
    lint(kdl(shadowed)).exits(1).prints_error("`args.s` can be none");
}
