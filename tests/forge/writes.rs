//! Sizes, events, and writes that are refused.

use serde_json::json;

use super::{COMMENT, mocks, publishing, refusal, result, review, run, shop};
use crate::support::{Forge, Sandbox, gitea, github, gitlab};

#[test]
fn a_report_of_70_000_characters_is_split_and_loses_nothing() {
    let github = github(shop());
    let report: String = (0..2000).map(|number| format!("* Finding number {number:04} is a real one.\n")).collect();
    for existed in [false, true] {
        assert_eq!(result(run(&github, &publishing("", COMMENT), &[&report]))["posted"]["existed"], existed);
    }
    let [first, second] = &github.posted()[..] else { panic!("{} parts", github.posted().len()) };
    assert_eq!(format!("{}{}", first.body, second.body).matches("is a real one.\n").count(), 2000);
    assert!(
        first.body.contains("tag=verdict") && second.body.starts_with("*Part 2 of 2*") && !second.body.contains("tag=")
    );
}

#[test]
fn an_empty_or_endless_report_is_refused() {
    let github = github(shop());
    run(&github, &publishing("", COMMENT), &[" "]).exits(4).prints_error("nothing to post");
    let endless = publishing("", "forge.comment change=$change body=\"{{ 'word ' * 300000 }}\"");
    run(&github, &endless, &[]).exits(4).prints_error("limit of 20 comments");
    assert!(github.writes().is_empty());
}

#[test]
fn a_token_that_cannot_write_keeps_the_report_and_names_the_permission() {
    let kdl = publishing("print \"The report\"", COMMENT);
    let advice = [
        ["not accessible by integration", "pull-requests: write", "--format github"],
        ["insufficient_scope", "scope `api`", "--format gitlab"],
    ];
    for (mock, advice) in mocks(shop).iter().zip(advice) {
        mock.state().read_only = true;
        let ran = mock.log_in(Sandbox::new()).run(&kdl, &[&mock.url(), "--yes", "post"]).exits(4).prints("The report");
        advice.into_iter().fold(ran, |ran, words| ran.prints_error(words));
        assert_eq!(mock.writes().len(), 1);
    }
    let Some(gitea) = gitea(shop()) else { return };
    let sandbox = gitea.log_in(Sandbox::new()).env("GITEA_TOKEN", gitea.read_only_token());
    sandbox
        .run(&kdl, &[&gitea.url(), "--yes", "post"])
        .exits(4)
        .prints("The report")
        .prints_error("required scope")
        .prints_error("write:issue");
}

fn verdict(event: &str, steps: &str) -> String {
    publishing(steps, &format!("forge.review change=$change body=$args.text event={event} tag=gate"))
}

fn is_blocked(forge: &dyn Forge) -> bool {
    forge
        .posted()
        .iter()
        .any(|note| note.review.as_deref() == Some("CHANGES_REQUESTED") || note.resolved == Some(false))
}

#[test]
fn a_clean_review_lifts_our_own_block_and_a_partial_one_does_not() {
    let test = |forge: &dyn Forge| {
        let gap = format!("action lost change.load target=\"{}04\" on-fail=continue", forge.url());
        run(forge, &verdict("request_changes", ""), &["Broken"]).exits(0);
        run(forge, &review(""), &["Another workflow"]).exits(0);
        run(forge, &verdict("approve", &gap), &["Partly seen"]).exits(0);
        assert!(is_blocked(forge) && forge.posted().iter().all(|note| note.review.as_deref() != Some("APPROVED")));
        run(forge, &verdict("comment", ""), &["Clean"]).exits(0);
        assert!(!is_blocked(forge), "{:?}", forge.posted());
    };
    mocks(shop).iter().for_each(|mock| test(mock));
    let Some(gitea) = gitea(shop()) else { return };
    gitea.api("alice", "PUT", "collaborators/bot", json!({ "permission": "admin" }));
    test(&gitea);
}

#[test]
fn a_block_that_the_token_may_not_lift_is_a_warning() {
    let Some(gitea) = gitea(shop()) else { return };
    run(&gitea, &verdict("request_changes", ""), &["Broken"]).exits(0);
    let ran = run(&gitea, &verdict("comment", ""), &["Clean"]).exits(0);
    assert!(ran.to_string().contains("still requests changes") && is_blocked(&gitea), "{ran}");
}

#[test]
fn a_review_approves_only_when_asked() {
    let gitlab = gitlab(shop());
    run(&gitlab, &review(""), &[]).exits(0);
    assert!(!gitlab.state().approved);
    for text in ["Good", "Still good"] {
        run(&gitlab, &verdict("approve", ""), &[text]).exits(0);
    }
    assert!(gitlab.state().approved);

    let approves = |forge: &dyn Forge| {
        run(forge, &review(""), &[]).exits(0);
        run(forge, &verdict("approve", ""), &[]).exits(0);
        assert_eq!(
            forge.posted().into_iter().filter_map(|note| note.review).collect::<Vec<_>>(),
            ["COMMENTED", "APPROVED"]
        );
    };
    approves(&github(shop()));
    gitea(shop()).iter().for_each(|gitea| approves(gitea));
}

#[test]
fn a_person_s_pending_review_is_not_published_with_ours() {
    let Some(gitea) = gitea(shop()) else { return };
    let draft = |body| {
        let comment = json!({ "path": "cart.py", "new_position": 10, "body": body });
        json!({ "event": "PENDING", "body": "Draft", "comments": [comment] })
    };
    gitea.api("bot", "POST", "pulls/1/reviews", draft("Left by a run\n\n<!-- moot commit=a id=b -->"));
    run(&gitea, &review(""), &[]).exits(0);
    assert_eq!(gitea.posted().len(), 1);
    gitea.api("bot", "POST", "pulls/1/reviews", draft("A private thought"));
    run(&gitea, &review(""), &["Again"]).exits(4).prints_error("pending review");
    assert_eq!(gitea.posted().len(), 1);
}

#[test]
fn a_refusal_is_relayed_and_not_tried_again() {
    for mock in mocks(shop) {
        mock.fault(
            |request, forge| {
                if request.method == "POST" { refusal(422, "The conversation is locked") } else { forge() }
            },
        );
        run(&mock, &publishing("", COMMENT), &[]).exits(4).prints_error("The conversation is locked");
        assert_eq!(mock.writes().len(), 1);
    }
}

#[test]
fn the_post_formation_asks_unless_its_flag_is_typed() {
    let workflow = r#"
        import "moot:std/post.kdl"
        workflow w {
            arg target
            flag post
            action change change.load target=$args.target
            call sent post change=$change summary="Looks fine." assume=$args.post
            print "posted: {{ sent.posted }}"
        }"#;
    let github = github(shop());
    let clone = github.git_clone(&[]);
    clone.run(workflow, &["local", "--post"]).exits(4).prints_error("Only a pull or merge request");
    clone.run(workflow, &[&github.url()]).exits(3);
    assert!(github.posted().is_empty());
    clone.run(workflow, &[&github.url(), "--post"]).exits(0).prints("posted: true");
    assert!(github.posted()[0].body.starts_with("Looks fine."));
}
