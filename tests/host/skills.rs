//! `moot skill install`.

use super::*;

const TEAM: &str = r#"workflow team about="Checks: \"all\" --- of it" {
    flag loud help="Shout !`date`"
    command look default=#true about="Looks" { arg where default=here help="The place"; agent one { prompt "Look." } }
    command nap about="Sleeps" { print "zzz" }
}"#;
const CLAUDE: &str = ".claude/skills/my-team/SKILL.md";
const AGENTS: &str = ".agents/skills/my-team/SKILL.md";

fn install(sandbox: &Sandbox, words: &[&str]) -> RunResult {
    sandbox.moot(&[&["skill", "install"], words].concat())
}

/// The words of the command that a skill starts with.
fn command_in(skill: &str) -> Vec<String> {
    let line = skill.lines().map(str::trim).find(|line| line.starts_with("moot run ")).unwrap();
    shlex::split(&line.replace("MODEL WORDS", "sage")).unwrap().split_off(1)
}

#[test]
fn every_workflow_gets_a_skill_that_fits_the_specification() {
    let sandbox = project();
    sandbox.write(".moot/My_Team.kdl", TEAM).write(".moot/parts.kdl", "lane a { prompt \"A.\" }");
    sandbox.write(".moot/broken.kdl", "workflow broken { print $nothing }");
    let mut from_below = sandbox.command(&["skill", "install"]);
    let ran = RunResult::from(from_below.current_dir(sandbox.dir().join("src")).output().unwrap());
    assert!(!ran.exits(0).prints_error("`broken` gets no skill").stderr.contains("parts"));

    for name in ["review", "mithrandir", "review-council", "mx-team-review", "lotc", "diffwarden", "my-team"] {
        let skill = sandbox.read(format!(".agents/skills/{name}/SKILL.md"));
        assert_eq!(skill, sandbox.read(format!(".claude/skills/{name}/SKILL.md")));
        let front = skill.split("---").nth(1).unwrap().lines().filter(|line| !line.starts_with(' '));
        let (keys, values): (Vec<_>, Vec<_>) = front.filter_map(|line| line.split_once(':')).unzip();
        assert_eq!(keys, ["name", "description", "compatibility", "allowed-tools", "metadata"]);
        assert_eq!(values[0].trim(), name);
        assert!(serde_json::from_str::<String>(values[1]).unwrap().len() <= 1024 && skill.lines().count() < 100);
    }
    let skill = sandbox.read(CLAUDE);
    for row in ["- `look` (the default): Looks", "- `WHERE`: The place (only for `look`)", "- `--loud`: Shout ! `date`"]
    {
        assert!(skill.contains(row), "{skill}");
    }
    sandbox.commit("Add the team's review", &[]);
    sandbox.git(&["branch", "-f", "main"]);
    let words = command_in(&skill);
    sandbox.moot(&words.iter().map(String::as_str).collect::<Vec<_>>()).exits(3).prints("moot task");
}

#[test]
fn installing_again_updates_a_skill_but_never_one_that_was_edited() {
    let sandbox = Sandbox::new();
    sandbox.write(".moot/my-team.kdl", TEAM).write(".claude/skills/review/SKILL.md", "My own.");
    install(&sandbox, &["my-team", "review"]).exits(0).prints_error(".claude/skills/review/SKILL.md");
    assert_eq!(sandbox.read(".claude/skills/review/SKILL.md"), "My own.");
    install(&sandbox, &["my-team"]).exits(0).prints(&format!("Unchanged {CLAUDE}"));

    // A checkout's line ends are no edit.
    let edited = sandbox.read(CLAUDE).replace("1. Start it", "1. Greet me, and start it");
    sandbox.write(CLAUDE, &edited).write(AGENTS, sandbox.read(AGENTS).replace('\n', "\r\n"));
    sandbox.write(".moot/my-team.kdl", TEAM.replace("flag loud", "flag noisy"));
    install(&sandbox, &["my-team"]).exits(0).prints(&format!("Updated {AGENTS}")).prints_error(CLAUDE);
    assert!(sandbox.read(AGENTS).contains("--noisy"));
    assert_eq!(sandbox.read(CLAUDE), edited);
}

#[test]
fn a_users_skill_works_in_any_project() {
    let sandbox = Sandbox::new();
    sandbox.write(".moot/my-team.kdl", TEAM);
    install(&sandbox, &["--user"]).exits(0);
    assert!(sandbox.home().join(".agents/skills/review/SKILL.md").is_file() && !sandbox.home().join(CLAUDE).exists());

    install(&sandbox, &["--user", ".moot/my-team.kdl"]).exits(0);
    assert!(!sandbox.dir().join(".claude").exists());
    let words = command_in(&sandbox.read(sandbox.home().join(".claude/skills/team/SKILL.md")));
    RunResult::from(sandbox.command(&[]).args(words).current_dir(sandbox.home()).output().unwrap()).exits(3);
}

#[test]
fn a_workflow_that_only_the_branch_under_review_has_gets_no_skill() {
    let sandbox = Sandbox::branch(&[("a.py", "")], &[(".moot/my-team.kdl", TEAM)]);
    install(&sandbox, &[]).exits(0);
    assert!(!sandbox.dir().join(CLAUDE).exists());
}

#[test]
fn a_wrong_name_writes_nothing() {
    let sandbox = Sandbox::new();
    install(&sandbox, &["review", "mithrandr"]).exits(2).prints_error("did you mean `mithrandir`?");
    assert!(!sandbox.dir().join(".claude").exists());
}
