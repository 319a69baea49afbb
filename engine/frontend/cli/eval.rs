//! `moot eval`: sets an evaluation up from the command line, shows its progress, and prints and saves its results.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand, value_parser};
use indexmap::IndexMap;

use super::format::{Format, ReportFormat};
use super::launch::Launch;
use super::options::dollars;
use super::{Exit, console, export, task};
use crate::external::config::Env;
use crate::external::forge;
use crate::review::text::counted;
use crate::review::{Globs, Level};
use crate::runtime::app::{Bundle, Content, Error, Session, Shard, home};
use crate::runtime::report::{OpenTask, for_terminal, inert_json};
use crate::tools::eval::{
    self, Evaluation, Halt, Judge, Matcher, Method, MiningOptions, Results, Review, Runner, ShardResults, Suite,
};
use crate::util::suggest;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, disable_help_subcommand = true)]
pub struct Eval {
    #[command(subcommand)]
    command: Option<Command>,
    /// A folder with a suite.json, or the files of a public benchmark
    #[arg(required = true)]
    suite: Option<PathBuf>,
    /// The workflows to measure, each as for `moot run` and in quotes if it has arguments. The first is the baseline
    #[arg(required = true, value_name = "WORKFLOW")]
    workflows: Vec<String>,
    /// How often each case is reviewed, with new answers each time
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    repeats: u32,
    /// Review only the cases whose names match this glob
    #[arg(long, value_name = "GLOB")]
    case: Vec<String>,
    /// The model for every tier, unless a workflow has its own --model
    #[arg(long)]
    model: Option<String>,
    /// The most that this command may spend, in dollars
    #[arg(long, value_name = "USD", value_parser = dollars)]
    budget: Option<f64>,
    /// Count a finding only if a judge agrees that it describes the defect
    #[arg(long, value_name = "WORKFLOW", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "moot:eval/judge.kdl")]
    judge: Option<String>,
    /// The judge's model [default: as --model]
    #[arg(long, value_name = "MODEL", requires = "judge")]
    judge_model: Option<String>,
    /// How many lines a finding may be away from a defect, and still match it
    #[arg(long, value_name = "LINES", default_value_t = 1)]
    slack: u32,
    /// Leave out the findings that are milder than this level
    #[arg(long, default_value = "note")]
    #[arg(value_parser = PossibleValuesParser::new(Level::ALL.map(Level::name)).try_map(|it| Level::named(&it).ok_or("")))]
    level: Level,
    /// The random seed for the confidence intervals
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Run failed and partial reviews again
    #[arg(long)]
    retry_failed: bool,
    /// Run every review again, and ask the models again
    #[arg(long)]
    no_cache: bool,
    /// The folder for eval.json, eval.html and the reviews [default: evals/SUITE in MOOT_HOME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The format of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Do this job's share of the cases, and print it for `moot merge`
    #[arg(long, value_name = "I/N", conflicts_with = "format")]
    shard: Option<Shard>,
    /// Show no progress
    #[arg(long, short)]
    quiet: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Make a suite from the commits that brought bugs into this repository
    Mine(MiningOptions),
}

