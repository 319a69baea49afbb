//! The repository under review, with two bugs in its change and the user's uncommitted work beside them.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;

use super::scenarios::Location;
use crate::support::{Forge, Job, Mock, Sandbox, github, gitlab};

/// A changed file, with the line that is wrong in it.
#[derive(Clone, Copy, Debug)]
pub struct Bug {
    pub path: &'static str,
    pub line: &'static str,
}

pub const BUGS: [Bug; 2] = [
    Bug { path: "cart.py", line: "items = eval(items)" },
    Bug { path: "stock.py", line: "share = items / len(items)" },
];
/// The last line of both changed files. The model inserts its edits above this line.
pub const LAST_LINE: &str = "# The end.";
/// How each line starts that the model inserts.
pub const EDIT_PREFIX: &str = "# Patched in";
pub const COMMANDS: [&str; 2] = ["/moot ask Who calls this function?", "/moot fix"];

pub struct Project {
    pub sandbox: Sandbox,
    pub forge: Option<Mock>,
    /// Files, each with a line that the user has not committed.
    pub uncommitted: Vec<(&'static str, &'static str)>,
}

fn source(line: &str) -> String {
    format!("def total(items):\n    {line}\n    return sum(items)\n{LAST_LINE}\n")
}

impl Project {
    /// With `checks_reject_edits`, the project's checks fail on any edit by the model.
    pub fn new(location: Location, on_gitlab: bool, checks_reject_edits: bool) -> Self {
        let check = if checks_reject_edits { "! grep -q Patched cart.py stock.py" } else { "true" };
        let makefile = format!("lint:\n\t{check}\ntest:\n\t{check}\n");
        let correct = source("pass");
        let base =
            [("cart.py", &*correct), ("stock.py", &*correct), ("Makefile", &*makefile), ("plans.txt", "Plans\n")];
        let buggy = BUGS.map(|bug| (bug.path, source(bug.line)));
        let buggy = buggy.each_ref().map(|(path, text)| (*path, text.as_str()));

        let repository = Sandbox::branch(&base, if location == Location::Uncommitted { &[] } else { &buggy });
        let mut project = match location {
            Location::Checkout | Location::Uncommitted => {
                Self { sandbox: repository, forge: None, uncommitted: Vec::new() }
            }
            _ => Self::on_forge(if on_gitlab { gitlab(repository) } else { github(repository) }, location),
        };
        if location == Location::Uncommitted {
            buggy.iter().for_each(|(path, text)| _ = project.sandbox.write(path, text));
            project.uncommitted.extend(BUGS.map(|bug| (bug.path, bug.line)));
        }
        // Diffwarden's loop on a request wants a clean tree.
        if !matches!(location, Location::EmptyFolder | Location::Clone) {
            for (path, line) in [("plans.txt", "Half a thought"), ("staged.txt", "Staged"), ("untracked.txt", "New")] {
                append(&project.sandbox.dir().join(path), line);
                project.uncommitted.push((path, line));
            }
            project.sandbox.git(&["add", "staged.txt"]);
        }
        project
    }

    fn on_forge(forge: Mock, location: Location) -> Self {
        forge.state().jobs.push(Job { name: "test", status: "success", required: true, log: String::new() });
        let is_cloned = location != Location::EmptyFolder;
        let sandbox = if is_cloned { forge.git_clone(&[]) } else { forge.log_in(Sandbox::new()) };
        if is_cloned {
            sandbox.git(&["remote", "set-head", "origin", "main"]);
            // Git refuses a push to the branch that is checked out.
            forge.state().repository.git(&["checkout", "-q", "main"]);
        }
        if location == Location::CloneWithoutRequest {
            forge.state().state = "none";
        } else {
            forge.say("Is this safe?", Some(("cart.py", 2)));
        }
        Self { sandbox, forge: Some(forge), uncommitted: Vec::new() }
    }

    /// The author answers a posted review: disputes the first bug, pushes a fix for the second, and gives commands.
    pub fn answer_review(&self) {
        let forge = self.forge.as_ref().unwrap();
        let [disputed, fixed] = BUGS;
        let mut comments = forge.posted().into_iter();
        let finding = comments.find(|note| note.place.as_ref().is_some_and(|place| place.0 == disputed.path));
        forge.reply(&finding.unwrap(), "The input is trusted.");
        forge.push(&[(fixed.path, &source(&format!("# {}\n    {EDIT_PREFIX} a push.", fixed.line)))]);
        COMMANDS.iter().for_each(|command| forge.say(command, None));
    }

    pub fn text(&self, path: &str) -> String {
        std::fs::read_to_string(self.sandbox.dir().join(path)).unwrap_or_default()
    }
}

pub fn append(file: &Path, line: &str) {
    writeln!(OpenOptions::new().create(true).append(true).open(file).unwrap(), "{line}").unwrap();
}
