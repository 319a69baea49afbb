//! `moot lsp`.

mod assist;
mod client;

use std::env;

use client::Client;
use serde_json::{Value, json};

use crate::support::{RunResult, Sandbox, tool_path};

#[test]
fn diagnostics_follow_the_unsaved_buffer_in_utf16_columns() {
    let mut client = Client::new(&[("my flows/é.kdl", "workflow w { print hello }")]);
    client.write("my flows/é.kdl", "workflow w {\r\n    print \"😀é {{ nope }}\"\r\n}");
    assert_eq!(client.errors("my flows/é.kdl"), ["1:18 unknown name `nope`"]);
    client.write("my flows/é.kdl", "\u{feff}workflow w { prnt }");
    assert_eq!(client.errors("my flows/é.kdl"), ["0:14 unknown step `prnt`"]);
    client.write("my flows/é.kdl", "workflow w { print hello }");
    assert!(client.errors("my flows/é.kdl").is_empty());
}

#[test]
fn mistakes_in_imports_and_templates_land_in_their_files() {
    let mut client = Client::new(&[("lib.kdl", "\nshape s { a strin }"), ("t.md", "Hi {{ nope }}")]);
    client.write("w.kdl", "import \"lib.kdl\"\nworkflow w { print file=\"t.md\" }");
    assert!(client.errors("w.kdl").is_empty());
    assert_eq!(client.errors("lib.kdl"), ["1:12 unknown type `strin`"]);
    assert_eq!(client.errors("t.md"), ["0:6 unknown name `nope`"]);

    client.write("t.md", "Hi");
    assert!(client.errors("t.md").is_empty());
    client.tell("textDocument/didClose", json!({ "textDocument": { "uri": client.uri("w.kdl") } }));
    assert!(client.errors("lib.kdl").is_empty());
}

#[test]
fn a_template_is_checked_through_a_workflow_that_is_not_open() {
    let mut client = Client::new(&[
        (".moot/w.kdl", "workflow w { let n 1; print file=\"t.md\" }"),
        (".moot/t.md", "{% include 'parts/u.md' %}"),
        (".moot/parts/u.md", ""),
    ]);
    client.write(".moot/parts/u.md", "{{ n }} {{ m }}");
    assert_eq!(client.errors(".moot/parts/u.md"), ["0:11 unknown name `m`"]);
    client.write("README.md", "{{ m }}");
    assert!(client.errors("README.md").is_empty());
}

#[test]
fn warnings_are_those_of_lint_at_the_configured_level() {
    let text = "persona idle { prompt p }\nworkflow w { let spare 1; result ok=1 }";
    let mut client = Client::new(&[("w.kdl", text), (".moot/config.kdl", "lint { unused-step deny }")]);
    client.write("w.kdl", text);
    let shown: Vec<Value> = client.diagnostics("w.kdl").iter().map(|it| json!([it["code"], it["severity"]])).collect();
    assert_eq!(shown, [json!(["unused-persona", 2]), json!(["unused-step", 1])]);
    client.sandbox.moot(&["lint", "w.kdl"]).prints_error("warning[unused-persona]").prints_error("error[unused-step]");

    client.sandbox.write(".moot/config.kdl", "lint { unused-step allow; unused-persona allow }");
    client.tell("textDocument/didSave", json!({ "textDocument": { "uri": client.uri(".moot/config.kdl") } }));
    assert!(client.diagnostics("w.kdl").is_empty());
}

#[test]
fn a_quick_fix_is_offered_on_the_line_of_its_finding() {
    let mut client = Client::new(&[]);
    client.write("w.kdl", "workflow w {\n    result a=\"😀\" ok=true\n}");
    assert_eq!(client.fixes("w.kdl", 0), json!([]));
    let range = json!({ "start": { "line": 1, "character": 21 }, "end": { "line": 1, "character": 25 } });
    let fixes = client.fixes("w.kdl", 1);
    assert_eq!(fixes[0]["edit"]["changes"][client.uri("w.kdl")], json!([{ "range": range, "newText": "#true" }]));
}

#[test]
fn tests_and_settings_are_not_taken_for_workflows() {
    let mut client = Client::new(&[]);
    for name in ["w.test.kdl", ".moot/config.kdl"] {
        client.write(name, "test a {}");
        assert!(client.errors(name).is_empty());
        client.write(name, "test a {");
        assert_eq!(client.errors(name), ["0:7 this `{` is never closed"]);
    }
}

#[test]
fn formatting_keeps_line_ends_and_leaves_broken_text() {
    let mut client = Client::new(&[]);
    let asked =
        json!({ "textDocument": { "uri": client.uri("w.kdl") }, "options": { "tabSize": 2, "insertSpaces": true } });
    client.write("w.kdl", "a {\r\nb  😀 }");
    let range = json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 1, "character": 7 } });
    let edits = json!([{ "range": range, "newText": "a {\r\n    b 😀\r\n}\r\n" }]);
    assert_eq!(client.ask("textDocument/formatting", asked.clone()), edits);
    client.write("w.kdl", "a  {");
    assert_eq!(client.ask("textDocument/formatting", asked), Value::Null);
}

#[test]
fn a_bad_request_is_refused_and_the_server_goes_on() {
    let mut client = Client::new(&[]);
    assert_eq!(client.try_ask("textDocument/rename", json!({})).response_result.unwrap_err().code, -32601);
    assert_eq!(client.try_ask("textDocument/hover", json!({})).response_result.unwrap_err().code, -32602);
    client.write("w.kdl", "workflow w {}");
    let far = json!({ "textDocument": { "uri": client.uri("w.kdl") }, "position": { "line": 9, "character": 99 } });
    assert_eq!(client.ask("textDocument/hover", far), Value::Null);
    client.ask("shutdown", Value::Null);
    assert_eq!(client.exit(), Some(0));
    assert_eq!(Client::new(&[]).exit(), Some(1));
}

#[test]
fn neovim_works_with_the_documented_setup() {
    let Some(neovim) = tool_path("MOOT_TEST_NEOVIM") else { return };
    let setup = include_str!("../../docs/editors.md").split("```lua\n").nth(1).unwrap().split("```").next().unwrap();
    let sandbox = Sandbox::new();
    sandbox.write("init.lua", setup).write("session.lua", include_str!("session.lua"));
    sandbox.write(".moot/lib.kdl", "\nformation greet { result word=hello }\n");
    sandbox
        .write(".moot/w.kdl", "import \"lib.kdl\"\nworkflow w {\ncall said greet\nprint \"😀 {{ said.wrod }}\"\n}\n");
    let folder = std::path::Path::new(env!("CARGO_BIN_EXE_moot")).parent().unwrap();
    let mut command = sandbox.program(&neovim);
    command.env("PATH", format!("{}:{}", folder.display(), env::var("PATH").unwrap()));
    let output = command.args(["--headless", "-n", "-u", "init.lua", "-l", "session.lua"]).output().unwrap();
    let seen = RunResult::from(output).exits(0).json();
    assert!(seen["underlined"] == "wrod" && seen["completions"] == json!(["word"]), "{seen}");
    assert!(seen["hover"].as_str().unwrap().contains("said: {word}"), "{seen}");
    assert_eq!(seen["definition"], json!(["lib.kdl", 2]));
    let formatted = "import \"lib.kdl\"\nworkflow w {\n    call said greet\n    print \"😀 {{ said.word }}\"\n}\n";
    assert_eq!(sandbox.read(".moot/w.kdl"), formatted);
}
