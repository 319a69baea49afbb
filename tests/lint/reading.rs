//! Files as people save them, and files that could overflow a parser's stack or make it hang.

use super::lint;
use crate::support::Sandbox;

const CLEAN: &str = "workflow w {\n    print \"\"\"\n        Größe\n        two\n        \"\"\"\n}\n";

#[test]
fn a_file_works_however_it_was_saved() {
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace("    ", "\t"),
        CLEAN.trim_end().into(),
        CLEAN.replace("\"\n", "\" \t\n"),
    ];
    for saved in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(Sandbox::new().write("w.kdl", saved).moot(&["run", "w.kdl"]).exits(0).stdout, "Größe\ntwo\n");
    }
}

#[test]
fn another_encoding_is_named_with_its_line() {
    lint(b"// one\n// Gr\xf6\xdfe\n").exits(2).prints_error("line 2 is not UTF-8");
    lint(b"\xff\xfe\n\0\0\xd8\n\0").exits(2).prints_error("line 2 is not UTF-8");
}

#[test]
fn a_backslash_escapes_one_line_break_of_any_kind() {
    for line_break in ["\n", "\u{c}", "\u{85}", "\u{2028}"] {
        let kdl = format!("workflow w {{\n    print \\ {line_break}one \\{line_break}\n    print two\n}}\n");
        assert_eq!(Sandbox::new().run(&kdl, &[]).exits(0).stdout, "one\ntwo\n", "{line_break:?}");
    }
}

#[test]
fn a_block_comment_may_follow_a_backslash() {
    let kdl =
        "workflow w {\n    /-print \\ /* why */\n        one\n    print two when= \\ /* why */\n        #true\n}\n";
    assert_eq!(Sandbox::new().run(kdl, &[]).exits(0).stdout, "two\n");
}

#[test]
fn blanks_after_opening_quotes_do_not_move_an_error() {
    lint("workflow w {\n    print \"\"\"    \n      a\\n {{ nope }}\n      \"\"\"\n}\n").exits(1).prints_error(":3:14");
}

#[test]
fn every_malformed_number_is_named() {
    let report = lint("workflow w {\n    let a .5\n    let b 0xZ\n    let c 1.\n    let d --5\n}\n").exits(1).stderr;
    for word in [".5", "0xZ", "1."] {
        assert!(report.contains(&format!("`{word}` is not a number")), "{report}");
    }
    assert_eq!(report.matches("error[").count(), 3, "{report}");
}

#[test]
fn what_only_the_grammar_refuses_is_explained() {
    lint("workflow w {\n    model=large\n}\n").exits(1).prints_error("this `=` does not follow a property's key");
    lint(format!("workflow w {{ let a {} }}", "9".repeat(50))).exits(1).prints_error("this number is too large");
}

#[test]
fn deep_nesting_is_refused() {
    lint("a {".repeat(3_000) + &"}".repeat(3_000)).exits(1).prints_error("deeper than the limit of 64");
}

#[test]
fn runs_of_stray_tokens_give_few_messages() {
    for stray in ["}", "=", "=\n", "\u{1}\n", "#\n"] {
        let report = lint(stray.repeat(100_000)).exits(1).stderr;
        assert!((1..=20).contains(&report.matches("error[").count()), "{report}");
    }
}

#[test]
fn a_comment_may_hold_anything() {
    let blocks = "a {".repeat(30_000);
    lint(format!("/*{}*/\n// \u{2028}{blocks}\n// \u{202e}\n{CLEAN}", "*".repeat(10_000))).exits(0);
}

#[test]
fn nested_disabled_blocks_take_no_time() {
    lint(format!("workflow w /-{{ {}{} }}", "a /-{".repeat(60), "}".repeat(60))).exits(0);
}

#[test]
fn a_disabled_node_may_end_in_any_way() {
    for disabled in ["/-print x;", "/-each e { print x };", "/- print x { a; /-b; } /-{ c };", "/-\nprint x\n"] {
        let kdl = format!("{disabled} workflow w {{ {disabled} print a; {disabled} print b; /-print x }}; /-last");
        assert_eq!(Sandbox::new().run(&kdl, &[]).exits(0).stdout, "a\nb\n", "{kdl}");
    }
    let entries = "workflow w/-x/- k = v/-{ a }{ print a/- b\n print /-c \\\n d /-e; }/-{ f }";
    assert_eq!(Sandbox::new().run(entries, &[]).exits(0).stdout, "a\nd\n");
    lint("a b=/-{".repeat(60) + &"}".repeat(60)).exits(1).prints_error("unexpected `/-`");
    lint("workflow w { print a; /- }").exits(1).prints_error("disables nothing");
}

#[test]
fn blocks_inside_a_broken_string_are_not_parsed() {
    for start in ["\u{1b}", "\u{2028}", "\\u{zz}", "\\u{d800}", "\\u"] {
        for blocks in ["a {".repeat(30_000), "a /-{".repeat(60) + &"}".repeat(60)] {
            lint(format!("a \"{start} ; {blocks}\"")).exits(1).prints_error("test.kdl:1:4");
        }
    }
}

#[test]
fn kdl_1_gets_a_hint() {
    lint("workflow w { flag a default=true }").exits(1).prints_error("write `#true`");
    lint("workflow w { print r#\"raw\"# }").exits(1).prints_error("write a raw string as #\"…\"#");
}

#[test]
fn a_snippet_cannot_act_on_the_terminal() {
    let report = lint("oops // \u{1b}]0;title\u{7}").exits(1).stderr;
    assert!(report.contains("title") && !report.contains(['\u{1b}', '\u{7}']), "{report:?}");
}
