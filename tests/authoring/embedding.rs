//! The library, in this process and as the program in `examples/embed`.

use std::error::Error;
use std::path::Path;

use moot::{Action, Context, Effect};

use super::*;
use crate::support::{RunResult, skip};

const OWNERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/embed/owners.kdl");

/// `None`, with a message, where only this test's target was built.
fn example() -> Option<impl Fn(&Sandbox, &[&str]) -> RunResult> {
    let name = format!("examples/embed{}", std::env::consts::EXE_SUFFIX);
    let path = Path::new(env!("CARGO_BIN_EXE_moot")).with_file_name(name);
    if !path.exists() {
        skip("the example is not built; run `cargo test` with no target");
        return None;
    }
    Some(move |sandbox: &Sandbox, words: &[&str]| {
        RunResult::from(sandbox.program(path.to_str().unwrap()).args(words).output().unwrap())
    })
}

#[test]
fn every_command_knows_a_registered_action() {
    let Some(embed) = example() else { return };
    let sandbox = shop();
    sandbox.write("OWNERS", "app billing\n");
    embed(&sandbox, &["lint", OWNERS]).exits(0);
    embed(&sandbox, &["test", &OWNERS.replace(".kdl", ".test.kdl")]).exits(0).prints("2 tests passed");
    embed(&sandbox, &["run", OWNERS]).exits(0).prints("Ask: billing");
    sandbox.moot(&["lint", OWNERS]).exits(1).prints_error("unknown action `app.owners`");

    let misspelt = sandbox.workflow("workflow w { action a app.owners pahts=x; print $a.taems }");
    embed(&sandbox, &["lint", &misspelt])
        .exits(1)
        .prints_error("did you mean `paths`?")
        .prints_error("did you mean `teams`?");
}

#[test]
fn a_program_gets_the_report_of_a_run_however_it_ends() {
    let Some(embed) = example() else { return };
    let sandbox = shop();
    embed(&sandbox, &["who"]).exits(4).prints_error("cannot read OWNERS");
    sandbox.write("OWNERS", "app billing\n");
    embed(&sandbox, &["who"]).exits(1).prints("Ask: billing").prints("Nobody owns: notes.txt");
    sandbox.write("OWNERS", "app billing\nnotes docs\n");
    embed(&sandbox, &["who"]).exits(0).prints("Ask: billing, docs");
}

/// Registers an action that yields what `$run` makes of its input.
macro_rules! register {
    ($name:literal, $effect:ident, $shapes:literal, $run:expr) => {{
        struct Own;
        impl Action for Own {
            const NAME: &str = $name;
            const ABOUT: &str = "";
            const EFFECT: Effect = Effect::$effect;
            const SHAPES: &str = $shapes;
            type Input = Value;
            type Output = Value;

            fn run(&self, input: Value, _: &Context) -> Result<Value, Box<dyn Error + Send + Sync>> {
                let run: fn(Value) -> Value = $run;
                Ok(run(input))
            }
        }
        moot::register(Own)
    }};
}

#[test]
fn an_action_that_cannot_work_is_refused_at_once() {
    register!("app.once", Read, "shape input; shape output", |it| it).unwrap();
    for (refused, why) in [
        (register!("app.once", Read, "shape input; shape output", |it| it), "is registered twice"),
        (register!("git.push", Read, "shape input; shape output", |it| it), "write `app.` and then a name"),
        (register!("app.a", Read, "shape input", |it| it), "lacks a shape"),
        (register!("app.b", Read, "shape input { a strng }; shape output", |it| it), "did you mean `string`?"),
        (register!("app.c", Read, "shape input { on-fail int }; shape output", |it| it), "a property of every step"),
        (register!("app.d", Read, "shape input; shape output { all \"[finding]\" }", |it| it), "yields a `finding`"),
    ] {
        let said = refused.unwrap_err().to_string();
        assert!(said.contains(why), "{said}");
    }
}

/// `moot::run` reads the environment of its process, so the test starts itself again in a sandbox.
#[test]
fn custom_actions_keep_the_rules_of_built_in_ones() {
    const SECRET: &str = "a-value-nobody-may-see";
    if std::env::var("SANDBOX_TOKEN").is_err() {
        let sandbox = Sandbox::new().env("SANDBOX_TOKEN", SECRET);
        let name = std::thread::current();
        let mut again = sandbox.program(std::env::current_exe().unwrap().to_str().unwrap());
        RunResult::from(again.args(["--exact", name.name().unwrap()]).output().unwrap()).exits(0).prints("1 passed");
        return;
    }
    register!("app.post", Publish, "shape input { the-text string }; shape output { leaked bool }", |input| {
        json!({"leaked": input["the_text"].as_str().unwrap().contains(SECRET)})
    })
    .unwrap();
    register!("app.wrong", Read, "shape input; shape output { n int }", |_| json!({"n": "one"})).unwrap();
    register!("app.panics", Read, "shape input; shape output", |_| panic!("broken")).unwrap();
    let run = |steps: &str, words: &[&str]| {
        std::fs::write("w.kdl", format!("workflow w {{ {steps} }}")).unwrap();
        moot::run([&["w.kdl"], words].concat()).map(|report| (report.exit_code(), json!(report)))
    };

    let post = format!("action sent app.post the-text=\"Use {SECRET}\"");
    assert!(run(&post, &[]).unwrap_err().to_string().contains("`confirm`"));
    let asking = format!("confirm go ask=Post {{ {post} }}; result sent=$sent");
    let (code, report) = run(&asking, &[]).unwrap();
    let shown = report["question"]["preview"][0].as_str().unwrap();
    assert!(code == 3 && shown.contains("\"the_text\": \"Use ") && !shown.contains(SECRET), "{report}");
    let (code, report) = run(&asking, &["--yes", "go"]).unwrap();
    assert_eq!((code, &report["result"]["sent"]), (0, &json!({"leaked": false})));

    // From inside another runtime, as a server would call it.
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    for (action, why) in [("app.wrong", "broke its `output` shape"), ("app.panics", "broken")] {
        let (code, report) = runtime.block_on(async { run(&format!("action a {action}"), &[]).unwrap() });
        assert!(code == 4 && report["error"]["message"].as_str().unwrap().contains(why), "{report}");
    }
}
