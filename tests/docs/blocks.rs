//! Every KDL block. The words after its fence say what it is:
//!
//! | fence | the block is |
//! | --- | --- |
//! | `kdl` | A workflow or a library, which lints without a warning. |
//! | `kdl invalid` | One that does not. |
//! | `kdl config` | A user's `config.kdl`. |
//! | `kdl test PAGE` | A test file, which passes on the first block of that page. |
//! | `kdl test-body` | The inside of a test, which compiles against `stand-in.kdl`. |

use super::{Block, Page};
use crate::support::{RunResult, Sandbox};

fn lint(kdl: &str) -> RunResult {
    Sandbox::new().write("block.kdl", kdl).moot(&["lint", "block.kdl", "--deny", "warnings"])
}

/// A workflow's defaults are checked only when it is about to run.
fn configure(kdl: &str) -> RunResult {
    let name = kdl.lines().find_map(|line| line.strip_prefix("workflow ")?.split(' ').next()).unwrap_or("plain");
    let sandbox = Sandbox::branch(&[], &[]).configured(kdl);
    for path in kdl.split('"').filter_map(|text| text.strip_prefix("~/")) {
        sandbox.write(sandbox.home().join(path), "A file of the user's.");
    }
    sandbox.moot(&["plan", name, "--model", "openai/any"])
}

fn test(workflow: &str, tests: &str, options: &[&str]) -> RunResult {
    let sandbox = Sandbox::new();
    sandbox.write("block.kdl", workflow).write("block.test.kdl", tests);
    sandbox.moot(&[&["test", "block.test.kdl"], options].concat())
}

fn fault(Block { place, info, text }: &Block) -> Option<String> {
    let expect = |code, ran: RunResult| (ran.code != Some(code)).then(|| format!("{place}: `{info}`\n{ran}"));
    match info.split_whitespace().collect::<Vec<_>>()[..] {
        ["kdl"] => expect(0, lint(text)),
        ["kdl", "invalid"] => expect(1, lint(text)),
        ["kdl", "config"] => expect(0, configure(text)),
        ["kdl", "test", page] => expect(0, test(&Page::read(page).blocks()[0].text, text, &[])),
        ["kdl", "test-body"] => {
            // The filter is applied once the file has compiled.
            let ran = test(include_str!("stand-in.kdl"), &format!("test body {{\n{text}}}"), &["--filter", "nothing"]);
            (!ran.stderr.contains("there is no test to run")).then(|| format!("{place}: `{info}`\n{ran}"))
        }
        _ => Some(format!("{place}: `{info}` is no fence that tests/docs/blocks.rs knows")),
    }
}

#[test]
fn every_kdl_block_is_what_its_fence_says() {
    let blocks = Page::all().into_iter().flat_map(|page| page.blocks());
    let blocks: Vec<_> = blocks.filter(|block| block.info.to_lowercase().starts_with("kdl")).collect();
    assert!(blocks.len() > 60);
    let faults: Vec<_> = blocks.iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_block_that_is_not_what_its_fence_says_is_caught() {
    let block = |info: &str, text: &str| Block { place: "here".into(), info: info.into(), text: format!("{text}\n") };
    for (info, text) in [
        ("kdl", "lane a modle=large"),
        ("kdl invalid", "lane a model=large"),
        ("kdl config", "jbos 8"),
        ("kdl config", "workflow review { ingore vendor }"),
        ("kdl test docs/language.md", "test greets { output Goodbye }"),
        ("kdl test-body", "agent nobody"),
        ("kdl other", ""),
    ] {
        assert!(fault(&block(info, text)).is_some(), "{info}");
    }
}
