//! The shorthand for properties, blocks for records and lists, `index=`, `?.` and `test-answer`.

use serde_json::json;

use super::{printed, result, run};
use crate::support::Sandbox;

#[test]
fn a_bare_reference_is_the_property_of_its_last_name() {
    let workflow = r#"
        formation greet { input first-name string; input mark string?; text said "{{ first_name }}{{ mark or '' }}" }
        workflow test {
            arg first-name
            let style mark="!"
            let nothing "style if false"
            call loud greet $args.first_name $style.mark
            call quiet greet $args.first_name $nothing?.mark
            text both "{{ loud }} {{ mark }}" $style.mark
            result $loud $quiet $both
        }"#;
    let report = Sandbox::new().run_json(workflow, &["Ada"]).exits(0).json();
    assert_eq!(report["result"], json!({"loud": "Ada!", "quiet": "Ada", "both": "Ada! !"}));
}

#[test]
fn blocks_make_records_and_lists() {
    let steps = r#"
        let n "2"
        let same $n
        let absent "{'a': 1} if n > 5"
        let state $n kind=review {
            $same
            twice-n "n * 2"
            rows { - "n"; - $absent.a when=absent; - "n + 1" when="n == 2"; - 9 }
            people { - name=ada $n; - name=bo }
        }
        result $state { total "state.rows | sum"; ages "state.people | pluck('n')" }"#;
    let people = json!([{"name": "ada", "n": 2}, {"name": "bo"}]);
    let state = json!({"n": 2, "kind": "review", "same": 2, "twice_n": 4, "rows": [2, 3, 9], "people": people});
    assert_eq!(result(steps, &[]), json!({"state": state, "total": 14, "ages": [2]}));
}

#[test]
fn mistakes_in_blocks_and_shorthands_are_named() {
    for (steps, message) in [
        ("let a { b 1; b 2 }", "field `b` is declared twice"),
        ("let a { - 1; b 2 }", "a field stands among the items"),
        ("let a { b 2; - 1 }", "an item of a list stands among fields"),
        ("let a { b 1 }; print $a.c", "has no field `c`"),
        ("let a { b }", "`b` needs an expression"),
        ("let a 1; result $a a=2", "`a=` is given twice"),
        ("let a 1; agent b $a { prompt Go }", "`agent` has no property `a`"),
        ("each a in=\"{{ [1] }}\" as=n index=n", "`n` is declared twice"),
        ("agent a { prompt Go; test-answer choice=A }", "has no field `choice`"),
        ("let a \"{'b': 1} if run.can_ask\"; let c \"a?.b + 1\"", "`a?.b` can be none"),
    ] {
        let ran = run(steps, &[]).exits(2);
        assert!(ran.stderr.contains(message), "{steps}: {}", ran.stderr);
    }
}

#[test]
fn an_index_counts_all_items_from_zero() {
    let steps = r#"
        each rows in="{{ ['a', 'b', 'c'] }}" index=n where="n != 1" {
            carry before "''"
            result before="{{ before }}{{ n }}{{ item }}"
        }
        result rows="{{ rows | pluck('before') }}""#;
    assert_eq!(result(steps, &[]), json!({"rows": ["0a", "0a2c"]}));
}

#[test]
fn access_passes_through_none_and_leaves_text_alone() {
    let steps = r#"
        flag there
        let a "{'b': {'c': 7} } if args.there"
        print "Why?. {{ a?.b.c }} {{ '?.' }} {{ a.b.c + 1 if a?.b else 'no' }}""#;
    assert_eq!(printed(steps, &[]).trim(), "Why?. none ?. no");
    assert_eq!(printed(steps, &["--there"]).trim(), "Why?. 7 ?. 8");
}

#[test]
fn a_test_answer_stands_in_only_where_no_script_matches() {
    let sandbox = Sandbox::new();
    let workflow = r#"
        shape tally { names "[string]"; total int }
        workflow w {
            agent words { prompt Go; test-answer "Said {{ 1 + 1 }}." }
            agent blank returns=tally { prompt Go; test-answer }
            vote jury on="{{ ['a', 'b'] }}" {
                options DIFFERENT SAME
                test-answer choice=SAME reason="About {{ item }}."
                voter clerk { prompt Go }
            }
            result $words $blank { votes "jury.kept | pluck('votes')" }
        }"#;
    let tests = r#"
        test "defaults" {
            expect "result.words == 'Said 2.' and result.blank.total == 0"
            expect "result.votes | pluck('reason') == ['About a.', 'About b.']"
            calls clerk 2
        }
        test "no star stands for it" {
            agent "**" fail="Not meant."
            calls "**" 0
        }
        test "a script wins" {
            agent "jury[0]/clerk" DIFFERENT
            expect "result.votes | pluck('choice') == ['DIFFERENT', 'SAME']"
        }"#;
    sandbox.write("w.kdl", workflow);
    sandbox.write("w.test.kdl", tests);
    sandbox.moot(&["test", "w.test.kdl"]).exits(0);
}

#[test]
fn a_recording_of_a_path_that_is_gone_says_how_to_record_it_again() {
    let sandbox = Sandbox::new();
    let old = r#"workflow "moot:review.kdl"; test old { agent "/trials[0]/heard/trials[0]/votes[0]/ballot[0]/juror" STANDS }"#;
    sandbox.write("old.test.kdl", old);
    sandbox.moot(&["test", "old.test.kdl"]).exits(2).prints_error("matches no agent").prints_error("--record");
}
