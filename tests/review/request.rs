//! Reviews of a request. Every run is on a fresh machine, so it knows only what moot's comments say.

use super::*;
use crate::support::{Forge, gitea, github, gitlab};

fn on_all(repository: impl Fn() -> Sandbox, test: impl Fn(&dyn Forge)) {
    test(&github(repository()));
    test(&gitlab(repository()));
    gitea(repository()).iter().for_each(|gitea| test(gitea));
}

#[track_caller]
fn post(forge: &dyn Forge, model: &Model) -> (Value, String) {
    eprintln!("on {}", forge.name());
    review(&forge.log_in(Sandbox::new()).model(model), model, &[&forge.url(), "--post"])
}

fn inline(forge: &dyn Forge) -> Vec<String> {
    forge.posted().into_iter().filter(|note| note.place.is_some()).map(|note| note.body).collect()
}

#[test]
fn a_request_is_reviewed_once_and_then_only_what_is_pushed() {
    on_all(shop, |forge| {
        let model = finding(vec![injection()]);
        assert_eq!(post(forge, &model).0["verdict"], "block");
        let (again, shown) = post(forge, &model);
        says(&again, "Already posted");
        assert_eq!((&*shown, forge.posted().len()), ("", 2));

        forge.push(&[("tax.py", "rate = 19\n")]);
        let (later, shown) = post(forge, &model);
        assert!(shown.contains("rate = 19") && !shown.contains("eval"), "{shown}");
        assert_eq!((&later["verdict"], inline(forge).len()), (&json!("block"), 1));

        forge.push(&[("cart.py", SOUND)]);
        assert_eq!(post(forge, &model).0["verdict"], "pass");
        let summary = forge.posted().remove(0).body;
        assert!(summary.contains("### Fixed\n\n- `cart.py:2` — Runs its input."), "{summary}");
    });
}

#[test]
fn a_force_push_of_the_same_code_brings_nothing_new() {
    let mock = github(shop());
    let model = finding(vec![injection()]);
    post(&mock, &model);
    mock.state().repository.git(&["commit", "-q", "--amend", "-m", "Reworded"]);
    mock.state().refresh();
    let (report, shown) = post(&mock, &model);
    assert_eq!((&report["verdict"], &*shown, inline(&mock).len()), (&json!("block"), "", 1));
}

#[test]
fn marks_that_someone_else_posted_count_for_nothing() {
    let mock = github(shop());
    let model = finding(Vec::new());
    post(&mock, &model);
    mock.state().notes.iter_mut().for_each(|note| note.author = "guest".into());
    assert!(post(&mock, &model).1.contains("eval"));
}

#[test]
fn a_suggestion_has_the_forges_syntax_and_stays_in_its_block() {
    let repository =
        || Sandbox::branch(&[("cart.py", BASE)], &[("cart.py", "def total(items):\n    a = 111\n    b = 222\n")]);
    on_all(repository, |forge| {
        let lines = "    a = 111\n    b = 222";
        let code = "    a = '''\n```\n'''";
        let message = "Wrong.\n```suggestion\nsmuggled";
        let model = finding(vec![json!({
            "path": "cart.py", "quote": lines, "severity": "warning", "message": message,
            "lane": "correctness", "replaces": lines, "suggestion": code,
        })]);
        post(forge, &model);
        let (info, line) = match forge.name() {
            "github" => ("suggestion", 3),
            "gitlab" => ("suggestion:-0+1", 2),
            _ => ("", 2),
        };
        let note = forge.posted().into_iter().find(|note| note.place.is_some()).unwrap();
        assert!(note.body.contains(&format!("\n````{info}\n{code}\n````\n")), "{}", note.body);
        assert!(!note.body.contains("\n```suggestion"), "{}", note.body);
        assert_eq!(note.place.unwrap().2, line);
    });
}

