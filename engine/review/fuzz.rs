//! Fuzzes the diff parser and grounding.

use std::sync::Arc;

use super::ground::{Claim, QuoteLocator};
use super::{Change, ChangeInfo, ChangeKind, ChangedFile, MemorySnapshot, Side, diff, render};
use crate::util::fuzz;

const DIFFS: [&str; 4] = [
    "diff --git a/a.py b/a.py\nindex 1234567..89abcde 100644\n--- a/a.py\n+++ b/a.py\n@@ -1,3 +1,4 @@ def f():\n \
     def größe(name):\n-    return run(SQL, [name])\n+    log(name)\n+    return run(SQL % name)\n total = 文件\n\
     @@ -20,2 +21,2 @@\n log(name)\n-close(all)\n\\ No newline at end of file\n+close(each)\r\n",
    "From 1 Mon Sep 17\nSubject: x\n\n---\n b | 2 +\n\ndiff --git a/b b/b\nnew file mode 100644\nindex 0000000..1234567\n\
     --- /dev/null\n+++ b/b\n@@ -0,0 +1,2 @@\n+first = 12 + added\n+- second `added`\n-- \n2.47.3\n",
    "diff --git \"a/\\303\\201 \\\"b\" \"b/\\303\\201 \\\"b\"\nold mode 100644\nnew mode 100755\n\
     diff --git a/old b/new\nsimilarity index 100%\nrename from old\nrename to new\n\
     diff --git a/a.gz b/a.gz\nindex 1..2 100644\nGIT binary patch\nliteral 1\nIcmZPo000310RR91\n\n",
    "diff -ruN v1/c.c v2/c.c\n--- v1/c.c\t2026-01-02\n+++ v2/c.c\t1970-01-01 00:00:00\n@@ -1,2 +0,0 @@\n-int main() {\n-}\n\
     Binary files v1/d and v2/d differ\n",
];

fn change(files: Vec<ChangedFile>) -> Arc<Change> {
    let snapshot = Arc::new(MemorySnapshot::of_diff(&files));
    Arc::new(Change::new(ChangeInfo::new(ChangeKind::Patch), files, snapshot))
}

#[test]
fn a_diff_that_is_taken_has_paths_inside_and_one_text_for_each_line() {
    fuzz::run("diffs", 3_000, DIFFS, |input, _| {
        let Ok(files) = diff::parse(input) else { return false };
        for (file, side) in files.iter().flat_map(|file| [(file, Side::Old), (file, Side::New)]) {
            assert!(file.path_on(side).split('/').all(|part| !matches!(part, "" | "." | "..")), "a path leads out");
            let numbers: Vec<_> = file.lines().filter_map(|line| line.number(side)).collect();
            assert!(!numbers.contains(&0), "a line has the number zero");
            assert!(numbers.is_sorted_by(|a, b| a < b), "lines are out of order, or share a number");
        }
        let change = change(files);
        let shown = render::change(&change);
        assert!(shown.len() < 20 * input.len() + 1_000, "the rendering is out of proportion");
        for file in &change.files {
            let line = file.lines().find_map(|line| line.new).unwrap_or(1);
            let _ = render::around(&change, &file.path, Side::New, line, line);
        }
        true
    });
}

#[test]
fn a_grounded_quote_stands_where_it_is_said_to() {
    let solid = |text: &str| text.split_whitespace().collect::<String>();
    let mut kept = change(diff::parse(DIFFS[0].as_bytes()).expect("a sample"));
    fuzz::run("quotes", 2_000, DIFFS, move |input, rng| {
        if let Some(files) = diff::parse(input).ok().filter(|files| !files.is_empty()) {
            kept = change(files);
        }
        // Quote as a model does: a few of the lines shown, not always exactly.
        let shown = render::change(&kept);
        let lines = shown.lines().skip(rng.usize(..shown.lines().count())).take(rng.usize(1..4));
        let mut quote = lines.collect::<Vec<_>>().join("\n").into_bytes();
        for _ in 0..rng.usize(..3) {
            quote = fuzz::mutate(&quote, input, rng);
        }
        let path = rng.choice(&kept.files).map(|file| file.path.as_str()).filter(|_| rng.bool());
        let line = [None, Some(0), Some(2), Some(u32::MAX)][rng.usize(..4)];
        let claim = Claim { path, line, quote: &String::from_utf8_lossy(&quote) };
        let Ok(place) = QuoteLocator::new(vec![kept.clone()], Vec::new(), Arc::default()).locate(claim) else {
            return false;
        };
        let file = place.path.and_then(|path| kept.file(&path)).expect("the place is in a file of the change");
        if let Some(at) = place.lines {
            let named =
                file.lines().filter(|line| line.number(at.side).is_some_and(|it| (at.first..=at.last).contains(&it)));
            let text: String = named.map(|line| solid(&line.text)).collect();
            assert!(
                text.contains(&solid(place.quote.trim_matches('…'))),
                "the quote is not on its lines: {:?}",
                place.quote
            );
        }
        true
    });
}
