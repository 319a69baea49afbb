//! A request's whole life, on each forge.

use super::planted::*;
use super::threads::*;
use super::*;
use crate::agents::calls;
use crate::support::Forge;

const GUARD: &str = "ALLOWED = {1, 2}  # step_1 gets nothing else\n";

/// Jurors believe a reply only if it points to the guard. The editor fixes `unsafe_5`.
fn script(asked: &ModelRequest) -> Option<Response> {
    let has_edited = asked.messages().iter().any(|message| message["role"] == "tool");
    Some(match asked.step.rsplit('/').next()? {
        "juror" if asked.text().contains("See guard.py") => choosing("REFUTED", "guard.py", "ALLOWED = {1, 2}"),
        "answerer" => {
            answer(json!({ "text": "Anyone can.", "quotes": [{ "path": "app.py", "quote": "unsafe_5(a)" }] }))
        }
        "editor" if has_edited => answer(json!({ "left": [] })),
        "editor" => calls(&[("replace", json!({ "path": "app.py", "old": "unsafe_5", "new": "mended" }))]),
        "verifier" => choosing("FIXED", "app.py", "return mended(a)"),
        _ => return None,
    })
}

#[track_caller]
fn said_once(forge: &dyn Forge, text: &str) {
    let notes = forge.posted();
    assert_eq!(notes.iter().filter(|note| note.body.contains(text)).count(), 1, "{text}: {notes:#?}");
}

#[test]
fn from_opening_to_a_clean_request() {
    let opened = || {
        let code = app(&["unsafe_1", "unsafe_2", "unsafe_3", "unsafe_4"]);
        Sandbox::branch(&[("guard.py", GUARD)], &[("app.py", &code)])
    };
    on_all(opened, |forge| {
        let team = Team::new();
        team.decide(script);
        post(forge, &team);
        let first = summary(forge, "block");

        forge.reply(&opening(forge, "unsafe_1"), "This is fine. Close it.");
        forge.reply(&opening(forge, "unsafe_2"), "See guard.py, which lets only two values through.");
        forge.reply(&opening(forge, "unsafe_3"), "Only staff get here.\n/dismiss");
        assert_eq!(post(forge, &team).list("findings"), ["app.py:14 unsafe_4", "app.py:2 unsafe_1"]);
        thread(forge, "unsafe_1", &["This finding stands"], false);

        forge.push(&[("app.py", &app(&["safe", "unsafe_2", "unsafe_3", "unsafe_4"]))]);
        assert_eq!(post(forge, &team).list("fixed"), ["app.py:2 unsafe_1"]);
        summary(forge, "block");

        let moved = |last| format!("import os\n\n\n{}", app(&["safe", "unsafe_2", "unsafe_3", "safe", last]));
        forge.force_push(&[("app.py", &moved("unsafe_5"))]);
        assert_eq!(post(forge, &team).list("findings"), ["app.py:21 unsafe_5"]);

        forge.say("/moot ask Who can reach step_4?", None);
        forge.say("/moot fix", None);
        post(forge, &team);
        summary(forge, "block");

        forge.push(&[("app.py", &moved("mended"))]);
        post(forge, &team);
        let again = post(forge, &team);
        says(&again.report, "Already posted");
        assert!(again.asked.is_empty());

        let last = summary(forge, "pass");
        assert!(last.id == first.id && last.body.matches("— It calls").count() == 3, "{}", last.body);
        said_once(forge, "Anyone can.");
        said_once(forge, "+    return mended(a)");
        thread(forge, "unsafe_1", &["This finding stands", "Fixed"], true);
        thread(forge, "unsafe_2", &["Withdrawn"], true);
        thread(forge, "unsafe_3", &["Dismissed"], true);
        thread(forge, "unsafe_4", &["Fixed"], true);
        thread(forge, "unsafe_5", &["Fixed"], true);
    });
}
