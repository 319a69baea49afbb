//! `moot resume`: continues a stored run, or a run from an exported file.

use std::path::{Path, PathBuf};

use super::exit::Threshold;
use super::format::ReportFormat;
use super::options::dollars;
use super::paths::working_dir;
use super::progress::Progress;
use super::runs::named_or_newest;
use super::{Exit, output, prompt, run};
use crate::external::config::{Config, Env, Overrides};
use crate::external::forge::Forges;
use crate::runtime::app::{Answers, Bundle, Content, Error, Reopened, Session, Trust, assignment};

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Resume {
    /// A run's id, the start of an id, `last`, or a file from `moot export` [default: this repository's newest]
    run: Option<String>,
    /// Answer yes to the confirm that was shown
    #[arg(long, value_name = "NAME")]
    approve: Vec<String>,
    /// Answer the confirm that was shown with text, or with its picks separated by commas
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    answer: Vec<(String, String)>,
    #[command(flatten)]
    options: ResumeOptions,
    #[command(flatten, next_help_heading = "For a file")]
    import: Import,
}

/// The options that `moot resume` and `moot merge` share.
#[derive(clap::Args)]
pub struct ResumeOptions {
    /// Answer no to the confirm of this name that was shown, or else to every later one
    #[arg(long, value_name = "NAME")]
    deny: Vec<String>,
    /// Answer yes to every confirm of this name, unless it is always-ask
    #[arg(long, value_name = "NAME")]
    yes: Vec<String>,
    /// The format of the output
    #[arg(long, value_enum, default_value_t)]
    pub format: ReportFormat,
    /// Exit 1 on this verdict or a worse one, and 4 on a partial run
    #[arg(long, value_name = "VERDICT")]
    fail_on: Option<String>,
    /// The most that the whole run may spend, in dollars
    #[arg(long, value_name = "USD", value_parser = dollars)]
    budget: Option<f64>,
    /// The most model calls that the whole run may make
    #[arg(long, value_name = "N")]
    max_calls: Option<u64>,
    /// The tokens that the whole run may use before it asks, or stops
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// How many agents and actions work at once
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    jobs: Option<u32>,
    /// Show no progress
    #[arg(long, short)]
    quiet: bool,
}

#[derive(Default, PartialEq, clap::Args)]
struct Import {
    /// Refuse the run unless it is about this pull or merge request [default: the job's, or any of this repository]
    #[arg(long, value_name = "URL")]
    only: Option<String>,
    /// Let the run do everything that a workflow can, and not just comment
    #[arg(long, conflicts_with = "only")]
    trust: bool,
    /// Go on as if started in this folder
    #[arg(short = 'C', value_name = "DIR")]
    dir: Option<PathBuf>,
}

impl Resume {
    pub fn run(self) -> Result<Exit, Error> {
        let run = match self.run {
            // A run's id contains none of these characters.
            Some(file) if file.contains(['.', '/', '\\']) => Some(self.import.import(Path::new(&file))?),
            run if self.import == Import::default() => run,
            run => {
                let hint = format!("write a file as a path, such as ./{}", run.as_deref().unwrap_or("run.json"));
                return Err(Error::usage("--only, --trust and -C are for a run from a file", hint));
            }
        };
        self.options.resume(run, &self.approve, self.answer)
    }
}

impl Import {
    /// Stores the file's run on this machine, and returns its id.
    fn import(&self, file: &Path) -> Result<String, Error> {
        let Bundle { shard: None, content: Content::Run(run), .. } = Bundle::read(file)? else {
            let hint = "give the files of all shards to `moot merge`".to_owned();
            return Err(Error::usage(format!("`{}` is one shard, and not a whole run", file.display()), hint));
        };
        let env = Env::current();
        let dir = working_dir(self.dir.as_deref())?;
        let config = Config::with_repository_file(env.clone(), None, &Overrides::default())?;
        let forges = Forges::standalone(&config);
        let trust = if self.trust { Trust::Full } else { Trust::comments_on(self.only.as_deref(), &forges, &dir)? };
        run.import(&env, &dir, trust)
    }
}

impl ResumeOptions {
    /// `approve` and `values` answer the confirm that the run has shown.
    pub fn resume(self, run: Option<String>, approve: &[String], values: Vec<(String, String)>) -> Result<Exit, Error> {
        let mut reopened = Reopened::new(Env::current(), named_or_newest(run)?)?;
        reopened.answer(approve, Answers { yes: self.yes, deny: self.deny, values, always_ask: false })?;
        // Options that are left out keep their values.
        let Session { options, config, .. } = &mut reopened.session;
        options.fail_on = self.fail_on.or(options.fail_on.take());
        options.limits.budget = self.budget.or(options.limits.budget);
        options.limits.max_tokens = self.max_tokens.or(options.limits.max_tokens);
        options.limits.max_calls = self.max_calls.or(options.limits.max_calls);
        config.jobs = self.jobs.map(|jobs| jobs as usize).or(config.jobs);
        let threshold = Threshold::of(&reopened.session)?;
        if let Some(report) = reopened.finished()? {
            output::write(&report, self.format);
            return Ok(Exit::of(&report, threshold.as_ref()));
        }
        let progress = Progress::new(self.format.has_text(), self.quiet, prompt::can_ask());
        let report = run::drive(reopened.resume()?, progress, |report| report)?;
        output::print_rest(&report, self.format);
        Ok(Exit::of(&report, threshold.as_ref()))
    }
}
