//! Files and names of every sort.

use std::fs::{self, File};

use serde_json::json;

use super::*;
use crate::support::Model;

/// All that a model is sent when it reads this change.
fn shown(sandbox: Sandbox, inputs: &str) -> String {
    let model = Model::saying("Fine.");
    let steps = format!("action change change.load {inputs}\nagent read change=$change {{ prompt \"Review.\" }}");
    run(&sandbox.model(&model), &steps).exits(0);
    model.asked()[0].text()
}

#[test]
fn a_moved_file_is_a_rename_even_before_it_is_staged() {
    let text: String = (0..20).map(|number| format!("line {number}\n")).collect();
    let sandbox = Sandbox::branch(&[("old.py", &text)], &[]);
    fs::remove_file(sandbox.dir().join("old.py")).unwrap();
    let change = load(sandbox.write("new.py", text.replace("line 7", "seven")), "target=local");
    assert_eq!(files(&change), ["renamed new.py +1 -1"]);
    assert_eq!(change["files"][0]["old_path"], "old.py");
    assert_eq!(load(sandbox.commit("Move", &[]), "")["files"], change["files"]);
}

#[test]
fn content_decides_what_is_binary() {
    let sandbox = Sandbox::branch(&[(".gitattributes", "*.rs -diff\n")], &[("a.rs", "fn a() {}\n")]);
    let change = load(sandbox.write("b.gz", b"\x1f\x8b\x08\0\0").commit("Pack", &[]), "");
    assert_eq!(files(&change), ["added a.rs +1 -0", "added b.gz +0 -0"]);
    assert_eq!([&change["files"][0]["binary"], &change["files"][1]["binary"]], [false, true]);
    assert_eq!(change["files"][0]["language"], "rust");
}

#[test]
fn text_is_utf8_or_marked_utf16() {
    let sandbox = feature();
    let utf16: Vec<u8> = "\u{feff}café\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    sandbox.write("bom", "\u{feff}café\n").write("latin1", b"caf\xe9").write("utf16", utf16);
    let change = load(&sandbox, "target=local");
    let first_line = |file: &Value| file["hunks"][0]["lines"][0]["text"].clone();
    assert_eq!(
        change["files"].as_array().unwrap().iter().map(first_line).collect::<Vec<_>>(),
        ["café", "caf\u{fffd}", "café"]
    );
}

#[test]
fn a_change_to_nothing_but_an_invalid_byte_is_a_change() {
    let sandbox = feature();
    sandbox.write("a.py", b"caf\xe9\nna\xefve\n").commit("Latin-1", &[]).write("a.py", b"caf\xe8\nna\xefve\n");
    assert_eq!(files(&load(&sandbox, "target=local")), ["modified a.py +1 -1"]);
}

#[test]
fn a_file_that_is_read_and_written_back_loses_no_invalid_byte() {
    let sandbox = feature();
    let steps = "action old files.read path=a.py\naction new files.write path=a.py text=\"{{ old }}more\"";
    sandbox.write("a.py", b"caf\xe9\n").run(&workflow(steps), &[]).exits(4).prints_error("not UTF-8");
    assert_eq!(fs::read(sandbox.dir().join("a.py")).unwrap(), b"caf\xe9\n");
}

#[test]
fn changes_that_alter_no_visible_text_are_spelt_out() {
    let sandbox =
        Sandbox::branch(&[("crlf", "a\n"), ("end", "a\n"), ("run.sh", "a\n")], &[("crlf", "a\r\n"), ("end", "a")]);
    sandbox.git(&["update-index", "--chmod=+x", "run.sh"]);
    sandbox.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},vendor", "1".repeat(40))]);
    let text = shown(sandbox, "target=staged base=main");
    for expected in [
        "\\ Line ends change from LF to CRLF\n   1 - a\n   1 + a\n",
        "   1 + a\n\\ No newline at end of file\n",
        "=== run.sh (modified, mode 100644 to 100755)\n",
        "=== vendor (added, submodule)\n@@\n   1 + Subproject commit 1111",
    ] {
        assert!(text.contains(expected), "{expected}\n{text}");
    }
}

