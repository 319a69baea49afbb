//! One summary, one thread for each finding and a true status, whatever becomes of a run.

use std::process::Stdio;
use std::sync::{Arc, Barrier, mpsc};
use std::thread::scope;

use super::planted::*;
use super::threads::*;
use super::*;
use crate::support::{Forge, github, gitlab};

fn two() -> Sandbox {
    request(&["unsafe_1", "unsafe_2"])
}

/// Runs `meanwhile` when a review has read the request and waits for its model.
fn overtaken(forge: &dyn Forge, meanwhile: impl FnOnce()) -> crate::support::RunResult {
    let ((asked, was_asked), (go, may_go)) = (mpsc::channel(), mpsc::channel::<()>());
    let slow = Team::new();
    slow.decide(move |_| {
        _ = asked.send(());
        _ = may_go.recv();
        None
    });
    let sandbox = forge.log_in(Sandbox::new()).model(&slow.model);
    let url = forge.url();
    scope(|scope| {
        let run = scope.spawn(|| sandbox.moot(&["run", &url, "--post"]));
        let go = go;
        was_asked.recv().unwrap();
        meanwhile();
        drop(go);
        run.join().unwrap()
    })
}

#[test]
fn a_finding_that_comes_back_reopens_its_thread() {
    on_all(two, |forge| {
        let team = Team::new();
        post(forge, &team);
        let first = summary(forge, "block");
        for call in ["safe", "unsafe_1", "safe"] {
            forge.push(&[("app.py", &app(&[call, "unsafe_2"]))]);
            post(forge, &team);
            if call != "safe" {
                thread(forge, "unsafe_1", &["Fixed", "Open again"], false);
                assert!(!summary(forge, "block").body.contains("### Fixed"));
            }
        }
        says(&post(forge, &team).report, "Already posted");
        thread(forge, "unsafe_1", &["Fixed", "Open again", "Fixed"], true);
        thread(forge, "unsafe_2", &[], false);
        let last = summary(forge, "block");
        assert!(last.id == first.id && last.body.contains("### Fixed\n\n- `app.py:2`"), "{}", last.body);
        assert_eq!(forge.statuses().len(), 1);
    });
}

#[test]
fn a_restored_finding_reopens_its_thread_and_a_worse_one_says_so() {
    let forge = gitlab(request(&["noisy_1"]));
    let team = Team::new();
    let sandbox = forge.log_in(Sandbox::new()).model(&team.model);
    let url = forge.url();
    let id = &team.review(&sandbox, &[&url, "--post"]).ids()[0];
    team.review(&sandbox, &[&url, "--post", "--dismiss", id]);
    thread(&forge, "noisy_1", &["Dismissed"], true);
    team.review(&sandbox, &[&url, "--post", "--restore", id]);
    thread(&forge, "noisy_1", &["Dismissed", "Open again"], false);

    team.have("reviewer", raising(&[claim("app.py", "return noisy_1(a)", "error", "noisy_1 loses data.")]));
    team.review(&sandbox, &[&url, "--post", "--full"]);
    team.review(&sandbox, &[&url, "--post"]);
    thread(&forge, "noisy_1", &["Dismissed", "Open again", "Now graded error"], false);
    summary(&forge, "block");

    team.have("reviewer", raising(&[]));
    team.review(&sandbox, &[&url, "--post", "--full"]);
    team.review(&sandbox, &[&url, "--post"]);
    thread(&forge, "noisy_1", &["Dismissed", "Open again", "Now graded error", "Closed"], true);
}

#[test]
fn a_finding_whose_file_is_left_out_keeps_its_thread_open() {
    let forge = github(two());
    let team = Team::new();
    forge.push(&[("tax.py", "rate = 19\n")]);
    post(&forge, &team);
    team.review(&forge.log_in(Sandbox::new()).model(&team.model), &[&forge.url(), "--post", "--ignore", "app.py"]);
    assert!(summary(&forge, "pass").body.contains("Left out on request: `app.py`"));
    thread(&forge, "unsafe_1", &[], false);
}

#[test]
fn a_request_with_nothing_left_to_review_still_gets_its_status() {
    let forge = github(request(&["unsafe_1"]));
    let team = Team::new();
    post(&forge, &team);
    forge.state().repository.git(&["rm", "-q", "app.py"]);
    forge.push(&[]);
    // Only a clone can show that the lines have not moved elsewhere.
    assert!(team.review(&forge.git_clone(&[]).model(&team.model), &[&forge.url(), "--post"]).asked.is_empty());
    summary(&forge, "pass");
    thread(&forge, "unsafe_1", &["Fixed"], true);
}

