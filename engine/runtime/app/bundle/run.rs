//! Exports a run from a store, and imports it into another as a new run, which a replay brings to the same point.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::external::config::Env;
use crate::external::store::{JournalRow, RunHandle, State, StoreError};
use crate::language::compiler::program::StepKind;
use crate::runtime::app::journal::{self, LastQuestion};
use crate::runtime::app::manifest::Manifest;
use crate::runtime::app::storage::open_store;
use crate::runtime::app::trust::Imported;
use crate::runtime::app::{Answers, Error, Trust};
use crate::runtime::report::Tally;
use crate::util::step_path::StepPath;

#[derive(Serialize, Deserialize)]
pub struct Exported {
    id: String,
    started: String,
    #[serde(rename = "pins")]
    manifest: Manifest,
    tally: Tally,
    question: Option<LastQuestion>,
    journal: Vec<JournalRow>,
    /// The blobs by id, in Base64.
    blobs: BTreeMap<String, String>,
}

impl Exported {
    pub fn of(run: RunHandle) -> Result<Self, Error> {
        let run = run.lock()?;
        let manifest: Manifest = run.required_note()?;
        let own = (run.info.run.clone(), run.info.started.clone());
        let (id, started) = run.note::<Imported>()?.map_or(own, |first| (first.id, first.started));
        Ok(Self {
            id,
            started,
            manifest: manifest.moved_to(Path::new(".")),
            tally: run.note()?.unwrap_or_default(),
            question: run.note()?,
            journal: run.journal()?,
            blobs: run.blobs()?.into_iter().map(|(id, bytes)| (id, BASE64.encode(bytes))).collect(),
        })
    }

    /// Merges in the other shards of the same run. Each comes with its file's path, for error messages.
    pub fn join<'p>(mut self, others: impl IntoIterator<Item = (&'p Path, Self)>) -> Result<Self, Error> {
        let key = |row: &JournalRow| (row.step.clone(), row.inputs.clone());
        let changes: HashMap<_, _> = self.journal.iter().filter_map(|row| Some((key(row), change_of(row)?))).collect();
        for (path, other) in others {
            let is_other =
                |row: &JournalRow| changes.get(&key(row)).is_some_and(|id| change_of(row).as_ref() != Some(id));
            let difference = self.manifest.difference(&other.manifest);
            if let Some(what) = difference.or(other.journal.iter().any(is_other).then_some("change")) {
                let hint = "run every shard with the same command on the same commit".to_owned();
                return Err(Error::usage(format!("`{}` has another {what} than shard 1", path.display()), hint));
            }
            self.tally += other.tally;
            self.journal.extend(other.journal);
            other.blobs.into_iter().for_each(|(id, bytes)| _ = self.blobs.entry(id).or_insert(bytes));
        }
        Ok(Self { question: None, ..self })
    }

    /// Adds the run to the store, and returns its new id.
    pub fn import(self, env: &Env, dir: &Path, trust: Trust) -> Result<String, Error> {
        let Self { id, started, manifest, tally, question, mut journal, blobs } = self;
        let decoded = |(id, text): (String, String)| Ok((id, BASE64.decode(text).map_err(StoreError::damaged)?.into()));
        let blobs = blobs.into_iter().map(decoded).collect::<Result<_, Error>>()?;
        let mut manifest = manifest.moved_to(dir);
        let mut session = manifest.session(env.clone())?;
        if trust != Trust::Full {
            // Any approvals that the file claims to have are discarded.
            let deny = std::mem::take(&mut session.options.answers.deny);
            session.options.answers = Answers { deny, always_ask: true, ..Answers::default() };
            manifest.amend(&session);
            let mut publishers = HashSet::new();
            session.command().body.visit(&mut |step| {
                publishers
                    .extend(matches!(&step.kind, StepKind::Confirm(it) if it.publishes).then_some(step.name.as_str()));
            });
            let is_publisher = |path: &StepPath| publishers.contains(path.name());
            journal.retain(|row| !(is_publisher(&row.step) && journal::is_agreement(&row.entry)));
        }
        // The trust level is stored first, so that a kill cannot leave the run without its restrictions.
        let run = RunHandle::create(&open_store(env)?, &session.program.name, dir, &Imported { id, started, trust })?;
        run.import_rows(&journal, blobs)?;
        run.set_note(&tally)?;
        question.iter().try_for_each(|question| run.set_note(question))?;
        run.set_state(State::Interrupted, &manifest)?;
        Ok(run.info.run)
    }
}

/// The id of the change that a step yielded.
fn change_of(row: &JournalRow) -> Option<Json> {
    row.entry["done"]["value"]["change"].get("id").cloned()
}
