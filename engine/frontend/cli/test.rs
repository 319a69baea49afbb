//! `moot test`.

use std::path::{Path, PathBuf};

use super::console::counted;
use super::files::files_under;
use super::launch::Reading;
use super::{Exit, console};
use crate::external::config::{Config, Env};
use crate::language::compiler::Program;
use crate::runtime::app::Error;
use crate::runtime::report::for_terminal;
use crate::tools::testing::{self, Coverage, Launch, Tried};

#[derive(clap::Args)]
pub struct Test {
    /// Test files, or folders of them [default: .moot/ and workflows/]
    paths: Vec<PathBuf>,
    /// Run only the tests whose name or file contains this
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
}

impl Test {
    pub fn run(self) -> Result<Exit, Error> {
        let files = files_under(self.paths, |name| name.ends_with(testing::SUFFIX));
        if let Some(other) = files.iter().find(|file| !file.to_string_lossy().ends_with(testing::SUFFIX)) {
            let beside = format!("{}{}", other.with_extension("").display(), testing::SUFFIX);
            let hint = match other.exists() {
                _ if Path::new(&beside).exists() => format!("did you mean `{beside}`?"),
                true => format!("name a folder, or a file that ends in {}", testing::SUFFIX),
                false => format!("name a folder or a file, or pick tests by name with `--filter {}`", other.display()),
            };
            return Err(Error::usage(format!("`{}` is no test file", other.display()), hint));
        }
        let mut tests = testing::load(files)?;
        let filter = self.filter.as_deref().unwrap_or_default();
        tests.retain(|test| test.name.contains(filter) || test.span.source.name.contains(filter));
        if tests.is_empty() {
            let hint = match self.filter {
                Some(filter) => format!("no test has `{filter}` in its name or its file's"),
                None => format!("write a `test` in NAME{}, beside the workflow NAME.kdl", testing::SUFFIX),
            };
            return Err(Error::usage("there is no test to run", hint));
        }

        let mut coverage = Coverage::default();
        let mut failed = 0;
        let total = tests.len();
        let mut file = tests.chunk_by(|one, other| one.span.source.name == other.span.source.name).peekable();
        let mut tally = (0, 0);
        testing::run(&tests, launch, |test, Tried { failures, decisions }| {
            coverage.record(decisions);
            if !failures.is_empty() {
                failed += 1;
                say(&format!("FAILED {}: {}", test.span, test.name));
                failures.iter().for_each(|failure| say(&failure.render(false)));
            }
            tally = (tally.0 + 1, tally.1 + usize::from(failures.is_empty()));
            if file.next_if(|tests| tests.len() == tally.0).is_some() {
                let (ran, passed) = std::mem::take(&mut tally);
                say(&format!("{}: {passed} of {ran} passed", test.span.source.name));
            }
        });
        if self.filter.is_none() {
            tests.dedup_by(|one, other| std::sync::Arc::ptr_eq(&one.program, &other.program));
            tests.iter().for_each(|test| coverage.expect(&test.program));
            report(&coverage);
        }
        say(&format!("{} passed, {failed} failed", counted(total - failed, "test")));
        Ok(if failed == 0 { Exit::Finished } else { Exit::Found })
    }
}

fn report(coverage: &Coverage) {
    let unreached: Vec<_> = coverage.unreached().collect();
    unreached.iter().for_each(|branch| say(&format!("{}: no test reached {}", branch.span, branch.what)));
    say(&format!("Branches reached: {} of {}", coverage.total() - unreached.len(), coverage.total()));
}

fn say(text: &str) {
    console::data(&for_terminal(text));
}

pub fn launch(program: &Program, words: &[String], env: Env, dir: &Path) -> Result<Launch, Error> {
    let words = [std::slice::from_ref(&program.name), words].concat();
    let Reading { options, config, invocation, threshold } = Reading::new(&words, program, |overrides| {
        Ok(Config { files_from: dir.into(), ..Config::load(env, dir, overrides)? })
    })?;
    let exit_code = move |report: &_| Exit::of(report, threshold.as_ref().map(|it| it.is_met(report))) as u8;
    Ok(Launch { invocation, config, answers: options.answers(), exit_code: Box::new(exit_code) })
}
