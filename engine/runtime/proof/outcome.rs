//! Classifies a test run by its exit code and output.

use std::fmt;

use super::project::Project;
use super::test::{Rejection, Test};
use crate::util::pattern::Pattern;

const MAX_OUTPUT: usize = 2_000;
const BEFORE_FAILURE: usize = 500;
/// How many lines from an error its location is searched for.
const NEARBY_LINES: usize = 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    /// No test ran, or one was skipped.
    Empty,
    Asserted,
    /// The project's code raised an error, or panicked.
    Crashed,
    /// The test did not reach the code: an import, a name or the build is wrong.
    Broken,
    Stopped,
    Unexplained,
}

pub struct Run {
    pub outcome: Outcome,
    /// The relevant excerpt of the output.
    pub output: String,
    /// Whether a test runner printed its count of results.
    is_counted: bool,
}

macro_rules! signs {
    ($($name:ident = $pattern:literal;)+) => {
        $(static $name: Pattern = Pattern::new(concat!("(?mx)", $pattern));)+
    };
}

signs! {
    PASSED = r"\b[1-9]\d*\ (passed|passing|examples?|runs)\b | ^Ran\ [1-9] | ^(\#|ℹ)\ pass\ +[1-9] | Tests\ run:\ [1-9]
        | ^ok\s+\S+\s+[\d.]+s(\s+coverage.*)?$";
    FAILED = r"\b\d+\ (failed|failing)\b | ^Ran\ \d+\ test | ^(\#|ℹ)\ fail\ +\d | ^---\ FAIL";
    NO_TESTS = r"\b0\ (passed|passing|examples)\b | ^Ran\ 0\ tests | (?i:no\ tests?\ (ran|to\ run|found|files))
        | ^(\#|ℹ)\ (tests|pass)\ +0 | Tests\ run:\ 0";
    SKIPPED = r"\b[1-9]\d*\ (skipped|ignored|pending|xfailed)\b | skipped=[1-9] | ^(\#|ℹ)\ (skipped|todo)\ +[1-9]
        | \#\ SKIP | ---\ SKIP | Skipped:\ [1-9] | warning:\ no\ tests\ to\ run | ^(?i:skip(ped|ping)?)\b";
    STOPPED = r"Killed\ at\ the\ limit | test\ timed\ out | TimeoutExpired | Timeout\ of\ \d+ms | Exceeded\ timeout
        | Failed:\ Timeout | testTimeoutFailure | No\ space\ left";
    BROKEN = r"\b(ImportError|ModuleNotFoundError|IndentationError|TabError|LoadError|NoClassDefFoundError)(:|\)$)
        | \bSyntaxError(:|$) | No\ module\ named | cannot\ import\ name | Cannot\ find\ (module|package) | MODULE_NOT_FOUND
        | does\ not\ provide\ an\ export | ^error\[E\d | could\ not\ compile | ^error:\ (no\ test\ target|failed\ to)
        | \[(build|setup)\ failed\] | ^\S+\.go:\d+:\d+:\  | ^go:\ .*(not\ found|cannot\ find) | \berror\ (TS|CS)\d
        | ^\S+:\d+(:\d+)?:\ (fatal\ )?error: | undefined\ reference | COMPILATION\ ERROR | Test\ suite\ failed\ to\ run
        | fixture\ '.*'\ not\ found | ERROR:\ (file\ or\ directory\ )?not\ found | can't\ open\ file | ^Could\ not\ find\ '
        | :\ (command\ )?not\ found$ | ^\S*sh:\ .*([sS]yntax\ error|cannot\ open|No\ such\ file)";
    WRONG_NAME = r"\b(NameError|UnboundLocalError|AttributeError|ReferenceError|NoMethodError)(:|\(|\)$)
        | is\ not\ (a\ function|a\ constructor|defined) | has\ no\ attribute | unexpected\ keyword\ argument
        | (required|takes\ .*)\ (positional|keyword-only)\ argument | wrong\ number\ of\ arguments";
    ASSERTED = r"Assertion(Failed)?Error | ERR_ASSERTION | ^E\ +(assert\b|Failed:) | ^\s+operator:\ (?:[^e]|equal)
        | ^\s+expect\(.*\)\. | ^\s+\S+_test\.go:\d+:\  | [aA]ssertion\ .*failed | Failure/Error: | ^FAIL:\ | ^(?i:expected)\b
        | test\ did\ not\ panic";
    CRASHED = r"^panic:\  | ^fatal\ error:\  | SIG(SEGV|ABRT|BUS|ILL|FPE) | Segmentation\ fault | AddressSanitizer";
    NO_PROGRAM = r"in\ _execute_child\n(?:.*\n){0,4}.*FileNotFoundError | FileNotFoundError.*\n\n?.*subprocess\.py:\d+:
        | \bspawn(Sync)?\ \S+\ ENOENT | executable\ file\ not\ found\ in";
    PLACE = r#"File\ "([^"]+)",\ line\ \d | ([\w./@+-]+\.\w+):\d"#;
    PYTEST_PLACE = r"^\S+:\d+:\ \w+$";
}

impl Outcome {
    /// Whether the project's code may be the cause of this outcome.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Asserted | Self::Crashed)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Passed => "passes",
            Self::Empty => "runs no test, or skips one",
            Self::Asserted => "fails an assertion",
            Self::Crashed => "crashes",
            Self::Broken => "fails on an import, a name or the build",
            Self::Stopped => "runs out of time or memory",
            Self::Unexplained => "fails without showing a failed assertion or an error in the project's code",
        })
    }
}

