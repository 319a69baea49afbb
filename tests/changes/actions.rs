//! The actions beside `change.load`.

use serde_json::json;

use super::*;
use crate::support::Model;

#[test]
fn parts_hold_every_line_once_and_each_lists_all_paths() {
    let big: String = (0..20_000).map(|number| format!("  \"key-{number}\": true,\n")).collect();
    let sandbox = Sandbox::branch(&[], &[("a.js", &big), ("z.py", "the_bug()\n")]);
    let head = sandbox.git(&["rev-parse", "--short", "HEAD"]);
    let model = Model::saying("Fine.");
    let steps = "action change change.load
                 action parts change.split change=$change
                 each reads in=$parts as=part { agent read change=$part { prompt \"Review.\" } }";
    run(&sandbox.model(&model), steps).exits(0);

    let texts: Vec<String> = model.asked().iter().map(|asked| asked.text()).collect();
    let count = |needle| texts.iter().map(|text| text.matches(needle).count()).sum::<usize>();
    assert!(texts.len() > 1);
    assert_eq!([count("\": true,"), count("the_bug()"), count("\na.js\nz.py\n")], [20_000, 1, texts.len()]);
    assert_eq!([count("Add the feature"), count(&head)], [0, 0]);
}

#[test]
fn a_split_takes_the_files_and_the_number_of_parts_that_it_is_told() {
    let sandbox = Sandbox::branch(&[], &[("a.py", "x\n"), ("b.py", "x\n"), ("c.py", "x\n"), ("uv.lock", "x\n")]);
    let split = |inputs: &str| {
        let steps = format!(
            "action change change.load
             action parts change.split change=$change {inputs}
             each it in=$parts as=part {{ let paths \"part.files | pluck('path') | join(' ')\" }}"
        );
        value(&sandbox, &steps)
    };
    assert_eq!(split("exclude=\"*.lock\""), json!(["a.py b.py c.py"]));
    assert_eq!(split("parts=2"), json!(["a.py b.py", "c.py uv.lock"]));
    assert_eq!(split("by=file files=\"{{ change.files | where(generated=false) }}\""), json!(["a.py", "b.py", "c.py"]));
    assert_eq!(split("files=\"{{ ['b.py', 'elsewhere.py'] }}\""), json!(["b.py"]));
    assert_eq!(split("files=\"{{ [] }}\""), json!([]));
}

#[test]
fn repo_info_tells_the_checkout_without_its_credentials() {
    let sandbox = feature();
    sandbox.git(&["remote", "add", "origin", "https://me:hunter2@git.example.test/team/sub/app.git"]);
    sandbox.write("lib/new é.py", "x\n").git(&["mv", "a.py", "c.py"]);
    let expected = json!({
        "git": true, "root": sandbox.dir().canonicalize().unwrap(), "main_root": sandbox.dir().canonicalize().unwrap(),
        "branch": "feature",
        "head": sandbox.git(&["rev-parse", "HEAD"]), "default_branch": "main", "dirty": ["a.py", "c.py", "lib/new é.py"],
        "remote": "https://git.example.test/team/sub/app.git", "host": "git.example.test", "owner": "team/sub", "name": "app",
    });
    assert_eq!(value(&sandbox, "action it repo.info dir=lib"), expected);
    for dir in ["../home", "nowhere"] {
        assert_eq!(value(&sandbox, &format!("action it repo.info dir=\"{dir}\""))["git"], false);
    }
}

#[test]
fn files_are_listed_from_the_disk_or_from_a_snapshot() {
    let sandbox = feature();
    sandbox.write(".gitignore", ".plans\n").write(".plans/x/plan.md", "x\n").write("new.py", "x\n");
    let list = |inputs: &str| {
        value(
            &sandbox,
            &format!("action c change.load\naction all files.list {inputs}\nlet it \"all | pluck('path')\""),
        )
    };
    assert_eq!(list(""), json!([".gitignore", "a.py", "lib/b.py", "new.py"]));
    sandbox.write("../elsewhere/c.py", "x\n");
    assert_eq!(list("dir=\"../elsewhere\""), json!(["c.py"]));
    assert_eq!(list("change=$c"), json!(["a.py", "lib/b.py"]));
    assert_eq!(list("paths=\"*.py\" limit=1"), json!(["a.py"]));
    assert_eq!(
        value(&sandbox, "action it files.list paths=\"{{ ['.plans/*/plan.md', 'HEAD'] }}\" ignored=#true"),
        json!([{"path": ".plans/x/plan.md", "dir": ".plans/x", "name": "plan.md"}])
    );
}

#[test]
fn a_file_is_read_from_the_disk_or_from_a_snapshot_and_absence_is_none() {
    let sandbox = feature();
    sandbox.write("a.py", "edited\n");
    let read = |inputs: &str| value(&sandbox, &format!("action c change.load\naction it files.read {inputs}"));
    assert_eq!(read("path=a.py"), "edited\n");
    assert_eq!(read("path=a.py change=$c"), "one\n2\n");
    assert_eq!(read("path=a.py change=$c side=old"), "one\ntwo\n");
    assert_eq!(
        [read("path=\"no/such.py\""), read("path=lib"), read("path=\"../home\" change=$c")],
        [const { Value::Null }; 3]
    );
    run(&sandbox, "action it files.read path=\".git/config\"").exits(2);
}

#[test]
fn callers_are_the_whole_word_uses_that_the_hunks_do_not_show() {
    let library = |rate| format!("def total(items):\n    a = 1\n    b = 2\n    c = 3\n    d = 4\n    return {rate}\n");
    let base =
        [("lib.py", &*library(1)), ("old.py", "def gone():\n    pass\n"), ("app.py", "subtotal()\ntotal(gone())\n")];
    let sandbox = Sandbox::branch(&base, &[("lib.py", &library(2)), ("old.py", ""), ("test.py", "total([])\n")]);
    let in_app = json!({"path": "app.py", "line": 2, "text": "total(gone())"});
    assert_eq!(
        value(&sandbox, "action c change.load\naction it code.callers change=$c"),
        json!({"searched": true, "cut": false, "symbols": [
            {"name": "total", "path": "lib.py", "line": 1, "uses": [in_app], "cut": false},
            {"name": "gone", "path": "old.py", "line": null, "uses": [in_app], "cut": false},
        ]})
    );

    let of_part = |limit| {
        let steps = format!(
            "action c change.load
             action parts change.split change=$c files=lib.py
             each it in=$parts as=part {{ action found code.callers change=$part limit={limit} }}"
        );
        value(&sandbox, &steps)[0].take()
    };
    assert_eq!(of_part(9)["symbols"][0]["uses"][1]["path"], "test.py");
    assert_eq!([&of_part(9)["cut"], &of_part(1)["cut"]], [false, true]);
}

#[test]
fn namesakes_and_words_in_comments_are_no_uses() {
    let cart = |n| {
        let body = format!("        a = 1\n        b = 2\n        c = 3\n        d = 4\n        return {n}\n\n");
        format!("class Cart:\n    def __init__(self):\n{body}    def get(self):\n{body}def total(items):\n{body}")
    };
    let server = |n| format!("package web\n\nfunc (s *Server) Close() int {{\n\treturn {n}\n}}\n");
    let pool = |n| format!("impl<T> Pool<T> {{\n    pub fn new() -> u8 {{\n        {n}\n    }}\n}}\n");
    let local = |n| format!("def test_a():\n    class Box:\n        size = {n}\n\n\n\n\ndef test_b(Box):\n    Box()\n");
    let base = [
        ("test_box.py", &*local(1)),
        ("shop/cart.py", &*cart(1)),
        ("web/server.go", &server(1)),
        ("src/pool.rs", &pool(1)),
        ("README.md", "Call total(items) on a Cart.\n"),
        ("ui/total.js", "total(1)\n"),
        (
            "shop/pay.py",
            "from shop.cart import Cart, total\n# total(items) is slow\n'''\nSee total(items).\n'''\nc = Cart()\nc.get()\n\
             options.get('total(x) is off')\nprint(f'{total([])}')\nlog(order.total)\n",
        ),
        (
            "shop/other.py",
            "class Other:\n    def __init__(self):\n        super().__init__()\ndef total():\n    total()\n",
        ),
        ("shop/report.py", "from shop.other import total\ntotal()\n"),
        ("web/db.go", "package web\n\nfunc (d *DB) Close() {}\n\nfunc f(d *DB) {\n\td.Close()\n}\n"),
        ("cmd/main.go", "package main\n\nfunc f(s *web.Server) {\n\t/* s.Close() */\n\ts.Close()\n}\n"),
        ("src/main.rs", "fn f<'a>(x: &'a u8) {\n    Vec::new(); // Pool::new()\n    Pool::new();\n}\n"),
    ];
    let changed = [
        ("test_box.py", &*local(2)),
        ("shop/cart.py", &*cart(2)),
        ("web/server.go", &server(2)),
        ("src/pool.rs", &pool(2)),
    ];
    let found = value(&Sandbox::branch(&base, &changed), "action c change.load\naction it code.callers change=$c");
    let places = |name: &str| -> Vec<String> {
        let symbol = found["symbols"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
        let uses = symbol["uses"].as_array().unwrap().iter();
        uses.map(|it| format!("{}:{}", it["path"].as_str().unwrap(), it["line"])).collect()
    };
    assert_eq!(places("__init__"), ["shop/pay.py:1", "shop/pay.py:6"]);
    assert_eq!(places("Box"), [""; 0]);
    assert_eq!(places("get"), ["shop/pay.py:7"]);
    assert_eq!(places("total"), ["shop/pay.py:1", "shop/pay.py:9"]);
    assert_eq!(places("Close"), ["cmd/main.go:5"]);
    assert_eq!(places("new"), ["src/main.rs:3"]);
}
