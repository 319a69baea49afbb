//! What a request looks like to its readers: moot's summaries, its threads and its status.

use super::planted::{PLANTED, Reviewed, Team};
use super::*;
use crate::support::{Forge, Note, gitea, github, gitlab};

/// On Gitea the bot may push, as it must to set a status.
pub fn on_all(repository: impl Fn() -> Sandbox, test: impl Fn(&dyn Forge)) {
    let named = |forge: &dyn Forge| {
        eprintln!("on {}", forge.name());
        test(forge);
    };
    named(&github(repository()));
    named(&gitlab(repository()));
    gitea(repository()).inspect(|gitea| gitea.let_bot_push()).iter().for_each(|gitea| named(gitea));
}

/// A function for each of these calls.
pub fn app(calls: &[&str]) -> String {
    calls
        .iter()
        .enumerate()
        .map(|(number, call)| format!("def step_{number}(a):\n    return {call}(a)\n\n\n"))
        .collect()
}

pub fn request(calls: &[&str]) -> Sandbox {
    Sandbox::branch(&[("README.md", "An app.\n")], &[("app.py", &app(calls))])
}

/// Runs on a fresh machine, so that moot knows only what the request says.
#[track_caller]
pub fn post(forge: &dyn Forge, team: &Team) -> Reviewed {
    team.review(&forge.log_in(Sandbox::new()).model(&team.model), &[&forge.url(), "--post"])
}

/// Checks that there is one summary, and that it and the status describe the head.
#[track_caller]
pub fn summary(forge: &dyn Forge, verdict: &str) -> Note {
    let summaries: Vec<_> = forge.posted().into_iter().filter(|note| note.body.contains("## Review: ")).collect();
    let [summary] = &summaries[..] else { panic!("{summaries:#?}") };
    let text = summary.body.split("<!--").next().unwrap();
    assert!(text.contains(&format!("## Review: {verdict}\n")) && text.contains(&forge.head()), "{text}");
    let status = forge.statuses().pop().unwrap();
    let state = if ["pass", "warn"].contains(&verdict) { "success" } else { "failure" };
    assert_eq!((&*status.name, &*status.state), ("moot/review", state));
    summary.clone()
}

/// The comment that begins the only thread about a planted bug.
#[track_caller]
pub fn opening(forge: &dyn Forge, bug: &str) -> Note {
    let is_it = |note: &Note| {
        note.place.is_some() && !note.body.contains(" reply=") && PLANTED.find(&note.body).unwrap().as_str() == bug
    };
    let openings: Vec<_> = forge.posted().into_iter().filter(is_it).collect();
    let [opening] = &openings[..] else { panic!("{bug}: {openings:#?}") };
    opening.clone()
}

/// Checks that moot's replies in the thread start with these texts. The mock Gitea cannot resolve threads.
#[track_caller]
pub fn thread(forge: &dyn Forge, bug: &str, told: &[&str], is_resolved: bool) {
    let opening = opening(forge, bug);
    let is_reply = |note: &Note| match forge.name() {
        "gitea" => note.body.contains(&format!(" reply={} ", opening.id)),
        _ => note.thread == opening.id && note.id != opening.id,
    };
    let replies: Vec<_> = forge.posted().into_iter().filter(is_reply).map(|note| note.body).collect();
    let is_as_told = replies.iter().zip(told).all(|(reply, told)| reply.trim_start_matches('*').starts_with(told));
    assert!(is_as_told && replies.len() == told.len(), "{bug}: {replies:#?}");
    assert!(forge.name() == "gitea" || opening.resolved == Some(is_resolved), "{opening:#?}");
}
