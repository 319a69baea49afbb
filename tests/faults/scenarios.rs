//! The command lines that are tried, and the words by which each workflow says that all is well.

pub struct Scenario {
    /// What follows `moot run`. `URL` is the request's.
    pub words: &'static str,
    pub place: Place,
    pub posts: bool,
    pub edits: bool,
    /// A run that comes first, undisturbed.
    pub after: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// A checkout with no forge.
    Checkout,
    /// The same, with the change not yet committed.
    Uncommitted,
    /// An empty folder: all is read from the forge.
    Nowhere,
    /// A clone of the request's branch.
    Clone,
    /// A clone of a branch that has no request yet.
    Unopened,
}

const fn reads(words: &'static str, place: Place) -> Scenario {
    Scenario { words, place, posts: false, edits: false, after: None }
}

const fn posts(words: &'static str, place: Place) -> Scenario {
    Scenario { posts: true, ..reads(words, place) }
}

const fn edits(words: &'static str, place: Place) -> Scenario {
    Scenario { edits: true, ..reads(words, place) }
}

/// A question that is not answered here suspends the run, and `moot resume --approve` answers it.
pub static SCENARIOS: [Scenario; 17] = [
    reads("review", Place::Checkout),
    posts("review URL --post", Place::Nowhere),
    posts("review URL --post", Place::Clone),
    edits("mithrandir --fix --yes run_commands", Place::Checkout),
    posts("mithrandir comment URL --deep", Place::Nowhere),
    Scenario { after: Some("mithrandir comment URL"), ..posts("mithrandir bless URL", Place::Nowhere) },
    edits("review-council --fix --yes accept --yes run_commands", Place::Checkout),
    posts("review-council URL --post --yes post", Place::Nowhere),
    reads("mx-team-review main..feature", Place::Checkout),
    reads("mx-team-review --repo cart.py stock.py --single-pass", Place::Checkout),
    reads("lotc council URL --yes mode", Place::Nowhere),
    reads("lotc horde branch --yes mode", Place::Checkout),
    edits("lotc forge implement a discount --yes mode", Place::Uncommitted),
    edits(
        "lotc scribe-merge --yes crew --yes folder --yes proceed --yes fix --yes publish --yes run_commands",
        Place::Unopened,
    ),
    posts("diffwarden comment URL --reply --resolve --yes post --yes reply --yes resolve-human", Place::Nowhere),
    edits("diffwarden loop local --yes run_commands", Place::Uncommitted),
    edits("diffwarden loop URL --push --yes run_commands", Place::Clone),
];

/// Whether it only acts on a finished review. Then its failure is a gap, and leaves the verdict as it is.
pub fn is_aftermath(step: &str) -> bool {
    ["mended/", "repair/", "now/now/latest", "now/replies/", "replies/", "request"]
        .iter()
        .any(|start| step.starts_with(start))
}

impl Scenario {
    /// The verdicts that mean that all is well, and the words.
    pub fn clean(&self) -> (&'static [&'static str], &'static [&'static str]) {
        match self.words.split(' ').next().unwrap() {
            "review" => (&["pass"], &["No findings.", "no open findings."]),
            "mithrandir" => (&["sound"], &["**Merge**", "okay to merge"]),
            "review-council" => (&["READY"], &["Verdict: READY\n"]),
            // Its report only counts.
            "mx-team-review" => (&["clean"], &[]),
            "lotc" => (
                &["CLEAN", "READY TO COMMIT"],
                &["Nothing stands in the way", "The code is hardened", "READY TO COMMIT"],
            ),
            _ => (&["ready"], &["Status: ready", "5/5 clean", "Level: 5/5"]),
        }
    }
}