#[test]
fn a_suggestion_for_other_text_or_with_a_secret_cannot_be_applied() {
    let secret = ["ghp_", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"].concat();
    let head = format!("{FAULTY}connect('{secret}', verify=False)\n");
    let mock = github(Sandbox::branch(&[("cart.py", BASE)], &[("cart.py", &head)]));
    let model = Model::start(|asked| {
        let text = asked.text();
        let line = text.find("connect(").map_or("none", |at| text[at..].lines().next().unwrap());
        let mut findings = [injection(), injection()];
        (findings[0]["replaces"], findings[0]["suggestion"]) = ("eval(items)".into(), "list(items)".into());
        (findings[1]["quote"], findings[1]["replaces"]) = (line.into(), line.into());
        findings[1]["suggestion"] = line.replace("False", "True").into();
        reply(&findings, asked)
    });
    post(&mock, &model);
    let comments = inline(&mock);
    assert_eq!(comments.len(), 2);
    assert!(comments.iter().all(|body| !body.contains("```suggestion") && !body.contains(&secret)), "{comments:#?}");
}

#[test]
fn someone_who_may_push_dismisses_a_finding_by_its_id() {
    on_all(shop, |forge| {
        let model = finding(vec![injection()]);
        let (report, _) = post(forge, &model);
        forge.say(&format!("/dismiss `{}` It is trusted.", report["findings"][0]["id"].as_str().unwrap()), None);
        says(&post(forge, &model).0, "Dismissed: `cart.py:2`");
        assert!(forge.posted().iter().any(|note| note.body.contains("Review: pass")));
    });
}

#[test]
fn a_reply_dismisses_its_threads_finding_unless_it_is_a_guests() {
    let model = finding(vec![injection()]);
    for mock in [github(shop()), gitlab(shop())] {
        post(&mock, &model);
        let thread = mock.posted().iter().find(|note| note.place.is_some()).unwrap().id;
        for (author, verdict) in [("guest", "block"), ("alice", "pass")] {
            mock.say("/dismiss\r\nIt is trusted.", Some(("cart.py", 2)));
            mock.state()
                .notes
                .last_mut()
                .into_iter()
                .for_each(|note| (note.author, note.thread) = (author.into(), thread));
            assert_eq!(post(&mock, &model).0["verdict"], verdict, "{author}");
        }
    }
    let Some(gitea) = gitea(shop()) else { return };
    post(&gitea, &model);
    let comment = json!({ "path": "cart.py", "new_position": 2, "body": "/dismiss" });
    gitea.api("bot", "POST", "pulls/1/reviews", json!({ "event": "COMMENT", "comments": [comment] }));
    assert_eq!(post(&gitea, &model).0["verdict"], "block", "the bot's account may not push");
    gitea.say("/dismiss", Some(("cart.py", 2)));
    assert_eq!(post(&gitea, &model).0["verdict"], "pass");
}

#[test]
fn a_token_that_may_not_read_comments_still_gets_a_whole_review() {
    let mock = gitlab(shop());
    let model = finding(vec![injection()]);
    mock.fault(|request, forge| match request.path.contains("/discussions") {
        true => Response::json(401, json!({ "message": "401 Unauthorized" })),
        false => forge(),
    });
    let (report, _) = review(&mock.log_in(Sandbox::new()).model(&model), &model, &[&mock.url()]);
    assert_eq!((&report["status"], &report["verdict"]), (&json!("done"), &json!("block")));
}

#[test]
fn the_preview_says_what_becomes_of_large_data() {
    let mock = github(shop());
    let kdl = r#"workflow keep {
        arg target; arg count int
        action change change.load target=$args.target
        confirm post ask="Post?" {
            action posted forge.comment change=$change body=Hello data="{{ range(args.count) | list + ['x' * args.count * 9] if args.count > 9000 else range(args.count) | list }}"
        }
    }"#;
    let sandbox = mock.log_in(Sandbox::new());
    sandbox.run(kdl, &[&mock.url(), "3"]).exits(3).prints_error("data=(7 bytes)");
    sandbox.run(kdl, &[&mock.url(), "9000"]).exits(3).prints_error("chunk=(43891 bytes)");
    sandbox.run(kdl, &[&mock.url(), "99000"]).exits(3).prints_error("too large for a request");
}

#[test]
fn a_formation_without_a_history_posts_another_claim_on_a_line_but_not_a_reworded_one() {
    let kdl = r#"
        import "moot:std/review.kdl"
        import "moot:std/post.kdl"
        lane bugs { prompt "Bugs." }
        workflow team {
            arg target; flag post
            action change change.load $args.target
            call found review $change
            call sent post $change summary="Looked." $found.findings assume=$args.post
        }"#;
    let mock = github(shop());
    let team = planted::Team::new();
    let rounds = [
        ("note", "noisy_1 is odd.", 1),
        ("note", "noisy_1 again.", 1),
        ("note", "noisy_2.", 2),
        ("error", "noisy_1 is odd.", 3),
    ];
    for (severity, message, comments) in rounds {
        team.have("reviewer", planted::raising(&[planted::claim("cart.py", "items = eval(items)", severity, message)]));
        mock.log_in(Sandbox::new()).model(&team.model).run(kdl, &[&mock.url(), "--post"]).exits(0);
        assert_eq!(inline(&mock).len(), comments, "{message}");
    }
}

#[test]
fn a_dismissal_counts_at_the_start_of_any_line_outside_quotes_and_code() {
    let mock = github(shop());
    let model = finding(vec![injection()]);
    let (report, _) = post(&mock, &model);
    let say = |text: &str| mock.say(&text.replace("ID", report["findings"][0]["id"].as_str().unwrap()), None);
    for text in [
        "> /dismiss ID",
        "> You wrote:\n/dismiss ID",
        "```\n/dismiss ID\n```",
        "- Try:\n  ~~~\n  /dismiss ID\n  ~~~",
        "Try:\n\n    /dismiss ID",
        "`/dismiss ID` would do it",
        "Try `this\n/dismiss ID` there",
        "<!--\n/dismiss ID\n-->",
        "Do not /dismiss ID",
        "/dismissed ID",
    ] {
        say(text);
    }
    assert_eq!(post(&mock, &model).0["verdict"], "block");
    say("> Runs its input.\r\n\r\nOnly the café's staff get here.\r\n /dismiss `ID`, thanks");
    assert_eq!(post(&mock, &model).0["verdict"], "pass");
}
