//! The words of a target, in a real repository.

use std::fs;

use super::target::{Target, resolve};
use super::{Project, git};
use crate::util::fuzz;

const WORDS: [&str; 8] =
    ["main", "HEAD~1", "main^..HEAD", "HEAD~1...@", "src/a.py", "./src/../src", "x.patch", "--all"];

#[test]
fn a_target_names_commits_or_paths_inside_the_project() {
    let folder = tempfile::tempdir().expect("a folder");
    fs::create_dir(folder.path().join("src")).expect("a folder");
    ["src/a.py", "x.patch"].iter().for_each(|name| fs::write(folder.path().join(name), "").expect("a file"));
    for args in ["init -q -b main", "commit -qm one --allow-empty", "commit -qm two --allow-empty"] {
        let mut command = git::program(folder.path());
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").args(["-c", "user.name=Test", "-c", "user.email=t@example.test"]);
        git::stdout(args, command.args(args.split(' ')).output()).expect("git");
    }
    let project = Project::at(folder.path()).expect("a repository");
    let commits =
        ["HEAD", "HEAD^"].map(|name| project.repository().and_then(|git| git.commit(name)).expect("a commit"));
    fuzz::run("targets", 150, WORDS, move |input, _| {
        match resolve(&project, folder.path(), &[String::from_utf8_lossy(input).into()], None) {
            Ok(Target::Revision(head)) => assert!(commits.contains(&head.sha), "it is no commit"),
            Ok(Target::Range { base, head }) => {
                assert!(commits.contains(&base.sha) && commits.contains(&head.sha), "it is no range of commits");
            }
            Ok(Target::Paths(paths)) => {
                assert!(["", "src", "src/a.py", "x.patch"].contains(&&*paths[0]), "it leads out")
            }
            Ok(_) => {}
            Err(_) => return false,
        }
        true
    });
}
