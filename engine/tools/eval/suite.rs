//! A suite of cases: changes, each with its known defects.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::review::{Side, encoding};
use crate::util::digest::Digest;

pub const FILE: &str = "suite.json";

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suite {
    /// Where the suite's labels come from.
    #[serde(default)]
    pub about: String,
    pub cases: Vec<Case>,
    #[serde(skip)]
    pub name: String,
    /// The suite's absolute path. It holds a folder for each case that has files of its own.
    #[serde(skip)]
    pub folder: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    /// The commit message that reviewers see. By default, a change of one commit keeps that commit's message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// A URL, or a path from the suite's folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repo: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub head: Option<String>,
    /// A request's URL, in place of `repo`, `base` and `head`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pull: Option<String>,
    /// The list is empty for a clean change.
    pub defects: Vec<Defect>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Defect {
    pub about: String,
    /// A finding at any of these places matches the defect. A defect without places can be matched only by a judge.
    #[serde(default)]
    pub places: Vec<Place>,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Place {
    pub path: String,
    pub line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub side: Option<Side>,
}

impl Place {
    pub fn is_removed(&self) -> bool {
        self.side == Some(Side::Old)
    }

    /// Whether the two places overlap, or would if one were `slack` lines longer.
    pub fn is_near(&self, other: &Self, slack: u32) -> bool {
        let reaches = |one: &Self, other: &Self| one.end_line.unwrap_or(one.line).saturating_add(slack) >= other.line;
        self.path == other.path
            && self.is_removed() == other.is_removed()
            && reaches(self, other)
            && reaches(other, self)
    }
}

impl Suite {
    pub(super) fn check(&self) -> Result<(), String> {
        let mut names = HashSet::new();
        for case in &self.cases {
            let problem = if names.insert(&case.name) { case.problem(self) } else { Some("is there twice".into()) };
            problem.map_or(Ok(()), |problem| Err(format!("the case `{}` {problem}", case.name)))?;
        }
        if names.is_empty() { Err("it has no cases".into()) } else { Ok(()) }
    }

    /// The folder of a case's own files on that side of its change.
    pub fn files(&self, case: &Case, side: Side) -> PathBuf {
        self.folder.join(&case.name).join(if side == Side::Old { "before" } else { "after" })
    }

    /// A hash of what reviewers see. It leaves out the labels, so that correcting a label repeats no review.
    pub fn digest(&self, case: &Case) -> String {
        let mut digest = Digest::default();
        for field in [&case.title, &case.base, &case.head, &case.pull] {
            digest.add(field.as_deref().unwrap_or_default());
        }
        for side in [Side::Old, Side::New] {
            let mut walk = ignore::WalkBuilder::new(self.files(case, side));
            for entry in walk.standard_filters(false).sort_by_file_name(Ord::cmp).build().flatten() {
                let name = entry.path().strip_prefix(&self.folder).unwrap_or(entry.path());
                digest.add(name.as_os_str().as_encoded_bytes()).add(fs::read(entry.path()).unwrap_or_default());
            }
        }
        digest.hex()
    }
}

impl Case {
    fn problem(&self, suite: &Suite) -> Option<String> {
        let is_sha = |sha: &String| sha.len() >= 7 && sha.bytes().all(|byte| byte.is_ascii_hexdigit());
        let has_files = [Side::Old, Side::New].iter().any(|side| suite.files(self, *side).is_dir());
        let problem = match self {
            Self { name, .. } if name.is_empty() || name.starts_with('.') || name.contains(['/', '\\']) => {
                "needs a name that a folder can have"
            }
            Self { pull: Some(_), repo: Some(_), .. } => "has both `pull` and `repo`; keep one",
            _ if self.repo.is_some() != self.head.is_some() || self.base.is_some() && self.repo.is_none() => {
                "needs `repo` and `head` together"
            }
            _ if !self.base.iter().chain(&self.head).all(is_sha) => "must name its commits by their hashes",
            Self { pull: None, base: None, .. } if !has_files => {
                "has no change: give it the folders `before` and `after`, or a `repo`, `base` and `head`"
            }
            _ => return self.defects.iter().flat_map(|defect| &defect.places).find_map(|it| self.misplaced(it, suite)),
        };
        Some(problem.into())
    }

    /// Reports a place that no finding could match, which would count as a miss for every workflow.
    fn misplaced(&self, place: &Place, suite: &Suite) -> Option<String> {
        let Place { path, line, end_line, side } = place;
        let file = fs::read(suite.files(self, side.unwrap_or(Side::New)).join(path));
        let is_there = match file {
            Ok(bytes) => encoding::decode(&bytes).lines().count() >= *line as usize,
            Err(_) => self.repo.is_some() || self.pull.is_some(),
        };
        let is_plain = !path.contains('\\') && !path.split('/').any(|part| matches!(part, "" | "." | ".."));
        let is_sound = is_there && is_plain && *line > 0 && end_line.is_none_or(|end| end >= *line);
        (!is_sound).then(|| format!("has a defect at `{path}:{line}`, which is no place in it"))
    }
}
