//! The command line that a workflow declares, and the options of `run` among it.

use serde_json::{Value, json};

use super::{printed, result, run, workflow};
use crate::support::Sandbox;

const TOOL: &str = r#"
    flag loud help="Say more"
    flag limit int default=5 min=1 max=9 env=TOOL_LIMIT help="How many"
    alias ship "fix --push"
    print shared
    command review default=#true about="Look at it" { arg target default=branch help="What"; result args=$args }
    command fix about="Mend it" { flag push; flag model; arg paths "[string]"; result args=$args }"#;

fn args(words: &[&str]) -> Value {
    result(TOOL, words)["args"].take()
}

#[test]
fn the_first_word_picks_a_command_or_else_the_default_one_runs() {
    assert_eq!(args(&[]), json!({"loud": false, "limit": 5, "target": "branch"}));
    assert_eq!(args(&["staged", "--loud"]), json!({"loud": true, "limit": 5, "target": "staged"}));
    assert_eq!(args(&["review", "fix"])["target"], "fix");
    assert_eq!(args(&["--limit", "2", "fix", "a", "b"])["paths"], json!(["a", "b"]));
    assert_eq!(printed(TOOL, &["fix"]), "shared\n");
}

#[test]
fn a_flag_with_optional_values_takes_only_the_words_that_fit() {
    let tool = r#"flag fix "[string]?" optional-values="[0-9a-f]+"; arg target "[string]"; result $args"#;
    let cases: [(&[&str], Value, Value); 5] = [
        (&["local"], json!(null), json!(["local"])),
        (&["--fix"], json!([]), json!([])),
        (&["--fix", "local"], json!([]), json!(["local"])),
        (&["--fix", "a1", "b2,c3", "local", "d4"], json!(["a1", "b2", "c3"]), json!(["local", "d4"])),
        (&["--fix=xyz", "a1"], json!(["xyz"]), json!(["a1"])),
    ];
    for (words, fix, target) in cases {
        assert_eq!(result(tool, words)["args"], json!({"fix": fix, "target": target}), "{words:?}");
    }
    run(r#"flag fix optional-values="a""#, &[]).exits(2).prints_error("an optional list");
    run(r#"flag fix "[string]?" optional-values="[a""#, &[]).exits(2).prints_error("no regular expression");
}

#[test]
fn an_alias_expands_in_place() {
    assert_eq!(args(&["ship", "a"]), args(&["fix", "--push", "a"]));
}

#[test]
fn without_a_default_a_command_must_be_named() {
    run("command review; command fix", &[]).exits(2).prints_error("one of `review`, `fix`");
    run("command review; command fix", &["reveiw"]).exits(2).prints_error("did you mean `review`?");
    run("command review; command fix", &["--help"]).exits(0).prints("<COMMAND>");
}

#[test]
fn help_is_generated() {
    let sandbox = Sandbox::new();
    sandbox.write(".moot/tool.kdl", format!("workflow tool about=\"A tool\" {{{TOOL}\n}}"));
    insta::assert_snapshot!(sandbox.moot(&["run", "tool", "--help"]).exits(0).stdout, @r"
    A tool

    Usage: moot run tool [review] [OPTIONS] [TARGET]

    Arguments:
      [TARGET]  What [default: branch]

    Options:
          --loud           Say more
          --limit <LIMIT>  How many [default: 5] [env: TOOL_LIMIT]
      -h, --help           Print help

    Commands:
      review  Look at it [default]
      fix     Mend it
      ship    The same as `fix --push`

    The options of `moot run` may stand anywhere: see `moot run --help`.
    ");
    sandbox.moot(&["run", "tool", "fix", "-h"]).exits(0).prints("Mend it").prints("--push");
    sandbox.moot(&["run", "--help"]).exits(0).prints("--fail-on");
    sandbox.moot(&["run", "tol"]).exits(2).prints_error("did you mean `tool`?");
}

#[test]
fn words_are_read_by_type() {
    let steps = r#"
        flag ratio number; flag mode { one-of fast slow }; flag only "[string]"; flag verify default=#true
        arg count int
        result args=$args"#;
    let words = ["-3", "--ratio=0.5", "--mode", "FAST", "--only", "a,*.{b,c}", "--only=d", "--no-verify"];
    let expected = json!({"ratio": 0.5, "mode": "fast", "only": ["a", "*.{b,c}", "d"], "verify": false, "count": -3});
    assert_eq!(result(steps, &words)["args"], expected);
    run(steps, &[]).exits(2).prints_error("<COUNT> is missing");
    run(steps, &["many"]).exits(2).prints_error("expected a whole number");
    run(steps, &["1", "--mode", "fsat"]).exits(2).prints_error("did you mean `fast`?");
    run(steps, &["1", "--ratoi", "1"]).exits(2).prints_error("--ratio");
    run(TOOL, &["--limit", "10"]).exits(2).prints_error("the most is 9");
    run(TOOL, &["--push"]).exits(2).prints_error("--push");
}

#[test]
fn options_stand_anywhere() {
    let sandbox = Sandbox::new();
    sandbox.write("sub/tool.kdl", workflow(TOOL));
    for line in [
        "-C sub --format json tool.kdl fix a",
        "tool.kdl --format=json fix -j2 a -C sub",
        "tool.kdl fix a -Csub --format json",
    ] {
        let words: Vec<&str> = ["run"].into_iter().chain(line.split(' ')).collect();
        assert_eq!(sandbox.moot(&words).exits(0).json()["result"]["args"]["paths"], json!(["a"]), "{line}");
    }
    assert_eq!(printed("arg word; print $args.word", &["--", "--format"]), "--format\n");
    run(TOOL, &["--jobs", "0"]).exits(2).prints_error("--jobs");
    run(TOOL, &["--fromat", "json"]).exits(2).prints_error("--format");
}

#[test]
fn after_the_workflows_name_its_own_flag_wins() {
    let sandbox = Sandbox::new();
    let path = sandbox.workflow(&workflow("flag format string; print $args.format"));
    assert_eq!(
        sandbox.moot(&["run", "--format", "json", &path, "--format", "wide"]).exits(0).json()["output"],
        "wide\n"
    );
}

#[test]
fn another_commands_flag_hides_no_option() {
    assert_eq!(args(&["fix", "--model"])["model"], true);
    assert_eq!(args(&["review", "--model", "openai/other"])["target"], "branch");
}

#[test]
fn a_default_comes_from_the_environment_then_the_repository_then_the_user() {
    let read = |sandbox: &Sandbox, words: &[&str], key: &str| {
        sandbox.run_json(&workflow(TOOL), words).exits(0).json()["result"]["args"][key].take()
    };
    let sandbox = Sandbox::new().configured("workflow test { limit 1; loud #true }");
    assert_eq!(read(&sandbox, &[], "limit"), 1);
    assert_eq!([read(&sandbox, &[], "loud"), read(&sandbox, &["--no-loud"], "loud")], [true, false]);
    sandbox.write(".moot/config.kdl", "workflow test { limit 2 }");
    assert_eq!(read(&sandbox, &[], "limit"), 2);
    let sandbox = sandbox.env("TOOL_LIMIT", "3");
    assert_eq!([read(&sandbox, &[], "limit"), read(&sandbox, &["--limit", "4"], "limit")], [3, 4]);
}

#[test]
fn a_wrong_default_is_pointed_at() {
    let ran = Sandbox::new().configured("workflow test {\nlimit 99\nluod\n}").run(&workflow(TOOL), &[]).exits(2);
    ran.prints_error("config.kdl:2:1").prints_error("the most is 9").prints_error("did you mean `loud`?");
    Sandbox::new().env("TOOL_LIMIT", "x").run(&workflow(TOOL), &[]).exits(2).prints_error("it comes from TOOL_LIMIT");
}
