//! `moot merge`: joins the shards of a run or an evaluation.

use std::path::PathBuf;

use super::paths::working_dir;
use super::resume::ResumeOptions;
use super::{Exit, eval};
use crate::external::config::Env;
use crate::runtime::app::{Bundle, Content, Error, Trust};

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Merge {
    /// The files that the jobs printed with --shard
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    options: ResumeOptions,
    /// The folder for an evaluation's eval.json and eval.html [default: evals/SUITE in MOOT_HOME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Go on as if started in this folder
    #[arg(short = 'C', value_name = "DIR")]
    dir: Option<PathBuf>,
}

impl Merge {
    pub fn run(self) -> Result<Exit, Error> {
        let mut runs = Vec::new();
        let mut evaluations = Vec::new();
        for (path, content) in Bundle::read_shards(&self.files)? {
            match content {
                Content::Run(run) => runs.push((path, *run)),
                Content::Eval(evaluation) => evaluations.push((path, evaluation)),
            }
        }
        let mut runs = runs.into_iter();
        match (runs.next(), evaluations.first()) {
            (Some((run, _)), Some((evaluation, _))) => Err(Error::usage(
                format!("`{}` belongs to a run, and `{}` to an evaluation", run.display(), evaluation.display()),
                "merge them with separate commands".to_owned(),
            )),
            (Some((_, first)), None) => {
                let id = first.join(runs)?.import(&Env::current(), &working_dir(self.dir.as_deref())?, Trust::Full)?;
                self.options.resume(Some(id), &[], Vec::new())
            }
            (None, _) => eval::merge(evaluations, self.options.format, self.out),
        }
    }
}
