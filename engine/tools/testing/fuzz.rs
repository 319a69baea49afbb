//! Fuzzes the loading of test files. They are checked against their workflow, but not run.

use std::fs;

use crate::runtime::app::Error;
use crate::util::fuzz;

#[test]
fn mistakes_lie_inside_a_test_file() {
    let folder = tempfile::tempdir().expect("a folder");
    let workflow = fuzz::files(&["tests/docs"], "stand-in.kdl").concat();
    fs::write(folder.path().join("w.kdl"), workflow).expect("a file");
    let own = "base a.py \"one\\n\"\nhead a.py \"two\\n\"\ntest \"it is clean\" {\n    agent read\n}\n";
    let bodies = fuzz::examples("```kdl test-body\n").into_iter().map(|body| format!("test body {{\n{body}}}\n"));
    let shipped = fuzz::files(&["examples"], ".test.kdl").into_iter().chain(bodies);
    let of_ours =
        |text: String| text.split_inclusive('\n').filter(|line| !line.starts_with("workflow ")).collect::<String>();
    let samples = shipped.map(of_ours).chain([own.into(), "test empty {\n}\n".into()]);
    fuzz::run("tests", 200, samples, move |input, _| {
        let file = folder.path().join("w.test.kdl");
        fs::write(&file, input).expect("a file");
        let loaded = super::load([file]);
        if let Err(Error::Diagnostics(errors)) = &loaded {
            for error in errors.iter().take(10) {
                assert!(error.span.source.text.get(error.span.range.clone()).is_some(), "a span lies outside");
                assert!(!error.render(false).contains("parser gave up"), "the parser panicked");
            }
        }
        loaded.is_ok()
    });
}
