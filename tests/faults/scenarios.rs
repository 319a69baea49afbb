//! The command lines that are tried, and the words by which each workflow says that all is well.

use super::tally;

pub struct Scenario {
    /// What follows `moot run`. `URL` stands for the request's URL.
    pub args: &'static str,
    pub location: Location,
    pub setup: Setup,
    pub posts: bool,
    pub edits: bool,
    /// The counts that a run without faults must reach.
    pub reaches: &'static [(&'static str, usize)],
}

/// Where moot runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Location {
    /// A checkout with no forge.
    Checkout,
    /// A checkout with no forge, where the change is not committed yet.
    Uncommitted,
    /// An empty folder, so everything is read from the forge.
    EmptyFolder,
    /// A clone of the request's branch.
    Clone,
    /// A clone of a branch that has no request yet.
    CloneWithoutRequest,
}

/// What happens before the run under test, without faults.
#[derive(Clone, Copy, PartialEq)]
pub enum Setup {
    None,
    /// A run with these arguments posts, once it is approved.
    Post(&'static str),
    /// `review` posts both bugs. Then the author fixes one, disputes the other, and gives two `/moot` commands.
    Discussion,
}

const fn reads(args: &'static str, location: Location) -> Scenario {
    Scenario { args, location, setup: Setup::None, posts: false, edits: false, reaches: &[] }
}

const fn posts(args: &'static str, location: Location) -> Scenario {
    Scenario { posts: true, ..reads(args, location) }
}

const fn edits(args: &'static str, location: Location) -> Scenario {
    Scenario { edits: true, ..reads(args, location) }
}

/// A question that is not answered here suspends the run, and `moot resume --approve` answers it.
pub static SCENARIOS: [Scenario; 21] = [
    reads("review", Location::Checkout),
    posts("review URL --post", Location::EmptyFolder),
    posts("review URL --post", Location::Clone),
    edits("mithrandir --fix --yes run_commands", Location::Checkout),
    posts("mithrandir comment URL --deep", Location::EmptyFolder),
    Scenario { setup: Setup::Post("mithrandir comment URL"), ..posts("mithrandir bless URL", Location::EmptyFolder) },
    edits("review-council --fix --yes accept --yes run_commands", Location::Checkout),
    posts("review-council URL --post --yes post", Location::EmptyFolder),
    reads("mx-team-review main..feature", Location::Checkout),
    reads("mx-team-review --repo cart.py stock.py --single-pass", Location::Checkout),
    reads("lotc council URL --yes mode", Location::EmptyFolder),
    reads("lotc horde branch --yes mode", Location::Checkout),
    edits("lotc forge implement a discount --yes mode", Location::Uncommitted),
    edits(
        "lotc scribe-merge --yes crew --yes folder --yes proceed --yes fix --yes publish --yes run_commands",
        Location::CloneWithoutRequest,
    ),
    posts("diffwarden comment URL --reply --resolve --yes post --yes reply --yes resolve-human", Location::EmptyFolder),
    edits("diffwarden loop local --yes run_commands", Location::Uncommitted),
    edits("diffwarden loop URL --push --yes run_commands", Location::Clone),
    Scenario {
        reaches: &[(tally::TASKS_ANSWERED, 2)],
        ..reads("review --model host --effort high", Location::Checkout)
    },
    Scenario {
        reaches: &[(tally::TASKS_ANSWERED, 5), (tally::TOOL_CALLS, 4), (tally::FIXES_WRITTEN, 2)],
        ..edits("review --model host --fix --yes run_commands", Location::Checkout)
    },
    Scenario {
        reaches: &[(tally::FINDINGS_PROVED, 2), (tally::PROVED_FIXES_WRITTEN, 2)],
        ..edits("review --prove --fix --yes run_commands", Location::Checkout)
    },
    Scenario {
        setup: Setup::Discussion,
        reaches: &[
            (tally::SUMMARIES_EDITED, 1),
            (tally::THREAD_REPLIES, 2),
            (tally::THREADS_RESOLVED, 1),
            (tally::COMMANDS_ANSWERED, 2),
        ],
        ..posts("review URL --post --deny run_commands", Location::EmptyFolder)
    },
];

/// Whether the step only acts on a finished review. Its failure is then a gap, but leaves the verdict as it is.
pub fn comes_after_the_verdict(step: &str) -> bool {
    ["applied/", "mended/", "done/", "repair/", "now/now/latest", "now/replies/", "replies/", "request", "sent/status"]
        .iter()
        .any(|prefix| step.starts_with(prefix))
}

impl Scenario {
    /// `MOOT_FAULT_ONLY` limits the tests to the scenarios whose arguments contain its text.
    pub fn is_selected(&self) -> bool {
        self.args.contains(&std::env::var("MOOT_FAULT_ONLY").unwrap_or_default())
    }

    pub fn workflow(&self) -> &'static str {
        self.args.split(' ').next().unwrap()
    }

    pub fn uses_host(&self) -> bool {
        self.args.contains("--model host")
    }

    pub fn proves(&self) -> bool {
        self.args.contains("--prove")
    }

    /// The verdicts that mean that all is well.
    pub fn clean_verdicts(&self) -> &'static [&'static str] {
        match self.workflow() {
            "review" => &["pass"],
            "mithrandir" => &["sound"],
            "review-council" => &["READY"],
            "mx-team-review" => &["clean"],
            "lotc" => &["CLEAN", "READY TO COMMIT"],
            _ => &["ready"],
        }
    }

    /// The phrases by which a report or a post says that all is well.
    pub fn clean_phrases(&self) -> &'static [&'static str] {
        match self.workflow() {
            "review" => &["No findings.", "no open findings."],
            "mithrandir" => &["**Merge**", "okay to merge"],
            "review-council" => &["Verdict: READY\n"],
            // Its report only counts findings.
            "mx-team-review" => &[],
            "lotc" => &["Nothing stands in the way", "The code is hardened", "READY TO COMMIT"],
            _ => &["Status: ready", "5/5 clean", "Level: 5/5"],
        }
    }
}
