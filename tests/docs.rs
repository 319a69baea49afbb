//! The manual's examples.

use std::fs;
use std::path::Path;

use crate::support::Sandbox;

#[test]
fn every_workflow_in_the_manual_lints() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = ignore::Walk::new(root.join("docs")).map(|entry| entry.unwrap().into_path());
    let pages = pages.chain([root.join("README.md")]).filter(|page| page.extension().is_some_and(|it| it == "md"));
    let sandbox = Sandbox::new();
    for page in pages.filter(|page| page.exists()) {
        let text = fs::read_to_string(&page).unwrap();
        let blocks = text.split("```kdl\n").skip(1).filter_map(|rest| rest.split("```").next());
        for (index, block) in blocks.filter(|block| block.lines().any(|line| line.starts_with("workflow "))).enumerate()
        {
            sandbox.write(format!("{}-{index}.kdl", page.strip_prefix(root).unwrap().display()), block);
        }
    }
    sandbox.moot(&["lint", "."]).exits(0);
}
