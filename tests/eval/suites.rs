//! Suites: written and public.

use super::*;
use crate::support::{Forge, github};

const BROKEN: &str = "pub fn pages(items: usize) -> usize {\n    items / 10\n}\n";
const MENDED: &str = "pub fn pages(items: usize) -> usize {\n    // Giveaway: round up.\n    items.div_ceil(10)\n}\n\n\
                      #[cfg(test)]\nmod tests {\n    #[test]\n    fn giveaway() {}\n}\n";

fn quoting(quote: &'static str) -> Model {
    Model::start(move |asked| match asked.step.ends_with("judge") {
        true => answer(json!({"reason": "So.", "same": asked.text().contains("Rounds down")})),
        false => {
            answer(json!({"findings": [{"severity": "error", "message": "Wrong.", "path": "lib.rs", "quote": quote}]}))
        }
    })
}

#[test]
fn the_public_benchmarks_are_read_as_suites() {
    let repository = Sandbox::branch(&[("lib.rs", MENDED)], &[("lib.rs", BROKEN)]);
    // The base has moved on since the branch left it.
    repository.git(&["checkout", "-q", "main"]);
    repository.commit("Later", &[("later.rs", "fn later() {}\n")]).git(&["checkout", "-q", "feature"]);
    let [base, head] = ["main", "feature"].map(|name| repository.git(&["rev-parse", name]));
    let source = format!("url.file://{}.insteadOf", repository.dir().display());
    let forge = github(repository);
    let model = quoting("items / 10");
    let url = forge.url();
    let repo = format!("{}/{}", forge.site(), forge.path);
    let sandbox = forge.log_in(Sandbox::new().model(&model));
    sandbox.git(&["config", "--global", &source, &repo]);

    let note = |side| json!({"path": "lib.rs", "side": side, "from_line": 2, "to_line": 2, "note": "Rounds down."});
    let aacr = json!([{"githubPrUrl": url, "source_commit": base, "target_commit": head, "comments": [note("left"), note("right")]}]);
    sandbox.write("aacr/positive_samples.json", aacr.to_string()).write("aacr/negative_samples.json", aacr.to_string());
    let finding =
        |line, label| json!({"file": "lib.rs", "start_line": line, "end_line": line, "message": "So.", "tp_fp": label});
    let pr = json!({"repo": repo, "pr_number": 7, "base": base, "head": head});
    sandbox.write("golden/one.json", json!({"pr": pr, "findings": [finding(2, "tp"), finding(1, "fp")]}).to_string());
    let comments = ["Rounds down.", "Has no test."].map(|comment| json!({"comment": comment, "severity": "High"}));
    sandbox.write("martian.json", json!([{"pr_title": "Page", "url": url, "comments": comments}]).to_string());

    for (words, defects) in [(&["aacr"][..], 2), (&["golden"], 1), (&["martian.json", "--judge"], 2)] {
        let results = sandbox.moot(&[&["eval"], words, &["plain", "--format", "json"]].concat()).exits(0).json();
        let score = &results["scores"][0];
        let case = &results["reviews"][0]["case"];
        assert_eq!(json!([score["found"], score["defects"], case]), json!([1, defects, "shop-7"]), "{words:?}");
    }
    assert!(model.asked().iter().all(|asked| !asked.text().contains("later")));
    sandbox.moot(&["eval", "martian.json", "plain"]).exits(2).prints_error("add --judge");
    sandbox.moot(&["eval", "aacr/negative_samples.json", "plain"]).exits(2).prints_error("wrong comments");
}

#[test]
fn mistakes_are_named_before_any_model_is_asked() {
    let model = always_right();
    let sandbox = suite(&model, &["bad-1"]);
    let good = sandbox.read("suite/suite.json");
    for (text, complaint) in [
        (good.replace("places", "place"), "unknown field `place`"),
        (good.replace(":5", ":50"), "`app.py:50`, which is no place"),
        (good.replace("app.py", "ap.py"), "`ap.py:5`, which is no place"),
        (good.replace("bad-1", "bad-2"), "`bad-2` has no change"),
        (good.replace("bad-1", "../suite"), "needs a name"),
        (r#"{"cases": []}"#.into(), "no cases"),
        ("{".into(), "line 1"),
    ] {
        sandbox.write("suite/suite.json", text).moot(&["eval", "suite", "plain"]).exits(2).prints_error(complaint);
    }
    sandbox.write("suite/suite.json", format!("\u{feff}{}", good.replace(',', ",\r\n\t")));
    let silent = sandbox.workflow("workflow silent { print Hello }");
    for (words, complaint) in [
        (&["nowhere", "plain"][..], "cannot read the suite"),
        (&["suite", "plain", "plian"], "did you mean `plain`"),
        (&["suite", "plain", "plain"], "given twice"),
        (&["suite", "plain 'open"], "close every quote"),
        (&["suite", "plain", &silent], "yields no findings"),
        (&["suite", "plain", "--case", "bad-7"], "no case matches"),
    ] {
        sandbox.moot(&[&["eval"], words].concat()).exits(2).prints_error(complaint);
    }
    assert!(model.asked().is_empty());
    assert_eq!(evaluate(&sandbox, &["plain"])["scores"][0]["found"], 1);
}
