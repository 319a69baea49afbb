//! A run out of its store, and into another as a new run that a replay brings to where it stood.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::Trust;
use crate::external::config::Env;
use crate::external::store::{JournalRow, Listed, Note, State, StoreError};
use crate::language::compiler::program::StepKind;
use crate::runtime::app::asking::Shown;
use crate::runtime::app::pins::Pins;
use crate::runtime::app::{Answers, Error, history, journal};
use crate::runtime::report::Tally;
use crate::util::step_path::StepPath;

#[derive(Serialize, Deserialize)]
pub struct Exported {
    id: String,
    started: String,
    pins: Pins,
    tally: Tally,
    question: Option<Shown>,
    journal: Vec<JournalRow>,
    /// In Base64.
    blobs: BTreeMap<String, String>,
}

/// What a run from another machine has beside its pins.
#[derive(Serialize, Deserialize)]
pub struct Imported {
    /// `run.id` and `run.started`, which stay what they were there.
    pub id: String,
    pub started: String,
    pub trust: Trust,
}

impl Note for Imported {
    const NAME: &str = "imported";
}

impl Exported {
    /// `word` names a stored run.
    pub fn of(env: &Env, word: &str) -> Result<Self, Error> {
        let store = history::open_store(env)?;
        let run = store.hold(&store.find(word)?.run)?;
        let pins: Pins = run.note()?.ok_or_else(|| StoreError::damaged("it has no pins"))?;
        let own = (run.listed.run.clone(), run.listed.started.clone());
        let (id, started) = run.note::<Imported>()?.map_or(own, |first| (first.id, first.started));
        Ok(Self {
            id,
            started,
            pins: pins.moved_to(Path::new(".")),
            tally: run.note()?.unwrap_or_default(),
            question: run.note()?,
            journal: run.journal_rows()?,
            blobs: run.blobs()?.into_iter().map(|(id, bytes)| (id, BASE64.encode(bytes))).collect(),
        })
    }

    /// Adds the work of other shards of the same run. Each comes with its file.
    pub fn join<'p>(mut self, others: impl IntoIterator<Item = (&'p Path, Self)>) -> Result<Self, Error> {
        let key = |row: &JournalRow| (row.step.clone(), row.inputs.clone());
        let changes: HashMap<_, _> = self.journal.iter().filter_map(|row| Some((key(row), change_of(row)?))).collect();
        for (path, other) in others {
            let is_other =
                |row: &JournalRow| changes.get(&key(row)).is_some_and(|id| change_of(row).as_ref() != Some(id));
            let difference = self.pins.difference(&other.pins);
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

    /// Gives its id in this store.
    pub fn import(self, env: &Env, dir: &Path, trust: Trust) -> Result<String, Error> {
        let Self { id, started, pins, tally, question, mut journal, blobs } = self;
        let decoded = |(id, text): (String, String)| Ok((id, BASE64.decode(text).map_err(StoreError::damaged)?));
        let blobs = blobs.into_iter().map(decoded).collect::<Result<_, Error>>()?;
        let mut pins = pins.moved_to(dir);
        let mut session = pins.session(env.clone())?;
        if trust != Trust::Full {
            // No yes that the file claims to have had counts here.
            let deny = std::mem::take(&mut session.terms.answers.deny);
            session.terms.answers = Answers { deny, always_ask: true, ..Answers::default() };
            pins.amend(&session);
            let mut publishers = HashSet::new();
            session.command().body.visit(&mut |step| {
                publishers
                    .extend(matches!(&step.kind, StepKind::Confirm(it) if it.publishes).then_some(step.name.as_str()));
            });
            let is_publisher = |path: &StepPath| publishers.contains(path.name());
            journal.retain(|row| !(is_publisher(&row.step) && journal::is_agreement(&row.entry)));
        }
        let listed = Listed::starting_now(&session.program.name, dir);
        // The limits on it come first, so that no kill leaves it without them.
        let run = history::open_store(env)?.create(listed, &Imported { id, started, trust })?;
        run.take_in(&journal, &blobs)?;
        run.set_note(&tally)?;
        question.iter().try_for_each(|question| run.set_note(question))?;
        run.enter(State::Interrupted, &pins)?;
        Ok(run.listed.run)
    }
}

/// The id of the change that a step yielded.
fn change_of(row: &JournalRow) -> Option<Json> {
    row.entry["done"]["value"]["change"].get("id").cloned()
}