impl Eval {
    pub fn run(self) -> Result<Exit, Error> {
        if let Some(Command::Mine(options)) = &self.command {
            return mine(options);
        }
        // In a CI job for a request, `branch` would mean that request and not the case.
        let env = forge::outside_job(&Env::current());
        self.shard.map(|_| export::require_file()).transpose()?;
        let home = home(&env)?;
        let suite = self.suite()?;
        let out = self.out.clone().unwrap_or_else(|| home.join("evals").join(&suite.name));
        let evaluation = Evaluation {
            suite: &suite,
            candidates: self.candidates(&env)?,
            matcher: Matcher { slack: self.slack, level: self.level, judge: self.judge(&env)? },
            repeats: self.repeats,
            shard: self.shard.unwrap_or(Shard::WHOLE),
            records: out.join("reviews"),
            retries_failed: self.retry_failed,
        };
        evaluation.matcher.check(&suite)?;

        let mut runner = Runner::new(self.budget, home, out.join("pending"))?;
        let mut reviews = Vec::new();
        let ending = evaluation.run(&mut runner, |review| {
            if !self.quiet {
                console::note(&format!("[{}/{}] {}", reviews.len() + 1, evaluation.len(), progress_line(&review)));
            }
            reviews.push(review);
        });
        let spent = runner.spent;
        let tasks = std::mem::take(&mut runner.tasks);
        runner.close();
        let method = self.method(&suite, evaluation.candidates.len() * suite.cases.len() * self.repeats as usize);
        match self.shard {
            // An unfinished shard prints nothing, so `moot merge` reports it as missing.
            Some(_) if ending.is_err() => {}
            None if !tasks.is_empty() => {}
            Some(shard) => {
                let share = Content::Eval(serde_json::json!(ShardResults::new(method, &suite, reviews)));
                export::print(&Bundle::new(Some(shard), share))?;
            }
            None => print_and_save(&Results::new(method, reviews), self.format, &out, spent)?,
        }
        let (why, exit) = match ending {
            Ok(()) => return Ok(Exit::Finished),
            Err(Halt::Refused(error)) => return Err(error),
            Err(Halt::Waiting) => return Ok(self.print_tasks(&tasks)),
            Err(Halt::Interrupted) => ("interrupted".into(), Exit::Interrupted),
            Err(Halt::Budget) => (format!("the next call could pass the budget: ${spent:.4} is spent"), Exit::Failed),
        };
        console::error(&why, Some("the same command goes on from here"));
        Ok(exit)
    }

    fn print_tasks(&self, tasks: &[(String, OpenTask)]) -> Exit {
        let rows = tasks.iter().map(|(run, task)| (run.as_str(), task));
        let listing = task::listing(rows, "the same `moot eval` command");
        match self.format {
            // A shard's stdout is for its bundle alone.
            Format::Text if self.shard.is_some() => console::note(&listing),
            Format::Text => console::text(&listing),
            Format::Json => {
                let row = |(run, OpenTask { id, step, tier }): &(String, OpenTask)| serde_json::json!({ "run": run, "id": id, "step": step, "tier": tier });
                let tasks: Vec<_> = tasks.iter().map(row).collect();
                console::json(&serde_json::json!({ "status": "suspended", "tasks": tasks }));
            }
        }
        Exit::Suspended
    }

    fn suite(&self) -> Result<Suite, Error> {
        let mut suite = eval::read_suite(&self.suite.clone().unwrap_or_default())?;
        if !self.case.is_empty() {
            let globs = Globs::new(&self.case).map_err(|error| Error::usage(error.to_string(), None))?;
            let names: Vec<String> = suite.cases.iter().map(|case| case.name.clone()).collect();
            suite.cases.retain(|case| globs.matches(&case.name));
            if suite.cases.is_empty() {
                let given = self.case.join(", ");
                return Err(Error::usage(format!("no case matches `{given}`"), suggest::hint(&given, names)));
            }
        }
        Ok(suite)
    }

    fn candidates(&self, env: &Env) -> Result<IndexMap<String, Session>, Error> {
        let mut candidates = IndexMap::new();
        let mut options = model_option(self.model.as_ref());
        options.extend(self.no_cache.then(|| "--no-cache".into()));
        for name in &self.workflows {
            if candidates.contains_key(name) {
                return Err(Error::usage(format!("`{name}` is given twice"), "use --repeats".to_owned()));
            }
            let mut words = run_words(&options, name)?;
            let mut session = Launch::new(&words, env.clone(), console::warn)?.session;
            // If the default command yields no findings, as a help command does, the first one that yields some is used.
            if !session.command().has_findings {
                let reviewing = session.program.commands.iter().find(|command| command.has_findings);
                let command = reviewing.and_then(|it| it.name.clone()).filter(|_| session.command().is_default);
                let hint = "a workflow that is evaluated ends with `result findings=…`".to_owned();
                let command = command.ok_or_else(|| Error::usage(format!("`{name}` yields no findings"), hint))?;
                words.insert(options.len() + 1, command);
                session = Launch::new(&words, env.clone(), |_| {})?.session;
            }
            candidates.insert(name.clone(), session);
        }
        Ok(candidates)
    }

