//! Runs one test.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::{env, fs};

use serde_json::json;
use tempfile::TempDir;

use super::actions::Played;
use super::agents::Understudy;
use super::coverage::Decision;
use super::data::mistake;
use super::fixture::Built;
use super::gaps::WithGaps;
use super::judge::Happened;
use super::stage::Stage;
use super::suite::Test;
use crate::external::config::{Config, Env};
use crate::external::forge::{Address, Forges};
use crate::external::model::{Limits, Models};
use crate::language::compiler::Program;
use crate::language::expr::value;
use crate::language::syntax::Diagnostic;
use crate::review::Secrets;
use crate::runtime::actions::{Actions, Services};
use crate::runtime::agent::Agents;
use crate::runtime::app::{Answers, Error, Invocation, Policy, Unrecorded};
use crate::runtime::exec::{self, Event, Start, User, World};
use crate::runtime::report::{Recorder, Report};
use crate::util::locked::Locked;

/// As much as the main thread has, where `moot run` does its work.
pub const STACK: usize = 8 << 20;
const RUN_ID: &str = "20260101-000000-test";
const STARTED: &str = "2026-01-01T00:00:00Z";
const JOBS: usize = 8;
const USAGE_EXIT: u8 = 2;

/// Reads the words after a workflow's name as `moot run` would, in this environment and folder.
pub type Launcher = fn(&Program, &[String], Env, &Path) -> Result<Launch, Error>;

pub struct Launch {
    pub invocation: Invocation,
    pub config: Config,
    pub answers: Answers,
    pub exit_code: Box<dyn Fn(&Report) -> u8>,
}

#[derive(Default)]
pub struct Tried {
    /// Empty when it passed.
    pub failures: Vec<Diagnostic>,
    pub decisions: HashSet<Decision>,
}

pub fn run(test: &Test, launcher: Launcher) -> Tried {
    attempt(test, launcher).unwrap_or_else(|error| Tried {
        failures: vec![mistake(&test.span, format!("cannot set this test up: {error}"), None)],
        ..Tried::default()
    })
}

fn attempt(test: &Test, launcher: Launcher) -> Result<Tried, Box<dyn std::error::Error>> {
    let setup = &test.setup;
    let scratch = TempDir::with_prefix("moot-test-")?;
    let root = scratch.path().canonicalize()?;
    let home = root.join("home");
    fs::create_dir(&home)?;
    setup.config.iter().try_for_each(|config| fs::write(home.join("config.kdl"), config))?;
    let path = env::var_os("PATH").map(|path| ("PATH".into(), path));
    let own = setup.env.iter().map(|(name, value)| (name.clone(), value.into()));
    let fixed = [("MOOT_HOME".into(), home.clone().into()), ("GIT_CONFIG_NOSYSTEM".into(), "1".into())];
    let env: Env = path.into_iter().chain(own).chain(fixed).collect();

    let forges = Forges::new(&Config { env: env.clone(), ..Config::default() }, Arc::new(Secrets::new([""; 0])));
    let locate = |url: &String| forges.locate(&root, url)?.ok_or_else(|| format!("`{url}` is no request's URL").into());
    let address: Result<_, Box<dyn std::error::Error>> =
        setup.fixture.request.as_ref().map(|it| locate(&it.url)).transpose();
    let address = address?;
    let built = setup.fixture.build(root.join("project"), address.as_ref())?;

    let launch = match launcher(&test.program, &setup.words, env, &built.dir) {
        Ok(launch) => launch,
        Err(refusal) => return Ok(Tried { failures: refused(refusal, built).failures(test), ..Tried::default() }),
    };
    let stage = Arc::new(Stage::new(test.span.clone(), setup.scripts.clone()));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (report, decisions) = runtime.block_on(perform(test, &launch, &stage, &home, &built, address));

    let mut state = stage.state();
    // A step that was cancelled is one that a run from top to bottom would not have reached, whatever its faults.
    if let Some(fault) = report.error.as_ref().and_then(|error| state.faults.remove(error.step.as_ref()?)) {
        return Ok(Tried { failures: vec![fault], decisions });
    }
    let error = report.error.iter().flat_map(|error| {
        let message = error.step.as_ref().map_or(error.message.clone(), |step| format!("{step}: {}", error.message));
        [message].into_iter().chain(error.hint.clone())
    });
    let happened = Happened {
        exit: (launch.exit_code)(&report),
        error: error.collect::<Vec<_>>().join("\n"),
        report: serde_json::to_value(&report)?,
        seen: std::mem::take(&mut state.seen),
        built,
    };
    Ok(Tried { failures: happened.failures(test), decisions })
}

