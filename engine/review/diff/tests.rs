//! Tests of the diff parser.

use super::*;
use crate::review::LineEnd;

const EDIT: &str = "diff --git a/a.py b/a.py\nindex 1234567..89abcde 100644\n--- a/a.py\n+++ b/a.py\n\
                    @@ -1,3 +1,3 @@ def f():\n one\n--- two\n+++ 2\n three\n";

fn summary(diff: &str) -> Vec<String> {
    let line = |file: ChangedFile| format!("{:?} {} +{} -{}", file.status, file.path, file.additions, file.deletions);
    parse(diff.as_bytes()).unwrap().into_iter().map(line).collect()
}

fn problem(diff: &str) -> String {
    parse(diff.as_bytes()).unwrap_err().problem
}

#[test]
fn lines_are_numbered_on_both_sides() {
    let files = parse(EDIT.as_bytes()).unwrap();
    let lines: Vec<_> = files[0].lines().map(|line| (line.old, line.new, &*line.text)).collect();
    assert_eq!(
        lines,
        [(Some(1), Some(1), "one"), (Some(2), None, "-- two"), (None, Some(2), "++ 2"), (Some(3), Some(3), "three")]
    );
    assert_eq!(hunks(&EDIT[EDIT.find("@@").unwrap()..]).unwrap(), files[0].hunks);
}

#[test]
fn a_diff_reads_the_same_however_it_was_saved() {
    let crlf = EDIT.replace('\n', "\r\n");
    let utf16 = format!("\u{feff}{crlf}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mail = format!("From 1 Mon Sep 17\nSubject: x\n\n- a point\n---\n a.py | 2 +-\n\n{EDIT}-- \n2.47.3\n\n");
    let odd = [EDIT.replace('\n', "\r"), EDIT.replace(".py\n", ".py \n"), EDIT.replace("-1,3 +1,3", "-0,3 +0,3")];
    odd.iter().for_each(|saved| assert_eq!(parse(saved.as_bytes()), parse(EDIT.as_bytes())));
    for saved in [format!("\u{feff}{EDIT}").into(), crlf.into(), utf16, EDIT.trim_end().into(), mail.into_bytes()] {
        assert_eq!(parse(&saved), parse(EDIT.as_bytes()));
    }
}

#[test]
fn line_ends_of_the_file_are_kept() {
    let files = parse(b"--- a\n+++ a\n@@ -1 +1 @@\n-x\n\\ No newline at end of file\n+x\r\n").unwrap();
    assert_eq!(files[0].lines().map(|line| line.end).collect::<Vec<_>>(), [LineEnd::Missing, LineEnd::Crlf]);
}

#[test]
fn files_without_hunks_are_named() {
    let diff = "diff --git \"a/\\303\\201 \\\"b\" \"b/\\303\\201 \\\"b\"\nold mode 100644\nnew mode 100755\n\
                diff --git a/x b/y b/x b/y\nnew file mode 100644\nindex 0000000..e69de29\n\
                diff --git a/old b/new\nsimilarity index 100%\nrename from old\nrename to new\n\
                diff --git i/a.gz w/a.gz\nindex 1..2 100644\nGIT binary patch\nliteral 1\nIcmZPo000310RR91\n\n";
    assert_eq!(
        summary(diff),
        ["Modified Á \"b +0 -0", "Added x b/y +0 -0", "Renamed new +0 -0", "Modified a.gz +0 -0"]
    );
}

#[test]
fn plain_diffs_lose_only_the_folder_that_tells_the_sides_apart() {
    let diff = "--- src/a.c.orig\t2026-01-01\n+++ src/a.c\t2026-01-02\n@@ -1 +1 @@\n-a\n+b\n\
                diff -ruN v1/b.c v2/b.c\n--- v1/b.c\t1970-01-01 00:00:00\n+++ v2/b.c\t2026-01-02\n@@ -0,0 +1 @@\n+b\n";
    assert_eq!(summary(diff), ["Modified src/a.c +1 -1", "Added b.c +1 -0"]);
}

#[test]
fn a_diff_cut_after_any_line_is_an_error() {
    for (at, _) in EDIT.trim_end().match_indices('\n') {
        assert!(parse(&EDIT.as_bytes()[..=at]).is_err(), "{}", &EDIT[..=at]);
    }
}

#[test]
fn what_cannot_be_read_in_full_is_an_error() {
    assert!(problem("<html>Sign in</html>").contains("not a unified diff"));
    assert!(problem("diff --cc a.py\n").contains("combined"));
    assert!(problem(&format!("{EDIT}+one more\n")).contains("belongs to no hunk"));
    assert!(problem(&format!("{EDIT}{EDIT}")).contains("changed twice"));
    assert!(problem(&EDIT.replace("a.py", "../a.py")).contains("not a path inside"));
    assert!(problem(&format!("{EDIT}@@ -3 +9 @@\n-a\n+b\n")).contains("starts before the end"));
    assert!(problem(&EDIT.replace("index", "\u{1b}[1mindex")).contains("coloured"));
    assert!(problem(&EDIT.replace("@@ -1,3 +1,3 @@ def f", "@@\u{a0}-1,3\u{a0}+1,3\u{a0}@@")).contains("no-break"));
    assert!(problem(&EDIT.replace("-1,3", "-4294967295,3")).contains("malformed"));
}