    fn judge(&self, env: &Env) -> Result<Option<Judge>, Error> {
        let Some(name) = &self.judge else { return Ok(None) };
        let words = run_words(&model_option(self.judge_model.as_ref().or(self.model.as_ref())), name)?;
        Judge::new(name, Launch::new(&words, env.clone(), |_| {})?.session).map(Some)
    }

    fn method(&self, suite: &Suite, planned: usize) -> Method {
        let judge = self.judge.as_ref().map(|judge| match &self.judge_model {
            Some(model) => format!("{judge} on {model}"),
            None => judge.clone(),
        });
        let Self { repeats, seed, slack, level, .. } = *self;
        let about = suite.about.clone();
        let workflows = self.workflows.clone();
        Method { suite: suite.name.clone(), about, workflows, repeats, planned, seed, slack, level, judge }
    }
}

fn mine(options: &MiningOptions) -> Result<Exit, Error> {
    let cases = counted(eval::mine(options)?, "case");
    let folder = options.folder.display();
    console::note(&format!("Wrote {cases} to {folder}. Read its suite.json, and delete any label that is wrong."));
    Ok(Exit::Finished)
}

/// Joins the shards of an evaluation, for `moot merge`.
pub fn merge(
    shares: Vec<(&Path, serde_json::Value)>,
    format: ReportFormat,
    out: Option<PathBuf>,
) -> Result<Exit, Error> {
    let format = format.as_plain();
    let format =
        format.ok_or_else(|| Error::usage("an evaluation has no such format", "use `text` or `json`".to_owned()))?;
    let results = ShardResults::join(shares)?;
    let suite = Path::new(&results.method.suite).file_name().unwrap_or_default();
    let out = out.map_or_else(|| home(&Env::current()).map(|home| home.join("evals").join(suite)), Ok)?;
    print_and_save(&results, format, &out, 0.0).map(|()| Exit::Finished)
}

fn print_and_save(results: &Results, format: Format, out: &Path, spent: f64) -> Result<(), Error> {
    if !results.reviews.is_empty() {
        let json = inert_json(results);
        console::raw(&match format {
            Format::Text => for_terminal(&eval::markdown(results)).into_owned(),
            Format::Json => json.clone(),
        });
        eval::save(&out.join("eval.json"), json.as_bytes())?;
        eval::save(&out.join("eval.html"), eval::page(results)?.as_bytes())?;
        let spent = if spent > 0.0 { format!("Spent ${spent:.4}. ") } else { String::new() };
        console::note(&format!("\n{spent}Wrote {}, and eval.json beside it.", out.join("eval.html").display()));
    }
    Ok(())
}

fn model_option(model: Option<&String>) -> Vec<String> {
    model.iter().map(|model| format!("--model={model}")).collect()
}

/// The arguments of `moot run` for a workflow's argument, which is split as a shell would unless it is a file's path.
/// Its words come after `options`, so they override them.
fn run_words(options: &[String], name: &str) -> Result<Vec<String>, Error> {
    let words = if Path::new(name).is_file() { Some(vec![name.into()]) } else { shlex::split(name) };
    let words = words.filter(|words| !words.is_empty()).map(|words| [options, &words].concat());
    let hint = "write it as \"NAME --flag VALUE\", and close every quote".to_owned();
    words.ok_or_else(|| Error::usage(format!("`{name}` is not a workflow"), hint))
}

fn progress_line(review: &Review) -> String {
    let Review { workflow, case, defects, findings, price, .. } = review;
    let outcome = match (&review.failure, review.found().len()) {
        (Some(failure), _) => format!("failed: {failure}"),
        (None, found) => format!("found {found} of {defects}, {} other", findings.len() - found),
    };
    format!("{case} · {workflow} · {:.0} s · {outcome}", price.seconds)
}