#[test]
fn a_path_has_one_spelling_everywhere() {
    let path = "café/文件 1.go";
    let sandbox = Sandbox::branch(&[], &[(path, "x\n")]);
    sandbox.write("../x.patch", sandbox.git(&["diff", "main"]));
    for target in ["branch", "workspace", "../x.patch"] {
        let steps = format!(
            "action change change.load target=\"{target}\"
             action listed files.list change=$change
             action text files.read change=$change path=\"{path}\"
             let it \"[change.files | pluck('path') | join, listed | pluck('path') | join, text]\""
        );
        assert_eq!(value(&sandbox, &steps), json!([path, path, "x\n"]));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_may_hold_any_byte() {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = feature();
    sandbox.write(std::ffi::OsStr::from_bytes(b"caf\xe9"), "x\n").write("two\nlines", "x\n");
    assert_eq!(files(&load(&sandbox, "target=local")), ["added caf\\xe9 +1 -0", "added two\nlines +1 -0"]);
    assert!(shown(sandbox, "target=local").contains("=== \"two\\nlines\" (added)"));
}

#[test]
#[cfg(unix)]
fn no_link_is_followed_out_of_the_project() {
    use std::os::unix::fs::symlink;
    for (sandbox, target) in [(feature(), "local"), (feature(), "workspace"), (Sandbox::new(), "workspace")] {
        fs::write(sandbox.home().join("b.py"), "private\n").unwrap();
        let _ = fs::remove_dir_all(sandbox.dir().join("lib"));
        symlink("../home", sandbox.dir().join("lib")).unwrap();
        symlink("../home/b.py", sandbox.dir().join("link")).unwrap();

        for path in ["link", "lib/b.py", "../home/b.py", "../home/absent"] {
            run(&sandbox, &format!("action it files.read path=\"{path}\"")).exits(2).prints_error("outside");
        }
        let text = shown(sandbox, &format!("target={target}"));
        assert!(
            text.contains("=== link (added, symbolic link)\n@@\n   1 + ../home/b.py") && !text.contains("private"),
            "{text}"
        );
    }
}

#[track_caller]
fn assert_one_gap(ran: RunResult, words: &str) -> Value {
    let mut report = ran.exits(0).json();
    assert_eq!(report["status"], "partial");
    let [gap] = &report["gaps"].as_array().unwrap()[..] else { panic!("{report}") };
    assert!(gap["kind"] == "unread" && gap["message"].as_str().unwrap().contains(words), "{gap}");
    report["result"].take()
}

#[test]
fn a_file_over_the_limit_is_a_gap_unless_it_is_left_out() {
    let sandbox = feature();
    File::create(sandbox.dir().join("huge.sql")).unwrap().set_len(129 << 20).unwrap();
    sandbox.write("small.py", "x\n");
    let change =
        assert_one_gap(try_load(&sandbox, "target=local"), "`huge.sql` was not read: it is over the limit of 128 MiB");
    assert_eq!(files(&change), ["added huge.sql +0 -0", "added small.py +1 -0"]);
    assert_eq!(files(&load(&sandbox, "target=local exclude=\"*.sql\"")), ["added small.py +1 -0"]);
}

#[test]
fn a_missing_blob_is_a_gap() {
    let sandbox = Sandbox::branch(&[("gone.py", "gone\n")], &[]);
    sandbox.git(&["rm", "-q", "gone.py"]);
    let id = sandbox.commit("Swap", &[("lost.py", "lost\n")]).git(&["rev-parse", "HEAD:lost.py"]);
    fs::remove_file(sandbox.dir().join(".git/objects").join(&id[..2]).join(&id[2..])).unwrap();
    let change = assert_one_gap(try_load(&sandbox, ""), "`lost.py` was not read");
    assert_eq!(files(&change), ["deleted gone.py +0 -1", "added lost.py +0 -0"]);
}

#[test]
fn a_conflict_is_a_gap_in_the_index_and_text_in_the_working_tree() {
    let sandbox = feature();
    sandbox.git(&["checkout", "-q", "main"]);
    sandbox.commit("Clash", &[("a.py", "one\nII\n")]).program("git").args(["merge", "feature"]).output().unwrap();
    assert_one_gap(try_load(&sandbox, "target=staged"), "unresolved conflict");
    assert_eq!(files(&load(&sandbox, "target=local")), ["modified a.py +4 -0"]);
}

#[test]
fn the_model_is_told_the_date_and_its_answer_stays_cached_on_the_next_day() {
    let model = Model::saying("Fine.");
    let steps = "action change change.load\nagent read change=$change { prompt \"Review.\" }";
    // These zones are 26 hours apart, so never on the same day.
    let sandbox = feature().model(&model).env("TZ", "<-12>12");
    run(&sandbox, steps).exits(0);
    let report = run(&sandbox.env("TZ", "<+14>-14"), steps).exits(0).json();
    let [asked] = &model.asked()[..] else { panic!("{report}") };
    assert!(asked.text().contains("Review.\n\nToday's date is 20"), "{}", asked.text());
}