impl Run {
    pub(super) fn read(code: Option<i32>, output: &str, test: &Test, project: &Project) -> Self {
        let is_own = |place: &str| test.files.iter().any(|file| is_same(&file.path, place));
        let is_code = |place: &str| !is_own(place) && project.paths.iter().any(|path| is_same(path, place));
        let lines: Vec<&str> = output.lines().collect();
        // Bad JSON is a SyntaxError too.
        let is_broken = lines.iter().any(|line| BROKEN.is_match(line) && !line.contains("JSON"));
        let is_misspelt = || {
            let error = lines.iter().position(|line| WRONG_NAME.is_match(line));
            error.is_some_and(|error| project.edits_dependencies() || !raised_in(&lines, error).is_some_and(is_code))
        };
        let mut panics = lines.iter().filter(|line| line.contains("panicked at")).filter_map(|line| place(line));
        let is_asserted = ASSERTED.is_match(output) || panics.any(is_own);
        let is_empty = SKIPPED.is_match(output) || NO_TESTS.is_match(output) && !PASSED.is_match(output);
        let outcome = match code {
            Some(0 | 5) if is_empty => Outcome::Empty,
            Some(0) => Outcome::Passed,
            None | Some(124 | 137 | 143) => Outcome::Stopped,
            _ if STOPPED.is_match(output) => Outcome::Stopped,
            Some(126 | 127) => Outcome::Broken,
            _ if is_broken || is_misspelt() => Outcome::Broken,
            _ if is_asserted => Outcome::Asserted,
            _ if CRASHED.is_match(output) || lines.iter().filter_map(|it| frame(it)).any(is_code) => Outcome::Crashed,
            _ => Outcome::Unexplained,
        };
        let is_counted = if code == Some(0) { &PASSED } else { &FAILED }.is_match(output);
        Self { outcome, output: excerpt(output), is_counted }
    }

    pub fn rejected(&self, reason: String) -> Rejection {
        Rejection { reason, output: self.output.clone(), has_run: true }
    }

    /// Downgrades a pass without a count, if `failure` had a count: something then ended the runner early.
    pub(super) fn after(mut self, failure: &Self) -> Self {
        if self.outcome == Outcome::Passed && failure.is_counted && !self.is_counted {
            self.outcome = Outcome::Empty;
        }
        self
    }
}

/// Detects that the code started a program that this machine lacks, and that its users' machines may have.
pub fn missing_program(output: &str) -> Option<String> {
    NO_PROGRAM.is_match(output).then(|| "it needs a program that is not installed".into())
}

/// Whether `printed` refers to `path`. A runner may print paths relative to a subfolder.
fn is_same(path: &str, printed: &str) -> bool {
    let printed = printed.trim_start_matches(['.', '/']);
    path.strip_suffix(printed).is_some_and(|above| above.is_empty() || above.ends_with('/'))
}

fn place(line: &str) -> Option<&str> {
    PLACE.captures(line)?.iter().skip(1).flatten().next().map(|path| path.as_str())
}

/// The file that a line of a stack trace names. Compiler warnings do not count.
fn frame(line: &str) -> Option<&str> {
    place(line).filter(|_| !line.trim_start().starts_with("-->") && !line.to_lowercase().contains("warning"))
}

/// The file of the innermost frame of the error on line `error`. Python prints it above the error, most others below.
fn raised_in<'a>(lines: &[&'a str], error: usize) -> Option<&'a str> {
    let mut above = lines[..error].iter().rev().take(NEARBY_LINES).copied();
    let mut below = lines[error..].iter().take(NEARBY_LINES).copied();
    if lines[error].starts_with("E  ") {
        let long = below.take_while(|line| !line.starts_with(['_', '='])).find(|line| PYTEST_PLACE.is_match(line));
        return long.or_else(|| above.find(|line| line.contains(": in "))).and_then(place);
    }
    let python_frame = above.take(4).find(|line| line.trim_start().starts_with("File \""));
    python_frame.and_then(place).or_else(|| below.find_map(place))
}

/// Cuts long output down to the part around the first sign of failure, or else to its end.
pub fn excerpt(output: &str) -> String {
    let output = output.trim_matches('\n').trim_end();
    if output.len() <= MAX_OUTPUT {
        return output.into();
    }
    let signs = [&BROKEN, &WRONG_NAME, &ASSERTED, &CRASHED].map(|signs| signs.find(output).map(|sign| sign.start()));
    let first = signs.into_iter().chain([output.find("panicked at")]).flatten().min().unwrap_or(output.len());
    let start = output.ceil_char_boundary(first.saturating_sub(BEFORE_FAILURE).min(output.len() - MAX_OUTPUT));
    let start = output[start..first.max(start)].find('\n').filter(|_| start > 0).map_or(start, |at| start + at + 1);
    let end = output.floor_char_boundary(start + MAX_OUTPUT);
    let before = if start > 0 { "…\n" } else { "" };
    let after = if end < output.len() { "…" } else { "" };
    format!("{before}{}{after}", &output[start..end])
}