#[test]
fn two_findings_on_one_line_each_have_their_thread() {
    on_all(
        || request(&["unsafe_1(a) + unsafe_2"]),
        |forge| {
            let team = Team::new();
            post(forge, &team);
            forge.reply(&opening(forge, "unsafe_1"), "/dismiss");
            assert_eq!(post(forge, &team).list("findings"), ["app.py:2 unsafe_2"]);
            thread(forge, "unsafe_2", &[], false);
            forge.reply(&opening(forge, "unsafe_2"), "/dismiss");
            post(forge, &team);
            summary(forge, "pass");
            ["unsafe_1", "unsafe_2"].iter().for_each(|bug| thread(forge, bug, &["Dismissed"], true));
        },
    );
}

#[test]
fn runs_at_the_same_moment_leave_no_duplicates() {
    on_all(two, |forge| {
        let together = Arc::new(Barrier::new(2));
        for push in [None, Some(app(&["safe", "unsafe_2"]))] {
            push.iter().for_each(|text| forge.push(&[("app.py", text)]));
            let teams = [Team::new(), Team::new()];
            let url = forge.url();
            scope(|scope| {
                for team in &teams {
                    let together = together.clone();
                    let once = std::sync::Once::new();
                    team.decide(move |_| {
                        once.call_once(|| _ = together.wait());
                        None
                    });
                    let sandbox = forge.log_in(Sandbox::new()).model(&team.model);
                    let url = &url;
                    scope.spawn(move || sandbox.moot(&["run", url, "--post"]).exits(0));
                }
            });
            summary(forge, "block");
            thread(forge, "unsafe_1", if push.is_some() { &["Fixed"] } else { &[] }, push.is_some());
            thread(forge, "unsafe_2", &[], false);
        }
    });
}

#[test]
fn copies_that_another_run_posts_in_between_are_deleted() {
    for forge in [github(request(&["unsafe_1"])), gitlab(request(&["unsafe_1"]))] {
        forge.fault(|request, forge| {
            let is_thread = request.method == "POST" && request.body.contains("if this is no defect");
            if is_thread { (forge(), forge()).1 } else { forge() }
        });
        post(&forge, &Team::new());
        thread(&forge, "unsafe_1", &[], false);

        // The state that two runs leave if the second is killed before it checks for duplicates.
        let first = summary(&forge, "block");
        forge.say(&first.body, None);
        forge.state().notes.last_mut().unwrap().author = "bot".into();
        post(&forge, &Team::new());
        assert_eq!(summary(&forge, "block").id, first.id);
    }
}

#[test]
fn a_run_on_an_older_commit_that_ends_last_changes_nothing() {
    on_all(two, |forge| {
        let late = overtaken(forge, || {
            forge.push(&[("app.py", &app(&["safe", "safe"]))]);
            post(forge, &Team::new());
        });
        late.exits(4).prints_error("has moved");
        summary(forge, "pass");
        assert_eq!(forge.posted().len(), 1);
    });
}

#[test]
fn a_run_that_missed_a_dismissal_gives_way_to_one_that_saw_it() {
    let forge = github(request(&["unsafe_1"]));
    let team = Team::new();
    post(&forge, &team);
    forge.push(&[("tax.py", "rate = 19\n")]);
    let late = overtaken(&forge, || {
        forge.reply(&opening(&forge, "unsafe_1"), "/dismiss");
        post(&forge, &team);
    });
    late.exits(0).prints("another run has just reviewed this commit");
    summary(&forge, "pass");
    thread(&forge, "unsafe_1", &["Dismissed"], true);
}

#[test]
fn a_complete_run_replaces_a_partial_one_that_ended_first() {
    let forge = gitlab(request(&["unsafe_1"]));
    let failing = Team::new();
    failing.have("juror", outage());
    overtaken(&forge, || _ = post(&forge, &failing)).exits(0);
    assert!(!summary(&forge, "block").body.contains("partial"));
    thread(&forge, "unsafe_1", &[], false);
}

