//! Reads a commit's message: whether it fixes a bug, and which commit it blames.

use crate::util::pattern::Pattern;

static FIX: Pattern = Pattern::new(r"(?i)\b(fix(e[sd])?|bugs?|bugfix|hotfix|regression|crash(es)?|panics?)\b");
static CHORE: Pattern = Pattern::new(
    r"(?ix)\b(typos?|spelling|grammar|wording|messages?
    |docs?|docstrings?|documentation|readme|comments?|changelog|examples?
    |\w*lint(s|er|ing)?|clippy|flake8|mypy|formatting|style|warnings?|deprecat\w+|typings?|types|annotations?|hints?
    |tests?(_\w+)?|flaky|coverage|benchmarks?|ci|build|compil\w+|bump|chore|refactor\w*|clean\s?up|rename|unused|nits?
    |perf|performance|review|cr|feedback|merge)\b",
);
/// A subject that opens like a feature's, perhaps after a prefix such as `fix(api):` or `[fix]`.
static FEATURE: Pattern = Pattern::new(
    r"(?i)^(\S+: *|\[\w+\] *)?(feat|feature|add(s|ed)?|support|implement|introduce|allow|improve|expose)\b",
);
static BREAKAGE: Pattern = Pattern::new(r"(?i)\b(regress\w+|br[eo]a?k(e|en|s)|crash\w*|panic\w*|deadlock\w*)\b");
static SYMPTOM: Pattern = Pattern::new(
    r"(?i)\b(off.by.one|out.of.(bounds|range)|overflows?|leaks?|race|hangs?|infinite|corrupt\w*|segfault)\b",
);
static REVERT: Pattern = Pattern::new(r#"(?i)^revert\b(\s*".*")?"#);
static CULPRIT: Pattern = Pattern::new(
    r"(?ix)\b(?:(?:regress\w+|introduced|broken?|caused|since|reverts?)\b[^.\#]{0,40}?|fixes:\s*)
    (?:(?:\#|/pull/)(?<request>\d+)|(?:\S+/commit/)?\b(?<sha>[0-9a-f]{7,64}))\b",
);

pub struct Message<'a>(pub &'a str);

impl Message<'_> {
    pub fn subject(&self) -> &str {
        self.0.lines().next().unwrap_or_default()
    }

    /// Many reverts only change a decision, so a revert counts as a fix only if it says that something broke.
    pub fn is_fix(&self) -> bool {
        let subject = self.subject();
        if let Some(revert) = REVERT.find(subject) {
            let reason = &self.0[revert.end()..];
            return !CHORE.is_match(subject) && (BREAKAGE.is_match(reason) || FIX.is_match(reason));
        }
        let blames_a_commit = BREAKAGE.is_match(self.0) && CULPRIT.is_match(self.0);
        (FIX.is_match(subject) || blames_a_commit) && !CHORE.is_match(subject) && !FEATURE.is_match(subject)
    }

    pub fn names_a_failure(&self) -> bool {
        BREAKAGE.is_match(self.0) || SYMPTOM.is_match(self.0)
    }

    /// Whether this message names the commit `sha` as the cause: by its hash, or by the number of its squashed request.
    pub fn blames(&self, sha: &str, message: &Message) -> bool {
        CULPRIT.captures_iter(self.0).any(|named| match (named.name("sha"), named.name("request")) {
            (Some(start), _) => sha.starts_with(start.as_str()),
            (_, Some(number)) => message.subject().ends_with(&format!("(#{})", number.as_str())),
            _ => false,
        })
    }

    /// The start of the message on one line, without trailers such as `Signed-off-by`.
    pub fn summary(&self) -> String {
        let lines = self.0.lines().filter(|line| !line.contains("-by: "));
        lines.flat_map(str::split_whitespace).take(80).collect::<Vec<_>>().join(" ")
    }
}
