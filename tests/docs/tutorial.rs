//! The tutorial, followed from top to bottom.

use regex::Regex;
use serde_json::json;

use super::{Block, Page, shell};
use crate::support::{Model, Sandbox, answer};

/// Applies a `diff PATH` block, which has no line numbers. One that only adds goes at the end.
fn edit(sandbox: &Sandbox, path: &str, block: &Block) {
    let without = |sign| -> String {
        let lines = block.text.lines().filter(|line| !line.starts_with(sign));
        lines.map(|line| format!("{}\n", line.get(1..).unwrap_or_default())).collect()
    };
    let text = sandbox.read(path);
    let old = without('+');
    let new = without('-');
    let start = text.rfind(&old).unwrap_or_else(|| panic!("{}: these lines are not in\n{text}", block.place));
    sandbox.write(path, [&text[..start], &new, &text[start + old.len()..]].concat());
}

/// Runs each command of a `console` block. In what it prints, `…` stands for any text.
fn converse(sandbox: &Sandbox, block: &Block) {
    for exchange in format!("\n{}", block.text).split("\n$ ").skip(1) {
        let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
        let printed = shell(sandbox, &format!("{command} 2>&1")).stdout;
        let printed = printed.lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
        let pattern = shown.trim().split('…').map(regex::escape).collect::<Vec<_>>().join(".*");
        let is_shown = Regex::new(&format!("(?s)^{pattern}$")).unwrap().is_match(printed.trim());
        assert!(is_shown, "{}: `{command}` prints\n{printed}", block.place);
    }
}

#[test]
fn every_command_prints_what_the_tutorial_shows() {
    let model = Model::start(|asked| {
        let finding = json!({
            "path": "billing/price.py", "quote": "return cents * 0.9", "severity": "warning",
            "message": "A discount gives fractions of a cent.", "fix": "Use cents * 9 // 10.",
        });
        answer(json!({ "findings": Vec::from_iter(asked.text().contains("Floats").then_some(finding)) }))
    });
    let sandbox = Sandbox::new().model(&model);
    for block in Page::read("docs/tutorial.md").blocks() {
        match block.info.split_whitespace().collect::<Vec<_>>()[..] {
            ["sh"] => _ = shell(&sandbox, &block.text).exits(0),
            ["console"] => converse(&sandbox, &block),
            ["diff", path] => edit(&sandbox, path, &block),
            _ => panic!("{}: `{}` would not be tried", block.place, block.info),
        }
    }
    assert_eq!(model.asked().len(), 3, "only the first run asks, once for each lane");
}