#[test]
fn the_next_run_makes_up_whatever_a_kill_left_out() {
    for writes in 1..=4 {
        let forge = gitlab(two());
        let team = Team::new();
        post(&forge, &team);
        forge.push(&[("app.py", &app(&["safe", "unsafe_2", "unsafe_3"]))]);
        let ((stored, has_stored), (killed, was_killed)) = (mpsc::channel(), mpsc::channel::<()>());
        let mut made = 0;
        forge.fault(move |request, forge| {
            let answer = forge();
            made += usize::from(request.method != "GET");
            if made == writes && stored.send(()).is_ok() {
                _ = was_killed.recv();
            }
            answer
        });
        let sandbox = forge.log_in(Sandbox::new()).model(&team.model);
        let mut command = sandbox.command(&["run", &forge.url(), "--post"]);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        has_stored.recv_timeout(std::time::Duration::from_secs(120)).unwrap();
        child.kill().unwrap();
        child.wait().unwrap();
        drop(killed);

        assert_eq!(post(&forge, &team).calls("reviewer"), 0);
        summary(&forge, "block");
        thread(&forge, "unsafe_1", &["Fixed"], true);
        thread(&forge, "unsafe_3", &[], false);
    }
}

#[test]
fn a_token_that_may_not_resolve_or_set_a_status_only_warns() {
    let forge = github(two());
    let team = Team::new();
    post(&forge, &team);
    forge.push(&[("app.py", &app(&["safe", "safe"]))]);
    forge.fault(|request, forge| match request.body.contains("mutation") || request.path.contains("/statuses/") {
        true => Response::json(403, json!({ "message": "Resource not accessible by integration" })),
        false => forge(),
    });
    let report = post(&forge, &team).report;
    assert_eq!([&report["status"], &report["verdict"], &report["gaps"]], [&json!("done"), &json!("pass"), &json!([])]);
    let warnings = report["warnings"].to_string();
    assert!(warnings.contains("`contents: write`") && warnings.contains("`statuses: write`"), "{warnings}");
    thread(&forge, "unsafe_1", &["Fixed"], false);

    forge.fault(|_, forge| forge());
    post(&forge, &team);
    thread(&forge, "unsafe_1", &["Fixed"], true);
}

#[test]
fn nobody_else_can_pose_as_the_summary_or_close_a_thread() {
    on_all(two, |forge| {
        let team = Team::new();
        post(forge, &team);
        let blocking = summary(forge, "block").body;
        forge.push(&[("app.py", &app(&["safe", "unsafe_2"]))]);
        post(forge, &team);
        let note = forge.posted().into_iter().find(|note| note.body.starts_with("**Fixed")).unwrap();
        forge.say(&blocking, None);
        forge.reply(&opening(forge, "unsafe_2"), &note.body);
        let review = post(forge, &team);
        assert_eq!((review.calls("reviewer"), review.list("findings")), (0, vec!["app.py:6 unsafe_2".into()]));
        assert!(forge.notes().iter().any(|note| note.author == "alice" && note.body == blocking));
        assert!(forge.posted().iter().all(|note| !note.body.starts_with("**Open again")));
        summary(forge, "block");
    });
}

#[test]
fn a_history_too_large_for_one_comment_is_kept() {
    let forge = github(request(&["unsafe_1"]));
    let team = Team::new();
    let message = format!("unsafe_1 is bad. {}", "Very bad. ".repeat(6000));
    team.have("reviewer", raising(&[claim("app.py", "return unsafe_1(a)", "error", &message)]));
    post(&forge, &team);
    assert!(forge.posted().iter().any(|note| note.body.contains(" chunk=")));
    let again = post(&forge, &team);
    assert_eq!((again.verdict(), again.asked.len()), ("block", 0));
    says(&again.report, "Already posted");
}

#[test]
fn a_team_s_formation_gets_all_of_it_with_one_call() {
    let kdl = r#"
        import "moot:std/history.kdl"
        import "moot:std/publish.kdl"
        import "moot:std/review.kdl"
        lane bugs { prompt "Bugs." }
        workflow team {
            arg target; flag post
            action change change.load $args.target
            call past recall $change name=team
            call found review change=$past.news
            call sifted sift $past $found.findings
            call now remember $sifted $gaps $coverage
            gate verdict { case hold when=now.findings; case ship }
            call sent publish $now $verdict passing=ship assume=$args.post
        }"#;
    let forge = github(request(&["unsafe_1"]));
    let team = Team::new();
    let run =
        |args: &[&str]| forge.log_in(Sandbox::new()).model(&team.model).run(kdl, &[&[&*forge.url()], args].concat());
    run(&[]).exits(3).prints_error("Status `moot/team`");
    assert!(forge.writes().is_empty());
    run(&["--post"]).exits(0);
    forge.push(&[("app.py", &app(&["safe"]))]);
    run(&["--post"]).exits(0);
    assert!(forge.posted()[0].body.starts_with("## Review: ship"));
    assert_eq!(Vec::from_iter(forge.state().statuses.iter().map(|it| it.state.clone())), ["failure", "success"]);
    thread(&forge, "unsafe_1", &["Fixed"], true);
}