/// A run that did not start: for its command line or its configuration, or to show its help.
fn refused(refusal: Error, built: Built) -> Happened {
    let (exit, status, output, error) = match refusal {
        Error::CommandLine(help) if !help.use_stderr() => (0, "done", help.to_string(), String::new()),
        Error::Usage { message, hint: Some(hint) } => {
            (USAGE_EXIT, "failed", String::new(), format!("{message}\n{hint}"))
        }
        refusal => (USAGE_EXIT, "failed", String::new(), refusal.to_string()),
    };
    let report = json!({ "status": status, "output": output, "findings": [], "gaps": [], "ungrounded": 0 });
    Happened { exit, report, error, seen: Vec::new(), built }
}

async fn perform(
    Test { program, setup, .. }: &Test,
    Launch { invocation, config, answers, .. }: &Launch,
    stage: &Arc<Stage>,
    home: &Path,
    built: &Built,
    address: Option<Address>,
) -> (Report, HashSet<Decision>) {
    let secrets = Arc::new(config.secrets());
    let forges = Forges::new(config, secrets.clone());
    let part_bytes = setup.part_bytes;
    let run_dir = home.join("runs").join(RUN_ID);
    let real = Arc::new(Actions::new(Services {
        dir: built.dir.clone(),
        part_bytes: Arc::new(move |_| part_bytes),
        forges: forges.clone(),
        config: config.clone(),
        run_dir: run_dir.clone(),
        unread: Vec::new(),
        activity: Arc::default(),
        setup: None,
    }));
    let fixture = setup.fixture.clone();
    let built = built.clone();
    let models = Arc::new(Models::new(&Config::default(), Limits::default(), Arc::new(Unrecorded)));
    let present = (!setup.is_unattended).then(|| stage.clone() as Arc<dyn User>);
    let observed = Arc::new(Mutex::new((Recorder::new(secrets.clone()), HashSet::new())));
    let gaps: Arc<[_]> = setup.gaps.clone().into();
    let played = Played { stage: stage.clone(), real: real.clone(), forges, fixture, built, address };
    let agents = Agents::new(models, secrets.clone()).answered_by(Arc::new(Understudy::new(stage.clone())));
    let world = World {
        actions: Arc::new(WithGaps(played, gaps.clone())),
        previews: real,
        agents: Arc::new(WithGaps(agents, gaps)),
        user: present,
        policy: Arc::new(Policy::answering(answers.clone())),
        failed_reads: Arc::default(),
        takes: None,
        secrets,
        journal: Arc::new(Unrecorded),
        events: {
            let observed = observed.clone();
            Arc::new(move |event| {
                let (recorder, decisions) = &mut *observed.locked();
                match event {
                    Event::Decided { condition, holds } => _ = decisions.insert(Decision::new(&condition, holds)),
                    event => _ = recorder.record(&event),
                }
            })
        },
    };
    let start = Start {
        unvetted: None,
        program,
        command: &program.commands[invocation.command],
        args: invocation.args.clone(),
        typed: &invocation.typed,
        info: value::record([
            ("id", RUN_ID.into()),
            ("started", STARTED.into()),
            ("can_ask", (!setup.is_unattended).into()),
            ("yes", answers.granted()),
            ("dir", run_dir.to_string_lossy().as_ref().into()),
        ]),
        jobs: config.jobs.unwrap_or(JOBS),
    };
    let finish = exec::run(start, world).await;
    let (recorder, decisions) = &mut *observed.locked();
    (recorder.report(RUN_ID.into(), &program.name, Some(finish)), std::mem::take(decisions))
}
