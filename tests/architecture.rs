//! What holds the engine's shape: the direction of its layers, and that it knows no workflow.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// A module may use only those that stand before it.
const MODULES: &[&str] = &[
    "fuzz",
    "digest",
    "locked",
    "suggest",
    "platform",
    "limits",
    "syntax",
    "format",
    "review",
    "expr",
    "config",
    "net",
    "model",
    "lang",
    "workspace",
    "forge",
    "store",
    "exec",
    "agent",
    "actions",
    "report",
    "graph",
    "plan",
    "lint",
    "app",
    "testing",
    "mcp",
    "authoring",
    "lsp",
    "eval",
    "cli",
    "library",
];

fn engine() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("engine")
}

/// Each file's path under `engine/`, and its text.
fn sources() -> Vec<(String, String)> {
    let files = ignore::Walk::new(engine()).map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
    let read = |path: PathBuf| {
        (path.strip_prefix(engine()).unwrap().to_str().unwrap().to_owned(), fs::read_to_string(&path).unwrap())
    };
    files.map(read).collect()
}

#[test]
fn a_module_uses_only_those_before_it() {
    let rank = |module: &str| MODULES.iter().position(|known| *known == module);
    let (paths, words) = (Regex::new(r"\bcrate::(\w+|\{[^;]*\})").unwrap(), Regex::new(r"(?:^|[{,])\s*(\w+)").unwrap());
    let mut uses = 0;
    for (path, text) in sources().iter().filter(|(path, _)| !["lib.rs", "main.rs"].contains(&path.as_str())) {
        let module = path.split(['/', '\\', '.']).next().unwrap();
        let own = rank(module).unwrap_or_else(|| panic!("`{module}` has no place among the layers"));
        for found in paths.captures_iter(text) {
            for used in words.captures_iter(&found[1]).filter_map(|word| rank(&word[1])) {
                assert!(used <= own, "{path} uses `{}`, which stands after `{module}`", MODULES[used]);
                uses += 1;
            }
        }
    }
    assert!(uses > 100, "the scan found only {uses} uses");
}

#[test]
fn the_engine_knows_no_review_system_by_name() {
    let names = Regex::new(
        r"(?i)mithrandir|diffwarden|\blotc\b|lord.of.the.code|mx.team|review.council|pilgrim|elrond|sauron|gandalf|frodo|aragorn|legolas|gimli|uruk|gollum",
    )
    .unwrap();
    for (path, text) in sources() {
        assert_eq!(names.find(&format!("{path}\n{text}")).map(|name| name.as_str()), None, "in {path}");
    }
}

#[test]
fn only_one_module_asks_which_system_this_is() {
    let asks = Regex::new(r"cfg!?\((not\()?(unix|windows|target_os)|os::(unix|windows)|consts::OS").unwrap();
    let askers: Vec<_> = sources().into_iter().filter(|(_, text)| asks.is_match(text)).map(|(path, _)| path).collect();
    assert!(!askers.is_empty() && askers.iter().all(|path| path.starts_with("platform")), "{askers:?}");
}
