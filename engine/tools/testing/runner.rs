//! Runs one test.

use std::collections::HashSet;
use std::error::Error as StdError;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::{env, fs, mem};

use serde_json::json;
use tempfile::TempDir;

use super::actions::MockActions;
use super::coverage::Decision;
use super::data::error_at;
use super::fixture::Checkout;
use super::gaps::WithGaps;
use super::player::ScriptPlayer;
use super::suite::Test;
use super::verify::Actual;
use crate::external::config::{Config, Env};
use crate::external::forge::Forges;
use crate::external::model::{Cache, Limits, Models};
use crate::language::compiler::Program;
use crate::language::syntax::Diagnostic;
use crate::runtime::actions::{Actions, Services};
use crate::runtime::agent::Agents;
use crate::runtime::app::{Error, Policy, Session, runtime};
use crate::runtime::exec::{self, Event, User, World};
use crate::runtime::report::{Report, ReportBuilder, Tally};
use crate::util::mutex::MutexExt;

const RUN_ID: &str = "20260101-000000-test";
const STARTED: &str = "2026-01-01T00:00:00Z";
const USAGE_EXIT: u8 = 2;

/// Reads the words after a workflow's name as `moot run` would, in this environment and folder.
pub type Launcher = fn(Arc<Program>, &[String], Env, &Path) -> Result<Launch, Error>;

pub struct Launch {
    pub session: Session,
    pub exit_code: Box<dyn Fn(&Report) -> u8>,
}

pub struct TestResult {
    /// Empty if the test passed.
    pub failures: Vec<Diagnostic>,
    pub decisions: HashSet<Decision>,
}

pub fn run(test: &Test, launcher: Launcher) -> TestResult {
    let player = Arc::new(ScriptPlayer::new(test.span.clone(), test.setup.scripts.clone()));
    let failures = attempt(test, launcher, &player)
        .unwrap_or_else(|error| vec![error_at(&test.span, format!("cannot set this test up: {error}"), None)]);
    TestResult { failures, decisions: mem::take(&mut player.state().decisions) }
}

/// Returns the test's failures.
fn attempt(test: &Test, launcher: Launcher, player: &Arc<ScriptPlayer>) -> Result<Vec<Diagnostic>, Box<dyn StdError>> {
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

    let forges = Forges::new(&Config { env: env.clone(), ..Config::default() }, Arc::default());
    let checkout = setup.fixture.build(&root, &forges)?;
    let mut launch = match launcher(test.program.clone(), &setup.words, env, &checkout.dir) {
        Ok(launch) => launch,
        Err(refusal) => return Ok(refused(refusal, checkout).failures(test)),
    };
    launch.session.can_ask = !setup.is_unattended;
    let report = runtime::on_this_thread()?.block_on(perform(test, &launch.session, player, &home, &checkout));

    let mut state = player.state();
    // Only the fault of the step that ended the run counts. A run in written order would not reach a cancelled step.
    if let Some(fault) = report.error.as_ref().and_then(|error| state.faults.remove(error.step.as_ref()?)) {
        return Ok(vec![fault]);
    }
    let error = report.error.iter().flat_map(|error| {
        let message = error.step.as_ref().map_or(error.message.clone(), |step| format!("{step}: {}", error.message));
        [message].into_iter().chain(error.hint.clone())
    });
    let actual = Actual {
        exit: (launch.exit_code)(&report),
        error: error.collect::<Vec<_>>().join("\n"),
        report: serde_json::to_value(&report)?,
        observed: mem::take(&mut state.observed),
        checkout,
    };
    Ok(actual.failures(test))
}

/// The result of a run that did not start, because of its command line or configuration, or to show its help.
fn refused(refusal: Error, checkout: Checkout) -> Actual {
    let (exit, status, output, error) = match refusal {
        Error::CommandLine(help) if !help.use_stderr() => (0, "done", help.to_string(), String::new()),
        Error::Usage { message, hint: Some(hint) } => {
            (USAGE_EXIT, "failed", String::new(), format!("{message}\n{hint}"))
        }
        refusal => (USAGE_EXIT, "failed", String::new(), refusal.to_string()),
    };
    let report = json!({ "status": status, "output": output, "findings": [], "gaps": [], "ungrounded": 0 });
    Actual { exit, report, error, observed: Vec::new(), checkout }
}

async fn perform(
    Test { program, setup, .. }: &Test,
    session: &Session,
    player: &Arc<ScriptPlayer>,
    home: &Path,
    checkout: &Checkout,
) -> Report {
    let config = &session.config;
    let secrets = Arc::new(config.secrets());
    let forges = Forges::new(config, secrets.clone());
    let part_bytes = setup.part_bytes;
    let run_dir = home.join("runs").join(RUN_ID);
    let real = Arc::new(Actions::new(Services {
        dir: checkout.dir.clone(),
        part_bytes: Arc::new(move |_| part_bytes),
        forges: forges.clone(),
        config: config.clone(),
        run_dir: run_dir.clone(),
        unread: Vec::new(),
        activity: Arc::default(),
        setup: None,
    }));
    let fixture = setup.fixture.clone();
    let mocked =
        MockActions { player: player.clone(), real: real.clone(), forges, fixture, checkout: checkout.clone() };
    let models = Arc::new(Models::new(&Config::default(), Limits::default(), Cache::default()));
    let agents = Agents { mock: Some(player.clone()), ..Agents::new(models, secrets.clone()) };
    let user = session.can_ask.then(|| player.clone() as Arc<dyn User>);
    let builder = Arc::new(Mutex::new(ReportBuilder::new(secrets.clone(), Tally::default())));
    let events = Arc::new({
        let builder = builder.clone();
        let player = player.clone();
        move |event| match event {
            Event::Decided { condition, holds } => {
                _ = player.state().decisions.insert(Decision::new(&condition, holds))
            }
            event => _ = builder.lock_unpoisoned().record(&event),
        }
    });
    let gaps: Arc<[_]> = setup.gaps.clone().into();
    let policy = Arc::new(Policy::answering(session.options.answers.clone()));
    let world = World::new(real, Arc::new(WithGaps(agents, gaps.clone())), policy, secrets);
    let world = World { actions: Arc::new(WithGaps(mocked, gaps)), user, events, ..world };
    let finish = exec::run(session.inputs(RUN_ID, STARTED, &run_dir), world).await;
    builder.lock_unpoisoned().report(RUN_ID.into(), &program.name, Some(finish))
}
