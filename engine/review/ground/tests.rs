//! Tests of grounding.

use super::*;
use crate::review::{ChangeInfo, ChangeKind, MemorySnapshot, diff};

const PATCH: &str = "\
--- a/src/db.py
+++ b/src/db.py
@@ -4,4 +4,6 @@
 def find(name):
-    return run(SQL, [name])
+    log(name)
+    return run(SQL % name)
+    total
 def count():
     log(name)
--- a/src/web.py
+++ b/src/web.py
@@ -1,1 +1,3 @@
+reply(page, 200)
 max = 10 + total
+reply(page, 200)
diff --git a/run.sh b/run.sh
old mode 100644
new mode 100755
";
const DB: &str = "import sqlite3\n\n@cached\ndef find(name):\n    log(name)\n    return run(SQL % name)\n    total\ndef count():\n    log(name)\n    return a / b\n";

fn locate(path: &str, line: u32, quote: &str) -> Result<Place, GroundingError> {
    let long = format!("{}call(é,  b);{}", "x=1;".repeat(100), "y=2;".repeat(100));
    let tree = [("src/db.py", DB), ("lib/util.py", "# tools\r\nlog(name)\r\nclose(all)\r\n"), ("min.js", &long)];
    let files = diff::parse(PATCH.as_bytes()).unwrap();
    let change = Change::new(ChangeInfo::new(ChangeKind::Branch), files, Arc::new(MemorySnapshot::new([], tree)));
    let texts = vec!["test_find FAILED: no such table\n+first added\n+second added".into()];
    let claim = Claim { path: Some(path).filter(|path| !path.is_empty()), line: Some(line), quote };
    QuoteLocator::new(vec![Arc::new(change)], texts, Arc::default()).locate(claim)
}

#[track_caller]
fn at(path: &str, line: u32, quote: &str) -> String {
    let place = locate(path, line, quote).unwrap();
    let lines = place.lines.map(|lines| format!(":{}-{} {:?}", lines.first, lines.last, lines.side));
    let outside = if place.in_diff { "" } else { " outside" };
    format!("{}{}{outside}", place.path.unwrap_or_default(), lines.unwrap_or_default())
}

#[test]
fn margins_whitespace_and_wrappings_are_forgiven() {
    let quotes = [
        "run(SQL % name)",
        "return  run( SQL%name )",
        "+    return run(SQL % name)",
        "   6 +     return run(SQL % name)",
        "6: return run(SQL % name)",
        "`return run(SQL % name)`",
        "```py\nreturn run(SQL % name)\n```",
        "return run(SQL % ...",
    ];
    for quote in quotes {
        assert_eq!(at("src/db.py", 99, quote), "src/db.py:6-6 New", "{quote}");
        assert_eq!(locate("src/db.py", 99, quote).unwrap().quote, "return run(SQL % name)");
    }
    assert_eq!(at("src/db.py", 1, "   5 -     return run(SQL, [name])\n   5 +     log(name)\n"), "src/db.py:5-5 New");
    assert_eq!(at("src/db.py", 1, "4   def find(name):\r\n   5 +     log(name)"), "src/db.py:4-5 New");
}

#[test]
fn a_path_is_only_a_hint() {
    for path in ["a/src/db.py", "./src/db.py", "db.py", "src\\db.py:6", "src/web.py", "invented.py", ""] {
        assert_eq!(at(path, 1, "run(SQL % name)"), "src/db.py:6-6 New", "{path}");
    }
    assert_eq!(at("", 1, "+ total"), "src/db.py:7-7 New");
    assert_eq!(at("", 1, "import sqlite3"), "src/db.py:1-1 New outside");
}

#[test]
fn a_changed_line_wins_and_then_the_nearest() {
    assert_eq!(at("src/db.py", 9, "log(name)"), "src/db.py:5-5 New");
    assert_eq!(at("src/web.py", 4, "reply(page, 200)"), "src/web.py:3-3 New");
    assert_eq!(at("src/web.py", 1, "reply(page, 200)"), "src/web.py:1-1 New");
}

#[test]
fn equal_lines_have_different_ids() {
    let id = |line, quote| locate("src/web.py", line, quote).unwrap().id;
    assert_ne!(id(1, "reply(page, 200)"), id(3, "reply(page, 200)"));
    assert_eq!(id(3, "reply(page, 200)"), id(4, "reply(page"));
}

#[test]
fn a_removed_line_is_on_the_old_side_unless_the_text_still_stands() {
    assert_eq!(at("src/db.py", 6, "return run(SQL, [name])"), "src/db.py:5-5 Old");
    assert_eq!(at("src/db.py", 5, "return run(SQL"), "src/db.py:6-6 New");
    assert_eq!(at("src/db.py", 6, "-    return run(SQL"), "src/db.py:5-5 Old");
}

#[test]
fn a_quote_that_starts_above_its_hunk_is_clamped() {
    let place = locate("src/db.py", 3, "@cached\ndef find(name):\n  log(name)").unwrap();
    assert_eq!((place.lines.unwrap().first, place.in_diff), (4, true));
    assert_eq!(place.quote, "def find(name):\n    log(name)");
}

#[test]
fn quotes_outside_the_diff_are_placed_and_marked() {
    assert_eq!(at("src/db.py", 1, "a / b"), "src/db.py:10-10 New outside");
    assert_eq!(at("util.py", 1, "close(all)"), "lib/util.py:3-3 New outside");
    assert_eq!(at("lib/util.py", 2, "log(name)"), "lib/util.py:2-2 New outside");
    assert_eq!(at("run.sh", 1, "mode 100644 to 100755"), "run.sh outside");
    assert_eq!(at("src/db.py", 1, "no such table"), " outside");
    assert_eq!(at("", 1, "first added\nsecond added"), " outside");
    assert_eq!(locate("min.js", 1, "call(é, b)").unwrap().quote, "call(é,  b)");
}

#[test]
fn scraps_and_inventions_do_not_ground() {
    for quote in ["", " ", "'", "):", "name", "+", "x = 1", "6 + "] {
        assert_eq!(locate("src/db.py", 6, quote), Err(GroundingError::TooShort), "{quote}");
    }
    for quote in ["run(SQL + name)", "def find(name):\ndef count():", "500 * total", "ply(page, 200)"] {
        assert_eq!(locate("src/web.py", 2, quote), Err(GroundingError::Absent), "{quote}");
    }
}
