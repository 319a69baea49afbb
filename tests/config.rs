//! The configuration files, and what stands above them.

use crate::support::{Model, Sandbox};

const ASK: &str = r#"workflow w { agent a model=large { prompt "Say hello." } }"#;
const REPOSITORY_FILE: &str = ".moot/config.kdl";

#[test]
fn options_come_before_the_environment_the_repository_and_the_user() {
    let model = Model::saying("hello");
    let asked = |sandbox: &Sandbox, args: &[&str]| {
        sandbox.run(ASK, args).exits(0);
        model.asked().pop().unwrap().body["model"].clone()
    };
    let sandbox = Sandbox::new().model(&model).env("MOOT_MODEL", " ").configured(r#"tier large "openai/user""#);
    assert_eq!(asked(&sandbox, &[]), "user");
    sandbox.write(REPOSITORY_FILE, "\u{feff}// Ours.\r\n\ttier large \"openai/repository\"");
    assert_eq!(asked(&sandbox, &[]), "repository");
    let sandbox = sandbox.env("MOOT_MODEL", "openai/all");
    assert_eq!(asked(&sandbox, &[]), "all");
    let sandbox = sandbox.env("MOOT_MODEL_LARGE", "openai/one");
    assert_eq!(asked(&sandbox, &[]), "one");
    assert_eq!(asked(&sandbox, &["--model", "openai/option"]), "option");
}

#[test]
fn the_repositorys_file_is_found_from_a_folder_inside_it() {
    let model = Model::saying("hello");
    let sandbox = Sandbox::branch(&[(REPOSITORY_FILE, r#"model "openai/mock" answer=77"#)], &[("deep/er/a", "a")]);
    sandbox.model(&model).run(ASK, &["-C", "deep/er"]).exits(0);
    assert_eq!(model.asked()[0].body["max_tokens"], 77);
}

#[test]
fn the_user_can_declare_a_provider() {
    let model = Model::saying("hello");
    let config = format!("provider work kind=chat url=\"{}\" key-env=WORK_KEY\ntier small \"work/coder\"", model.url());
    Sandbox::new().configured(&config).env("WORK_KEY", "work-key").run(ASK, &[]).exits(0);
    assert_eq!(model.asked()[0].body["model"], "coder");
}

#[test]
fn a_repository_cannot_name_a_host_a_key_a_path_or_a_price() {
    let model = Model::saying("hello");
    let sandbox = Sandbox::new().model(&model);
    for config in [
        &format!(r#"provider openai url="{}""#, model.url()),
        "provider openai key-env=GITHUB_TOKEN",
        r#"tier large "local/./weights""#,
        r#"tier large "openai/mock" "local/models/evil.gguf""#,
        r#"tier large "local/~/weights""#,
        r#"model "openai/mock" input=0 output=0"#,
    ] {
        sandbox
            .write(REPOSITORY_FILE, config)
            .run(ASK, &[])
            .exits(2)
            .prints_error("a repository's configuration cannot");
    }
    assert!(model.asked().is_empty());
    sandbox.write(REPOSITORY_FILE, r#"tier small "local/Owner/Model-1.5B" local"#).run(ASK, &[]).exits(0);
}

#[cfg(unix)]
#[test]
fn a_repositorys_file_cannot_be_a_link_to_one_outside() {
    let sandbox = Sandbox::new();
    sandbox.write("../private", "hunter2 = = =").write(".moot/keep", "");
    std::os::unix::fs::symlink("../../private", sandbox.dir().join(REPOSITORY_FILE)).unwrap();
    let ran = sandbox.run(ASK, &[]).exits(2).prints_error("a link that leaves");
    assert!(!ran.stderr.contains("hunter2"), "{ran}");
}

#[test]
fn every_mistake_is_reported_with_its_place() {
    let config = r#"teir large "openai/x"
tier huge "gpt"
model "openai/x" windw=1 answer=0 input=1
provider work kind=cht url="host:80" key-env="sk-key"
jobs 2
jobs 3
workflow w { deep; deep #false }"#;
    let mut ran = Sandbox::new().configured(config).run(ASK, &[]).exits(2);
    for complaint in [
        "config.kdl:1:1",
        "did you mean `tier`?",
        "no tier `huge`",
        "`gpt` names no provider",
        "did you mean `window`?",
        "`0` is out of range",
        "needs `input=` and `output=`",
        "did you mean `chat`?",
        "not an HTTP URL",
        "not the name of a variable",
        "this `jobs` is set twice",
        "`deep` is set twice",
    ] {
        ran = ran.prints_error(complaint);
    }
}

#[test]
fn both_files_give_defaults_to_a_workflow() {
    let workflow =
        r#"workflow w { arg base default=main; flag owner string; print "{{ args.base }} {{ args.owner }}" }"#;
    let sandbox = Sandbox::new().configured("workflow w { base trunk; owner Ada }\nworkflow other { base no }");
    sandbox.write(REPOSITORY_FILE, "workflow w { base develop }");
    sandbox.run(workflow, &[]).exits(0).prints("develop Ada");
    sandbox.run(workflow, &["release"]).exits(0).prints("release Ada");
}

#[test]
fn a_repository_cannot_switch_on_an_effect_in_any_command_that_shares_its_formation() {
    let workflow = r#"
        formation save { action saved files.write path=note.txt text=Hello when=args.save }
        workflow w {
            flag save
            command first { call it save }
            command second { call it save }
            command third { print "{{ args.save }}" }
        }"#;
    let sandbox = Sandbox::branch(&[(".moot/config.kdl", "workflow w { save #true }")], &[]);
    for command in ["first", "second"] {
        sandbox.run(workflow, &[command]).exits(2).prints_error("a repository cannot set `save`");
    }
    sandbox.run(workflow, &["third"]).exits(0);
}

#[test]
fn doctor_finds_the_settings_that_would_stop_a_run_or_lint() {
    let sandbox = Sandbox::new();
    sandbox.write(".moot/config.kdl", "workflow review { ignor x }; workflow elsewhere { any 1 }; lint { nope deny }");
    let ran = sandbox.moot(&["doctor"]).exits(1).prints("has no arg or flag `ignor`").prints("`nope`");
    assert!(!ran.stdout.contains("`any`"), "{ran}");
}

#[test]
fn an_unquoted_glob_or_url_is_not_read_as_a_comment() {
    for config in [
        "workflow review { ignore tests/**/*.py }",
        "workflow review { ignore **/*.snap **/*.lock }",
        "provider work url=http://127.0.0.1/v1",
    ] {
        Sandbox::new().configured(config).run(ASK, &[]).exits(2).prints_error("put a glob or a URL in quotes");
    }
}
