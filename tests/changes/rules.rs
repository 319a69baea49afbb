//! Rules, wherever coding assistants keep them.

use serde_json::json;

use super::*;

/// For each changed file, the paths of the rules in a part that holds only that file.
#[track_caller]
fn rules_by_file(sandbox: &Sandbox) -> Value {
    let steps = "action change change.load
        action parts change.split change=$change by=file
        each it in=$parts as=part { let paths \"part.instructions | pluck('path')\" }";
    value(sandbox, steps)
}

#[test]
fn a_part_has_only_the_rules_above_its_own_files() {
    let base = [
        (".moot/rules.md", "Ours.\n"),
        ("AGENTS.md", "All.\n"),
        ("CLAUDE.md", "All.\n"),
        ("a/.claude/CLAUDE.md", "In a.\n"),
        ("b/AGENTS.md", "Replaced.\n"),
        ("b/AGENTS.override.md", "In b.\n"),
    ];
    let sandbox = Sandbox::branch(&base, &[("a/x.py", "x\n"), ("b/deep/y.py", "y\n")]);
    let above = |own| json!([".moot/rules.md", "AGENTS.md", own]);
    assert_eq!(rules_by_file(&sandbox), json!([above("a/.claude/CLAUDE.md"), above("b/AGENTS.override.md")]));
}

#[test]
fn rules_by_path_hold_for_the_files_that_they_name() {
    let base = [
        (".claude/rules/api/all.md", "No front matter.\n"),
        (".claude/rules/py.md", "\u{feff}---\r\npaths:\r\n  - \"src/**/*.{py,pyi}\" # typed\r\n---\r\nPython.\r\n"),
        (".cursor/rules/always.mdc", "---\nglobs: *.go\nalwaysApply: true\n---\nAlways.\n"),
        (".cursor/rules/manual.mdc", "---\ndescription: On request\nglobs:\nalwaysApply: false\n---\nNever.\n"),
        (".cursor/rules/ts.mdc", "---\nglobs: *.tsx,*.ts\n---\nTypeScript.\n"),
        (".github/instructions/agent.instructions.md", "---\napplyTo: '**'\nexcludeAgent: \"code-review\"\n---\nNo.\n"),
        (".github/instructions/py.instructions.md", "---\napplyTo: \"**/*.rb, **/*.py\"\n---\nScripts.\n"),
        (".windsurf/rules/manual.md", "---\ntrigger: manual\n---\nNot this.\n"),
        ("web/.cursor/rules/ui.mdc", "---\nglobs: [\"ui/**\", \"x\"]\n---\nUI.\n"),
    ];
    let sandbox = Sandbox::branch(&base, &[("src/a.py", "a\n"), ("web/ui/b.ts", "b\n")]);
    let [all, python, always, _, typescript, _, scripts, _, ui] = base.map(|(path, _)| path);
    assert_eq!(rules_by_file(&sandbox), json!([[all, python, always, scripts], [all, always, typescript, ui]]));
}

#[test]
fn globs_may_hold_brackets_and_exceptions() {
    let base = [
        (".claude/rules/escaped.md", "---\npaths:\n- \"app/\\\\[id\\\\]/**\"\n---\nEscaped.\n"),
        (".claude/rules/first.md", "---\npaths: [\"!src/**\", \"**/*.py\"]\n---\nFirst.\n"),
        (".claude/rules/last.md", "---\npaths:\n- \"**/*.py\"\n- \"!src/**\"\n---\nLast.\n"),
        (".claude/rules/plain.md", "---\npaths: app/[id]/**\n---\nPlain.\n"),
    ];
    let sandbox = Sandbox::branch(&base, &[("app/[id]/p.tsx", "p\n"), ("lib/a.py", "a\n"), ("src/b.py", "b\n")]);
    let [escaped, first, last, plain] = base.map(|(path, _)| path);
    assert_eq!(rules_by_file(&sandbox), json!([[escaped, plain], [first, last], []]));
}

#[test]
fn the_rules_of_roo_amazon_q_augment_and_continue_are_read() {
    let base = [
        (".roo/rules/a.txt", "Roo.\n"),
        (".amazonq/rules/a.md", "Q.\n"),
        (".augment/rules/a.md", "---\ntype: \"always_apply\"\n---\nAugment.\n"),
        (".continue/rules/a.md", "---\nglobs: \"*.py\"\nalwaysApply: false\n---\nContinue.\n"),
        (".augment/rules/asked.md", "---\ntype: agent_requested\n---\nNo.\n"),
        (".continue/rules/asked.md", "---\nalwaysApply: false\n---\nNor this.\n"),
    ];
    let sandbox = Sandbox::branch(&base, &[("a.py", "a\n")]);
    assert_eq!(rules_by_file(&sandbox), json!([base.map(|(path, _)| path)[..4]]));
}

#[test]
fn imports_are_followed_outside_code_and_inside_the_repository() {
    let base = [
        ("CLAUDE.md", "See @docs/style.md, not `@docs/code.md`, me@docs/code.md or @../secret.md.\n"),
        ("docs/code.md", "Not imported.\n"),
        ("docs/more.md", "Back to @../CLAUDE.md\n"),
        ("docs/style.md", "@./more.md"),
    ];
    let sandbox = Sandbox::branch(&base, &[("a.py", "a\n")]);
    sandbox.write("../secret.md", "Private.\n");
    assert_eq!(rules_by_file(&sandbox), json!([["CLAUDE.md", "docs/style.md", "docs/more.md"]]));
}

#[test]
#[cfg(unix)]
fn links_are_followed_inside_the_repository_and_whole() {
    let long = "Keep every rule.\n".repeat(2000);
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q", "-b", "main"]);
    sandbox.write(".ai/rules.md", &long).write(".ai/rules/db.md", "Databases.\n").write("../outside.md", "Private.\n");
    for (target, link) in
        [(".ai/rules.md", "AGENTS.md"), ("AGENTS.md", "CLAUDE.md"), ("../outside.md", "GEMINI.md"), (".ai", ".claude")]
    {
        std::os::unix::fs::symlink(target, sandbox.dir().join(link)).unwrap();
    }
    sandbox.commit("Start", &[]).write("a.py", "a\n");
    let report = try_load(&sandbox, "target=local").exits(0).json();
    let expected =
        json!([{ "path": ".ai/rules.md", "text": long }, { "path": ".ai/rules/db.md", "text": "Databases.\n" }]);
    assert_eq!(report["result"]["instructions"], expected);
    assert!(report["warnings"][0].as_str().unwrap().contains("`GEMINI.md` were not read"), "{report}");
}

#[test]
#[cfg(unix)]
fn a_link_is_followed_whatever_its_target_is_called() {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q", "-b", "main"]);
    let rules = ["HACKING.rst", "ai/CLAUDE.md", "docs/Our rules.md", "ai/rules/own.md", "shared/db.md"];
    for path in rules {
        sandbox.write(path, format!("Rules of {path}.\n"));
    }
    for (target, link) in [
        ("HACKING.rst", "AGENTS.md"),
        ("ai", ".claude"),
        ("docs/Our rules.md", "GEMINI.md"),
        ("../../shared", "ai/rules/shared"),
    ] {
        std::os::unix::fs::symlink(target, sandbox.dir().join(link)).unwrap();
    }
    sandbox.commit("Start", &[]).write("a.py", "a\n");
    let steps = "action change change.load target=local\nlet it \"change.instructions | pluck('path')\"";
    assert_eq!(value(&sandbox, steps), json!(rules));
}
