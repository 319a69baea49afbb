//! `moot test`: selects tests, runs them, and prints their results and the branch coverage.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::launch::Launch;
use super::paths::{current_dir, files_under, relative};
use super::{Exit, console};
use crate::external::config::{Config, Env};
use crate::language::compiler::{self, BUILT_IN, Disk, Program};
use crate::review::text::counted;
use crate::runtime::app::{self, Error};
use crate::tools::testing::{self, Decision, SUFFIX, TestResult};

#[derive(clap::Args)]
pub struct Test {
    /// Test files, folders of them, or the names of workflows or tests [default: .moot/ and workflows/]
    paths: Vec<PathBuf>,
    /// Run only the tests whose name or file contains this text
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
}

impl Test {
    pub fn run(self) -> Result<Exit, Error> {
        let (files, names) = self.files_and_test_names()?;
        let mut tests = testing::load(&files)?;
        if !names.is_empty() {
            let others = testing::load(files_under(Vec::new(), is_test_file).difference(&files))?;
            if let Some(name) = names.iter().find(|name| !tests.iter().chain(&others).any(|it| it.name.contains(*name)))
            {
                let hint = format!("`{name}` is not a file, a folder, a workflow or a part of a test's name");
                return Err(Error::usage("there is no test to run", hint));
            }
            tests.extend(others.into_iter().filter(|test| names.iter().any(|name| test.name.contains(name))));
        }
        let filter = self.filter.as_deref().unwrap_or_default();
        tests.retain(|test| test.name.contains(filter) || test.span.source.name.contains(filter));
        if tests.is_empty() {
            let hint = match self.filter {
                Some(filter) => format!("no test has `{filter}` in its name or in the name of its file"),
                None => format!("write a `test` in NAME{SUFFIX}, beside the workflow NAME.kdl"),
            };
            return Err(Error::usage("there is no test to run", hint));
        }

        let mut decided = HashSet::new();
        let failed = run_all(&tests, &mut decided);
        let passed = tests.len() - failed;
        if self.filter.is_none() && names.is_empty() {
            print_coverage(&tests, &decided);
        }
        console::text(&format!("{} passed, {failed} failed", counted(passed, "test")));
        Ok(if failed == 0 { Exit::Finished } else { Exit::Found })
    }

    /// The test files that the arguments select, and the remaining arguments, which can only be names of tests.
    fn files_and_test_names(&self) -> Result<(BTreeSet<PathBuf>, Vec<String>), Error> {
        if self.paths.is_empty() {
            return Ok((files_under(Vec::new(), is_test_file), Vec::new()));
        }
        let mut files = BTreeSet::new();
        let mut names = Vec::new();
        for path in &self.paths {
            let word = path.to_string_lossy();
            let at_path = existing_test_files(path);
            if !at_path.is_empty() {
                files.extend(at_path);
            } else if path.is_file() && path.extension().is_some() {
                let beside = format!("{}{SUFFIX}", path.with_extension("").display());
                let hint = match Path::new(&beside).exists() {
                    true => format!("did you mean `{beside}`?"),
                    false => format!("give a workflow's name, a folder, or a file that ends in {SUFFIX}"),
                };
                return Err(Error::usage(format!("`{word}` is not a test file"), hint));
            } else if let Some(of_workflow) = test_files_of_workflow(&word, &current_dir()?) {
                files.extend(of_workflow);
            } else if is_test_file(&word) {
                // Loading the file reports that it is missing.
                files.insert(path.clone());
            } else if !path.is_dir() {
                names.push(word.into_owned());
            }
        }
        Ok((files, names))
    }
}

fn is_test_file(name: &str) -> bool {
    name.ends_with(SUFFIX)
}

fn existing_test_files(path: &Path) -> Vec<PathBuf> {
    let files = files_under(vec![path.into()], is_test_file).into_iter();
    files.filter(|file| file.exists() && is_test_file(&file.to_string_lossy())).collect()
}

/// The tests of the workflow `NAME.kdl` are in `NAME.test.kdl` and in the folder `NAME/`.
/// Returns `None` if `word` names no workflow.
fn test_files_of_workflow(word: &str, dir: &Path) -> Option<Vec<PathBuf>> {
    let found = app::find(word, dir, &Disk).ok().map(|found| found.name.to_string());
    let in_workflows = Some(format!("workflows/{word}.kdl")).filter(|file| Path::new(file).is_file());
    let file = found.clone().filter(|file| !file.starts_with(BUILT_IN)).or(in_workflows).or(found)?;
    if is_test_file(&file) {
        return Some(vec![file.into()]);
    }
    let stem = relative(Path::new(file.trim_end_matches(".kdl")), dir);
    let own = format!("{stem}{SUFFIX}");
    let folder = format!("{stem}/");
    if file.starts_with(BUILT_IN) {
        let files = compiler::built_in_workflow_files().into_iter().filter(|file| is_test_file(file));
        return Some(files.filter(|file| *file == own || file.starts_with(&folder)).map(PathBuf::from).collect());
    }
    Some([own, folder].iter().flat_map(|path| existing_test_files(Path::new(path))).collect())
}

/// Prints each failure, and a total after the last test of each file. Returns how many tests failed.
fn run_all(tests: &[testing::Test], decided: &mut HashSet<Decision>) -> usize {
    let mut files = tests.chunk_by(|one, other| one.span.source.name == other.span.source.name).peekable();
    let mut failed = 0;
    let mut ran_in_file = 0;
    let mut passed_in_file = 0;
    testing::run(tests, launch, |test, TestResult { failures, decisions }| {
        decided.extend(decisions);
        ran_in_file += 1;
        if failures.is_empty() {
            passed_in_file += 1;
        } else {
            failed += 1;
            console::text(&format!("FAILED {}: {}", test.span, test.name));
            failures.iter().for_each(|failure| console::text(&failure.render(false)));
        }
        if files.next_if(|tests| tests.len() == ran_in_file).is_some() {
            console::text(&format!("{}: {passed_in_file} of {ran_in_file} passed", test.span.source.name));
            ran_in_file = 0;
            passed_in_file = 0;
        }
    });
    failed
}

fn print_coverage(tests: &[testing::Test], decided: &HashSet<Decision>) {
    let all = testing::branches(tests);
    let unreached: Vec<_> = all.iter().filter(|branch| !decided.contains(&branch.reached_by)).collect();
    unreached.iter().for_each(|branch| console::text(&format!("{}: no test reached {}", branch.span, branch.what)));
    if !all.is_empty() {
        console::text(&format!("Branches reached: {} of {}", all.len() - unreached.len(), all.len()));
    }
}

/// Parses a test's `run` words just as `moot run` parses its arguments.
pub fn launch(program: Arc<Program>, words: &[String], env: Env, dir: &Path) -> Result<testing::Launch, Error> {
    let words = [std::slice::from_ref(&program.name), words].concat();
    let Launch { session, threshold, .. } = Launch::of_program(program, &words, dir.into(), |overrides| {
        Ok(Config { files_from: dir.into(), ..Config::load(env, dir, overrides)? })
    })?;
    let exit_code = move |report: &_| Exit::of(report, threshold.as_ref()) as u8;
    Ok(testing::Launch { session, exit_code: Box::new(exit_code) })
}
