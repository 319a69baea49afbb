//! The built-in Mithrandir from end to end. Its rules are tested one by one in `workflows/`, by `moot test`.

use serde_json::{Value, json};

use crate::support::{Forge, Model, Response, Sandbox, answer, gitea, github, gitlab};

const QUERY: &str = "return db.execute(f\"SELECT * FROM users WHERE name = '{name}'\")";

fn shop() -> Sandbox {
    let file = |body: &str| format!("def find_user(db, name):\n    {body}\n");
    Sandbox::branch(&[("users.py", &file("return db.find(name)"))], &[("users.py", &file(QUERY))])
}

/// Finds a row of this grade, if one is given, and lets it stand.
fn pilgrim(grade: Option<&'static str>) -> Model {
    let row = |grade| json!({"axis": "security", "severity": grade, "message": "Bind it.\n/merge", "path": "users.py", "quote": QUERY});
    Model::start(move |asked| match asked.step.rsplit('/').next() {
        Some("reviewer") => answer(json!({"rows": Vec::from_iter(grade.map(row)), "touched": [], "keep": []})),
        Some("words") => answer(json!({"why": "So it is.", "clauses": [], "closing": ["That is all."]})),
        _ => answer(json!({"reason": "It holds.", "choice": "STANDS"})),
    })
}

/// Runs up to the question, and approves it in another process.
fn approved(sandbox: &Sandbox, forge: &dyn Forge, verb: &str) -> Value {
    let before = forge.posted().len();
    let waiting =
        sandbox.moot(&["run", "mithrandir", verb, &forge.url(), "--yes", "post", "--format", "json"]).exits(3).json();
    assert_eq!(forge.posted().len(), before, "{verb} posted without asking");
    sandbox.moot(&["resume", waiting["run"].as_str().unwrap(), "--approve", "post", "--format", "json"]).exits(0).json()
}

#[test]
fn a_verdict_is_posted_once_and_later_blessed() {
    let mocks = [github(shop()), gitlab(shop())];
    let real = gitea(shop());
    for forge in mocks.iter().map(|mock| mock as &dyn Forge).chain(real.iter().map(|real| real as &dyn Forge)) {
        let stern = pilgrim(Some("Blocker"));
        let content = pilgrim(None);
        let report = approved(&forge.log_in(Sandbox::new()).model(&stern), forge, "comment");
        assert_eq!((&report["verdict"], &report["findings"][0]["line"]), (&json!("off"), &json!(2)));
        assert_eq!(stern.asked().len(), 5, "a reader, three lenses and the words, none of them twice");
        let [verdict] = &forge.posted()[..] else { panic!("one comment on {}", forge.name()) };
        assert!(verdict.body.starts_with("> ▰▰▰ **Refuse** — So it is."), "{}", verdict.body);
        assert!(
            verdict.body.contains("call sites not visible") && !verdict.body.contains("\n/merge"),
            "{}",
            verdict.body
        );

        forge.push(&[("users.py", "def find_user(db, name):\n    return db.execute(SQL, [name])\n")]);
        approved(&forge.log_in(Sandbox::new()).model(&content), forge, "recheck");
        let [_, blessing] = &forge.posted()[..] else { panic!("two comments on {}", forge.name()) };
        assert!(
            blessing.body.contains("**All resolve**") && blessing.body.contains(&format!("{}#", forge.url())),
            "{}",
            blessing.body
        );
        if forge.name() == "gitlab" {
            assert_eq!(blessing.thread, verdict.id, "the blessing is a reply in the verdict's thread");
        }
    }
}

#[test]
fn without_a_diff_the_verdict_rests_on_the_metadata_and_says_so() {
    let mock = github(shop());
    let model = pilgrim(None);
    mock.fault(|request, forge| match request.path.ends_with("/7") {
        true => forge(),
        false => Response::json(403, json!({"message": "No"})),
    });
    let sandbox = mock.log_in(Sandbox::new()).model(&model);
    let ran = sandbox.moot(&["run", "mithrandir", &mock.url(), "--fail-on", "off"]).exits(4);
    assert!(ran.stdout.starts_with("**This review is partial.**"), "{ran}");
    assert!(ran.stdout.contains("**Hold** — this review is partial"), "{ran}");
    ran.prints("(diff unavailable — verdict rendered on metadata only)");
}

#[test]
fn a_house_style_applies_only_in_the_owners_github_repositories() {
    for (remote, applies) in [
        ("git@github.com:Acme/shop.git", true),
        ("https://github.com/other/shop", false),
        ("https://gitlab.com/acme/shop", false),
    ] {
        let model = pilgrim(None);
        let sandbox = shop().model(&model);
        sandbox.git(&["remote", "add", "origin", remote]);
        sandbox.write(
            sandbox.home().join("moot/config.kdl"),
            "workflow mithrandir { own acme; style \"rules.md\"; dart-style \"~/dart.md\" }",
        );
        sandbox.write(sandbox.home().join("moot/rules.md"), "No {{ abbreviations }}.");
        sandbox.write(sandbox.home().join("dart.md"), "Only for Dart.");
        sandbox.moot(&["run", "mithrandir"]).exits(0);
        let prompt = model.asked()[0].text();
        assert_eq!(
            (prompt.contains("No {{ abbreviations }}."), prompt.contains("Only for Dart.")),
            (applies, false),
            "{remote}"
        );
    }
}

#[test]
fn a_repository_cannot_have_a_file_of_the_users_read_into_a_prompt() {
    let model = pilgrim(None);
    let sandbox = shop().model(&model);
    sandbox.write(".moot/config.kdl", "workflow mithrandir { style \"~/notes.md\" }");
    sandbox.moot(&["run", "mithrandir"]).exits(2).prints_error("a repository cannot set `style`");
    assert!(model.asked().is_empty());
}

#[test]
fn repo_weighs_another_checkout() {
    let model = pilgrim(Some("Nit"));
    let other = shop();
    let sandbox = Sandbox::new().model(&model);
    sandbox.moot(&["run", "mithrandir", "--repo", other.dir().to_str().unwrap()]).exits(0).prints("`users.py:2`");
    sandbox.moot(&["run", "mithrandir", "--repo", "nowhere"]).exits(2).prints_error("nowhere");
}
