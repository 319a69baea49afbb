//! Fuzzes the parsing of targets, in a real repository.

use std::fs;

use super::target::{Target, resolve};
use super::{Identity, Project};
use crate::util::fuzz;

const WORDS: [&str; 8] =
    ["main", "HEAD~1", "main^..HEAD", "HEAD~1...@", "src/a.py", "./src/../src", "x.patch", "--all"];

#[test]
fn a_target_names_commits_or_paths_inside_the_project() {
    let folder = tempfile::tempdir().expect("a folder");
    fs::create_dir(folder.path().join("src")).expect("a folder");
    ["src/a.py", "x.patch"].iter().for_each(|name| fs::write(folder.path().join(name), "").expect("a file"));
    let author = Identity { name: "Test", email: "test@example.test", date: "2020-01-01T00:00Z" };
    for args in ["init -q -b main", "commit -qm one --allow-empty", "commit -qm two --allow-empty"] {
        author.run(folder.path(), &Vec::from_iter(args.split(' ')), "").expect("git");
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
