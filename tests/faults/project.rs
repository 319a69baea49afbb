//! The repository under review, with the user's unfinished work in it.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;

use super::scenarios::Place;
use crate::support::{Forge, Job, Mock, Sandbox, github, gitlab};

/// The changed files, each with the line that is wrong in it.
pub const FLAWS: [(&str, &str); 2] = [("cart.py", "items = eval(items)"), ("stock.py", "share = items / len(items)")];
/// The last line of both, above which the model edits.
pub const END: &str = "# The end.";
pub const MARK: &str = "# Mended in";

pub struct Project {
    pub sandbox: Sandbox,
    pub forge: Option<Mock>,
    /// Files, each with a line that the user has not committed.
    pub unsaved: Vec<(&'static str, &'static str)>,
}

impl Project {
    /// With `is_picky`, the project's check fails on any edit by the model, which then has to be taken back.
    pub fn new(place: Place, on_gitlab: bool, is_picky: bool) -> Self {
        let source = |line: &str| format!("def total(items):\n    {line}\n    return sum(items)\n{END}\n");
        let check = if is_picky { "! grep -q Mended cart.py stock.py" } else { "true" };
        let makefile = format!("lint:\n\t{check}\ntest:\n\t{check}\n");
        let sound = source("pass");
        let base = [("cart.py", &*sound), ("stock.py", &*sound), ("Makefile", &*makefile), ("plans.txt", "Plans\n")];
        let flawed = FLAWS.map(|(path, line)| (path, source(line)));
        let flawed = flawed.each_ref().map(|(path, text)| (*path, text.as_str()));

        let repository = Sandbox::branch(&base, if place == Place::Uncommitted { &[] } else { &flawed });
        let mut project = match place {
            Place::Checkout | Place::Uncommitted => Self { sandbox: repository, forge: None, unsaved: Vec::new() },
            _ => Self::hosted(if on_gitlab { gitlab(repository) } else { github(repository) }, place),
        };
        if place == Place::Uncommitted {
            flawed.iter().for_each(|(path, text)| _ = project.sandbox.write(path, text));
            project.unsaved.extend(FLAWS);
        }
        // Diffwarden's loop on a request wants a clean tree.
        if !matches!(place, Place::Nowhere | Place::Clone) {
            for (path, line) in [("plans.txt", "Half a thought"), ("staged.txt", "Staged"), ("untracked.txt", "New")] {
                append(&project.sandbox.dir().join(path), line);
                project.unsaved.push((path, line));
            }
            project.sandbox.git(&["add", "staged.txt"]);
        }
        project
    }

    fn hosted(forge: Mock, place: Place) -> Self {
        forge.state().jobs.push(Job { name: "test", status: "success", required: true, log: String::new() });
        let sandbox = if place == Place::Nowhere { forge.log_in(Sandbox::new()) } else { forge.git_clone(&[]) };
        if place != Place::Nowhere {
            sandbox.git(&["remote", "set-head", "origin", "main"]);
            // The branch that a repository has checked out takes no push.
            forge.state().repository.git(&["checkout", "-q", "main"]);
        }
        if place == Place::Unopened {
            forge.state().state = "none";
        } else {
            forge.say("Is this safe?", Some(("cart.py", 2)));
        }
        Self { sandbox, forge: Some(forge), unsaved: Vec::new() }
    }

    pub fn text(&self, path: &str) -> String {
        std::fs::read_to_string(self.sandbox.dir().join(path)).unwrap_or_default()
    }
}

pub fn append(file: &Path, line: &str) {
    writeln!(OpenOptions::new().create(true).append(true).open(file).unwrap(), "{line}").unwrap();
}
