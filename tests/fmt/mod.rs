//! `moot fmt`.

mod generated;

use std::fs;

use crate::support::Sandbox;

#[track_caller]
fn formats(before: &str, after: &str) {
    for input in [before, after] {
        assert_eq!(Sandbox::new().moot_with_stdin(&["fmt", "-"], input).exits(0).stdout, after);
    }
}

#[test]
fn blanks_are_set_and_line_breaks_are_kept() {
    formats(
        "\n\nworkflow  w   about = \"x\"{\n\n\targ a;flag b ;\n\n\n  agent c \\\n model=large {prompt \"p\";}  \n\n}",
        "workflow w about=\"x\" {\n    arg a; flag b\n\n    agent c \\\n        model=large { prompt \"p\" }\n}\n",
    );
    formats("a { b {\nc }; d { } }", "a {\n    b {\n        c\n    }; d {}\n}\n");
    formats("\n \n", "");
}

#[test]
fn comments_annotations_and_disabled_parts_stay() {
    formats(
        "// top  \n( t )/*c*/n /- 1 k = ( u8 ) 0xF_F /-{x} {// why\n/- old {\nz /* a /* b */ */\n}\ny \\ // more\n#\"a\\b\"#\n}",
        "// top\n(t) /*c*/ n /-1 k=(u8)0xF_F /-{ x } { // why\n    /-old {\n        z /* a /* b */ */\n    }\n    y \\ // more\n        #\"a\\b\"#\n}\n",
    );
}

#[test]
fn valid_kdl_that_is_no_workflow_is_formatted() {
    formats(
        "key:  'a'  1e999 123456789012345678901234567890123456789012345678901234567890\n---",
        "key: 'a' 1e999 123456789012345678901234567890123456789012345678901234567890\n---\n",
    );
    formats("a \\\n\n\nb", "a \\\n\nb\n");
}

#[test]
fn a_long_string_moves_with_its_node() {
    formats(
        "a {\n  p \"\"\"\n    one  \n\n      two\n    \"\"\"  x=1\n}\n",
        "a {\n    p \"\"\"\n      one  \n\n        two\n      \"\"\" x=1\n}\n",
    );
    formats("a {\n  p #\"\"\"\n  one\n\"\"\"#\n}\n", "a {\n    p #\"\"\"\n  one\n\"\"\"#\n}\n");
}

#[test]
fn the_tabs_that_indent_a_long_string_become_spaces() {
    formats(
        "a {\n\tp \"\"\"\n\t\tone\n\t\t\ttwo\n\t\t\"\"\"\n}\n",
        "a {\n    p \"\"\"\n        one\n        \ttwo\n        \"\"\"\n}\n",
    );
}

#[test]
fn padding_stays_only_where_it_makes_a_column() {
    formats("alias a    x\nalias long y\nalias  b z\n", "alias a    x\nalias long y\nalias b z\n");
    formats("workflow w {\nlet  a 1\n}", "workflow w {\n    let a 1\n}\n");
}

#[test]
fn what_overwhelms_the_kdl_parser_is_formatted() {
    let deep = format!("{}{}", "a /-{\n".repeat(4000), "}\n".repeat(4000));
    let stars = format!("/*{}*/ a\n", "*".repeat(100_000));
    let formatted = Sandbox::new().moot_with_stdin(&["fmt", "-"], deep + &stars).exits(0).stdout;
    assert_eq!(formatted.lines().count(), 8001);
    assert!(formatted.ends_with(&stars));
}

#[test]
fn check_lists_files_and_changes_none() {
    let sandbox = Sandbox::new();
    sandbox.write(".moot/a.test.kdl", "a  1").write("workflows/b.kdl", "b 1\n").write("workflows/c.md", "c  1");
    let checked = sandbox.moot(&["fmt", "--check"]).exits(1).prints_error("1 of 2 files would change");
    assert_eq!((checked.stdout.as_str(), sandbox.read(".moot/a.test.kdl").as_str()), (".moot/a.test.kdl\n", "a  1"));
    sandbox.moot(&["fmt"]).exits(0).prints("a.test.kdl");
    sandbox.moot(&["fmt", "--check"]).exits(0);
    sandbox.moot_with_stdin(&["fmt", "--check", "-"], "a  1").exits(1).prints("<stdin>");
}

#[test]
fn a_file_that_does_not_parse_is_left_and_the_others_are_formatted() {
    let broken = [
        "a  {",
        "a  }",
        "a  \"b",
        "a  /* b",
        "a  b/**/c",
        "a  https://b",
        "a  b=",
        "a  true",
        "a  1x",
        "a;;",
        "a  {} b",
        "a  {} {}",
        "a  \\ b",
        "(t  a",
        "1  a",
        "a  \"\\q\"",
        "a  \"b\"c",
        "a  /-",
        "a  (t)k=1",
        "a  [b]",
        "a  b#c",
        "a  #\"\"\"b\"\"\"#",
        "a  // \u{202e}",
    ];
    let sandbox = Sandbox::new();
    sandbox.write("good.kdl", "a  1");
    for (index, text) in broken.iter().enumerate() {
        sandbox.write(format!("{index}.kdl"), text);
    }
    let ran =
        sandbox.moot(&["fmt", ".", "gone.kdl"]).exits(2).prints_error("write `#true`").prints_error("no such file");
    assert!(!ran.stderr.contains("bug"), "{ran}");
    for (index, text) in broken.iter().enumerate() {
        assert_eq!(sandbox.read(format!("{index}.kdl")), *text);
    }
    assert_eq!(sandbox.read("good.kdl"), "a 1\n");
}

#[test]
fn a_file_stays_as_it_was_saved() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let before = "\u{feff}a {\r\nb  \"é\"\r\n}";
    let after = "\u{feff}a {\r\n    b \"é\"\r\n}\r\n";
    let sandbox = Sandbox::new();
    sandbox.write("8.kdl", before).write("16.kdl", utf16(before)).moot(&["fmt", "."]).exits(0);
    assert_eq!(sandbox.read("8.kdl"), after);
    assert_eq!(fs::read(sandbox.dir().join("16.kdl")).unwrap(), utf16(after));
}

#[cfg(unix)]
#[test]
fn links_and_modes_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = Sandbox::new();
    let path = |name: &str| sandbox.dir().join(name);
    sandbox.write("real", "a  1").write("locked.kdl", "a  1");
    fs::set_permissions(path("real"), PermissionsExt::from_mode(0o754)).unwrap();
    fs::set_permissions(path("locked.kdl"), PermissionsExt::from_mode(0o444)).unwrap();
    symlink("real", path("link.kdl")).unwrap();
    sandbox.moot(&["fmt", "link.kdl", "locked.kdl"]).exits(2).prints_error("read-only");
    assert!(path("link.kdl").is_symlink());
    assert_eq!((sandbox.read("real"), sandbox.read("locked.kdl")), ("a 1\n".into(), "a  1".into()));
    assert_eq!(path("real").metadata().unwrap().permissions().mode() & 0o777, 0o754);
}

#[test]
fn a_rare_line_break_in_a_comment_turns_none_of_it_into_a_node() {
    formats("a   // no\u{85}te\u{2028}b\n", "a // no\u{85}te\u{2028}b\n");
}
