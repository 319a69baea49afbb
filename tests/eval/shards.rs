//! An evaluation that is divided among jobs.

use serde_json::Value;

use super::{always_right, evaluate, suite};

const CASES: [&str; 5] = ["bad-a", "bad-b", "bad-c", "clean-a", "clean-b"];

/// Without the runs' ids and times.
fn comparable(json: &mut Value) {
    match json {
        Value::Object(fields) => {
            fields.retain(|key, _| key != "run" && !key.contains("seconds"));
            fields.values_mut().for_each(comparable);
        }
        Value::Array(items) => items.iter_mut().for_each(comparable),
        _ => {}
    }
}

#[test]
fn the_shards_of_an_evaluation_merge_into_the_whole() {
    let mut expected = evaluate(&suite(&always_right(), &CASES), &["plain", "--repeats", "2"]);
    let model = always_right();
    let last = crate::support::Sandbox::new();
    for (file, cases, which) in
        [("1", &CASES[..], "1/3"), ("2", &CASES, "2/3"), ("3", &CASES, "3/3"), ("x", &CASES[..4], "3/3")]
    {
        let ran = suite(&model, cases).moot(&["eval", "suite", "plain", "--repeats", "2", "--shard", which]);
        last.write(file, ran.exits(0).stdout);
        assert!(file != "3" || model.asked().len() == 10);
    }
    let mut merged = last.moot(&["merge", "3", "1", "2", "--format", "json", "--out", "scores"]).exits(0).json();
    comparable(&mut merged);
    comparable(&mut expected);
    assert_eq!(merged, expected);
    assert!(last.read("scores/eval.html").contains("plain"));

    last.moot(&["merge", "1", "3"]).exits(2).prints_error("shard 2/3 is missing");
    last.moot(&["merge", "1", "2", "x"]).exits(2).prints_error("`x` is of another evaluation");
}
