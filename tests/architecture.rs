//! What holds the engine's shape: the direction of its layers, and that it knows no workflow.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use petgraph::Graph;
use petgraph::algo::tarjan_scc;
use regex::Regex;

/// A module may use only those that stand before it.
const MODULES: &[&str] = &[
    "util/fuzz",
    "util/proptest",
    "util/digest",
    "util/error",
    "util/mutex",
    "util/pattern",
    "util/blocking",
    "util/parallel",
    "util/suggest",
    "util/platform",
    "util/limits",
    "util/step_path",
    "review",
    "language/model_name",
    "language/syntax",
    "language/format",
    "language/expr",
    "language/compiler",
    "external/config",
    "external/net",
    "external/store",
    "external/model",
    "external/workspace",
    "external/sandbox",
    "external/forge",
    "runtime/proof",
    "runtime/exec",
    "runtime/agent",
    "runtime/actions",
    "runtime/report",
    "runtime/plan",
    "runtime/app",
    "tools/graph",
    "tools/lint",
    "tools/testing",
    "tools/authoring",
    "tools/eval",
    "frontend/mcp",
    "frontend/lsp",
    "frontend/cli",
    "frontend/library",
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
    let rank = |path: &str| MODULES.iter().position(|module| path.starts_with(module));
    let paths = Regex::new(r"\bcrate::(\w+)::(\{[^;]*\}|\w+)").unwrap();
    let first_words = Regex::new(r"(?:^|[{,])\s*(\w+)").unwrap();
    let mut uses = 0;
    for (path, text) in sources() {
        let Some(own) = rank(&path) else {
            let is_a_root = path.matches('/').count() <= 1
                && ["lib.rs", "main.rs", "mod.rs"].iter().any(|name| path.ends_with(name));
            assert!(is_a_root, "{path} has no place among the layers");
            continue;
        };
        for found in paths.captures_iter(&text) {
            for used in
                first_words.captures_iter(&found[2]).filter_map(|word| rank(&format!("{}/{}", &found[1], &word[1])))
            {
                assert!(used <= own, "{path} uses `{}`, which stands after `{}`", MODULES[used], MODULES[own]);
                uses += 1;
            }
        }
    }
    assert!(uses > 100, "the scan found only {uses} uses");
}

#[test]
fn the_modules_of_a_folder_do_not_import_each_other_in_a_circle() {
    let imports = Regex::new(r"(?m)^(?:pub )?use super::(\{[^;]*\}|\w+)").unwrap();
    let first_words = Regex::new(r"(?:^|[{,])\s*(\w+)").unwrap();
    let mut edges = Vec::new();
    for (path, text) in sources() {
        let module = path.trim_end_matches(".rs").trim_end_matches("/mod");
        let folder = module.rsplit_once('/').map_or("", |(folder, _)| folder);
        for found in imports.captures_iter(&text) {
            let siblings = first_words.captures_iter(&found[1]).map(|word| format!("{folder}/{}", &word[1]));
            edges.extend(siblings.map(|sibling| (module.to_owned(), sibling)));
        }
    }
    assert!(edges.len() > 500, "the scan found only {} imports", edges.len());
    let mut graph = Graph::<&str, ()>::new();
    let mut nodes = HashMap::new();
    for (user, used) in &edges {
        let [from, to] = [user, used].map(|name| *nodes.entry(name).or_insert_with(|| graph.add_node(name)));
        graph.add_edge(from, to, ());
    }
    for group in tarjan_scc(&graph) {
        assert!(group.len() == 1, "a circle: {:?}", Vec::from_iter(group.iter().map(|&node| graph[node])));
    }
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
    assert!(!askers.is_empty() && askers.iter().all(|path| path.starts_with("util/platform")), "{askers:?}");
}

#[test]
fn only_one_file_uses_the_unstable_api_of_minijinja() {
    let users: Vec<_> = sources().into_iter().filter(|(_, text)| text.contains("machinery")).map(|it| it.0).collect();
    assert_eq!(users, ["language/expr/parser/lower.rs"]);
}

#[test]
fn only_an_action_s_own_file_knows_its_name() {
    let declared = Regex::new(r#"const NAME: &str = "(\w+)\.(\w+)";"#).unwrap();
    let sources = sources();
    let mut names = Vec::new();
    for (path, text) in sources.iter().filter(|(path, _)| path.starts_with("runtime/actions")) {
        names.extend(declared.captures_iter(text).map(|name| (path, name[1].to_owned(), name[2].to_owned())));
    }
    assert!(names.len() >= 30, "the scan found only {} actions", names.len());
    for (own, family, name) in names {
        for (path, text) in sources.iter().filter(|(path, _)| path != own && path.ends_with(".rs")) {
            for literal in [format!("\"{family}.{name}\""), format!("\"{family}.\"")] {
                assert!(!text.contains(&literal), "{path} goes by {literal}; give the action a fact instead");
            }
        }
    }
}

#[test]
fn the_policy_is_asked_at_one_place_for_leaves_and_one_for_questions() {
    let mut askers: Vec<_> =
        sources().into_iter().filter(|(_, text)| text.contains(".policy.")).map(|it| it.0).collect();
    askers.sort();
    assert_eq!(askers, ["runtime/exec/ask.rs", "runtime/exec/leaf.rs"]);
}

/// A longer chain wants a name for one of its parts.
#[test]
fn no_line_of_a_built_in_workflow_has_more_than_three_filters() {
    let filter = regex::Regex::new(r"\|\s*[a-z_]").unwrap();
    let mut open = vec![std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("workflows")];
    let mut files = 0;
    let mut dense = Vec::new();
    while let Some(path) = open.pop() {
        if path.is_dir() {
            open.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "kdl") {
            files += 1;
            let text = std::fs::read_to_string(&path).unwrap();
            let lines = text.lines().enumerate().filter(|(_, line)| filter.find_iter(line).count() > 3);
            dense.extend(lines.map(|(index, _)| format!("{}:{}", path.display(), index + 1)));
        }
    }
    assert!(files > 20 && dense.is_empty(), "of {files} files: {dense:#?}");
}
