//! `moot doctor`.

use super::*;
use crate::support::Server;

/// The value and the reason of one fact.
fn fact(diagnosis: &Value, section: &str, name: &str) -> String {
    let found = diagnosis[section].as_array().unwrap().iter().find(|fact| fact["name"] == name);
    let found = found.unwrap_or_else(|| panic!("no {name} in {diagnosis:#}"));
    format!("{} ({})", found["value"].as_str().unwrap(), found["why"].as_str().unwrap())
}

fn diagnosis(sandbox: &Sandbox, code: i32) -> Value {
    sandbox.moot(&["doctor", "--format", "json"]).exits(code).json()
}

#[test]
fn each_tier_names_the_layer_that_set_it() {
    let sandbox = shop().configured("jobs 2\ntier large \"ollama/mine\"").env("MOOT_MODEL_SMALL", "ollama/a,ollama/b");
    sandbox.write(".moot/config.kdl", "tier large \"ollama/ours\"");
    let found = diagnosis(&sandbox, 0);
    assert!(fact(&found, "models", "large").starts_with("ollama/ours (set by "));
    assert!(fact(&found, "models", "large").ends_with(".moot/config.kdl:1:1)"));
    assert_eq!(fact(&found, "models", "medium"), "ollama/ours (not set, so the same as large)");
    assert_eq!(fact(&found, "models", "small"), "ollama/a, then ollama/b (set by MOOT_MODEL_SMALL)");
    assert!(fact(&found, "configuration", "tier large").ends_with("home/moot/config.kdl:2:1)"), "{found:#}");
    assert!(fact(&found, "configuration", "jobs").contains("home/moot/config.kdl:1:1"));
    assert!(fact(&found, "configuration", "user").ends_with("(in MOOT_HOME)"));
}

#[test]
fn it_asks_no_server_and_shows_no_secret() {
    let server = Server::start(|_| answer("said"));
    let with_login = server.url().replace("://", "://me:hunter2@");
    let sandbox = shop()
        .configured(&format!("forge \"{with_login}\" kind=gitea token-env=TEA\nsearch searxng url=\"{with_login}\""))
        .env("TEA", "hunter3")
        .env("OPENAI_API_KEY", "hunter4")
        .env("OPENAI_BASE_URL", format!("{with_login}/v1?key=hunter5"));
    sandbox.git(&["remote", "add", "origin", &format!("{with_login}/acme/shop.git")]);
    sandbox.git(&["remote", "add", "mirror", "https://me:hunter6@elsewhere.test/shop.git"]);

    let found = diagnosis(&sandbox, 0);
    assert!(fact(&found, "models", "small").ends_with("(no model is set, and OPENAI_API_KEY is)"));
    let provider = format!("{}/v1 (address from OPENAI_BASE_URL; key from OPENAI_API_KEY)", server.url());
    assert_eq!(fact(&found, "providers", "openai"), provider);
    let forge = format!("{}/acme/shop (gitea, known from your configuration; token from TEA)", server.url());
    assert_eq!(fact(&found, "forges", "origin"), forge);
    let text = sandbox.moot(&["doctor"]).exits(0).prints("the remote `mirror` is on no known forge");
    assert!(!format!("{found}{text}").contains("hunter") && server.requests().is_empty(), "{text}");

    let broken = sandbox.configured(&format!("forge \"{with_login}\" kind=gittea"));
    let text = broken.moot(&["doctor"]).exits(1).prints("config.kdl:1:").prints("did you mean `gitea`?");
    assert!(!text.to_string().contains("hunter"), "{text}");
}

#[test]
fn a_problem_says_what_to_do() {
    Sandbox::new().moot(&["doctor"]).exits(1).prints("problem: no model is set").prints("--model local");
    for (model, said) in
        [("openai/a", "OPENAI_API_KEY is not set"), ("opnai/a", "`openai`"), ("a", "names no provider")]
    {
        let found = diagnosis(&Sandbox::new().env("MOOT_MODEL", model), 1);
        assert!(found["problems"][0].to_string().contains(said) && found["problems"][1].is_null(), "{found:#}");
    }
}

#[test]
fn a_missing_token_is_only_a_warning() {
    let server = Server::start(|_| answer("said"));
    let sandbox = shop().env("MOOT_MODEL", "ollama/a").env("GITEA_HOST", server.url());
    sandbox.git(&["remote", "add", "origin", &format!("{}/acme/shop", server.url())]);
    sandbox.moot(&["doctor"]).exits(0).prints("known from GITEA_HOST; no token").prints("help: set GITEA_TOKEN");
}

#[test]
fn a_store_that_no_run_could_use_is_a_problem() {
    let sandbox = Sandbox::new().env("MOOT_MODEL", "ollama/a");
    let store = sandbox.home().join("moot/store.db");
    sandbox.moot(&["doctor"]).exits(0);
    assert!(!store.exists());
    sandbox.run("workflow w { print Hello }", &[]).exits(0);
    sandbox.moot(&["doctor"]).exits(0);

    let sound = std::fs::read(&store).unwrap();
    let permissions = store.metadata().unwrap().permissions();
    let mut read_only = permissions.clone();
    read_only.set_readonly(true);
    std::fs::set_permissions(&store, read_only).unwrap();
    // Root writes it all the same.
    let can_write = std::fs::OpenOptions::new().write(true).open(&store).is_ok();
    assert_eq!(sandbox.moot(&["doctor"]).stdout.contains("make it writable"), !can_write);
    std::fs::set_permissions(&store, permissions).unwrap();

    let mut overwritten = sound.clone();
    overwritten[sound.len() / 2..].fill(0xab);
    for damaged in [&overwritten[..], &sound[..sound.len() / 2], b"These are my notes, and no database at all."] {
        sandbox.write(&store, damaged).moot(&["doctor"]).exits(1).prints("store.db").prints("move it away");
        assert_eq!(std::fs::read(&store).unwrap(), damaged);
    }
}

#[test]
fn it_judges_the_model_that_it_is_given() {
    Sandbox::new().moot(&["doctor", "--model", "ollama/a"]).exits(0).prints("set by --model");
}
